"""The project's targets for Rips persistence, judged on the rows of one run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cases
from report import memory_cell
from results import Ratio, Row, Verdict, geometric_mean, reaches, worst


class Target(NamedTuple):
    goal: str
    verdict: str
    evidence: str


Judgement = tuple[str, str]
NOT_MEASURED = ("not measured", "-")


def among(rows: Sequence[Row], group: Sequence[cases.Case]) -> list[Row]:
    return [row for row in rows if row.name in {case.name for case in group}]


def mean_speedup(rows: Sequence[Row], group: Sequence[cases.Case], goal: float) -> Judgement:
    rows = [row for row in among(rows, group) if row.rival]
    if not rows:
        return NOT_MEASURED
    if faulty := [row.name for row in rows if row.faults]:
        return Verdict.MISSED, f"no right answer on {', '.join(faulty)}"
    mean = geometric_mean([row.speedup for row in rows])
    return reaches(mean, goal), f"{mean} on {len(rows)} of {len(group)} inputs"


def each_reaches(ratios: dict[str, Ratio | None], goal: float) -> Judgement:
    if not ratios:
        return NOT_MEASURED
    verdicts = {name: reaches(ratio, goal) for name, ratio in ratios.items()}
    if short := [name for name in ratios if verdicts[name] is not Verdict.MET]:
        listed = ", ".join(f"{name} ({ratios[name] or 'no right answer'})" for name in short)
        return worst(verdicts.values()), f"short on {len(short)} of {len(ratios)}: {listed}"
    least = min(ratios, key=lambda name: ratios[name].value)
    return Verdict.MET, f"least of {len(ratios)}: {least} ({ratios[least]})"


def each_fits(rows: Sequence[Row], limit: float) -> Judgement:
    if not rows:
        return NOT_MEASURED
    fits = all(not row.faults and row.ours.peak_bytes <= limit for row in rows)
    listed = (
        f"{row.name} ({'no right answer' if row.faults else memory_cell(row.ours)})" for row in rows
    )
    return Verdict.MET if fits else Verdict.MISSED, ", ".join(listed)


def judge(rows: Sequence[Row]) -> Iterator[Target]:
    raced = [row for row in rows if row.rival]
    slow = {row.name: row.speedup for row in raced if row.rival.seconds > 0.1}
    heavy = {row.name: row.memory_saving for row in raced if row.rival.peak_bytes > 500e6}
    clifford = among(rows, [cases.CLIFFORD_TORUS])

    yield Target("50x in geometric mean, core inputs", *mean_speedup(rows, cases.CORE, 50))
    yield Target("50x in geometric mean, all inputs", *mean_speedup(rows, cases.CASES, 50))
    yield Target("5x wherever the fastest peer takes over 0.1 s", *each_reaches(slow, 5))
    yield Target("2x less memory wherever that peer needs over 500 MB", *each_reaches(heavy, 2))
    yield Target(
        "clifford_torus_50000: 10x",
        *each_reaches({row.name: row.speedup for row in clifford if row.rival}, 10),
    )
    yield Target("clifford_torus_50000: within 2 GB", *each_fits(clifford, 2e9))
    yield Target(
        "Degree 1 of 20,000 points, no threshold: within 4 GB",
        *each_fits(among(rows, cases.LARGE), 4e9),
    )
