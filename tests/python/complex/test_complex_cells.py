import copy
import pickle
import time
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import cofacet as cf
import slow_homology as slow

CUBE = [[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]]
# Two edges between the same vertices, and two discs between those edges.
SPHERE = [[[-1, 1], [1, -1]], [[1, -1], [1, -1]]]


def faces(K):
    return [list(map(tuple, K.cells(k).tolist())) for k in range(K.dim + 1)]


@pytest.mark.parametrize("seed", range(20))
def test_cells_boundaries_and_parts_follow_their_definitions(seed):
    rng = np.random.default_rng(seed)
    labels = np.sort(rng.choice([12, 30, 10**15][seed % 3], 12, replace=False))
    simplices = [labels[simplex].tolist() for simplex in slow.random_simplices(rng, 12, 10, 7)]
    K, expected = cf.Complex(simplices), slow.closure(simplices)
    assert faces(K) == expected
    for k in range(1, K.dim + 1):
        assert (K.boundary(k).toarray() == slow.boundary_matrix(expected[k - 1], expected[k])).all()
        assert faces(K.skeleton(k - 1)) == expected[:k]
        assert faces(cf.Complex(simplices, max_dim=k - 1)) == expected[:k]
    every = [face for degree in expected for face in degree]
    cell = every[rng.integers(len(every))]
    cofaces = [face for face in every if set(cell) <= set(face)]
    assert faces(K.star(cell[::-1])) == slow.closure(cofaces)
    assert faces(K.link(cell)) == slow.closure([set(face) - set(cell) for face in cofaces])
    assert faces(K.subcomplex(simplices[:3])) == slow.closure(simplices[:3])
    chosen = K.vertices[::2].tolist()
    inside = [face for face in every if set(face) <= set(chosen)]
    assert faces(K.subcomplex(vertices=chosen)) == slow.closure(inside)


@pytest.mark.parametrize(("others", "count"), [(9, 20), (30, 200), (100, 200)])
def test_simplices_too_wide_for_one_sorting_key(others, count):
    rng = np.random.default_rng(0)
    simplices = [[0, 1, 2, 3, *rng.choice(others, 4, replace=False) + 70_000] for _ in range(count)]
    K = cf.Complex([*simplices, simplices[0][:-1]], n_vertices=70_100)
    assert faces(K)[1:] == slow.closure(simplices)[1:]
    assert all((K.boundary(k) @ K.boundary(k + 1)).count_nonzero() == 0 for k in range(1, 7))


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a.astype(np.uint8),
        lambda a: a.astype(">i4"),
        lambda a: a.astype(np.uint64),
        lambda a: a.astype(float),
        lambda a: a.astype(object),
        lambda a: a[::-1, ::-1],
        lambda a: map(set, a.tolist()),
        np.asfortranarray,
        pd.DataFrame,
        list,
    ],
)
def test_any_array_goes_in(convert):
    triangles = np.array(slow.PROJECTIVE_PLANE)
    assert faces(cf.Complex(convert(triangles))) == slow.closure(slow.PROJECTIVE_PLANE)


def test_text_labels_are_kept():
    K = cf.Complex([["b", "a", "c"], ["c", 7], [("x", 1), 7]])
    assert K.vertices.tolist() == [7, "a", "b", "c", ("x", 1)]
    assert K.cells(2).tolist() == [["a", "b", "c"]]
    assert K.link("c").vertices.tolist() == [7, "a", "b"]
    assert K.link(("x", 1)).vertices.tolist() == [7]
    assert ("b", "a") in K
    assert ["a", 7] not in K
    assert "z" not in K
    with pytest.raises(ValueError, match=r"\['a', 'z'\] is not in the complex"):
        K.star(["a", "z"])
    with pytest.raises(ValueError, match="cell 1 has the vertex 'b' twice"):
        cf.Complex([["a", "b"], ["b", "b"]])


def test_locate_gives_rows_and_signs():
    K = cf.Complex([[900, 17, 4096]])
    assert np.array_equal(K.locate(1, [[4096, 17], [17, 900], [17, 5]]), [[1, 0, -1], [-1, 1, 0]])
    assert K.locate(2, [[900, 4096, 17], [900, 17, 4096]])[1].tolist() == [1, -1]
    B1, B2 = K.boundary(1), K.boundary(2)
    assert np.array_equal((B1.T @ B1 + B2 @ B2.T).toarray(), 3 * np.eye(3))


def test_points_keep_unused_vertices_and_follow_parts():
    points = np.array([[0, 0], [1, 0], [5, 5], [0, 1]])
    K = cf.Complex([[0, 1, 3]], points)
    assert (K.shape, K.betti(), K.components().tolist()) == ((4, 3, 1), (2, 0, 0), [0, 0, 1, 0])
    assert K.link(0).points.tolist() == [[1, 0], [0, 1]]


def test_empty_complexes_and_degrees():
    K = cf.Complex([])
    assert (K.shape, K.dim, K.betti(), K.homology(), K.components().size) == ((), -1, (), [], 0)
    assert cf.Complex(np.empty((0, 3), int), n_vertices=2).betti() == (2,)
    edge = cf.Complex([[0, 1]])
    assert edge.cells(3).shape == (0, 4)
    assert [edge.boundary(k).shape for k in range(4)] == [(0, 2), (2, 1), (1, 0), (0, 0)]
    assert edge.link([0, 1]).dim == -1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"simplices": [[0, 1, 2], [0, 1, 1]]}, r"simplex 1 \(0, 1, 1\) has a vertex twice"),
        ({"simplices": [[0, 1, -1]]}, "simplex 0 .* vertex -1"),
        ({"simplices": [[0, 3]], "points": np.zeros((3, 2))}, "vertex 3, but there are 3"),
        ({"simplices": [[0, 1]], "n_vertices": 0}, "vertex 0, but there are 0"),
        ({"simplices": [[0]], "n_vertices": 0}, "vertex 0, but there are 0"),
        ({"simplices": [[0, 1]], "points": [[0, 0], [1, np.nan]]}, r"points\[1, 1\] is nan"),
        ({"simplices": [[0.5, 1]]}, "vertex 0.5"),
        ({"simplices": [["a", None]]}, "vertex None"),
        ({"simplices": [0, 1, 2]}, "list of cells"),
        ({"simplices": ["ab", "cd"]}, "list of cells"),
        ({"simplices": [["a"]], "points": [[0]]}, "row numbers"),
        ({"simplices": [[0]], "max_dim": -1}, "max_dim"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        cf.Complex(**arguments)


def test_a_huge_closure_is_refused():
    for width in (24, 5000):
        with pytest.raises(MemoryError, match="max_dim"):
            cf.Complex([range(width)])
    with pytest.raises(MemoryError, match="max_dim"):
        cf.Complex([range(5000)], max_dim=5)
    assert cf.Complex([range(24)] * 1000, max_dim=2).shape == (24, 276, 2024)


def test_polygons():
    K = cf.Complex.from_polygons([*CUBE, [2, 3, 0, 1], [0, 8, 1], [8, 9]])
    assert (K.kind, K.shape, K.betti()) == ("polygonal", (10, 15, 7), (1, 0, 1))
    assert K.cells(2)[:3].tolist() == [[0, 1, 2, 3], [0, 1, 5, 4], [0, 1, 8, -1]]
    assert (K.boundary(1) @ K.boundary(2)).count_nonzero() == 0
    index, sign = K.locate(2, CUBE)
    assert not (K.boundary(2)[:, index] @ sign).any()
    assert cf.Complex.from_polygons(K.cells(2)).shape == (9, 14, 7)
    assert K.link(6).betti() == (1, 1)
    assert K.skeleton(1).kind == cf.Complex.from_polygons([[0, 1, 2]]).kind == "simplicial"
    with pytest.raises(ValueError, match=r"polygon 0 .* twice"):
        cf.Complex.from_polygons([[0, 1, 2, 1]])


def test_a_klein_bottle_of_squares():
    def vertex(i, j):
        return (0, -j % 4) if i == 4 else (i, j % 4)

    corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
    squares = [[vertex(i + a, j + b) for a, b in corners] for i in range(4) for j in range(4)]
    assert cf.Complex.from_polygons(squares).homology() == [(1, []), (1, [2]), (0, [])]


def test_boundary_matrices():
    K = cf.Complex.from_boundaries(SPHERE)
    assert (K.kind, K.shape, K.betti()) == ("general", (2, 2, 2), (1, 0, 1))
    assert [K.boundary(k).toarray().tolist() for k in (1, 2)] == SPHERE
    assert cf.Complex.from_boundaries([[[1], [-1]]]).locate(1, [[1, 0]])[1].tolist() == [1]
    cube = cf.Complex.from_polygons(CUBE)
    index, sign = cube.locate(2, CUBE)
    inside = sparse.coo_array((sign, (index, 0 * index)))
    solid = cf.Complex.from_boundaries([cube.boundary(1), cube.boundary(2), inside])
    assert solid.betti() == (1, 0, 0, 0)
    assert solid.cells(3).tolist() == [list(range(8))]
    for matrices, message in [
        ([SPHERE[0], [[1], [-1]]], "2-cell 0 is no cycle"),
        ([[[1], [1]]], "one vertex minus another"),
        ([SPHERE[0], [[2], [2]]], "entry 2"),
        ([SPHERE[0], [[1]]], "1 rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            cf.Complex.from_boundaries(matrices)


@pytest.mark.parametrize("seed", range(5))
def test_cliques_of_each_form_of_graph(seed):
    graph = nx.gnp_random_graph(40, 0.3, seed)
    graph.add_edges_from([(3, 3)] + [(seed, v) for v in range(400) if v != seed])
    graph.add_node(400)
    expected = slow.closure(nx.find_cliques(graph), 4)
    adjacency = nx.to_scipy_sparse_array(graph, range(401))
    for form in (graph, adjacency, sparse.tril(adjacency), cf.Graph(list(graph.edges), 401)):
        K = cf.Complex.from_graph(form, max_dim=4)
        assert faces(K) == expected
    assert (K.boundary(3).toarray() == slow.boundary_matrix(*expected[2:4])).all()
    assert faces(cf.Complex.from_graph(graph)) == expected[:2]
    assert cf.Complex.from_graph(nx.grid_2d_graph(3, 3), 2).betti() == (1, 4)


def test_the_rips_complex_includes_its_scale():
    rectangle = [[0, 0], [3, 0], [3, 4], [0, 4]]
    shapes = [cf.Complex.from_rips(rectangle, scale, 3).shape for scale in (0, 4, 5, np.inf)]
    assert shapes == [(4,), (4, 4), (4, 6, 4, 1), (4, 6, 4, 1)]
    assert cf.Complex.from_rips(rectangle, 4).points.tolist() == rectangle
    assert cf.Complex.from_rips([[0, 3], [3, 0]], 3, metric="precomputed").shape == (2, 1)


@pytest.mark.parametrize(
    "K",
    [
        cf.Complex([]),
        cf.Complex([[3, 1, 2], [2, 9], [40]]),
        cf.Complex([["b", "a", ("c", 1)], ["a", "d"]]).star("d"),
        cf.Complex([["a"]]).link("a"),
        cf.Complex(list(combinations(range(5), 3)), np.eye(6)).link(2),
        cf.Complex.from_polygons([*CUBE, [0, 8, 1]], np.eye(9)),
        cf.Complex.from_boundaries(SPHERE),
    ],
    ids=repr,
)
def test_a_complex_survives_storage(K, tmp_path):
    cf.save(K, tmp_path / "K")
    for twin in (pickle.loads(pickle.dumps(K)), copy.deepcopy(K), cf.load(tmp_path / "K")):
        assert (twin.kind, faces(twin)) == (K.kind, faces(K))
        assert np.array_equal(twin.points, K.points)
        assert all((twin.boundary(k) != K.boundary(k)).nnz == 0 for k in (1, 2))


def test_a_graph_checks_and_stores_its_parts(tmp_path):
    graph = cf.Graph([[0, 1]], 3, x=sparse.eye_array(3), weights=[2])
    cf.save(graph, tmp_path / "graph")
    twin = cf.load(tmp_path / "graph")
    assert (twin.edges.tolist(), twin.n_nodes, twin.weights.tolist()) == ([[0, 1]], 3, [2])
    assert np.array_equal(twin.x.toarray(), np.eye(3))
    with pytest.raises(ValueError, match=r"edges\[1\] is \[1, 3\]"):
        cf.Graph([[0, 1], [1, 3]], 3)


@pytest.mark.parametrize("labels", [range(5), "abcde"])
def test_a_padded_row_names_its_cell_in_any_form(labels):
    K = cf.Complex.from_polygons([[labels[v] for v in face] for face in ([0, 1, 2, 3], [2, 3, 4])])
    rows = K.cells(2)
    assert rows[1] in K
    assert K.star(rows[1]).shape == (3, 3, 1)
    assert cf.stratify(K).explain(rows[1]).stratum == 0
    assert K.locate(2, rows.tolist())[0].tolist() == [0, 1]
    assert faces(cf.Complex.from_polygons(rows.tolist())) == faces(K)


def test_the_triangles_of_a_polygon_complex_are_simplicial():
    triangles = [[4, 3, 2], [2, 4, 5], [5, 4, 6]]
    part = cf.Complex.from_polygons([[0, 1, 2, 3], *triangles]).star(4)
    expected = cf.Complex(triangles)
    assert part.kind == pickle.loads(pickle.dumps(part)).kind == "simplicial"
    assert faces(part) == faces(expected)
    for k in (1, 2):
        assert (part.boundary(k) != expected.boundary(k)).nnz == 0


def test_cells_at_a_hub_of_a_general_complex_are_found_quickly():
    n = 200_000
    ends = np.random.default_rng(0).permutation(n) + 1
    entries = np.r_[-np.ones(n), np.ones(n)], (np.r_[0 * ends, ends], np.tile(np.arange(n), 2))
    K = cf.Complex.from_boundaries([sparse.coo_array(entries)])
    start = time.process_time()
    assert (K.locate(1, K.cells(1))[0] == np.arange(n)).all()
    assert time.process_time() - start < 3


def test_no_label_is_changed_or_taken_for_another():
    assert cf.Complex([[2**53 + 1, 1.0]]).vertices.tolist() == [1, 2**53 + 1]
    masked = np.ma.masked_equal([[0, 1, 2], [2, 3, 99]], 99)
    assert faces(cf.Complex(masked)) == faces(cf.Complex([[0, 1, 2], [2, 3]]))
    with pytest.raises(ValueError, match="vertex -1, but vertices are numbered from 0"):
        cf.Complex([[-1, "a"]])
    for mask in ([True, False, True], np.array([True, False, True])):
        with pytest.raises(ValueError, match=r"True and False.*K.vertices\[mask\]"):
            cf.Complex([[0, 1, 2]]).subcomplex(vertices=mask)


@pytest.mark.parametrize("seed", range(5))
def test_triangles_alone_close_as_they_do_beside_an_edge(seed):
    rng = np.random.default_rng(seed)
    triangles = rng.random((150, 12)).argsort(axis=1)[:, :3] * 2
    alone = cf.Complex(triangles, n_vertices=30)
    beside = cf.Complex([*triangles, triangles[0, :2]], n_vertices=30)
    for k in 1, 2:
        assert alone.cells(k).tolist() == beside.cells(k).tolist()
        assert (alone.boundary(k) != beside.boundary(k)).nnz == 0
    for face in alone.cells(2):
        assert alone.subcomplex([face]).orientation() == beside.subcomplex([face]).orientation()
