"""How often `cf.analyze` finds planted shapes, how often it invents one, and how long it takes.

Prints the tables of docs/analyze.md. Run it as ``python bench/analyze_rates.py``.
"""

import runpy
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import cofacet as cf

DRAWS = 20
_TESTS = Path(__file__).parents[1] / "tests/python"
_planted = runpy.run_path(str(_TESTS / "planted.py"))
sample = runpy.run_path(str(_TESTS / "clouds.py"))["sample"]
circle, sphere, torus = (_planted[name] for name in ("circle", "sphere", "torus"))
rng = np.random.default_rng


def with_outliers(points: np.ndarray, seed: int) -> np.ndarray:
    count, reach = len(points) // 50, 1.5 * np.abs(points).max()
    return np.vstack([points[count:], rng(seed).uniform(-reach, reach, (count, points.shape[1]))])


def blobs(seed: int, columns: int) -> np.ndarray:
    return rng(seed).normal(size=(600, columns)) + 10 * np.eye(3, columns)[np.arange(600) % 3]


def buried_circle(rows: int, seed: int) -> np.ndarray:
    return np.hstack([circle(rows, seed), rng(seed + 1).normal(0, 0.1, (rows, 18))])


NOISE: dict[str, Callable[[np.random.Generator, int, int], np.ndarray]] = {
    "Gaussian": lambda r, n, d: r.normal(size=(n, d)),
    "Uniform": lambda r, n, d: r.random((n, d)),
    "Student's t, 2 degrees of freedom": lambda r, n, d: r.standard_t(2, (n, d)),
    "Rounded Gaussian": lambda r, n, d: np.round(r.normal(0, 3, (n, d))),
    "Gaussian, one column rounded": lambda r, n, d: np.c_[
        np.round(r.normal(0, 4, n)), r.normal(0, 4, (n, d - 1))
    ],
    "Gaussian and a label": lambda r, n, d: np.c_[r.integers(0, 4, n), r.normal(size=(n, d - 1))],
}
NOISE_SIZES = ((300, 2), (300, 3), (300, 10), (300, 50), (1000, 2), (20_000, 2))

# Each with its numbers of pieces, loops and voids.
SHAPES: dict[str, tuple[Callable[[int], np.ndarray], list[int]]] = {
    "Circle, 30 rows": (lambda s: circle(30, s), [1, 1]),
    "Circle, 50 rows": (lambda s: circle(50, s), [1, 1]),
    "Circle, 100 rows": (lambda s: circle(100, s), [1, 1]),
    "Circle, 300 rows, one column times 1,000": (lambda s: circle(300, s) * [1, 1000], [1, 1]),
    "Circle, 500 rows, beside 18 columns of noise": (lambda s: buried_circle(500, s), [1, 1, 0]),
    "Circle, 1,000 rows, 2% outliers": (lambda s: with_outliers(circle(1000, s), s), [1, 1]),
    "Circle, 30,000 rows, 2% outliers": (lambda s: with_outliers(circle(30_000, s), s), [1, 1]),
    "Figure eight, 600 rows": (
        lambda s: np.vstack([circle(300, s), circle(300, s + 1000) + np.array([2, 0])]),
        [1, 2],
    ),
    "Circles of radius 1 and 0.3, apart": (
        lambda s: np.vstack([circle(300, s), 0.3 * circle(150, s + 1000) + [2, 1]]),
        [2, 2],
    ),
    "Sphere, 500 rows": (lambda s: sphere(500, s), [1, 0, 1]),
    "Torus, 1,000 rows": (lambda s: torus(1000, s), [1, 2, 1]),
    "Torus, 1,000 rows, 2% outliers": (lambda s: with_outliers(torus(1000, s), s), [1, 2, 1]),
    "Three blobs, 600 rows, 10 columns": (lambda s: blobs(s, 10), [3, 0, 0]),
}


# Each with its name among the tests' clouds, and the number of pieces at each junction.
JUNCTIONS = {
    "Figure eight, 1,000 rows": ("eight", [2]),
    "Two crossing squares, 4,000 rows": ("squares", [4]),
    "A sphere and its axis, 3,400 rows": ("pierced", [3, 3]),
    "A Y in 30 columns with noise 0.03, 1,500 rows": ("branches", [3]),
}
JUNCTION_DRAWS = 5
JUNCTION_SIZES = [(n, d) for n in (300, 2000) for d in (2, 3, 5, 10, 50)] + [(8000, 2), (8000, 3)]


def meeting(points: np.ndarray) -> list[int]:
    strata = cf.analyze(points, max_dim=0, landmarks=100).strata  # type: ignore[attr-defined]
    return [sum(strata.kinds[j] == "regular" for j in strata.touching(i)) for i in strata.junctions]


def print_junctions() -> None:
    print_row("Noise", f"Draws of {JUNCTION_DRAWS * len(JUNCTION_SIZES)} with a junction")
    for name, draw in NOISE.items():
        draws = (draw(rng(s), n, d) for n, d in JUNCTION_SIZES for s in range(JUNCTION_DRAWS))
        print_row(name, sum(bool(meeting(points)) for points in draws))
    print_row("Shape", f"Draws of {DRAWS} with exactly its junctions and the pieces at them")
    for name, (cloud, expected) in JUNCTIONS.items():
        print_row(name, sum(meeting(sample(cloud, seed)) == expected for seed in range(DRAWS)))


def counts(points: np.ndarray) -> list[int]:
    return [len(search.significant) for search in cf.analyze(points).persistence.searches]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    print_row(f"Draws of {DRAWS} with a finding", *(f"{n:,} x {d}" for n, d in NOISE_SIZES))
    for name, draw in NOISE.items():
        false = (
            sum(sum(counts(draw(rng(seed), n, d))) > 1 for seed in range(DRAWS))
            for n, d in NOISE_SIZES
        )
        print_row(name, *false)
    print_row("Shape", f"Draws of {DRAWS} with exactly its pieces, loops and voids")
    for name, (shape, expected) in SHAPES.items():
        print_row(name, sum(counts(shape(seed)) == expected for seed in range(DRAWS)))
    print_junctions()
    print_row("Rows of a circle in 20 columns", "Seconds, with the report", "Report, MB")
    for rows in (5000, 1_000_000):
        points = buried_circle(rows, 0)
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder, "report.html")
            start = time.perf_counter()
            cf.analyze(points).to_html(report)
            seconds = time.perf_counter() - start
            print_row(f"{rows:,}", f"{seconds:.1f}", f"{report.stat().st_size / 1e6:.1f}")


if __name__ == "__main__":
    main()
