"""Against the Čech filtration in rational arithmetic, which involves no triangulation."""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np
import pytest

import cofacet as cf
from reference import PlainReduction, as_chain, boundary


def rounded_root(square):
    shift = 80 - (square.numerator.bit_length() - square.denominator.bit_length()) // 2
    scaled = square * Fraction(4) ** shift
    root = math.isqrt(math.floor(scaled))
    return math.ldexp(root | (root * root != scaled), -shift)


def own_ball(corners):
    """The squared circumradius, if the corners are independent and surround their centre."""
    edges = corners[1:] - corners[0]
    gram = edges @ edges.T
    rows = np.column_stack([2 * gram, gram.diagonal()])
    for j in range(len(rows)):
        if rows[j, j] == 0:
            return 0
        pivot = rows[j] / rows[j, j]
        rows -= np.outer(rows[:, j], pivot)
        rows[j] = pivot
    weights = rows[:, -1]
    return weights @ gram.diagonal() / 2 if min(weights) >= 0 and sum(weights) <= 1 else 0


def cech(X, field=2, threshold=math.inf):
    points = np.vectorize(Fraction, otypes=[object])(X.astype(float))

    @cache
    def radius(simplex):
        if len(simplex) == 1:
            return 0.0
        own = rounded_root(Fraction(own_ball(points[list(simplex)])))
        return max(own, *map(radius, combinations(simplex, len(simplex) - 1)))

    n, d = X.shape
    cells = [(radius(s), k, s) for k in range(d + 1) for s in combinations(range(n), k + 1)]
    return PlainReduction([cell for cell in cells if cell[0] <= threshold], boundary, d - 1, field)


def rotated(rng, X):
    return X @ np.linalg.qr(rng.normal(size=(X.shape[1],) * 2))[0]


def on_sphere(X):
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def tilted(rng, n, d):
    return rng.integers(-4, 5, (n, max(d - 1, 1))) @ rng.integers(-2, 3, (max(d - 1, 1), d))


SHAPES = {
    "random": lambda rng, n, d: rng.normal(size=(n, d)),
    "float32": lambda rng, n, d: rng.normal(size=(n, d)).astype(np.float32),
    "grid": lambda rng, n, d: rng.integers(0, 3, (n, d)) / 10,
    "rotated grid": lambda rng, n, d: rotated(rng, rng.integers(0, 3, (n, d))),
    "offset": lambda rng, n, d: 1e9 + rng.random((n, d)) / 1e6,
    "sphere": lambda rng, n, d: on_sphere(rng.normal(size=(n, d))),
    "tilted": tilted,
    "nearly flat": lambda rng, n, d: tilted(rng, n, d) / 10,
    "thin": lambda rng, n, d: rotated(rng, rng.random((n, d)) * np.logspace(0, -9, d)),
    "tiny": lambda rng, n, d: rng.random((n, d)) * 1e-290,
    "huge": lambda rng, n, d: rng.random((n, d)) * 1e300,
    "mixed scales": lambda rng, n, d: rng.normal(size=(n, d)) * 1e40 ** rng.integers(-2, 3, (n, 1)),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "d"), [(6, 1), (11, 2), (9, 3), (7, 4), (7, 5)])
def test_bars_are_the_correctly_rounded_ones_of_the_union_of_balls(shape, n, d):
    X = SHAPES[shape](np.random.default_rng(d), n, d)
    assert [sorted(bars.tolist()) for bars in cf.alpha(X)] == list(map(sorted, cech(X).bars))


@pytest.mark.parametrize("field", [2, 5])
@pytest.mark.parametrize(
    ("shape", "threshold"), [("sphere", math.inf), ("sphere", 0.9), ("grid", 1)]
)
def test_pairs_and_representatives_are_those_of_their_bars(shape, threshold, field):
    X = SHAPES[shape](np.random.default_rng(field), 10, 3)
    X = np.vstack([X[4], X])
    p, expected = cf.alpha(X, threshold=threshold, field=field), cech(X, field, threshold)
    assert [sorted(bars.tolist()) for bars in p] == list(map(sorted, expected.bars))
    for k, bars in enumerate(p):
        for i, ((birth, death), start, end) in enumerate(zip(bars, *p.pairs(k), strict=True)):
            assert expected.value[tuple(start)] <= birth
            assert expected.value[tuple(end)] <= death if death < math.inf else set(end) == {-1}
            cycle, cocycle = as_chain(p.cycle(k, i)), as_chain(p.cocycle(k, i))
            expected.check_cycle(cycle, birth, death)
            assert list(cycle) == sorted(cycle)
            assert sum(cocycle.get(s, 0) * value for s, value in cycle.items()) % field == 1
            before = cf.Complex.from_alpha(X, min(np.nextafter(death, 0), threshold))
            for simplex in before.cells(k + 1).tolist():
                faces = boundary({tuple(simplex): 1}, field)
                assert sum(cocycle.get(s, 0) * value for s, value in faces.items()) % field == 0


@pytest.mark.parametrize("d", [2, 3, 4])
def test_the_complex_at_a_scale_has_the_homology_of_the_bars(d):
    X = np.random.default_rng(d).random((150, d))
    X[-5:] = X[:5]
    p = cf.alpha(X)
    for scale in [0, p[1][0, 0], p[1][0, 1], p[d - 1][0, 0], math.inf]:
        K = cf.Complex.from_alpha(X, scale)
        alive = [
            int(((b <= scale) & ((scale < e) | np.isinf(e))).sum()) for b, e in map(np.transpose, p)
        ]
        assert [*K.betti(), 0, 0, 0][:d] == alive
        assert cf.Complex.from_alpha(X, scale, max_dim=1).shape == K.shape[:2]
        assert np.array_equal(K.points, X)


@pytest.mark.parametrize(("n", "d"), [(3000, 2), (2000, 3), (300, 4), (40, 6), (14, 8)])
def test_the_triangulation_of_generic_points_is_that_of_qhull(n, d):
    from scipy.spatial import Delaunay

    X = np.random.default_rng(d).normal(size=(n, d))
    expected = np.unique(np.sort(Delaunay(X).simplices), axis=0)
    assert np.array_equal(cf.Complex.from_alpha(X).cells(d), expected)
