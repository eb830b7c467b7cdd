"""The same work on two one-thread Dask workers and on this process's threads."""

import atexit
import logging
from functools import cache, partial
from typing import Any

import numpy as np

from contest import Contest, Steps, Suite, array_difference
from mixture_suite import gaussians

PACKAGES = ("dask", "distributed")
WORKERS = 2


@cache
def client() -> Any:
    import distributed

    started = distributed.Client(
        n_workers=WORKERS,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=logging.ERROR,
    )
    atexit.register(started.shutdown)
    return started


def here(argument: Any) -> Any:
    import cofacet as cf

    cf.set_threads(WORKERS)
    return argument


def connected(argument: Any) -> Any:
    client()
    return here(argument)


def on_workers(blocks: int, rows: Any) -> Any:
    import dask.array as da

    parts = np.array_split(rows, blocks)
    workers = list(client().nthreads())
    held = (
        client().scatter(part, [workers[i % WORKERS]], hash=False, direct=True)
        for i, part in enumerate(parts)
    )
    joined = da.concatenate(
        [da.from_delayed(f, part.shape, rows.dtype) for f, part in zip(held, parts, strict=True)]
    )
    joined = joined.map_blocks(np.copy).persist()  # Aligned, as rows that a worker has read are.
    joined.sum().compute()
    return joined


def mixture(k: int, rows: Any) -> Any:
    import cofacet as cf

    return cf.GaussianMixture(k, random_state=0).fit(rows).means_


def distances(is_remote: bool, diagrams: Any) -> Any:
    if is_remote:
        from cofacet.dask import pairwise
    else:
        from cofacet import pairwise
    return pairwise(diagrams, metric="wasserstein")


def total_persistence(is_remote: bool, clouds: Any) -> Any:
    import cofacet as cf

    step = cf.RipsPersistence(degrees=1)
    if is_remote:
        from cofacet.dask import transform

        found = transform(step, clouds)
    else:
        found = step.transform(clouds)
    return [np.diff(diagram[1]).sum() for diagram in found]


def strata(is_remote: bool, points: Any) -> Any:
    import cofacet as cf

    return cf.Stratifier().fit(points, client=client() if is_remote else None).labels_


def rows_of(n: int, d: int, k: int, seed: int) -> Any:
    return gaussians(seed, n, d, k)[0]


def diagrams_of(count: int, bars: int, seed: int) -> Any:
    return list(np.random.default_rng(seed).random((count, bars, 2)).cumsum(axis=2))


def clouds_of(count: int, size: int, seed: int) -> Any:
    return list(np.random.default_rng(seed).random((count, size, 3)))


def sphere(n: int, seed: int) -> Any:
    points = np.random.default_rng(seed).normal(size=(n, 4))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def fits(name: str, n: int, d: int, k: int, blocks: int, goal: float) -> Contest:
    return Contest(
        name=name,
        about=f"{n:,} x {d} in {blocks} blocks, k = {k}",
        make=partial(rows_of, n, d, k),
        warm_up=rows_of(2000, d, k, 0),
        ours=Steps(partial(mixture, k), prepare=partial(on_workers, blocks)),
        peers={"in-process": Steps(partial(mixture, k), prepare=here)},
        difference=partial(array_difference, tolerance=1e-7),
        goal=goal,
    )


def both_ways(name: str, about: str, work: Any, make: Any, warm_up: Any) -> Contest:
    return Contest(
        name=name,
        about=about,
        make=make,
        warm_up=warm_up,
        ours=Steps(partial(work, True), prepare=connected),
        peers={"in-process": Steps(partial(work, False), prepare=here)},
        difference=array_difference,
        goal=0.5,
    )


CONTESTS = [
    fits("dask_mixture_wide", 500_000, 40, 12, blocks=50, goal=0.5),
    fits("dask_mixture_large", 10_000_000, 10, 5, blocks=20, goal=0.8),
    both_ways(
        "dask_pairwise",
        "Wasserstein distances between 200 diagrams of 100 bars",
        distances,
        partial(diagrams_of, 200, 100),
        diagrams_of(9, 5, 0),
    ),
    both_ways(
        "dask_diagrams",
        "1,000 clouds of 300 points",
        total_persistence,
        partial(clouds_of, 1000, 300),
        clouds_of(20, 9, 0),
    ),
    both_ways(
        "dask_strata",
        "20,000 points on a 3-sphere",
        strata,
        partial(sphere, 20_000),
        sphere(3000, 0),
    ),
]
SUITE = Suite(
    "Dask",
    CONTESTS,
    note=f"cofacet on {WORKERS} one-thread worker processes, against cofacet on {WORKERS} threads. "
    "The scheduler and the client share the same cores. A mixture's rows are on the workers "
    "already, and other inputs are sent on the clock. Memory is the client's alone.",
)
