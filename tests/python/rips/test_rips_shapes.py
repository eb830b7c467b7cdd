"""Inputs whose homology is known."""

from itertools import combinations
from math import inf, pi, sin

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist

import cofacet as cf
from reference import as_chain, boundary


def ring(angles):
    return np.column_stack([np.cos(angles), np.sin(angles)])


def polygon(n):
    return ring(2 * pi * np.arange(n) / n)


def graph(n, edges, lengths=None):
    lengths = np.ones(len(edges)) if lengths is None else lengths
    return sparse.coo_array((lengths, tuple(np.transpose(edges))), shape=(n, n))


@pytest.mark.parametrize(("n", "pairs"), [(3000, 7), (14, 7), (100_000, 12)])
def test_a_cross_polytope_among_many_vertices(n, pairs):
    edges = [(a, b) for a, b in combinations(range(n - 2 * pairs, n), 2) if a // 2 != b // 2]
    p = cf.rips(graph(n, edges), max_dim=pairs - 1, field=3, metric="precomputed")
    assert p[0].tolist() == [[0, inf]] * (n - 2 * pairs + 1) + [[0, 1]] * (2 * pairs - 1)
    assert [p[k].tolist() for k in range(1, pairs)] == [[]] * (pairs - 2) + [[[1, inf]]]
    sphere = as_chain(p.cycle(pairs - 1, 0))
    assert len(sphere) == 2**pairs
    assert not boundary(sphere, 3)


@pytest.mark.parametrize(("field", "betti"), [(2, [1, 1, 1]), (3, [1, 0, 0]), (251, [1, 0, 0])])
def test_the_projective_plane_depends_on_the_field(field, betti):
    # The barycentric subdivision is the clique complex of the inclusions among faces.
    triangles = ["012", "023", "034", "045", "015", "124", "235", "134", "245", "135"]
    faces = sorted({f for t in triangles for size in (1, 2, 3) for f in combinations(t, size)})
    edges = [(i, j) for i, a in enumerate(faces) for j, b in enumerate(faces) if set(a) < set(b)]
    p = cf.rips(graph(len(faces), edges), 2, field=field, metric="precomputed")
    assert [np.isinf(bars[:, 1]).sum() for bars in p] == betti


def test_a_regular_polygon_is_a_circle_and_then_a_three_sphere():
    # Adamaszek and Adams (2017): the type changes at 1/3 and at 2/5 of the way round.
    def chord(steps):
        return 2 * sin(pi * steps / 101)

    p = cf.rips(polygon(101), 3, field=65521)
    assert_allclose(p[1], [[chord(1), chord(34)]], rtol=1e-12)
    long = [bars[bars[:, 1] - bars[:, 0] > 1e-12] for bars in p]
    assert len(long[2]) == 0
    assert_allclose(long[3], [[chord(34), chord(41)]], rtol=1e-12)


def test_a_bar_that_ends_by_merging_needs_both_rings():
    X = np.vstack([np.c_[polygon(12), np.zeros(12)], np.c_[1.1 * polygon(12), np.ones(12)]])
    p = cf.rips(X, field=3)
    assert_allclose(p[1][1], [0.569, 1.142], atol=1e-3)
    sides = {
        tuple(sorted((start + i, start + (i + 1) % 12))) for start in (0, 12) for i in range(12)
    }
    assert set(as_chain(p.cycle(1, 1))) == sides


def test_copies_of_a_point_cost_no_edges():
    X = np.random.default_rng(0).integers(0, 3, size=(300_000, 2))
    p = cf.rips(X, threshold=1)
    assert [p[0].tolist(), p[1].tolist()] == [[[0, inf]] + [[0, 1]] * 8, [[1, inf]] * 4]
    assert len(p.cycle(1, 0)[0]) == 4
    rows = p.cocycle(0, 0)[0]
    assert_array_equal(rows[:, 0], np.arange(len(X)))
    with pytest.raises(MemoryError, match="representative"):
        cf.rips(np.tile(np.r_[np.eye(3), -np.eye(3)], (20_000, 1)), 2).cocycle(2, 0)


def test_chains_as_long_as_the_input_need_no_recursion():
    # A fan whose spokes enter one by one, so that each one's label waits for the one before.
    n = 200_000
    rim = np.arange(1, n)
    edges = np.r_[np.c_[rim, np.roll(rim, 1)], np.c_[np.zeros_like(rim), rim]]
    p = cf.rips(graph(n, edges, np.r_[np.ones(n - 1), 1.0 + rim]), metric="precomputed")
    assert p[1].tolist() == [[1, n]]
    assert len(p.cycle(1, 0)[0]) == n - 1


def test_two_hubs_that_share_very_many_neighbours():
    # Until the poles are joined this is a suspension of a circle.
    n = 70_000
    rim = np.arange(2, n)
    poles = [np.c_[np.full_like(rim, pole), rim] for pole in (0, 1)]
    edges = np.vstack([np.c_[rim, np.roll(rim, 1)], *poles, [[0, 1]]])
    p = cf.rips(
        graph(n, edges, np.repeat([1, 2, 3, 4], [n - 2] * 3 + [1])), 2, metric="precomputed"
    )
    assert [p[1].tolist(), p[2].tolist()] == [[[1, 2]], [[3, 4]]]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    X=arrays(np.int8, st.tuples(st.integers(5, 60), st.integers(1, 4)), fill=st.nothing()),
    threshold=st.integers(0, 300),
    seed=st.integers(0, 9),
)
def test_order_repeats_and_thresholds_change_only_what_they_should(X, threshold, seed):
    whole = cf.rips(X, 2)
    cut = cf.rips(np.random.default_rng(seed).permutation(np.r_[X, X[::2]]), 2, threshold)
    for bars, cut_bars in zip(whole, cut, strict=True):
        expected = [[b, d if d <= threshold else inf] for b, d in bars.tolist() if b <= threshold]
        assert sorted(cut_bars.tolist()) == sorted(expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
def test_landmarks_name_the_callers_rows_and_bound_the_error(metric):
    rng = np.random.default_rng(0)
    X = ring(rng.uniform(0, 2 * pi, 600)) + rng.normal(scale=0.03, size=(600, 2))
    given = pdist(X) if metric == "precomputed" else X
    D = cdist(X, X, metric.replace("precomputed", "euclidean"))
    p = cf.rips(given, landmarks=60, field=5, metric=metric)
    assert len(set(p.landmarks)) == 60
    assert_allclose(
        p[1],
        cf.rips(D[np.ix_(p.landmarks, p.landmarks)].round(15), field=5, metric="precomputed")[1],
    )
    assert 0 < np.abs(p[1][0] - cf.rips(given, metric=metric)[1][0]).max() <= p.error_bound < 0.5
    if metric != "cosine":
        assert p.error_bound == pytest.approx(2 * D[p.landmarks].min(axis=0).max())
    edges, _ = p.cycle(1, 0)
    assert np.isin(edges, p.landmarks).all()
    assert D[tuple(edges.T)].max() == pytest.approx(p[1][0, 0])
    assert D[tuple(p.pairs(1)[0][0])] == pytest.approx(p[1][0, 0])
    assert not boundary(as_chain(p.cycle(1, 0)), 5)


def test_enough_landmarks_are_exact(rectangle):
    for X in [rectangle, np.repeat(rectangle, 3, axis=0)]:
        p = cf.rips(X, landmarks=6)
        assert p.error_bound == 0
        assert_array_equal(p[1], [[4, 5]])
    with pytest.raises(ValueError, match="landmarks need points or dense"):
        cf.rips(graph(9, [(0, 1)]), landmarks=2, metric="precomputed")


def noisy_circle(rng, n=300):
    return ring(rng.uniform(0, 2 * pi, n)) + rng.normal(scale=0.08, size=(n, 2))


def torus(rng):
    around, tube = ring(rng.uniform(0, 2 * pi, 1000)), ring(rng.uniform(0, 2 * pi, 1000))
    return np.c_[around * (2 + tube[:, :1]), tube[:, 1]]


def sphere(rng):
    X = rng.normal(size=(500, 3))
    return X / np.linalg.norm(X, axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("draw", "counts"),
    [
        (noisy_circle, [1, 1]),
        (lambda rng: np.r_[noisy_circle(rng), 0.1 * noisy_circle(rng) + 3], [2, 2]),
        (torus, [1, 2]),
        (sphere, [1, 0, 1]),
        (lambda rng: rng.normal(size=(400, 3)), [1, 0, 0]),
        (lambda rng: rng.random((400, 2)), [1, 0]),
        (lambda rng: rng.standard_t(2, size=(400, 2)), [1, 0]),
        (lambda rng: rng.normal(size=(300, 10)) + 12 * np.eye(10)[np.arange(300) % 3], [3, 0]),
    ],
)
def test_shapes_stand_out_and_noise_does_not(draw, counts):
    right = 0
    for seed in range(20):
        p = cf.rips(draw(np.random.default_rng(seed)), len(counts) - 1)
        right += [len(p.significant(k)) for k in range(len(p))] == counts
    assert right >= 17


def test_a_bar_cut_off_by_the_threshold_can_stand_out():
    X = noisy_circle(np.random.default_rng(0))
    p = cf.rips(X, threshold=1)
    assert p[1][p.significant(1), 1].tolist() == [inf]
    D = cdist(X, X)
    assert cf.rips(sparse.csr_array(D * (D <= 1)), metric="precomputed").significant(
        1
    ).tolist() == [0]
    assert len(cf.rips(X, threshold=1.05 * p[1][0, 0]).significant(1)) == 0
