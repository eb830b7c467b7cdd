"""The whole command `cofacet analyze`, from its start to the report, and the time to start."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from contest import Contest, Steps, Suite, array_difference

PACKAGES = ("ripser",)
COLUMNS = 20
SMALL, LARGE = 5000, 1_000_000
MOST_BYTES = 4e9


def noisy_loop(rows: int, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, 2 * np.pi, rows)
    plane = np.linalg.qr(rng.normal(size=(COLUMNS, 2)))[0].T
    points = np.c_[np.cos(angles), np.sin(angles)] @ plane + rng.normal(0, 0.1, (rows, COLUMNS))
    return points.round(5)


def write_table(points: np.ndarray) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    header = ",".join(f"sensor_{column}" for column in range(COLUMNS))
    np.savetxt(Path(folder.name, "data.csv"), points, "%.5f", ",", header=header, comments="")
    return folder


def run_python(*arguments: str, folder: str | None = None) -> None:
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)


def run_command(folder: tempfile.TemporaryDirectory[str]) -> tempfile.TemporaryDirectory[str]:
    run_python("-m", "cofacet", "analyze", "data.csv", folder=folder.name)
    return folder


def read_loops(folder: tempfile.TemporaryDirectory[str]) -> tuple[np.ndarray, float]:
    """The bars that stand out, and how far landmarks may have moved them."""
    import resource

    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    if peak * (1 if sys.platform == "darwin" else 1024) > MOST_BYTES:
        raise MemoryError(f"the command took over {MOST_BYTES / 1e9:g} GB")
    loops = json.loads(Path(folder.name, "report.json").read_text())["persistence"][1]
    return np.array(loops["bars"])[loops["significant"]], loops["error_bound"]


def with_ripser(points: np.ndarray) -> np.ndarray:
    from ripser import ripser

    bars = ripser(points, maxdim=1)["dgms"][1]
    return bars[np.argsort(bars[:, 0] - bars[:, 1])[:1]]


def same_bar(ours: Any, theirs: np.ndarray) -> str | None:
    return array_difference(ours[0], theirs, tolerance=1e-5)


def same_loop(ours: Any, small: Any) -> str | None:
    if len(ours[0]) == len(small[0]) == 1 and np.abs(ours[0] - small[0]).max() <= ours[1]:
        return None
    return f"the loops {ours[0].tolist()} against {small[0].tolist()}"


def write_first_rows(points: np.ndarray) -> tempfile.TemporaryDirectory[str]:
    return write_table(points[:SMALL])


def start(arguments: tuple[str, ...], _: object) -> None:
    run_python(*arguments)


def start_contest(name: str, about: str, *arguments: str) -> Contest:
    return Contest(
        name=name,
        about=about,
        make=int,
        warm_up=0,
        ours=partial(start, arguments),
        peers={"import numpy": partial(start, ("-c", "import numpy"))},
        difference=lambda ours, theirs: None,
        goal=0.5,
    )


COMMAND = Steps(run_command, prepare=write_table, finish=read_loops)
CONTESTS = [
    Contest(
        name="analyze_loop",
        about=f"A noisy loop, {SMALL:,} x {COLUMNS}",
        make=partial(noisy_loop, SMALL),
        warm_up=noisy_loop(50, 0),
        ours=COMMAND,
        peers={"ripser.py": with_ripser},
        difference=same_bar,
        goal=1,
    ),
    Contest(
        name="analyze_million_large",
        about=f"The same, {LARGE:,} x {COLUMNS}, within 4 GB",
        make=partial(noisy_loop, LARGE),
        warm_up=noisy_loop(50, 0),
        ours=COMMAND,
        peers={"its first 5,000 rows": Steps(run_command, write_first_rows, read_loops)},
        difference=same_loop,
        goal=0.1,
    ),
    start_contest("start_help", "`cofacet --help`", "-m", "cofacet", "--help"),
    start_contest("start_import", "`import cofacet`", "-c", "import cofacet"),
]
SUITE = Suite(
    "The analyze command",
    CONTESTS,
    note="Our time is that of a new process, which reads a CSV file, finds all that it reports, "
    "and writes the report and the JSON. ripser.py is given the points in memory, and computes "
    "only the barcode up to degree 1. The memory shown is not that of the new process.",
)
