from itertools import permutations

import networkx as nx
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp

import cofacet as cf
import slow_calculus as slow
from slow_calculus import assert_close, noise, solid


def network(seed=0):
    """A complex that is neither pure nor a manifold, with a lone vertex."""
    rng = np.random.default_rng(seed)
    cells = [rng.choice(12, size, replace=False) for size in [2] * 8 + [3] * 8 + [4] * 3]
    return cf.Complex(cells, n_vertices=13)


def dense_parts(K, k, masses):
    up, down = K.boundary(k + 1).toarray(), K.boundary(k).toarray()
    return {
        "up": np.linalg.solve(masses[k], up @ masses[k + 1] @ up.T),
        "down": down.T @ np.linalg.solve(masses[k - 1], down @ masses[k]),
    }


def weighted(K):
    rng = np.random.default_rng(0)
    return K.with_geometry(weights={k: rng.uniform(0.5, 2, n) for k, n in enumerate(K.shape)})


CUBE = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]]
CASES = {
    "plain": network(),
    "weighted": weighted(network()),
    "embedded": network().with_points(np.random.default_rng(0).random((13, 3))),
    "solid": solid(3),
    "polygons": cf.Complex.from_polygons(CUBE, np.indices((2, 2, 2)).reshape(3, 8).T),
    "general": weighted(cf.Complex.from_boundaries([[[1, -1], [-1, 1]], [[1, -1], [1, -1]]])),
}


@pytest.mark.parametrize("K", CASES.values(), ids=CASES)
def test_laplacians_match_their_definition(K):
    masses = [K.mass(k).toarray() for k in range(K.dim + 2)]
    for k in range(K.dim + 1):
        parts = dense_parts(K, k, masses)
        parts["both"] = parts["up"] + parts["down"]
        for part, expected in parts.items():
            L = K.laplacian(k, part)
            assert_close(L.toarray(), expected)
            assert_close(L.T.toarray(), expected.T)
            assert_close(L.adjoint().toarray(), expected, 1e-8)
        assert slow.nullity(parts["both"]) == K.betti()[k]
        assert_close(K.laplacian(noise(K, k)), parts["both"] @ noise(K, k).values)


@pytest.mark.parametrize("K", CASES.values(), ids=CASES)
def test_dirac_squares_to_the_laplacians(K):
    D = K.dirac()
    blocks = [K.laplacian(k).toarray() for k in range(K.dim + 1)]
    assert_close((D @ D).toarray(), scipy.linalg.block_diag(*blocks))
    assert_close(D.T.toarray(), D.toarray().T)
    cochains = [noise(K, k) for k in range(K.dim + 1)]
    assert_close(D(*cochains)[1], K.d(cochains[0]) + K.codifferential(cochains[2]))


@pytest.mark.parametrize(
    ("faces", "betti"),
    [(slow.TORUS, [1, 2, 1]), (slow.MOEBIUS, [1, 1, 0]), (slow.PROJECTIVE_PLANE, [1, 0, 0])],
)
def test_kernels_have_the_betti_numbers(faces, betti):
    K = cf.Complex(faces)
    for measured in K, K.with_points(np.random.default_rng(0).random((K.shape[0], 4))):
        assert [slow.nullity(measured.laplacian(k).toarray()) for k in range(3)] == betti


def test_the_spectrum_of_the_smallest_torus():
    expected = np.repeat([0, 3 - 2**0.5, 3 + 2**0.5, 6, 7], [2, 6, 6, 1, 6])
    assert_close(np.linalg.eigvalsh(cf.Complex(slow.TORUS).laplacian(1).toarray()), expected)


@pytest.mark.parametrize("triangle", list(permutations([900, 17, 4096])))
def test_the_order_of_the_vertices_does_not_matter(triangle):
    K = cf.Complex([triangle])
    assert K.laplacian(1).matrix.toarray().tolist() == (3 * np.eye(3)).tolist()
    assert (K.d(1).matrix != K.boundary(2).T).nnz == 0


def test_the_normalised_laplacian_of_a_weighted_graph():
    graph = nx.karate_club_graph()
    K, A = cf.Complex.from_graph(graph), nx.to_numpy_array(graph)
    for kind in "normalized", "random_walk":
        assert_close(K.laplacian(0, kind=kind).toarray(), np.eye(34) - A / A.sum(1, keepdims=True))
        symmetric = K.laplacian(0, kind=kind, symmetric=True).toarray()
        assert_close(symmetric, nx.normalized_laplacian_matrix(graph).toarray())
    with pytest.raises(ValueError, match=r"edge \(0, 1\).*weight of 4 would be lost"):
        cf.Complex.from_graph(graph, 2).laplacian(1, kind="normalized")
    with pytest.raises(ValueError, match="its own weights in degree 1"):
        K.laplacian(1, kind="random_walk")


def test_normalising_weighs_a_cell_by_its_cofacets():
    K = network()
    masses = [np.zeros((0, 0))]
    for k in range(K.dim, -1, -1):
        sums = abs(K.boundary(k + 1)) @ masses[0].diagonal()
        masses.insert(0, np.diag(np.where(sums > 0, sums, 1)))
    for k in range(K.dim + 1):
        up = K.laplacian(k, "up", kind="normalized").toarray()
        assert_close(up, dense_parts(K, k, masses)["up"])
        assert np.linalg.eigvals(up).real.max() <= k + 2 + 1e-12


def test_the_random_walk_on_edges():
    K = network().subcomplex(vertices=range(12))
    B1, B2 = K.boundary(1).toarray(), K.boundary(2).toarray()
    D2 = np.maximum(1, abs(B2).sum(1))
    expected = (D2[:, None] * B1.T / (2 * abs(B1) @ D2)) @ B1 + B2 @ B2.T / D2 / 3
    assert_close(K.laplacian(1, kind="random_walk").toarray(), expected)
    symmetric = K.laplacian(1, kind="random_walk", symmetric=True).toarray()
    assert_close(symmetric, expected * np.sqrt(D2 / D2[:, None]))
    assert (abs(np.linalg.eigvalsh(symmetric) - 0.5) <= 0.5 + 1e-12).all()


def test_long_rows_and_many_rows():
    K = cf.Complex.from_graph(nx.powerlaw_cluster_graph(1500, 3, 0.8, seed=0), 2)
    B1, B2 = K.boundary(1), K.boundary(2)
    L = K.laplacian(1).matrix
    assert np.diff(L.indptr).max() > 100
    assert L.has_canonical_format
    assert L.data.all()
    assert (L != B1.T @ B1 + B2 @ B2.T).nnz == 0


def test_the_edges_of_a_huge_hub_do_not_fit():
    K = cf.Complex(np.column_stack([np.zeros(500_000, int), np.arange(1, 500_001)]))
    with pytest.raises(MemoryError, match="GB"):
        K.laplacian(1)


@pytest.mark.parametrize("cells", [[], [[0]], [[0, 1]]])
@pytest.mark.parametrize("geometry", ["whitney", "circumcentric", "combinatorial"])
def test_tiny_complexes(cells, geometry):
    size = sum(map(len, cells))
    K = cf.Complex(cells, np.arange(size).reshape(size, 1), geometry)
    for k in range(-1, 3):
        a = K.cochain(k, 1)
        assert K.laplacian(a).values.shape == K.star(K.star(a)).values.shape == a.values.shape
    assert K.dirac().shape == (sum(K.shape), sum(K.shape))
    assert len(K.orientation()) == len(cells)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda K: K.stiffness(2), "dense.*up part"),
        (lambda K: K.laplacian(1).matrix, "no sparse matrix"),
        (lambda K: K.laplacian(1, symmetric=True), "needs a diagonal mass"),
        (lambda K: K.laplacian(2, kind="random_walk"), "k must be 0 or 1"),
        (lambda K: K.laplacian(0, "left"), "part must be one of 'both', 'up', 'down', got 'left'"),
        (lambda K: K.laplacian(0, kind="signless"), "kind must be one of"),
        (lambda K: K.laplacian(0.5), "whole number"),
    ],
)
def test_what_cannot_be_had_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(solid(2))


@pytest.mark.parametrize("name", ["annulus.msh", "moebius.obj", "multibody.stl", "tetraMesh.vtk"])
def test_kernels_on_real_meshes(data, name):
    K = cf.read_complex(data / "meshes" / name)
    for k, betti in enumerate(K.betti()):
        # The kernel is where both d and the transpose of M d vanish.
        rows = sp.vstack([K.d(k).matrix, K.boundary(k) @ K.mass(k)]).toarray()
        assert K.shape[k] - np.linalg.matrix_rank(rows) == betti
        assert np.linalg.eigvalsh(K.mass(k).toarray()).min() > 0
