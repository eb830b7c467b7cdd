"""Bars, pairs and representatives against a plain reduction, on seeded random inputs."""

import math

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.spatial.distance import pdist, squareform

import cofacet as cf
from reference import Reference, as_chain, diameter


def random_distances(rng, kind, n):
    pairs = n * (n - 1) // 2
    if kind == "points":
        return pdist(rng.normal(size=(n, rng.integers(2, 6))))
    if kind == "sphere":
        return pdist(rng.normal(size=(n, rng.integers(3, 6))), "cosine")
    if kind == "grid":
        return pdist(rng.integers(0, 3, size=(n, 3)))
    if kind == "ties":
        return rng.integers(0, 5, size=pairs).astype(float)
    if kind == "near ties":
        return rng.integers(1, 4, size=pairs) + 1e-14 * rng.integers(0, 20, size=pairs)
    if kind == "wide range":
        return 10 ** rng.uniform(-300, 300, size=pairs)
    if kind == "gaps":
        return np.where(rng.random(pairs) < 0.25, math.inf, rng.random(pairs))
    return rng.random(pairs)


def check_against_reference(p, D, threshold, field):
    reference = Reference(D, p.max_dim, threshold, field)
    for k in range(p.max_dim + 1):
        assert p[k].tolist() == sorted(reference.bars[k], key=lambda bar: (bar[0] - bar[1], bar[0]))
        births, deaths = p.pairs(k)
        for i, (birth, death) in enumerate(p[k].tolist()):
            assert diameter(D, births[i]) == birth
            assert (deaths[i] == -1).all() if death == math.inf else diameter(D, deaths[i]) == death
            cycle, cocycle = as_chain(p.cycle(k, i)), as_chain(p.cocycle(k, i))
            assert tuple(births[i]) in cycle
            assert list(cycle) == sorted(cycle)
            reference.check_cycle(cycle, birth, death)
            reference.check_cocycle(cocycle, cycle, birth, death)


KINDS = ["points", "sphere", "grid", "ties", "near ties", "wide range", "gaps", "non-metric"]


@pytest.mark.parametrize("field", [2, 3, 251])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "max_dim"), [(24, 0), (20, 1), (14, 2), (11, 4)])
@pytest.mark.parametrize("seed", range(2))
def test_distances_match_a_plain_reduction(seed, n, max_dim, kind, field):
    rng = np.random.default_rng([seed, n, field, KINDS.index(kind)])
    condensed = random_distances(rng, kind, n)
    threshold = (
        np.sort(condensed)[int(rng.uniform(0.3, 0.9) * len(condensed))] if seed % 2 else math.inf
    )
    D = squareform(condensed)
    forms = [D, condensed, coo_array((condensed, np.triu_indices(n, 1)), shape=(n, n))]
    p = cf.rips(forms[rng.integers(3)], max_dim, threshold, field, metric="precomputed")
    check_against_reference(p, D, threshold, field)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("dimension", [2, 3, 20])
@pytest.mark.parametrize("max_dim", [0, 2])
def test_points_match_a_plain_reduction(metric, dimension, max_dim):
    rng = np.random.default_rng(dimension)
    X = rng.integers(0, 6, size=(14, dimension)) / 4
    X[[3, 9, 12]] = X[[7, 7, 0]]
    D = squareform(pdist(X, metric.replace("manhattan", "cityblock")))
    for threshold in [math.inf, np.median(D)]:
        p = cf.rips(X, max_dim, threshold, field=3, metric=metric)
        check_against_reference(p, D, threshold, 3)
