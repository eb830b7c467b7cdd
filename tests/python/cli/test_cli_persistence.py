import csv
import gzip
import hashlib
import io
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cofacet as cf

RECTANGLE_BARS = [[[0, None], [0, 4], [0, 3], [0, 3]], [[4, 5]]]
# The rectangle is rows 1, 2, 4 and 5.
WITH_GAPS = "name,x,y,spare\na,NA,1,\nb,0,0,\nc,3,0,\nd,2,,\ne,3,4,\nf,0,4,\n"


def as_json(cofacet, *arguments, stdin):
    result = cofacet("persistence", "-", "--json", "-", *arguments, stdin=stdin)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def bars(document):
    return [degree["bars"] for degree in document["persistence"]]


def records(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def npy_bytes(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_the_summary_marks_a_loop_that_stands_out(cofacet):
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 150)
    circle = np.c_[np.cos(angles), np.sin(angles)] + rng.normal(scale=0.05, size=(150, 2))
    result = cofacet("persistence", "-", stdin=npy_bytes(circle))
    birth, death = cf.rips(circle)[1][0]
    assert result.stdout.startswith("150 rows in 2 columns")
    loops = result.stdout.split("Degree 1 (loops)")[1].splitlines()
    assert "1 stands out" in loops[0]
    assert loops[2].split()[:3] == ["*", f"{birth:.6g}", f"{death:.6g}"]
    assert result.stderr == ""


def test_the_json(cofacet, rectangle):
    document = as_json(cofacet, stdin=rectangle.read_bytes())
    assert bars(document) == RECTANGLE_BARS
    assert (document["format"], document["version"]) == (1, cf.__version__)
    assert (document["rows"], document["columns"]) == (4, ["x", "y"])
    assert document["sha256"] == hashlib.sha256(rectangle.read_bytes()).hexdigest()
    assert document["options"]["threshold"] is None
    assert cofacet("persistence", str(rectangle), "--json", "out.json").stdout.startswith("4 rows")
    assert json.loads(Path("out.json").read_text()) == document


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("point-cloud", gzip.compress(b"0 0\n3 0\n3 4\n0 4\n", mtime=0)),
        ("distance", "0,3,5,4\n3,0,4,5\n5,4,0,3\n4,5,3,0\n"),
        ("LOWER-DISTANCE", "3\n5,4\n4,5,3\n"),
        ("upper-distance", npy_bytes([3, 5, 4, 4, 5, 3])),
        ("sparse", "0 1 3\n1 0 3\n0 2 5\n0 3 4\n2 1 4\n1 3 5\n2 3 3\n2 3 3\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_every_kind_gives_the_rectangle(cofacet, kind, content):
    assert bars(as_json(cofacet, "--as", kind, stdin=content)) == RECTANGLE_BARS


def test_a_zero_in_sparse_distances_is_an_edge(cofacet):
    document = as_json(cofacet, "--as", "sparse", stdin="0 1 0\n1 2 2\n")
    assert bars(document)[0] == [[0, None], [0, 2]]


def test_a_square_table_is_points_with_one_hint(cofacet):
    result = cofacet("persistence", "-", "--json", "-", stdin="0,3\n3,0\n")
    assert bars(json.loads(result.stdout))[0][1] == [0, pytest.approx(18**0.5)]
    assert result.stderr.count("--as distances") == 1
    assert cofacet("persistence", "-", "--as", "points", stdin="0,3\n3,0\n").stderr == ""


@pytest.mark.parametrize(
    ("arguments", "settings"),
    [
        (["--max-dim", "2", "--field", "3"], {"max_dim": 2, "field": 3}),
        (
            ["--threshold", "0.9", "--metric", "Manhattan"],
            {"threshold": 0.9, "metric": "manhattan"},
        ),
        (["--landmarks", "12"], {"landmarks": 12}),
    ],
)
def test_options_reach_the_library_and_numbers_read_back_exactly(cofacet, arguments, settings):
    points = np.random.default_rng(1).normal(size=(40, 3))
    expected = cf.rips(points, **settings)
    text = "\n".join(",".join(map(repr, row)) for row in points.tolist())
    document = as_json(cofacet, "--output", "bars.CSV", *arguments, stdin=text)
    assert document["error_bound"] == expected.error_bound
    assert len(document["persistence"]) == expected.max_dim + 1
    for degree, found in enumerate(bars(document)):
        lines = [line for line in records("bars.CSV") if line["degree"] == str(degree)]
        written = [[float(line["birth"]), float(line["death"])] for line in lines]
        assert written == expected[degree].tolist()
        assert [[b, np.inf if d is None else d] for b, d in found] == written


def test_what_is_left_out_is_said_and_rows_keep_their_numbers(cofacet):
    result = cofacet("persistence", "-", "-o", "bars.csv", "--json", "out.json", stdin=WITH_GAPS)
    for words in ("1 text column: 'name'", "1 empty column: 'spare'", "2 rows of 6", "0, 3"):
        assert words in result.stderr
    assert json.loads(Path("out.json").read_text())["incomplete_rows"] == [0, 3]
    first, *_, loop = records("bars.csv")
    assert (first["death"], first["death_rows"]) == ("inf", "")
    assert set(loop["birth_rows"].split()) in ({"1", "5"}, {"2", "4"})
    assert set(loop["death_rows"].split()) < {"1", "2", "4", "5"}
    assert result.stdout.splitlines()[-1].endswith(loop["death_rows"])


@pytest.mark.parametrize("landmarks", [[], ["--landmarks", "4"]])
def test_the_saved_result_names_the_rows_of_the_input(cofacet, landmarks):
    table = WITH_GAPS + "g,0,0,\n" * bool(landmarks)
    assert cofacet("persistence", "-", "-o", "bars.cofacet", *landmarks, stdin=table).exit_code == 0
    saved = cf.load("bars.cofacet")
    assert_array_equal(saved[1], [[4, 5]])
    assert set(saved.cycle(1, 0)[0].ravel()) == {1, 2, 4, 5}
    assert not landmarks or set(saved.landmarks) == {1, 2, 4, 5}


def test_choosing_columns(cofacet):
    table = "x,y,id,odd\n0,0,10,1\n3,0,20,2\n3,4,30,3abc\n0,4,40,4\n"
    for choice in (["--columns", "x,Y"], ["--exclude", "id", "--exclude", "odd"]):
        assert bars(as_json(cofacet, *choice, stdin=table)) == RECTANGLE_BARS


def test_reading_options(cofacet):
    table = "1;2\n0,000;0\n3,000;0\n-200;1\n3,000;4\n0,000;4\n".encode("utf-16")
    arguments = ["--header", "--decimal", "comma", "--missing", "-200", "--encoding", "utf-16"]
    assert bars(as_json(cofacet, *arguments, stdin=table)) == RECTANGLE_BARS


def test_users_text_stays_text(cofacet):
    table = ",[red]x[/red],\x1b[2Jy\n=1+1,0,0\n@b,3,0\n+c,3,4\n-d,0,4\n"
    result = cofacet("persistence", "-", "-o", "bars.csv", stdin=table)
    assert r"'[red]x[/red]', '\x1b[2Jy'" in result.stdout
    assert all(line["birth_names"].startswith("'") for line in records("bars.csv"))
    assert r"\x1b[2J.csv" in cofacet("persistence", "\x1b[2J.csv").stderr


def test_the_projective_plane_depends_on_the_field(cofacet, data):
    path = data / "clouds" / "projective_plane.lower_distance_matrix"
    for field, expected in (("2", [[1, 2]]), ("3", [])):
        result = cofacet(
            "persistence", str(path), "--max-dim", "2", "--field", field, "--json", "-"
        )
        assert bars(json.loads(result.stdout))[1:] == [expected, expected]
