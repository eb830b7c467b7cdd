import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cofacet as cf

RANDOM = np.random.default_rng(0)
TORUS = [[i, (i + s) % 7, (i + 3) % 7] for i in range(7) for s in (1, 2)]
PLANE = [
    list(face) for face in ["012", "023", "034", "045", "015", "124", "235", "134", "245", "135"]
]


def sphere(n, d):
    points = RANDOM.normal(size=(n, d))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def assert_harmonic(h):
    K, k = h.complex, h.degree
    assert np.abs(h.values).max() > 1e-4
    assert_allclose(K.boundary(k) @ h.values, 0, atol=1e-7)
    assert_allclose(K.boundary(k + 1).T @ h.values, 0, atol=1e-7)


def period(h, p, i):
    """The sum around the bar's cycle."""
    cells, coefficients = p.cycle(h.degree, i)
    return h.on(cells) @ np.where(2 * coefficients > p.field, coefficients - p.field, coefficients)


@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize("landmarks", [None, 30])
def test_rips(k, landmarks):
    X = sphere(50, k + 1)
    p = cf.rips(X, k, field=47, landmarks=landmarks)
    h = p.harmonic(k, 0)
    assert_harmonic(h)
    assert period(h, p, 0) == pytest.approx(1)
    rows = h.complex.vertices
    assert_allclose(h.complex.points, X[rows])
    filled = cf.Complex.from_rips(X[rows], p[k][0].mean(), k + 1)
    assert_allclose(filled.boundary(k + 1).T @ h.values, 0, atol=1e-7)
    modulo_two = pickle.loads(pickle.dumps(cf.rips(X, k, landmarks=landmarks))).harmonic(k, 0)
    assert_allclose(modulo_two.values, h.values, atol=1e-8)


@pytest.mark.parametrize("k", [1, 2])
def test_alpha(k):
    p = cf.alpha(sphere(150, k + 1) * RANDOM.uniform(0.9, 1.1, (150, 1)), field=3)
    h = p.harmonic(k, 0)
    assert h.complex.dim == k + 1
    assert_harmonic(h)
    assert abs(period(h, p, 0)) == pytest.approx(1)


@pytest.mark.parametrize("superlevel", [False, True])
@pytest.mark.parametrize("shape", [(9, 8), (9, 1, 8), (5, 6, 4)])
def test_images(shape, superlevel):
    p = cf.cubical(np.random.default_rng(1).random(shape), superlevel=superlevel)
    for k in range(1, sum(length > 1 for length in shape)):
        h = p.harmonic(k, 0)
        assert_harmonic(h)
        assert h.complex.points.shape[1] == len(shape)


def test_the_classes_of_a_torus_span_its_harmonic_cochains():
    K = cf.Complex([[f"v{v}" for v in face] for face in TORUS])
    p = cf.persistence(K, np.arange(7))
    found = np.column_stack([p.harmonic(1, i).on(K.cells(1)) for i in range(2)])
    assert_allclose(K.laplacian(1).matrix @ found, 0, atol=1e-8)
    assert np.linalg.matrix_rank(found, 1e-6) == 2
    assert_allclose(np.abs(p.harmonic(2, 0).values), 1 / 14)
    assert_allclose(p.harmonic(0, 0).values, 1)


def test_polygons_and_the_scale():
    K = cf.Complex.from_polygons([[0, 1, 2, 3], [0, 3, 4]])
    p = cf.persistence(K, [np.zeros(5), np.ones(6), [9, 2]])
    assert_allclose(np.abs(p.harmonic(1, 0).values).max(), 3 / 11)
    assert_harmonic(p.harmonic(1, 0))
    assert p.harmonic(1, 0, scale=1.5).complex.dim == 1
    for scale in (0.5, 9, np.nan):
        with pytest.raises(ValueError, match="scale must lie within bar 0, from 1 to 9"):
            p.harmonic(1, 0, scale)
    with pytest.raises(IndexError):
        p.harmonic(1, 2)


@pytest.mark.parametrize("k", [1, 2])
def test_the_projective_plane_does_not_lift(k):
    with pytest.raises(ValueError, match="does not lift to the integers"):
        cf.persistence(cf.Complex(PLANE), np.zeros(6)).harmonic(k, 0)
