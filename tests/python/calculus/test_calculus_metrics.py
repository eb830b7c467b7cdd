import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

import cofacet as cf
import slow_calculus as slow
from slow_calculus import TRIANGLE, assert_close, grid, solid

DEGREES = [(n, k) for n in (2, 3, 4) for k in range(n + 1)]
RECTANGLE = [[0, 0], [3, 0], [3, 4], [0, 4]]


def edge_lengths(K):
    return np.linalg.norm(np.diff(K.points[K.cells(1)], axis=1)[:, 0], axis=1)


def test_the_masses_of_the_unit_triangle():
    K = cf.Complex([[0, 1, 2]], TRIANGLE)
    assert K.geometry == "whitney"
    assert_close(6 * K.mass(0).toarray(), np.eye(3))
    assert_close(6 * K.mass(1).toarray(), [[2, 1, 0], [1, 2, 0], [0, 0, 1]])
    assert_close(K.mass(2).toarray(), [[2]])
    assert K.mass(3).shape == K.stiffness(3).shape == (0, 0)


@pytest.mark.parametrize(("n", "k"), [(n, k) for n, k in DEGREES if k > 0])
def test_whitney_masses_match_quadrature(n, k):
    K = solid(n)
    assert_close(K.mass(k).toarray(), slow.whitney_mass(K, k))
    for matrix in K.mass(k), K.stiffness(k - 1, "up"), K.stiffness(1):
        assert (matrix != matrix.T).nnz == 0
        assert matrix.has_canonical_format


@pytest.mark.parametrize(("n", "k"), [(n, k) for n, k in DEGREES if n < 4 or k > 1])
def test_circumcentric_masses_match_the_dual_cells(n, k):
    K = solid(n, geometry="circumcentric")
    assert_close(K.mass(k).diagonal(), slow.circumcentric_mass(K, k))


@pytest.mark.parametrize("d", [2, 3, 5])
@pytest.mark.parametrize("geometry", ["whitney", "circumcentric"])
def test_the_vertex_stiffness_is_the_cotangent_matrix(d, geometry):
    triangles, _ = grid(4)
    points = np.random.default_rng(d).random((25, d))
    K = cf.Complex(triangles, points, geometry)
    assert_close(K.stiffness(0).toarray(), slow.cotangent_matrix(triangles, points))


@pytest.mark.parametrize(("n", "k"), DEGREES)
def test_the_stiffness_is_made_of_the_masses(n, k):
    K = solid(n)
    d = K.boundary(k + 1).T
    assert_close(K.stiffness(k, "up").toarray(), (d.T @ K.mass(k + 1) @ d).toarray())


@pytest.mark.parametrize(("n", "k"), DEGREES)
@pytest.mark.parametrize("geometry", ["whitney", "circumcentric"])
def test_lengths_alone_and_rigid_motions_give_the_same_masses(n, k, geometry):
    K = solid(n, geometry=geometry)
    expected = K.mass(k).toarray()
    lengths = K.cells(1)[::-1, ::-1], edge_lengths(K)[::-1]
    bare = cf.Complex(K.cells(n)).with_geometry(geometry, lengths=lengths)
    assert_close(bare.mass(k).toarray(), expected, 1e-8)
    frame = np.linalg.qr(np.random.default_rng(0).normal(size=(n + 2, n)))[0].T
    assert_close(K.with_points(K.points @ frame + 7).mass(k).toarray(), expected, 1e-8)


@pytest.mark.parametrize("factor", [1e-30, 1e30])
def test_masses_scale_with_the_units(factor):
    K = solid(2)
    scaled = K.with_points(K.points * factor)
    for k in range(3):
        assert_close(scaled.mass(k).toarray() * factor ** (2 * k - 2), K.mass(k).toarray())


def test_a_large_offset_changes_nothing():
    near, far = (cf.Complex([[0, 1, 2], [0, 2, 3]], np.add(RECTANGLE, x)) for x in (0, 1e9))
    assert_close(far.stiffness(1).toarray(), near.stiffness(1).toarray(), 1e-14)


@pytest.mark.parametrize(
    ("points", "vertices", "edges"),
    [
        ([[0, 0], [2, 0], [1, 0.25]], [-13 / 32, -13 / 32, 34 / 32], [-15 / 16, 2, 2]),
        ([[0, 0], [4, 0], [2, 1]], [-1 / 4, -1 / 4, 5 / 2], [-3 / 8, 1, 1]),
    ],
)
def test_obtuse_triangles_keep_their_signs(points, vertices, edges):
    K = cf.Complex([[0, 1, 2]], points, "circumcentric")
    assert_close(K.star(K.cochain(0, 1)), vertices, 1e-12)
    assert_close(K.star(K.cochain(1, 1)), edges, 1e-12)
    with pytest.raises(ValueError, match=r"vertex 0 is -0\.\d+.*whitney"):
        K.laplacian(0)
    with pytest.raises(ValueError, match=r"edge \(0, 1\) is -0\.\d+.*whitney"):
        K.inner(K.cochain(1, 1), K.cochain(1, 1))


def test_a_vertex_that_no_face_uses_keeps_its_row():
    K = cf.Complex([[0, 1, 2]], [*TRIANGLE, [5, 5]], "circumcentric")
    assert_close(K.star(K.cochain(0, 1)), [1 / 4, 1 / 8, 1 / 8, 0], 1e-12)
    assert K.mass(1).diagonal()[2] == 0
    assert K.stiffness(0).shape == (4, 4)
    with pytest.raises(ValueError, match="vertex 3 is 0"):
        K.laplacian(0)
    with pytest.raises(ValueError, match=r"edge \(1, 2\) is 0"):
        K.hodge_star(1, dual=True)
    assert slow.nullity(K.with_geometry("whitney").laplacian(0).toarray()) == 2


@pytest.mark.parametrize("geometry", ["whitney", "circumcentric"])
@pytest.mark.parametrize("k", range(3))
@pytest.mark.parametrize("third", [[2, 0], [1, 0], [0.5, 1e-8]])
def test_a_face_without_area_is_named(geometry, k, third):
    K = cf.Complex([[0, 1, 3], [0, 1, 2]], [[0, 0], [1, 0], third, [0, -1]], geometry)
    for make in K.mass, K.stiffness, K.laplacian, K.hodge_star:
        with pytest.raises(ValueError, match=r"face \(0, 1, 2\) has no area|is dense"):
            make(k)
    assert K.d(k).shape == K.boundary(k + 1).T.shape


def test_lengths_that_make_no_triangle_are_named():
    K = cf.Complex([["a", "b", "c"]]).with_geometry(lengths=[1, 1, 3])
    with pytest.raises(ValueError, match=r"lengths give face \('a', 'b', 'c'\) no area"):
        K.mass(0)


def test_faces_that_disagree_are_repaired():
    mixed, plain = (cf.Complex([[0, 1, 2], face], RECTANGLE) for face in ([0, 3, 2], [0, 2, 3]))
    assert_close(mixed.mass(0).sum(), 12, 1e-12)
    assert_close(mixed.laplacian(0).toarray(), plain.laplacian(0).toarray(), 0)
    assert mixed.orientation().tolist() == [1, 1]
    assert_close(mixed.integrate(slow.constant_form(mixed, np.eye(2))), 12, 1e-12)


def test_the_unit_square_as_a_polygon():
    K = cf.Complex.from_polygons([[0, 1, 2, 3]], [[0, 0], [1, 0], [1, 1], [0, 1]])
    sides = K.cochain(1, np.eye(4), cells=[[0, 1], [1, 2], [2, 3], [3, 0]]).values
    assert_close(sides.T @ K.mass(1) @ sides, (3 * np.eye(4) + np.roll(np.eye(4), 2, 0)) / 4)
    assert_close(K.mass(0).diagonal(), [0.25] * 4)
    assert_close(K.mass(2).toarray(), [[1]])


def test_bent_polygons_of_mixed_sizes_with_a_loose_edge():
    faces = [[0, 1, 2, 3, 4], [2, 1, 5], [7, 6, 0, 4]]
    points = np.random.default_rng(0).random((9, 3))
    K = cf.Complex.from_polygons([*faces, [7, 8]], points)
    loose = K.cochain(1, [1], [[7, 8]]).values
    expected = np.outer(loose, loose) / np.linalg.norm(points[7] - points[8])
    for face in faces:
        sides = K.cochain(1, np.eye(len(face)), np.column_stack([face, np.roll(face, -1)])).values
        expected += sides @ slow.polygon_mass(points[face]) @ sides.T
    assert_close(K.mass(1).toarray(), expected)
    assert [slow.nullity(K.laplacian(k).toarray()) for k in range(3)] == [1, 0, 0]


def test_each_maximal_cell_counts_in_its_own_dimension():
    points = np.random.default_rng(0).random((7, 3))
    cells = [[0, 1, 2, 3], [2, 3, 4], [4, 5]]
    for geometry in "whitney", "circumcentric":
        K = cf.Complex(cells, points[:6], geometry)
        for k in range(4):
            expected = np.zeros((K.shape[k], K.shape[k]))
            for part in (K.subcomplex([cell]) for cell in cells if len(cell) > k):
                rows, _ = K.locate(k, part.cells(k))
                expected[np.ix_(rows, rows)] += part.mass(k).toarray()
            assert_close(K.mass(k).toarray(), expected)
        with pytest.raises(ValueError, match="pure complex"):
            K.star(K.cochain(0))


def test_weights_follow_the_cells_as_given():
    K = cf.Complex([["c", "b"], ["a", "b"], ["a"]], weights=[2, 3, 5])
    assert K.mass(1).diagonal().tolist() == [3, 2]
    assert K.mass(0).diagonal().tolist() == [5, 1, 1]
    again = K.with_geometry(weights={0: (["c"], [4]), 1: [7, 8]})
    assert again.mass(0).diagonal().tolist() == [1, 1, 4]
    assert again.stiffness(0).toarray().tolist() == [[7, -7, 0], [-7, 15, -8], [0, -8, 8]]


def test_the_weights_of_a_graph_are_used_or_refused():
    graph = nx.les_miserables_graph()
    K = cf.Complex.from_graph(graph)
    adjacency = nx.to_scipy_sparse_array(graph, list(K.vertices))
    upper = sp.triu(adjacency).tocoo()
    listed = cf.Graph(np.column_stack([upper.col, upper.row]), len(graph), weights=upper.data)
    expected = nx.laplacian_matrix(graph, list(K.vertices)).toarray()
    for form in graph, adjacency, upper, listed:
        assert_close(cf.Complex.from_graph(form, 2).laplacian(0).toarray(), expected)
    assert cf.Complex.from_graph(graph, weighted=False).mass(1).max() == 1
    negative = cf.Complex.from_graph(-adjacency)
    assert negative.betti() == K.betti()
    with pytest.raises(ValueError, match=r"weights must be positive.*edge \(0, \d+\) has -"):
        negative.laplacian(0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"geometry": "cotan"}, "geometry must be one of 'whitney'.*'cotan'"),
        ({"geometry": "whitney"}, "needs points or edge lengths"),
        ({"geometry": "whitney", "weights": {1: [1, 2, 3]}}, "takes no weights"),
        ({"geometry": "combinatorial", "lengths": [1, 1, 1]}, "not lengths"),
        ({"weights": {1: [1, 1, 1]}, "lengths": [1, 1, 1]}, "not lengths"),
        ({"weights": [1, 2, 3]}, "dict from a degree"),
        ({"weights": {1: [1, 2]}}, r"weights must have shape \(3,\)"),
        ({"weights": {3: [1]}}, r"weights must have shape \(0,\)"),
        ({"weights": {1: [1, 0, 1]}}, r"edge \(0, 2\) has 0"),
        ({"weights": {1: ([[0, 1], [1, 0]], [5, -1])}}, r"edge \(0, 1\) has -1"),
        ({"weights": {2: [np.inf]}}, r"face \(0, 1, 2\) has inf"),
        ({"lengths": ([[0, 1]], [1])}, r"lengths must be positive.*edge \(0, 2\)"),
        ({"lengths": ([[0, 7]], [1])}, r"\[0, 7\], which is no 1-cell"),
    ],
)
def test_a_bad_metric_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        cf.Complex([[0, 1, 2]]).with_geometry(**arguments)


def test_metrics_that_do_not_suit_the_cells_are_refused():
    with pytest.raises(ValueError, match="no simplices"):
        cf.Complex.from_polygons([[0, 1, 2, 3]], RECTANGLE, "circumcentric")
    with pytest.raises(ValueError, match=r"weights\[0\] would be lost"):
        cf.Complex([[0, 1, 2]], weights=[2], max_dim=1)
    assert cf.Complex.from_rips(RECTANGLE, 5, 3).geometry == "combinatorial"


def measured_complexes():
    K = cf.Complex(*grid(3, 0.2))
    weights = {k: np.arange(1, size + 1) for k, size in enumerate(K.shape)}
    general = cf.Complex.from_boundaries([K.boundary(1), K.boundary(2)])
    return [
        K.with_geometry("circumcentric"),
        K.with_geometry(weights=weights),
        general.with_geometry(weights=weights),
        cf.Complex(K.cells(2) * 5).with_geometry(lengths=edge_lengths(K)),
    ]


@pytest.mark.parametrize("K", measured_complexes())
def test_the_metric_survives_parts_and_files(K, tmp_path):
    part = K.star(K.vertices[5])
    rows, _ = K.locate(2, part.cells(2))
    assert part.geometry == K.skeleton(0).geometry == K.geometry
    assert_close(part.mass(2).diagonal(), K.mass(2).diagonal()[rows])
    cf.save(part, tmp_path / "part.cf")
    for copy in pickle.loads(pickle.dumps(part)), cf.load(tmp_path / "part.cf"):
        assert_close(copy.stiffness(1).toarray(), part.stiffness(1).toarray(), 0)


def test_matrices_are_the_callers_to_change():
    K = cf.Complex([[0, 1, 2]], TRIANGLE)
    K.mass(0).data[:] = 0
    assert K.mass(0).sum() == pytest.approx(0.5)


def test_threads_change_no_bit():
    triangles, points = grid(90, 0.24)

    def results(threads):
        cf.set_threads(threads)
        K = cf.Complex(triangles, points)
        matrices = K.mass(0), K.mass(1), K.stiffness(0), K.with_geometry("circumcentric").mass(0)
        return [matrix.data.tobytes() for matrix in matrices], K.sharp(K.flat(points)).tobytes()

    before = cf.get_threads()
    try:
        assert results(1) == results(3)
    finally:
        cf.set_threads(before)
