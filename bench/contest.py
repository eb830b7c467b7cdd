"""A suite as a list of contests. `run.py` finds each `TOPIC_suite.py` by its name:

    PACKAGES = ("scipy",)  # The peers, as pip names them.

    def with_cofacet(points):
        import cofacet as cf  # Inside, so that a process holds no other contender's memory.
        return cf.rips(points, max_dim=0)[0][1:, 1]

    def with_scipy(points):
        from scipy.cluster.hierarchy import linkage
        return linkage(points)[::-1, 2]

    CONTESTS = [
        Contest(
            name="merges",
            about="5,000 points in a cube",
            make=lambda seed: np.random.default_rng(seed).random((5000, 3)),
            warm_up=np.eye(3),
            ours=with_cofacet,
            peers={"SciPy": with_scipy},
            difference=partial(array_difference, tolerance=1e-6),
            goal=5,
        ),
    ]
    SUITE = Suite("Single linkage", CONTESTS)

Each contender runs in a process of its own, so it is a module-level function or a `partial` of
one, and inputs and answers must pickle. `Steps(run, prepare=..., finish=...)` in its place keeps
work off the clock.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from measure import race, time_call
from options import Options
from report import Report, answer_cell, memory_cell, time_cell
from results import Ratio, Row, reaches
from worker import Contender, Steps

__all__ = ["Contest", "MissingDataError", "Steps", "Suite", "array_difference", "public_file"]


class MissingDataError(Exception):
    """Raised while an input is made, to skip it."""


def public_file(name: str) -> Path:
    """The path of a public file such as "meshes/spot.obj"; without it, the input is skipped."""
    if not (folder := os.environ.get("COFACET_DATA")):
        raise MissingDataError("COFACET_DATA is not set")
    if not (path := Path(folder, name)).exists():
        raise MissingDataError(f"COFACET_DATA has no {name}")
    return path


def array_difference(ours: Any, theirs: Any, tolerance: float = 1e-9) -> str | None:
    """Say how two numbers or arrays differ by over `tolerance` times their largest finite entry."""
    a, b = np.asarray(ours, dtype=np.float64), np.asarray(theirs, dtype=np.float64)
    if a.shape != b.shape:
        return f"shape {a.shape} against {b.shape}"
    largest = np.abs(b[np.isfinite(b)]).max(initial=0)
    wrong = ~np.isclose(a, b, rtol=0, atol=tolerance * largest)
    if not wrong.any():
        return None
    return f"{wrong.sum()} of {a.size} values differ, first {a[wrong][0]} against {b[wrong][0]}"


@dataclass(frozen=True, kw_only=True)
class Contest:
    name: str
    #: The input, in a few words.
    about: str
    #: From the seed to the input.
    make: Callable[[int], Any]
    #: A tiny input, on which each contender first runs untimed.
    warm_up: Any
    ours: Contender
    #: Likely winners first: a peer is stopped once it is slower than an earlier one.
    peers: Mapping[str, Contender]
    #: Given our answer and a peer's, says how they differ; None if they agree.
    difference: Callable[[Any, Any], str | None]
    #: How many times faster than the fastest peer we should be.
    goal: float = 2
    #: How many times less peak memory than that peer we should need.
    memory_goal: float | None = None

    def play(self, argument: Any, options: Options) -> Row:
        run = partial(time_call, argument, self.warm_up)
        ours = run(self.ours, options.limits)
        entrants = {name: partial(run, peer) for name, peer in self.peers.items() if options.peers}
        peers = race(entrants, options.limits, stop_losers=not options.thorough)
        row = Row(self.name, self.about, ours, peers)
        row.compare(self.difference)
        return row

    def verdicts(self, row: Row) -> list[str]:
        def verdict(ratio: Ratio | None, goal: float) -> str:
            return reaches(ratio, goal) if row.rival or row.faults else "not measured"

        found = [f"{self.goal:g}x: {verdict(row.speedup, self.goal)}"]
        if goal := self.memory_goal:
            found.append(f"{goal:g}x less memory: {verdict(row.memory_saving, goal)}")
        return found


@dataclass(frozen=True)
class Suite:
    title: str
    contests: Sequence[Contest]
    _: KW_ONLY
    #: A paragraph above the table: what is timed, and with which settings.
    note: str = ""

    def names(self) -> list[str]:
        return [contest.name for contest in self.contests]

    def run(self, options: Options, report: Report) -> None:
        if not any(map(options.selects, self.names())):
            return
        report.heading(self.title)
        if self.note:
            report.paragraph(self.note)
        columns = ["Contest", "Input", "cofacet", "Peers", "Ratio", "Our memory"]
        report.table([*columns, "Fastest's memory", "Answers", "Goal"], self.lines(options, report))

    def lines(self, options: Options, report: Report) -> Iterator[list[object]]:
        for contest in self.contests:
            if not options.selects(contest.name):
                continue
            try:
                argument = contest.make(options.seed)
            except MissingDataError as error:
                report.skip(contest.name, str(error))
                continue
            row = contest.play(argument, options)
            report.add(row)
            verdicts = contest.verdicts(row)
            report.record.setdefault("goals", {})[contest.name] = verdicts
            peers = "; ".join(f"{name} {time_cell(peer)}" for name, peer in row.peers.items())
            times = [time_cell(row.ours), peers or "-", row.speedup or "-"]
            memory = [memory_cell(row.ours), memory_cell(row.rival)]
            yield [row.name, row.settings, *times, *memory, answer_cell(row), "; ".join(verdicts)]
