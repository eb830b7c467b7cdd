"""The distances against slow references."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cofacet as cf
import slow_distances as slow

NORMS = [(1, np.inf), (2, np.inf), (2, 2), (1, 2), (1, 1), (2, 1), (3, np.inf), (1.5, 3)]


def pairs_of(kind, sizes):
    rng = np.random.default_rng(len(kind))
    for size in sizes:
        n, m = rng.integers(0, size + 1, 2) if size < 50 else rng.integers(size // 2, size, 2)
        yield slow.random_pair(kind, rng, n, m)


@pytest.mark.parametrize("kind", slow.KINDS)
def test_bottleneck_is_exact_and_its_matching_attains_it(kind):
    for a, b in pairs_of(kind, [3] * 40 + [12] * 40 + [70] * 4 + [200]):
        distance, pairs = cf.bottleneck(a, b, matching=True)
        assert distance == slow.bottleneck(a, b) == cf.bottleneck(a, b) == cf.bottleneck(b, a)
        assert slow.moves(a, b, pairs, np.inf).max(initial=0) == distance


@pytest.mark.parametrize(("order", "ground"), NORMS)
@pytest.mark.parametrize("kind", slow.KINDS)
def test_wasserstein_is_exact_and_its_matching_attains_it(kind, order, ground):
    for a, b in pairs_of(kind, [3] * 10 + [12] * 10 + [70, 300]):
        distance, pairs = cf.wasserstein(a, b, order, ground, matching=True)
        assert_allclose(distance, slow.wasserstein(a, b, order, ground), rtol=1e-12)
        attained = (slow.moves(a, b, pairs, ground) ** order).sum() ** (1 / order)
        assert_allclose(attained, distance, rtol=1e-12)
        assert cf.wasserstein(b[::-1], a, order, ground) == distance


def test_diagrams_of_several_groups_of_leaves():
    a, b = slow.random_pair("uniform", np.random.default_rng(0), 1100, 300)
    assert_allclose(cf.wasserstein(a, b, 2), slow.wasserstein(a, b, 2, np.inf), rtol=1e-12)
    distance, pairs = cf.bottleneck(a, b, matching=True)
    assert slow.moves(a, b, pairs, np.inf).max() == distance
    too_long = slow.move_table(a, b, np.inf) >= distance
    assert too_long[slow.linear_sum_assignment(too_long)].any()


def test_a_diagram_too_large_for_one_panel_of_groups():
    grid = np.mgrid[0:190, 1000:1190].reshape(2, -1).T.astype(float)
    moved = np.random.default_rng(0).permutation(grid) + np.array([0.25, 0.125])
    assert cf.bottleneck(grid, moved) == 0.25
    assert cf.wasserstein(grid, moved) == 0.25 * len(grid)


@pytest.mark.parametrize("kind", slow.KINDS)
def test_sliced_wasserstein(kind):
    sizes = [*range(1, 40), 70, 130, 600, 5000]
    for (a, b), directions in zip(pairs_of(kind, sizes), [1, 8, 13, 50] * 11, strict=False):
        distance = cf.sliced_wasserstein(a, b, directions)
        assert_allclose(distance, slow.sliced_wasserstein(a, b, directions), 1e-11, 1e-12)
        assert cf.sliced_wasserstein(b, a[::-1], directions) == distance


@pytest.mark.parametrize("kind", ["uniform", "equal births", "shifted"])
def test_sinkhorn_matches_the_plain_iteration(kind):
    a, b = slow.random_pair(kind, np.random.default_rng(1), 40, 25)
    epsilon = 0.2 * slow.heights(np.vstack([a, b]), 2).max() ** 2
    assert_allclose(cf.sinkhorn(a, b, epsilon, tol=1e-8), slow.sinkhorn(a, b, epsilon), rtol=1e-8)


def test_sinkhorn_tends_to_the_squared_wasserstein_distance():
    a, b = slow.random_pair("uniform", np.random.default_rng(2), 30, 35)
    exact = cf.wasserstein(a, b, 2, 2) ** 2
    assert 0.8 * exact < cf.sinkhorn(a, b) < 1.1 * exact
    assert_allclose(cf.sinkhorn(a, b, 1e-5, tol=1e-3, max_iter=10**5), exact, rtol=1e-3)


@pytest.mark.parametrize("epsilon", [None, 0.02])
@pytest.mark.parametrize("infinite", ["match", "drop", 3.0])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("size", [1, 6])
def test_sinkhorn_gradient_matches_finite_differences(epsilon, infinite, sign, size):
    diagrams = slow.random_pair("uniform", np.random.default_rng(3), size, 8)
    for bars in diagrams:
        bars[0, 1] = np.inf
        bars *= sign
    cap = infinite if isinstance(infinite, str) else sign * infinite
    options = {"epsilon": epsilon, "infinite": cap, "tol": 1e-8, "max_iter": 10**5}
    _, *gradients = cf.sinkhorn(*diagrams, gradient=True, **options)
    for bars, gradient in zip(diagrams, gradients, strict=True):
        for place in np.ndindex(bars.shape):
            values = []
            for step in (1e-4, -2e-4, 1e-4):
                bars[place] += step
                values.append(cf.sinkhorn(*diagrams, **options))
            assert gradient[place] == pytest.approx((values[0] - values[1]) / 2e-4, abs=1e-4)


def test_sinkhorn_of_diagrams_too_large_to_store_their_kernel():
    # Copies that lie far apart do not interact, though each has a smaller share of the mass.
    a, b = slow.random_pair("uniform", np.random.default_rng(4), 1460, 3)
    twice = np.vstack([a, a + 100]), np.vstack([b, b + 100])
    value, slopes, _ = cf.sinkhorn(*twice, 0.5, gradient=True)
    assert_allclose(slopes[: len(a)], slopes[len(a) :], atol=1e-9)
    step = 1e-5 * slopes
    assert_allclose(
        cf.sinkhorn(twice[0] + step, twice[1], 0.5) - value, (step * slopes).sum(), 1e-3
    )
