"""The input that `cf.analyze` takes, and the result that it gives."""

import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import cofacet as cf
import planted


@pytest.fixture(scope="module")
def frame():
    x, y = planted.circle(120).T
    x[3] = np.nan
    columns = {"id": range(120), "x": x, "y": y, "year": 2007 + np.arange(120) % 3, "one": 1.5}
    columns |= {"kind": ["a", "b"] * 60, "rare": [0.5, np.nan, np.nan] * 40}
    return pd.DataFrame(columns, index=[f"r{row}" for row in range(120)])


def test_columns_are_chosen_and_the_choice_is_stated(frame):
    result = cf.analyze(frame)
    assert result.columns == ("x", "y")
    assert result.source.roles == {
        "id": "identifier",
        "x": "measurement",
        "y": "measurement",
        "year": "code",
        "one": "constant",
        "kind": "text",
        "rare": "mostly_missing",
    }
    for phrase in ("1 loop stands out", "(integer codes): year", "1 row with a missing value: 3."):
        assert phrase in " ".join(repr(result).split())


def test_columns_that_are_asked_for_are_used(frame):
    assert cf.analyze(frame, columns=["year", "x", "y"]).columns == ("year", "x", "y")
    assert cf.analyze(frame, exclude=["x", "year"]).columns == ("y",)


def test_labels_keep_a_frames_index(frame):
    labels = cf.analyze(frame).labels
    assert labels.index.equals(frame.index)
    assert list(labels) == [
        "row",
        "left_out",
        "piece",
        "stratum",
        "junction",
        "loop_1",
        "angle_1",
        "x",
        "y",
        "cluster",
        "component",
        "doubt",
        "noise_score",
    ]
    assert labels.loc["r3", "left_out"] == "missing value"
    assert labels.loc["r5", "y"] == frame.loc["r5", "y"]


@pytest.mark.parametrize("way", ["pickle", "deepcopy", "save"])
def test_a_result_survives(frame, way, tmp_path):
    result = cf.analyze(frame)
    if way == "save":
        cf.save(result, tmp_path / "result.cofacet")
        again = cf.load(tmp_path / "result.cofacet")
    else:
        again = copy.deepcopy(result) if way == "deepcopy" else pickle.loads(pickle.dumps(result))
    assert (repr(again), again.to_dict()) == (repr(result), result.to_dict())
    pd.testing.assert_frame_equal(again.labels, result.labels)
    result.to_html(tmp_path / "a.html")
    again.to_html(tmp_path / "b.html")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


@pytest.mark.parametrize(
    "X",
    [[[1.0, 2.0]], [[0, 0, 0], [1, 2, 3]], [0.3, 0.1, 0.7], np.ones((50, 4)), np.ones((20_000, 3))],
    ids=["one row", "two rows", "one column", "duplicates", "many duplicates"],
)
def test_degenerate_input_is_one_piece(X, tmp_path):
    result = cf.analyze(X)
    assert (result.pieces.sizes, result.features) == ((len(X),), ())
    assert "Nothing stands out" in repr(result)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["rows"] == len(X)
    result.to_html(tmp_path / "report.html")


@pytest.mark.parametrize(("unit", "offset"), [(1e160, 0), (1e-160, 0), (1, 1e9)])
def test_extreme_numbers_give_the_same_loop(unit, offset, tmp_path):
    X = planted.circle(100) @ [[1, 0, 0.5], [0, 1, 0.5]]
    result = cf.analyze(X * unit + offset)
    assert_array_equal(result.loops[0].rows, cf.analyze(X).loops[0].rows)
    result.to_html(tmp_path / "report.html")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"a": ["x", "y"]}, {}, "no column of numbers"),
        ({"a": [1.0, np.nan, np.nan]}, {}, "over half missing"),
        ({"a": [1.0, np.inf]}, {}, "'a' is inf in row 1"),
        ({"a": [1.0, np.nan], "b": [np.nan, 2.0]}, {}, "Every row has a missing value"),
        ([[np.nan, 1], [1, 2], [0, 0], [3, 1]], {"metric": "cosine"}, "Row 2"),
        ([1, 2], {"scale": "log"}, "scale must be"),
        ([1, 2], {"metric": "hamming"}, "hamming"),
        ([1, 2], {"max_dim": 9}, "max_dim must be"),
        ([1, 2], {"landmarks": 0}, "landmarks must be"),
        ([1, 2], {"seed": -1}, "seed must be"),
        ([[0, 1], [2, 0]], {"metric": "precomputed"}, "symmetric"),
        ([[0, 1], [1, 0]], {"metric": "precomputed", "columns": ["0"]}, "columns"),
        ([[0, 1], [1, 0]], {"metric": "precomputed", "scale": "standard"}, "scale"),
    ],
)
def test_bad_input_names_its_cause(data, options, message):
    with pytest.raises(ValueError, match=message):
        cf.analyze(data, **options)


def test_points_that_look_like_distances_warn():
    with pytest.warns(UserWarning, match="precomputed"):
        result = cf.analyze([[0, 3], [3, 0]])
    assert result.persistence[0][1, 1] == pytest.approx(18**0.5)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("missing", [-999.9, "-999.9", [-999.9], np.array([-999.9])])
def test_a_mark_for_missing_in_any_form_matches_itself_alone(missing, dtype):
    X = np.array([[0.5, 9], [-999.9, 1.5], [2.5, 3.5]], dtype=dtype)
    assert cf.analyze(X, missing=missing).incomplete_rows.tolist() == [1]


def test_the_value_in_a_caution_works_as_a_mark_for_missing():
    X = planted.circle(100)
    X[:3, 0] = np.float32(-999.9)
    value = repr(cf.analyze(X)).partition("--missing=")[2].split()[0].removesuffix(".")
    assert cf.analyze(X, missing=value).incomplete_rows.tolist() == [0, 1, 2]


def test_a_column_is_found_by_the_name_that_the_caller_gave_it():
    data = {" a  b": [0.5, 1.5], "c\N{NO-BREAK SPACE}d": [2.5, 0.5], "e": [1.5, 2.5]}
    assert cf.analyze(data, columns=list(data)[:2]).columns == ("a b", "c d")
    assert cf.analyze(data, exclude="e,").columns == ("a b", "c d")
    assert cf.analyze(planted.circle(20), columns=1).columns == ("column 1",)


def test_categories_are_labels_even_if_they_are_numbers(frame):
    result = cf.analyze(frame.assign(site=pd.Categorical(np.arange(120) ** 2 % 97)))
    assert (result.columns, result.source.roles["site"]) == (("x", "y"), "text")


def test_a_path_and_records_give_the_result_of_the_frame(frame, tmp_path):
    frame.to_csv(tmp_path / "t.csv")
    for data in (tmp_path / "t.csv", frame.to_dict("records")):
        assert_array_equal(cf.analyze(data).persistence[1], cf.analyze(frame).persistence[1])


@pytest.mark.parametrize(
    ("name", "text"), [("d.csv", "0,1,2\n1,0,3\n2,3,0"), ("d.lower_distance_matrix", "1\n2,3")]
)
def test_distances_from_a_path(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    result = cf.analyze(tmp_path / name, metric="precomputed")
    assert result.persistence[0][:, 1].tolist() == [np.inf, 2, 1]


def test_a_frame_of_distances_keeps_its_names():
    distances = pd.DataFrame([[0, 1], [1, 0]], index=["a", "b"])
    assert cf.analyze(distances, metric="precomputed").shown_names == ("a", "b")


def test_landmarks_without_a_loop_do_not_speak_for_all_rows():
    assert "None appears among 3 evenly" in repr(cf.analyze(planted.circle(50), landmarks=3))
