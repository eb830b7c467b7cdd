"""Distances between diagrams, against GUDHI, Hera, POT and persim."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from contest import Contest, Steps, Suite, array_difference

PACKAGES = ("gudhi", "POT", "persim")

Bars = NDArray[np.float64]
Pair = tuple[Bars, Bars]

TINY = (np.array([[0.0, 2.0], [1.0, 4.0]]), np.array([[0.0, 3.0], [1.0, 2.0]]))
DIRECTIONS = 50
KINDS = {
    "uniform": "uniform above the diagonal",
    "rips": "of degree 1, from random points",
    "pieces": "of degree 0, from random points",
    "alike": "and the same with noise",
    "ties": "of whole numbers below 256",
    "shifted": "and others that die later",
    "tails": "with heavy tails",
}


def one_diagram(kind: str, bars: int, rng: np.random.Generator) -> Bars:
    import cofacet as cf

    match kind:
        case "rips":
            return cf.rips(rng.random((bars // 2 + 50, 12)))[1][:bars]
        case "pieces":
            return cf.rips(rng.random((bars + 1, 3)), max_dim=0)[0][1:]
        case "ties":
            return np.sort(rng.integers(256, size=(bars, 2))).astype(np.float64)
        case "tails":
            return rng.pareto(1.5, (bars, 2)).cumsum(axis=1)
    return np.sort(rng.random((bars, 2)))


def make_pair(kind: str, bars: int, seed: int) -> Pair:
    rng = np.random.default_rng(seed)
    a = one_diagram(kind, bars, rng)
    if kind == "alike":
        return a, rng.permutation(np.sort(a + rng.normal(0, 1e-4, a.shape)))
    return a, one_diagram(kind, bars, rng) + np.array([0, 0.2 * (kind == "shifted")])


def make_list(count: int, bars: int, seed: int) -> list[Bars]:
    rng = np.random.default_rng(seed)
    return [one_diagram("rips", bars, rng) for _ in range(count)]


def with_cofacet(name: str, pair: Pair, **options: Any) -> Any:
    import cofacet as cf

    return getattr(cf, name)(*pair, **options)


def gudhi_bottleneck(pair: Pair) -> Any:
    import gudhi

    return gudhi.bottleneck_distance(*pair)


def hera_bottleneck(pair: Pair) -> Any:
    import gudhi.hera

    return gudhi.hera.bottleneck_distance(*pair, delta=0)


def pot_wasserstein(pair: Pair, order: int) -> Any:
    from gudhi.wasserstein import wasserstein_distance

    return wasserstein_distance(*pair, order=order, keep_essential_parts=False)


def hera_wasserstein(pair: Pair, order: int) -> Any:
    import gudhi.hera

    return gudhi.hera.wasserstein_distance(*pair, order=order, delta=0.01)


def lines() -> NDArray[np.float64]:
    angles = np.linspace(-np.pi / 2, np.pi / 2, DIRECTIONS, endpoint=False)
    return np.array([np.cos(angles), np.sin(angles)])


def on_diagonal(bars: Bars) -> Bars:
    return bars @ np.full((2, 2), 0.5)


def gudhi_sliced(pair: Pair) -> Any:
    # Its public entry leaves out the last direction; this is the routine behind it.
    from gudhi.representations.metrics import _sliced_wasserstein_distance_on_projections

    projections = (np.vstack([bars, on_diagonal(bars)]) @ lines() for bars in pair)
    return _sliced_wasserstein_distance_on_projections(*projections)


def pot_sliced(pair: Pair) -> Any:
    import ot

    first, second = (np.vstack([own, on_diagonal(other)]) for own, other in (pair, pair[::-1]))
    return len(first) * ot.sliced_wasserstein_distance(first, second, p=1, projections=lines())


def persim_sliced(pair: Pair) -> Any:
    import persim

    return persim.sliced_wasserstein(*pair, M=DIRECTIONS)


def squared_heights(bars: Bars) -> NDArray[np.float64]:
    return (bars[:, 1] - bars[:, 0]) ** 2 / 2


def debiased(cost: Any, pair: Pair) -> Any:
    a, b = pair
    epsilon = 0.01 * squared_heights(np.vstack(pair)).max()
    return cost(a, b, epsilon) - cost(a, a, epsilon) / 2 - cost(b, b, epsilon) / 2


def numpy_entropic(a: Bars, b: Bars, epsilon: float) -> Any:
    from scipy.spatial.distance import cdist

    p, q = squared_heights(a) / epsilon, squared_heights(b) / epsilon
    kernel = np.exp(cdist(a, b, "sqeuclidean") / -epsilon)
    kernel *= np.outer(p / np.sqrt(p.sum()), q / np.sqrt(q.sum()))
    g = np.zeros(len(b))
    while True:
        sums = kernel @ np.exp(g)
        f = np.minimum(p, -np.log(sums))
        step = (f - g) / 2 if a is b else np.minimum(q, -np.log(np.exp(f) @ kernel)) - g
        if np.abs(step).max() < 1e-5:
            return epsilon * (f.sum() + g.sum() - np.exp(f) @ sums)
        g += step


def pot_entropic(a: Bars, b: Bars, epsilon: float) -> Any:
    import ot

    costs = np.block(
        [[ot.dist(a, b), squared_heights(a)[:, None]], [squared_heights(b), np.zeros(1)]]
    )
    masses = (np.append(np.ones(len(own)), len(other)) for own, other in ((a, b), (b, a)))
    tolerance = 1e-5 * len(b) ** 0.5
    return ot.sinkhorn2(*masses, costs, epsilon, stopThr=tolerance, numItermax=10_000, warn=False)


def cofacet_pairwise(diagrams: list[Bars], **options: Any) -> Any:
    import cofacet as cf

    return cf.pairwise(diagrams, **options)


def gudhi_pairwise(diagrams: list[Bars], **options: Any) -> Any:
    from gudhi.representations.metrics import pairwise_persistence_diagram_distances

    return pairwise_persistence_diagram_distances(diagrams, **options)


def not_comparable(_: Any) -> None:
    """For a peer whose definition differs, so that only its time counts."""


def difference(ours: Any, theirs: Any, tolerance: float) -> str | None:
    return None if theirs is None else array_difference(ours, theirs, tolerance)


def contest(
    title: str, kind: str, bars: int, ours: Any, peers: Any, goal: float, tolerance: float = 1e-9
) -> Contest:
    return Contest(
        name=f"{title}-{kind}-{bars}",
        about=f"{bars:,} bars {KINDS[kind]}",
        make=partial(make_pair, kind, bars),
        warm_up=TINY,
        ours=ours,
        peers=peers,
        difference=partial(difference, tolerance=tolerance),
        goal=goal,
    )


def exact_contests(kind: str, bars: int) -> list[Contest]:
    peers: dict[str, Any] = {"GUDHI": gudhi_bottleneck, "Hera": hera_bottleneck}
    contests = [contest("bottleneck", kind, bars, partial(with_cofacet, "bottleneck"), peers, 5)]
    for order in (1, 2):
        # POT's table of all pairs takes many gigabytes at 20,000 bars. Hera only approximates.
        name, peer = ("POT", pot_wasserstein) if bars < 10_000 else ("Hera", hera_wasserstein)
        ours = partial(with_cofacet, "wasserstein", order=order)
        peers = {name: partial(peer, order=order)}
        contests.append(
            contest(f"w{order}", kind, bars, ours, peers, 5, 1e-9 if bars < 10_000 else 0.01)
        )
    return contests


def sliced_contest(kind: str, bars: int) -> Contest:
    persim = Steps(persim_sliced, finish=not_comparable)
    peers = {"GUDHI": gudhi_sliced, "POT": pot_sliced, "persim": persim}
    return contest("sliced", kind, bars, partial(with_cofacet, "sliced_wasserstein"), peers, 2)


def sinkhorn_contest(kind: str, bars: int) -> Contest:
    pot = Steps(partial(debiased, pot_entropic), finish=not_comparable)
    peers = {"NumPy": partial(debiased, numpy_entropic), "POT": pot}
    return contest("sinkhorn", kind, bars, partial(with_cofacet, "sinkhorn"), peers, 2, 1e-4)


CONTESTS = [
    *(each for kind in list(KINDS)[:5] for each in exact_contests(kind, 100)),
    *(each for kind in KINDS for each in exact_contests(kind, 2000)),
    *exact_contests("uniform", 20_000),
    *(sliced_contest("uniform", bars) for bars in (100, 2000, 20_000)),
    *(sinkhorn_contest(kind, bars) for kind in ("uniform", "rips") for bars in (100, 1000)),
    Contest(
        name="pairwise",
        about="order 1 between 50 diagrams of 100 bars",
        make=partial(make_list, 50, 100),
        warm_up=list(TINY),
        ours=partial(cofacet_pairwise, metric="wasserstein"),
        peers={"POT": partial(gudhi_pairwise, metric="pot_wasserstein", n_jobs=-1)},
        difference=array_difference,
        goal=5,
    ),
]
SUITE = Suite(
    "Distances between diagrams",
    CONTESTS,
    note="w1 and w2 are Wasserstein distances in the maximum norm; POT is called through GUDHI. "
    "At 20,000 bars the peer is Hera, which may err by 1%. POT's Sinkhorn divergence (one "
    "node for the diagonal) and persim's sliced distance are defined differently from ours, so "
    "only their times count; NumPy runs the plain iteration of our definition.",
)
