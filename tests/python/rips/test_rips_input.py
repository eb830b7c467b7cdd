"""What `rips` accepts, and what it refuses."""

from math import inf, nan, sqrt

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import pdist

import cofacet as cf

RECTANGLE_BARS = [[[0, inf], [0, 4], [0, 3], [0, 3]], [[4, 5]]]


def bars(*args, **options):
    return [diagram.tolist() for diagram in cf.rips(*args, **options)]


def from_distances(D, **options):
    return bars(D, metric="precomputed", **options)


def read_only(X):
    X.flags.writeable = False
    return X


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: X[::-1, ::-1],
        read_only,
        unaligned,
        lambda X: X.astype(">f8"),
        lambda X: X.astype(">f4"),
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.float16),
        lambda X: X.astype(np.int32),
        lambda X: X.astype(object),
        lambda X: X.tolist(),
        lambda X: X + 1e9,
        pd.DataFrame,
    ],
)
def test_any_layout_and_type(rectangle, form):
    X = form(rectangle)
    before = np.array(X)
    assert bars(X) == RECTANGLE_BARS
    assert np.array_equal(X, before)


def test_small_integers_do_not_overflow(rectangle):
    assert bars((50 * rectangle).astype(np.uint8))[1] == [[200, 250]]


@pytest.mark.parametrize("scale", [2.0**-1060, 2.0**-600, 2.0**600, 2.0**1015])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_squares_neither_overflow_nor_vanish(rectangle, scale, metric):
    X = rectangle + 1
    expected = cf.rips(X, metric=metric)[0] * (scale if metric == "euclidean" else 1)
    assert np.array_equal(cf.rips(X * scale, metric=metric)[0], expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chebyshev", "correlation"])
@pytest.mark.parametrize("dimension", [4, 40, 130])
def test_metrics_are_scipys(metric, dimension):
    X = np.random.default_rng(0).normal(size=(150, dimension))
    expected = cf.rips(pdist(X, metric.replace("manhattan", "cityblock")), metric="precomputed")
    for ours, theirs in zip(cf.rips(X, metric=metric), expected, strict=True):
        assert_allclose(ours, theirs, rtol=1e-12, atol=1e-15)


def test_rows_that_share_no_column_are_exactly_one_apart():
    rng = np.random.default_rng(0)
    X = (rng.random((300, 400)) < 0.02) * rng.random((300, 400))
    expected = cf.rips(pdist(X, "cosine"), metric="precomputed")
    assert_allclose(cf.rips(X, metric="cosine")[1], expected[1], rtol=1e-12)


def test_near_ties_in_many_dimensions_keep_their_order():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, size=(200, 120)) + 1e-11 * rng.random((200, 120))
    assert bars(X, metric="manhattan") == from_distances(pdist(X, "cityblock"))


def test_a_wide_range_of_sizes_loses_no_bar(rectangle):
    assert bars([[1, 0], [1, 1e-170]])[0] == [[0, inf], [0, 1e-170]]
    assert bars(np.r_[rectangle, [[1e200, 0]]])[1] == [[4, 5]]


def test_a_square_array_is_points_unless_told_otherwise():
    with pytest.warns(UserWarning, match="looks like a distance matrix") as caught:
        assert bars([[0, 3], [3, 0]])[0] == [[0, inf], [0, sqrt(18)]]
    assert caught[0].filename == __file__
    assert from_distances([[0, 3], [3, 0]])[0] == [[0, inf], [0, 3]]


def test_infinity_is_an_absent_edge(sides_and_diagonals):
    D = np.where(sides_and_diagonals == 5, inf, sides_and_diagonals)
    assert from_distances(D)[1] == from_distances(sparse.csr_array(D))[1] == [[4, inf]]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_may_break_symmetry(sides_and_diagonals, dtype):
    D = sides_and_diagonals.astype(dtype)
    D[0, 2] = np.nextafter(D[0, 2], dtype(inf))
    D[1, 3] = D[0, 2]
    assert from_distances(D) == from_distances(D.T) == from_distances(sparse.coo_array(D))
    assert from_distances(D)[1] == [[4, (5 + float(D[0, 2])) / 2]]


def test_printed_digits_may_break_symmetry(data):
    D = np.load(data / "clouds/fractal_r_distmat.npy")
    for ours, mean in zip(from_distances(D), from_distances((D + D.T) / 2), strict=True):
        assert ours == mean


def test_rounding_about_zero_is_zero():
    D = [[1e-16, 1, -2e-16], [1, -0.0, 1], [-0.0, 1, 0]]
    assert from_distances(D)[0] == [[0, inf], [0, 1]]


def test_tiny_input():
    for max_dim in [0, 5]:
        assert bars([[7]], max_dim) == [[[0, inf]]] + [[]] * max_dim
        assert bars([[0], [2]], max_dim) == [[[0, inf], [0, 2]]] + [[]] * max_dim
    assert cf.rips([[0], [2]], 5)[3].shape == (0, 2)
    assert [part.shape for part in cf.rips([[0], [2]], 5).pairs(3)] == [(0, 4), (0, 5)]
    assert from_distances([[0]]) == from_distances(sparse.csr_array((1, 1))) == [[[0, inf]], []]
    assert from_distances(sparse.csr_array((300, 300)))[0] == [[0, inf]] * 300


@pytest.mark.parametrize("max_dim", [0, 1])
def test_a_zero_distance_is_an_edge(max_dim):
    expected = [[0, inf], [0, 2]]
    assert bars([[0], [0], [2]], max_dim)[0] == bars([[0], [0], [2]], max_dim, 2)[0] == expected
    D = sparse.csr_array(([0.0, 2.0], ([0, 1], [1, 2])), shape=(3, 3))
    assert from_distances(D, max_dim=max_dim)[0] == expected
    D.eliminate_zeros()
    assert from_distances(D, max_dim=max_dim)[0] == [[0, inf], *expected]
    assert bars(np.ones((400, 3)), max_dim, 0) == [[[0, inf]]] + [[]] * max_dim


@pytest.mark.parametrize("storage", ["csr", "csc", "coo", "lil", "dok"])
@pytest.mark.parametrize("part", [np.triu, np.tril, np.array])
def test_sparse_storage(sides_and_diagonals, storage, part):
    entries = sparse.coo_array(part(sides_and_diagonals * (sides_and_diagonals < 5)))
    order = np.random.default_rng(0).permutation(entries.nnz)
    D = sparse.coo_matrix((entries.data[order], (entries.row[order], entries.col[order])), (4, 4))
    assert from_distances(D.asformat(storage)) == [RECTANGLE_BARS[0], [[4, inf]]]


@pytest.mark.parametrize("max_dim", [0, 1])
@pytest.mark.parametrize("strays", [0, 400])
def test_the_threshold_is_inclusive_and_exact(rectangle, max_dim, strays):
    def finite_deaths(X, threshold):
        far = np.zeros((strays, len(X[0]))) + 100 * np.arange(1, strays + 1)[:, None]
        H0 = cf.rips(np.vstack([X, far]), max_dim, threshold)[0]
        return H0[np.isfinite(H0[:, 1]), 1].tolist()

    assert finite_deaths(rectangle, 4) == [4, 3, 3]
    assert finite_deaths(rectangle, np.nextafter(4, 0)) == [3, 3]
    assert finite_deaths([[0], [0.1]], 0.1) == [0.1]
    assert finite_deaths([[0], [1 + 1e-9]], 1) == []
    assert finite_deaths([[0, 0], [1, 1]], sqrt(2)) == [sqrt(2)]
    assert bars(rectangle, threshold=4)[1] == [[4, inf]]
    assert bars(rectangle, threshold=np.nextafter(4, 0))[1] == []


def with_no_edge_mark(n, place, value):
    D = 1e9 * (1 - np.eye(n))
    D[2, 3] = D[3, 2] = 1
    D[place] = D[place[::-1]] = value
    return D


def entries(*triples):
    rows, cols, values = zip(*triples, strict=True)
    return sparse.coo_array((np.array(values, float), (rows, cols)), shape=(3, 3))


@pytest.mark.parametrize(
    ("X", "metric", "message"),
    [
        ([[0, 1], [2, nan]], "euclidean", "row 1, column 1 is NaN"),
        ([[0, -inf], [2, 3]], "euclidean", "row 0, column 1 is -inf"),
        (np.ma.masked_equal([[0, 1], [-9, 3]], -9), "euclidean", "row 1, column 0 is NaN"),
        ([[3, 0], [3, 4], [0, 4], [1e300, 0]], "euclidean", "row 3, column 0 is 1e.300, so large"),
        ([[1e308], [-1e308]], "manhattan", "overflow"),
        ([[1, 2], [0, 0]], "cosine", "row 1 is all zeros"),
        ([[1, 2, 3], [0.1, 0.1, 0.1]], "correlation", "row 1 is constant"),
        (np.empty((0, 2)), "euclidean", r"shape \(0, 2\)"),
        (np.empty((3, 0)), "euclidean", r"shape \(3, 0\)"),
        ([], "euclidean", r"shape \(0,\)"),
        ([1, 2, 3], "euclidean", "reshape"),
        ([[1, 2], [3]], "euclidean", "rectangular"),
        ([["a", "b"]], "euclidean", "real numbers"),
        ([[1j]], "euclidean", "real numbers"),
        ([[0]], "cityblok", "got 'cityblok'"),
        ([[0]], abs, "metric must be a name"),
        (entries((0, 1, 1)), "euclidean", "precomputed"),
        ([[0, nan], [nan, 0]], "precomputed", r"\(0, 1\) is NaN"),
        ([1, 2, nan], "precomputed", r"\(1, 2\) is NaN"),
        ([[0, -1], [-1, 0]], "precomputed", r"\(0, 1\) is negative"),
        ([[0, 1], [2, 0]], "precomputed", r"\(0, 1\) is given as both 1 and 2"),
        ([[0, 1], [inf, 0]], "precomputed", "symmetric"),
        ([[0, 1, 1e30], [2, 0, 1], [1e30, 1, 0]], "precomputed", "symmetric"),
        (with_no_edge_mark(8, (0, 1), -500), "precomputed", "negative"),
        (with_no_edge_mark(300, (4, 4), 700), "precomputed", "diagonal"),
        ([[1, 3], [3, 2]], "precomputed", r"diagonal, but entry \(0, 0\) is 1"),
        ([[0, 1, 2], [1, 0, 3]], "precomputed", r"square.*\(2, 3\)"),
        (np.empty((0, 0)), "precomputed", "at least one row"),
        ([], "precomputed", "empty"),
        ([1, 2], "precomputed", "got 2"),
        (entries((0, 1, 1), (1, 0, 2)), "precomputed", "symmetric"),
        (entries((0, 1, 1), (0, 1, 2)), "precomputed", "both 1 and 2"),
        (entries((2, 1, nan)), "precomputed", r"\(2, 1\) is NaN"),
        (entries((2, 2, 1)), "precomputed", "diagonal"),
        (entries((0, 1, 1)).todia(), "precomputed", "DIA"),
        (sparse.csr_array((2, 3)), "precomputed", "square"),
    ],
)
def test_bad_data_is_named(X, metric, message):
    with pytest.raises(ValueError, match=message):
        cf.rips(X, metric=metric)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("field", value) for value in [0, 1, 4, -3, 65537, 2**70, 2.5, "2"]],
        *[("max_dim", value) for value in [-1, 1001, 1.5, None, inf, nan]],
        *[("threshold", value) for value in [-1, nan, "1", None, [1]]],
        *[("landmarks", value) for value in [0, -1, 0.5, True]],
    ],
)
def test_bad_options_are_named(rectangle, name, value):
    with pytest.raises(ValueError, match=f"^{name} must .*got"):
        cf.rips(rectangle, **{name: value})
