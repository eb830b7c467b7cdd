import gzip

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from scipy.spatial.distance import squareform

from cofacet._read import Distances, ReadOptions, Table, read

# No two entries are equal, so any other order shows.
MATRIX = squareform([1.5, 2, 3, 4, 5, 6])


def square(distances):
    assert isinstance(distances, Distances)
    values = distances.values
    values = squareform(values) if values.ndim == 1 else values
    assert len(values) == distances.n_rows
    return values


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("lower-distance", "\n1.5,\n2,4,\n3,5,6,\n"),
        ("lower-distance", "\ufeff 1.5\r\n 2  4\r\n 3\t5 6"),
        ("lower-distance", "1.5,2,4,3,5,6"),
        ("lower-distance", "1.5\n2\n4\n3\n5\n6\n"),
        ("lower-distance", "1.5, 2, 4, 3\n5, 6\n"),
        ("lower-distance", '# four points\n"1.5",,\n"2","4",\n"3","5","6"\n'),
        ("lower-distance", "1,5\n2;4\n3,0;5;6\n"),
        ("lower-distance", "1,5\n2,0 4,0\n3,0 5,0 6,0\n"),
        ("lower-distance", "0\n1.5,0\n2,4,0\n3,5,6,0\n"),
        ("lower-distance", "0,9,9,9\n1.5,0,9,9\n2,4,0,9\n3,5,6,0\n"),
        ("upper-distance", "1.5,2,3\n4,5\n6\n"),
        ("upper-distance", "1.5,2,3,4,5,6\n"),
        ("upper-distance", "0,1.5,2,3\n,0,4,5\n,,0,6\n,,,0\n"),
        ("distances", "0,1.5,2,3\n1.5,0,4,5\n2,4,0,6\n3,5,6,0\n"),
        ("distances", "0 0 0 0\n1.5 0 0 0\n2 4 0 0\n3 5 6 0\n"),
        ("distances", "0,,,\n1.5,0,,\n2,4,0,\n3,5,6,0\n"),
        ("distances", "-;1,5;2;3\n1,5;-;4;5\n2;4;-;6\n3;5;6;-\n"),
        ("distances", "1.5\n2\n3\n4\n5\n6\n"),
        ("distances", "id,a,b,c,d\n7,0,1.5,2,3\n8,1.5,0,4,5\n9,2,4,0,6\n10,3,5,6,0\n"),
    ],
)
def test_every_way_to_write_a_matrix(read_text, kind, text):
    assert_array_equal(square(read_text(text, kind=kind)), MATRIX)


@pytest.mark.parametrize("name", ["t.lower_distance_matrix", "T.Lower_Distance_Matrix.csv.gz"])
def test_the_extension_gives_the_kind(read_text, name):
    assert_array_equal(square(read_text(gzip.compress(b"1.5\n2,4\n3,5,6\n"), name)), MATRIX)


@pytest.mark.parametrize("labels", [list("abcd"), [0, 1, 2, 3], [17, 4, 9, 30]])
def test_names_around_a_matrix(read_text, labels):
    distances = read_text(pd.DataFrame(MATRIX, labels, labels).to_csv(), kind="distances")
    assert_array_equal(square(distances), MATRIX)
    assert distances.row_names == tuple(map(str, labels))


def test_a_square_table_is_points_with_a_hint(read_text):
    text = "0,3,5\n3,0,4\n5,4,0\n"
    assert isinstance(read_text(text), Table)
    assert "--as distances" in read_text(text).notes[-1]
    assert read_text(text, kind="points").notes == ()
    assert read_text("1,3,5\n3,0,4\n9,4,0\n").notes == ()


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("lower-distance", "1\n2,3abc\n", "line 2: '3abc' is not a distance"),
        ("lower-distance", "1\n2,nan\n", "line 2: 'nan'"),
        ("lower-distance", "1\n2,-3\n", "line 2: '-3'"),
        ("lower-distance", "1\n2,3\n4,,6\n", "line 3: a distance is missing"),
        ("lower-distance", "1\n2,3\n4,5\n7,8,9,1\n", "line 3: .* should have 3"),
        ("lower-distance", "1,2,3,4", "4 distances, but 3 points have 3 and 4 have 6"),
        ("lower-distance", "1,2,3\n4,5\n6\n", "--as upper-distance"),
        ("lower-distance", "\n", "is empty"),
        ("upper-distance", "1\n2,3\n", "--as lower-distance"),
        ("distances", "0,1,5\n1,0,3\n", "2 rows of 3 numbers"),
        ("distances", "0,1,5\n1,0,\n5,3,0\n", "line 2: a distance is missing"),
        ("distances", "0,1,5\n1,0,far\n5,3,0\n", "line 2: 'far'"),
        ("sparse", "0 1 1\n1 2\n2 3 1\n", "line 2: .*2 fields"),
        ("sparse", "0 1\n1 2\n", "three numbers"),
        ("sparse", "0 1 1\n1.5 2 1\n", "line 2: i and j"),
        ("sparse", "0 1 1\n-1 2 1\n", "line 2: i and j"),
        ("sparse", "0 1 1\n1 2 NA\n", "line 2: the distance"),
        ("sparse", f"0 1 1\n1 {10**12} 1\n", "line 2: .*the limit is"),
    ],
)
def test_bad_distances_are_named(read_text, kind, text, message):
    with pytest.raises(ValueError, match=rf"t\.csv.*{message}"):
        read_text(text, kind=kind)


def entries(distances):
    matrix = distances.values
    return sorted(zip(matrix.row.tolist(), matrix.col.tolist(), matrix.data.tolist(), strict=True))


@pytest.mark.parametrize("text", ["0 1 2\n1 2 0.0\n1 2 0.5\n", "i,j,d\n0,1,2\n1,2,0\n1,2,.5\n"])
def test_sparse_text_keeps_zeros_and_repeats(read_text, text):
    distances = read_text(text, kind="sparse")
    assert entries(distances) == [(0, 1, 2), (1, 2, 0), (1, 2, 0.5)]
    assert (distances.n_rows, distances.notes) == (3, ())


def test_sparse_text_numbered_from_one_is_noted(read_text):
    assert "point 0" in read_text("1 2 1\n2 3 1\n", kind="sparse").notes[0]


@pytest.mark.parametrize("layout", ["coo", "csr", "csc"])
def test_a_saved_sparse_matrix_keeps_zeros(tmp_path, layout):
    matrix = scipy.sparse.coo_array(([0.0, 2.0], ([0, 1], [1, 2])), shape=(3, 3))
    scipy.sparse.save_npz(tmp_path / "t.npz", matrix.asformat(layout))
    assert entries(read(tmp_path / "t.npz")) == [(0, 1, 0), (1, 2, 2)]
    points = read(tmp_path / "t.npz", ReadOptions(kind="points"))
    assert_array_equal(points.columns[2].values, [0, 2, 0])


def test_a_saved_sparse_matrix_is_checked(tmp_path):
    path = tmp_path / "t.npz"
    np.savez(path, format="csr", shape=(2, 2), data=[1.0], indices=[9], indptr=[0, 1, 1])
    with pytest.raises(ValueError, match="damaged"):
        read(path)
    np.savez(path, format="coo", shape=(10**12, 10**12), data=[1.0], row=[0], col=[1])
    with pytest.raises(ValueError, match="the limit is"):
        read(path)


@pytest.mark.parametrize(
    ("kind", "array"),
    [
        ("distances", MATRIX),
        ("distances", squareform(MATRIX)),
        ("upper-distance", squareform(MATRIX)),
        ("lower-distance", MATRIX[np.tril_indices(4, -1)]),
        ("lower-distance", np.tril(MATRIX)),
    ],
)
def test_distances_in_an_array_keep_their_precision(tmp_path, kind, array):
    np.save(tmp_path / "t.npy", array.astype(">f4"))
    distances = read(tmp_path / "t.npy", ReadOptions(kind=kind))
    assert_array_equal(square(distances), MATRIX)
    assert distances.values.dtype == np.float32
