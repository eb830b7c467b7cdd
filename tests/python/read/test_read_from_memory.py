import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal, assert_equal

from cofacet._read import table_from
from cofacet._select import complete_rows, select_columns

ROWS = [[0, 0], [3, 0], [3, 4]]


def content(table):
    return {column.name: column.values.tolist() for column in table.columns}


@pytest.mark.parametrize(
    "convert",
    [list, np.array, np.float32, scipy.sparse.csr_array, lambda rows: np.array(rows, dtype=object)],
)
def test_any_array(convert):
    table = table_from(convert(ROWS))
    assert content(table) == {"column 0": [0, 3, 3], "column 1": [0, 0, 4]}
    assert table.sha256 == table_from(ROWS).sha256 != table_from(ROWS[::-1]).sha256


def test_a_data_frame():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None], dtype="Int64"),
            "mixed": pd.array([0.1, "NA"], dtype=object),
            "kind": pd.Categorical(["a", None]),
            "day": pd.to_datetime(["2020-01-02", None]),
            7: [True, False],
        },
        index=["p", "q"],
    )
    table = pickle.loads(pickle.dumps(table_from(frame)))
    expected = {
        "count": [1, np.nan],
        "mixed": [0.1, np.nan],
        "kind": ["a", ""],
        "day": ["2020-01-02", ""],
        "7": ["True", "False"],
    }
    assert_equal(content(table), expected)
    assert table.row_names == ("p", "q")


def test_the_last_row_of_a_data_frame_is_data_whatever_it_says():
    assert table_from({"name": ["a", "b", "Total"], "x": [1, 2, 3]}).n_rows == 3


def test_masked_and_further_missing_values_leave_the_input_alone():
    array = np.ma.array([[1.0, -200], [3, 4]], mask=[[0, 0], [1, 0]])
    assert_equal(
        content(table_from(array, [-200])), {"column 0": [1, np.nan], "column 1": [np.nan, 4]}
    )
    assert_array_equal(array.data, [[1, -200], [3, 4]])


@pytest.mark.parametrize("data", [[], np.zeros((2, 2, 2)), {"x": [1], "y": [1, 2]}, "t.csv", {}])
def test_data_that_is_no_table(data):
    with pytest.raises(ValueError, match="the data"):
        table_from(data)


TABLE = table_from(
    {"Mass": [1, np.nan, 3], "a,b": [4, 5, 6], "name": list("pqr"), "odd": ["1", "2", "3abc"]}
)


@pytest.mark.parametrize(
    ("columns", "exclude", "expected"),
    [
        (None, ["odd"], ["Mass", "a,b", "name"]),
        (None, ["odd, NAME"], ["Mass", "a,b"]),
        (["a,b", "mass", "Mass"], None, ["a,b", "Mass"]),
    ],
)
def test_columns_by_name(columns, exclude, expected):
    assert [column.name for column in select_columns(TABLE, columns, exclude)] == expected


@pytest.mark.parametrize(
    ("columns", "message"),
    [(None, "row 2 .*'3abc'"), (["name"], "holds text"), (["Mas"], "Did you mean 'Mass'")],
)
def test_columns_that_cannot_be_used(columns, message):
    with pytest.raises(ValueError, match=message):
        select_columns(TABLE, columns)


def test_complete_rows_keep_their_numbers():
    points = complete_rows(TABLE.columns[:2])
    assert points.values.tolist() == [[1, 4], [3, 6]]
    assert (points.rows.tolist(), points.incomplete_rows.tolist()) == ([0, 2], [1])


@pytest.mark.parametrize(
    ("values", "message"), [([np.nan, np.nan], "Every row"), ([np.nan, np.inf], "inf in row 1")]
)
def test_rows_that_cannot_be_used(values, message):
    with pytest.raises(ValueError, match=message):
        complete_rows(table_from({"x": values}).columns)
