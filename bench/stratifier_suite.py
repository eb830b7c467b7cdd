"""The Stratifier against the same local test written with SciPy and ripser.py."""

import multiprocessing
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from contest import Contest, Suite, public_file

PACKAGES = ("ripser", "scipy")

Points = NDArray[np.float64]
Radii = tuple[float, float]
RUNGS = (23, 32, 45, 64, 91, 128, 181, 256, 362)
# A point's outcome is its dimension if it is regular, or one of these.
SINGULAR, BOUNDARY, ISOLATED = -1, -2, -3


def with_cofacet(points: Points, radii: Radii | None = None) -> NDArray[Any]:
    import cofacet as cf

    with warnings.catch_warnings(action="ignore"):
        model = cf.Stratifier(radii=radii).fit(points)
    kinds = [model.point_kinds_ == kind for kind in ("singular", "boundary", "isolated")]
    return np.select(kinds, [SINGULAR, BOUNDARY, ISOLATED], model.local_dims_)


def only_the_test(points: Points, radii: Radii) -> NDArray[Any]:
    from cofacet import _core

    test = _core.LocalTest(_core.Space.from_points(points, "euclidean"), 2)
    kinds, _ = test.signatures(np.arange(len(points)), radii[1], radii[0])
    return np.array([2, SINGULAR, BOUNDARY, ISOLATED])[kinds]


def outcome(counts: list[int]) -> int:
    return {0: BOUNDARY, 1: int(np.argmax(counts)) + 1}.get(sum(counts), SINGULAR)


def of_directions(offsets: Points, radius: float) -> int:
    from ripser import ripser
    from scipy.spatial.distance import cdist

    lengths = np.linalg.norm(offsets, axis=1)
    far = lengths > radius / 2
    if not far.any():
        return ISOLATED
    units = offsets[far] / lengths[far, None]
    apart = cdist(units, units)
    chosen, gaps = [0], apart[0].copy()
    while len(chosen) < 100 and gaps[farthest := int(gaps.argmax())] > 0.15:
        chosen.append(farthest)
        np.minimum(gaps, apart[farthest], out=gaps)
    top = min(offsets.shape[1], 3) - 1
    diagrams = ripser(apart[chosen][:, chosen], top, thresh=1.4, distance_matrix=True)["dgms"]
    counts = [
        np.count_nonzero(np.minimum(bars[:, 1], 1.4) - bars[:, 0] > (0.5 if degree else 0.9))
        for degree, bars in enumerate(diagrams)
    ]
    return outcome([int(counts[0]) - 1, *map(int, counts[1:])])


def of_annulus(offsets: Points, radius: float, inner: float) -> int:
    from ripser import ripser
    from scipy.spatial.distance import cdist

    ring = offsets[np.linalg.norm(offsets, axis=1) > inner]
    if len(ring) == 0:
        return ISOLATED
    bars = ripser(cdist(ring, ring), 1, distance_matrix=True)["dgms"][1]
    return outcome([0, int(np.count_nonzero(bars[:, 1] - bars[:, 0] > radius - inner))])


SHARED: dict[str, Any] = {}  # Forked workers inherit the tree.


def outcomes(test: Callable[[Points, float], int], radius: float, rows: NDArray[Any]) -> list[int]:
    tree = SHARED["tree"]
    balls = tree.query_ball_point(tree.data[rows], radius, return_sorted=True)
    pairs = zip(rows, balls, strict=True)
    return [test(tree.data[ball] - tree.data[row], radius) for row, ball in pairs]


@contextmanager
def tester(points: Points) -> Iterator[Callable[..., NDArray[Any]]]:
    """Yield a function that tests rows on as many processes as cofacet has threads."""
    import ripser  # noqa: F401  Once, before the fork.
    from scipy.spatial import KDTree

    SHARED["tree"] = KDTree(points)
    workers = int(os.environ.get("OMP_NUM_THREADS", os.cpu_count() or 1))
    with multiprocessing.get_context("fork").Pool(workers) as pool:

        def run(test: Any, radius: float, rows: NDArray[Any]) -> NDArray[Any]:
            blocks = np.array_split(rows, max(4 * workers, len(rows) // 200))
            return np.concatenate(pool.map(partial(outcomes, test, radius), blocks, 1)).astype(int)

        yield run


def published_with_ripser(points: Points, radii: Radii) -> NDArray[Any]:
    with tester(points) as run:
        return run(partial(of_annulus, inner=radii[0]), radii[1], np.arange(len(points)))


def automatic_with_ripser(points: Points) -> NDArray[Any]:
    size = len(points)
    with tester(points) as run:
        tree, probes = SHARED["tree"], np.arange(200) * size // 200
        ranks = [k + 1 for k in RUNGS if k <= size // 2]
        radii = np.median(tree.query(points[probes], ranks)[0], axis=0)
        stable: list[int] = []
        below = run(of_directions, radii[0], probes)
        for radius in radii[1:]:
            above = run(of_directions, radius, probes)
            stable.append(int(np.count_nonzero((below > 0) & (below == above))))
            below = above
            chosen = next(i for i, count in enumerate(stable) if count >= max(stable) - 4)
            if stable[chosen] >= 196:
                break
        radius = radii[chosen + 1]
        found = run(of_directions, radius, np.arange(size))
        u, v = tree.query_pairs(radius, output_type="ndarray").T
        votes = np.where(found[u] == found[v], 1, -1)
        margin = 1 + np.bincount(u, votes, size) + np.bincount(v, votes, size)
        doubtful = np.flatnonzero((found < 0) | (margin < 0))
        again = run(of_directions, 1.5 * radius, doubtful)
        found[doubtful[again > 0]] = again[again > 0]
        return found


def differing_kinds(ours: NDArray[Any], theirs: NDArray[Any]) -> str | None:
    wrong = np.count_nonzero(ours != theirs)
    return f"the kinds of {wrong} of {len(ours)} points differ" if wrong else None


def squares(count: int, seed: int) -> Points:
    rng = np.random.default_rng(seed)
    points = rng.uniform(-1, 1, (count, 3))
    points[np.arange(count), rng.integers(1, 3, count)] = 0
    return points + rng.normal(0, min(0.01, 0.7 / count**0.5), points.shape)


def eight(count: int, seed: int) -> Points:
    rng = np.random.default_rng(seed)
    t = rng.uniform(0, 2 * np.pi, count)
    return np.column_stack([np.sin(t), np.sin(t) * np.cos(t)]) + rng.normal(
        0, min(0.01, 10 / count), (count, 2)
    )


def three_sphere(count: int, seed: int) -> Points:
    points = np.random.default_rng(seed).normal(size=(count, 4))
    return points / np.sqrt(np.square(points).sum(axis=1))[:, None]


def public(name: str, _seed: int) -> Points:
    return np.array(np.load(public_file(f"clouds/{name}.npy")), dtype=np.float64)


def contest(
    name: str, about: str, make: Any, radii: Radii | None = None, ours: Any = with_cofacet
) -> Contest:
    peer: Any = partial(published_with_ripser, radii=radii) if radii else automatic_with_ripser
    return Contest(
        name=f"strata-{name}",
        about=about + (f", radii {radii}" if radii else ""),
        make=make,
        warm_up=eight(64, 0),
        ours=partial(ours, radii=radii),
        peers={"SciPy and ripser.py": peer},
        difference=differing_kinds,
        goal=30,
    )


CYCLOOCTANE = ("6,040 shapes of cyclo-octane", partial(public, "cyclooctane"))
HENNEBERG = ("5,456 points of Henneberg's surface", partial(public, "henneberg"))
CONTESTS = [
    contest("eight", "1,000 points of a figure eight", partial(eight, 1000)),
    contest("squares", "4,000 points of crossing squares", partial(squares, 4000)),
    contest("solid", "1,000 points of a 3-sphere", partial(three_sphere, 1000)),
    contest("cyclooctane", *CYCLOOCTANE),
    contest("henneberg", *HENNEBERG),
    contest("large", "100,000 points of a figure eight", partial(eight, 100_000)),
    contest("published-cyclooctane", *CYCLOOCTANE, (0.25, 0.4)),
    contest("published-henneberg", *HENNEBERG, (1.5, 2.0)),
    contest("published-squares", "4,000 points of squares", partial(squares, 4000), (0.15, 0.22)),
    contest("kinds-cyclooctane", *CYCLOOCTANE, (0.25, 0.4), only_the_test),
    contest("kinds-henneberg", *HENNEBERG, (1.5, 2.0), only_the_test),
]
SUITE = Suite(
    "Strata of point clouds",
    CONTESTS,
    note="The peer finds only the radius and each point's kind, on as many processes as cofacet "
    "has threads. cofacet's time also covers the strata, their order and their Betti numbers, "
    "except in the contests named kinds.",
)
