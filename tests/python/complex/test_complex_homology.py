import json
import math
from itertools import combinations

import numpy as np
import pytest

import cofacet as cf
import slow_homology as slow


@pytest.mark.parametrize("seed", range(30))
def test_homology_equals_a_plain_smith_form(seed):
    rng = np.random.default_rng(seed)
    simplices = slow.random_simplices(rng, 10, 25, 4)
    if seed % 2:
        simplices = simplices[:6] + rng.permutation(10)[slow.PROJECTIVE_PLANE].tolist()
    K, expected = cf.Complex(simplices), slow.homology(slow.closure(simplices))
    assert K.homology() == expected
    assert K.betti() == tuple(rank for rank, _ in expected)
    for prime in (2, 3, 65521):
        assert K.betti(prime) == slow.betti_modulo(expected, prime)


def test_the_projective_plane_depends_on_the_field():
    K = cf.Complex(slow.PROJECTIVE_PLANE)
    assert K.betti(2) == (1, 1, 1)
    assert K.betti(3) == K.betti(251) == K.betti() == (1, 0, 0)
    assert K.homology() == [(1, []), (0, [2]), (0, [])]
    for field in (1, 4, -2, 65537, 2.5):
        with pytest.raises(ValueError, match="field"):
            K.betti(field)


def test_published_manifolds(data):
    manifolds = json.loads((data / "complexes/manifolds.json").read_text())
    assert len(manifolds) == 23
    for name, entry in manifolds.items():
        K = cf.Complex(entry["facets"])
        assert list(K.shape) == entry["f_vector"], name
        assert K.homology() == [(g["rank"], g["torsion"]) for g in entry["integer_homology"]], name
        for prime, numbers in entry["betti_mod_p"].items():
            assert list(K.betti(int(prime))) == numbers, name


def relations(words):
    """A loop for each letter, and a disc glued along each word of (letter, power)."""
    triangles = []
    for w, word in enumerate(words):
        path = [
            vertex
            for letter, power in word
            for _ in range(abs(power))
            for vertex in ["base", *[(letter, 0), (letter, 1)][:: np.sign(power)]]
        ]
        for i, vertex in enumerate(path):
            j = (i + 1) % len(path)
            inner, following = ("rim", w, i), ("rim", w, j)
            triangles += [[vertex, path[j], inner], [path[j], inner, following]]
            triangles.append([inner, following, ("hub", w)])
    return cf.Complex(triangles)


def test_torsion_past_machine_integers():
    # Each loop is ten times the next, and the last is a tenth of nothing.
    chain = [[(i, 10), (i + 1, -1)] for i in range(24)] + [[(24, 10)]]
    assert relations(chain).homology()[1] == (0, [10**25])


def test_each_order_divides_the_next():
    K = relations([[(letter, order)] for letter, order in enumerate([4, 6, 9, 2, 2, 5])])
    assert K.homology()[1] == (0, [2, 2, 6, 180])


@pytest.mark.parametrize("seed", range(10))
def test_presentations_equal_their_matrices(seed):
    matrix = np.random.default_rng(seed).integers(-6, 7, (4, 4))
    matrix[np.diag_indices(4)] = 6
    K = relations([[(i, p) for i, p in enumerate(row) if p] for row in matrix.tolist()])
    factors = slow.smith(matrix.tolist())
    assert K.homology()[1] == (4 - len(factors), [f for f in factors if f > 1])


def test_random_triangles_at_the_burst_of_torsion():
    rng = np.random.default_rng(3)
    triangles = rng.permutation(list(combinations(range(30), 3)))
    edges = list(combinations(range(30), 2))
    largest = 1
    for count in range(375, 390):
        K = cf.Complex([*triangles[:count], *edges])
        groups = K.homology()
        largest = max(largest, math.prod(groups[1][1]))
        for prime in (2, 3, 5):
            assert K.betti(prime) == slow.betti_modulo(groups, prime)
    assert largest > 1


def test_many_pieces_with_torsion():
    planes = np.add.outer(6 * np.arange(20_000), slow.PROJECTIVE_PLANE).reshape(-1, 3)
    assert cf.Complex(planes).homology() == [(20_000, []), (0, [2] * 20_000), (0, [])]


@pytest.mark.parametrize("threads", [1, 4])
def test_a_large_shuffled_torus(threads):
    rng = np.random.default_rng(0)
    triangles = rng.permutation(rng.permutation(200**2)[slow.torus(200)])
    cf.set_threads(threads)
    try:
        K = cf.Complex(triangles)
        assert K.homology() == [(1, []), (2, []), (1, [])]
    finally:
        cf.set_threads(0)
    assert np.array_equal(K.cells(2), np.unique(np.sort(triangles), axis=0))
    assert (K.boundary(1) @ K.boundary(2)).count_nonzero() == 0


@pytest.mark.parametrize("scale", [0.2, 0.35, 0.5])
def test_the_rips_complex_has_the_bars_alive_at_its_scale(scale):
    X = np.random.default_rng(0).random((120, 4))
    alive = [((bars[:, 0] <= scale) & (scale < bars[:, 1])).sum() for bars in cf.rips(X, 2)]
    assert [*cf.Complex.from_rips(X, scale, 3).betti(2), 0, 0][:3] == alive
