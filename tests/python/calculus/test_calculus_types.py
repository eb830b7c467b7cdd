import copy
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import gmres

import cofacet as cf
from slow_calculus import assert_close, grid, noise

K = cf.Complex(*grid(2, 0.2))


def test_flows_go_in_and_come_back_in_the_callers_order():
    roads = [("c", "a"), ("a", "b"), ("b", "c"), ("d", "c")]
    town = cf.Complex(roads)
    flow = town.cochain(1, [1, 2, 3, 4], cells=roads)
    assert flow.values.tolist() == [2, -1, 3, -4]
    assert flow.on(roads).tolist() == [1, 2, 3, 4]
    assert flow.on([road[::-1] for road in roads]).tolist() == [-1, -2, -3, -4]
    assert town.div(flow).on(["d", "a"]).tolist() == [4, 1]
    assert town.cochain(1, [5, 2], [("a", "b"), ("b", "a")]).values.tolist() == [3, 0, 0, 0]


def test_faces_keep_the_orientation_that_they_are_given_in():
    squares = cf.Complex.from_polygons([[0, 1, 2, 3], [1, 4, 2]])
    a = squares.cochain(2, [[1, 2], [3, 4]], cells=[[2, 1, 0, 3], [4, 2, 1]])
    assert a.on([[0, 1, 2, 3], [1, 4, 2]]).tolist() == [[-1, -2], [3, 4]]


def test_a_cochain_owns_its_values():
    values = np.arange(9.0)
    a = K.cochain(0, values)
    values[:] = 0
    assert a.values.tolist() == list(range(9))
    assert repr(a) == "Cochain(primal, degree 0, 9 cells)"
    assert repr(noise(K, 0, channels=[2], dual=True)) == (
        "Cochain(dual, degree 0, 8 cells, 2 channels)"
    )
    assert_close(sum([np.float64(3) * a, -a]) - a / 2, 1.5 * a.values)
    assert isinstance(np.float64(3) * a, cf.Cochain)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: K.cochain(1, [1, 2]), "each of the 16 cells of degree 1, got 2"),
        (lambda: K.cochain(0, np.ones((9, 1, 1))), r"got shape \(9, 1, 1\)"),
        (lambda: K.cochain(0, [0] * 8 + [np.nan]), "nan in row 8"),
        (lambda: K.cochain(1, [1], [[0, 8]]), r"cells\[0\] is \[0, 8\], which is no 1-cell"),
        (lambda: K.cochain(1, [1, 2], [[0, 1]]), "each of the 1 cells given, got 2"),
        (lambda: K.cochain(1).on([[0, 1], [0, 1, 4]]), r"cells\[1\] is \[0, 1, 4\]"),
        (lambda: K.cochain(0) + K.cochain(1), "is a primal 0-cochain.*is a primal 1-cochain"),
        (lambda: K.cochain(1) - K.cochain(1, dual=True), "primal 1-cochain.*dual 1-cochain"),
        (lambda: K.cochain(0) + noise(K, 0, channels=[9]), "1 channel, but the right has 9"),
        (lambda: K.d(0)(K.cochain(1)), r"takes a primal 0-cochain \(9 rows\), but got a primal 1"),
        (lambda: K.d(0) @ K.d(0), "takes a primal 0-cochain.*gives a primal 1-cochain"),
        (lambda: K.d(0) + K.laplacian(0), "gives a primal 1-cochain.*gives a primal 0-cochain"),
        (lambda: K.hodge_star(1) - K.laplacian(1), "gives a dual 1-cochain.*gives a primal 1"),
        (lambda: K.d(0) @ np.ones(4), r"\(9 rows\), but got 4 rows"),
        (lambda: K.d(0) * np.inf, "must be finite"),
        (lambda: K.hodge_star(1).adjoint(), "got a dual 1-cochain"),
        (lambda: K.d(cf.Complex(K.cells(2) + 1).cochain(0)), "on another complex"),
        (lambda: K.dirac()(K.cochain(0)), r"stack \[primal 0-cochain.*but got a primal 0"),
        (
            lambda: cf.Operator.blocks([[K.d(0), K.d(1)]]),
            r"primal 1.*block \(0, 1\) gives a primal 2",
        ),
        (lambda: cf.Operator.blocks([[K.d(0), None]]), "column 1 of the blocks needs"),
        (lambda: cf.Operator.blocks([[K.d(0)], []]), "of one length"),
        (lambda: cf.Operator.blocks([K.d(0)]), "rows must be lists of operators"),
        (lambda: cf.Operator(K, np.eye(3), 0, 1), r"must have shape \(16, 9\), got \(3, 3\)"),
        (lambda: cf.Operator(K, np.full((9, 9), np.nan), 0, 0), "finite"),
        (lambda: K.d(0) @ sp.eye_array(9), r"wrap it as cf\.Operator"),
        (lambda: K.cochain(0, 1) * np.nan, "factor must be finite, got nan"),
    ],
)
def test_a_mismatch_names_both_sides(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: K.cochain(0) * K.cochain(0),
        lambda: K.cochain(0) + 1,
        lambda: np.ones(9) * K.cochain(0),
        lambda: K.d(1) * K.d(0),
        lambda: K.laplacian(0) + 1,
    ],
)
def test_arithmetic_without_a_meaning_is_refused(call):
    with pytest.raises(TypeError):
        call()


@pytest.mark.parametrize("L", [K.laplacian(1), K.with_geometry("combinatorial").laplacian(1)])
def test_operators_combine_as_their_matrices_do(L):
    own = sp.random_array((16, 16), density=0.3, rng=np.random.default_rng(0))
    B, d = cf.Operator(K, own, 1, 1), K.d(0)
    dense, b, g = L.toarray(), own.toarray(), d.toarray()
    A = cf.Operator.blocks([[sum([L, B @ L]) / 2, d], [d.T @ (np.float64(3) * B - L), None]])
    expected = np.block([[(dense + b @ dense) / 2, g], [g.T @ (3 * b - dense), np.zeros((9, 9))]])
    x = np.random.default_rng(1).normal(size=(25, 3))
    assert A.is_sparse == L.is_sparse
    assert A.source == A.target == ((1, False), (0, False))
    assert_close(A @ x, expected @ x)
    assert_close(A.rmatvec(x[:, 0]), expected.T @ x[:, 0])
    assert_close(np.concatenate(A(K.cochain(1, x[:16]), K.cochain(0, x[16:]))), expected @ x)
    mass = sp.block_diag([A.complex.mass(1), A.complex.mass(0)]).toarray()
    assert_close(A.adjoint().toarray(), np.linalg.solve(mass, expected.T @ mass))


def test_scipy_solves_with_an_operator_that_is_not_sparse():
    A, b = K.laplacian(1) + K.identity(1), noise(K, 1).values
    for form in A, A.as_linear_operator():
        assert_close(A @ gmres(form, b, rtol=1e-12)[0], b, 1e-8)


def test_operators_do_not_nest_without_end():
    def nest():
        A = K.laplacian(1)
        for _ in range(10_000):
            A = -A

    with pytest.raises(ValueError, match="nest at most"):
        nest()


def test_cochains_and_operators_pickle_and_save(tmp_path):
    a = noise(K, 1, channels=[2])
    kept = [K.d(1), K.hodge_star(1), 2 * K.laplacian(1).T + K.identity(1)]
    kept.append(cf.Operator.blocks([[K.laplacian(1).adjoint()]]))

    def copies(value):
        cf.save(value, tmp_path / "value.cf")
        return (
            pickle.loads(pickle.dumps(value)),
            copy.deepcopy(value),
            cf.load(tmp_path / "value.cf"),
        )

    for A in kept:
        for same, b in zip(copies(A), copies(a), strict=True):
            assert repr(same) == repr(A)
            assert_close(same(b), A(a), 0)
