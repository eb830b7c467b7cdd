import json
from pathlib import Path

import numpy as np
import pytest

import cofacet as cf

SMALL = "x,y\n0,0\n3,0\n3,4\n0,4\n"  # Degree 0: deaths 3, 3, 4, inf. Degree 1: [4, 5).
LARGE = "x,y\n0,0\n6,0\n6,8\n0,8\n"


@pytest.fixture
def distances(cofacet):
    """The distance between the first two files, by degree."""

    def run(*arguments, stdin=None):
        done = cofacet("distance", *arguments, "--json", "-", stdin=stdin)
        assert done.exit_code == 0, done.output
        return {d["degree"]: d["matrix"][0][1] for d in json.loads(done.stdout)["distances"]}

    return run


def write(**texts):
    for name, text in texts.items():
        Path(f"{name}.csv").write_text(text)


def test_every_output_of_persistence_and_the_data_itself_agree(cofacet, distances):
    write(small=SMALL, large=LARGE)
    cofacet("persistence", "small.csv", "-o", "bars.csv", "--json", "bars.json")
    cofacet("persistence", "small.csv", "-o", "bars.cofacet")
    cf.save(cf.load("bars.cofacet"), "result")
    for name in ("small.csv", "bars.csv", "bars.json", "bars.cofacet", "result"):
        assert distances(name, "large.csv", "--as", "points") == {0: 4.0, 1: 1.0}
        piped = distances("-", "large.csv", "--as", "points", stdin=Path(name).read_bytes())
        assert piped == {0: 4.0, 1: 1.0}


@pytest.mark.parametrize(
    ("arguments", "name", "settings"),
    [
        ("wasserstein --order 2 --ground 2", "wasserstein", {"order": 2, "ground": 2}),
        ("sinkhorn --epsilon 0.5 --infinite 20", "sinkhorn", {"epsilon": 0.5, "infinite": 20}),
        ("sliced-wasserstein --directions 7", "sliced_wasserstein", {"directions": 7}),
    ],
)
def test_options_reach_the_library(distances, arguments, name, settings):
    write(a="birth,death\n0,2\n10,14\n1,inf\n", b="Death;Birth\n15;10\nInf;3\n")
    expected = getattr(cf, name)(
        [[0, 2], [10, 14], [1, np.inf]], [[10, 15], [3, np.inf]], **settings
    )
    assert distances("a.csv", "b.csv", "--distance", *arguments.split()) == {None: expected}


def test_plain_tables_with_the_degree_first_or_last(distances):
    write(first="0 0 inf\n1 0.5 2.5\n", last="0.25,inf,0\n0.5,3.5,1\n", none="0.5 4\n")
    assert distances("first.csv", "last.csv", "--as", "bars") == {0: 0.25, 1: 1.0}
    assert distances("first.csv", "none.csv", "--as", "bars", "--degree", "1") == {1: 1.5}


def test_superlevel_bars_keep_their_direction_in_each_format(cofacet, distances):
    np.save("image.npy", np.array([[9.0, 2, 7], [1, 1, 1]]))
    common = ("persistence", "image.npy", "--as", "image")
    cofacet(*common, "--superlevel", "-o", "down.csv", "--json", "down.json")
    cofacet(*common, "--json", "up.json")
    assert distances("down.csv", "down.json") == {0: 0.0, 1: 0.0}
    done = cofacet("distance", "down.json", "up.json")
    assert done.exit_code == 1
    assert "cannot be mixed: a bar of up.json" in done.stderr


def test_three_files_give_a_matrix_and_an_infinite_distance_is_explained(cofacet):
    write(a="birth,death\n0,4\n", b="birth,death\n0,5\n", c="birth,death\n0,inf\n")
    done = cofacet("distance", "a.csv", "b.csv", "c.csv", "--json", "out.json")
    assert ["2", "1", "0", "inf"] in [line.split() for line in done.stdout.splitlines()]
    assert "--infinite" in done.stdout
    assert json.loads(Path("out.json").read_text())["distances"][0]["matrix"][1] == [1, 0, None]


def test_a_degree_that_a_table_lacks_is_empty_with_a_note(cofacet):
    write(a="degree,birth,death\n0,0,4\n", b="dim,birth,death\n0,0,4\n1,2,5\n")
    done = cofacet("distance", "a.csv", "b.csv")
    assert "Degree 1: 1.5" in done.stdout
    assert "a.csv lists no bar of degree 1" in done.stderr


@pytest.mark.parametrize(
    ("text", "arguments", "status", "message"),
    [
        ("0,1\n2,5\n", "", 1, "a.csv could hold bars or points"),
        ("0,1\n2,5\n1,3\n1,4\n5,2\n", "", 1, "a.csv could hold bars or points"),
        ("0,1,2\n1,2,3\n", "--as bars", 1, "--columns DEGREE,BIRTH,DEATH"),
        ("H,birth,death\n0,1,2\n1,2,3\n", "", 1, "'H' may hold degrees"),
        ("birth,death\n0,1\n2,\n", "", 1, "a.csv, line 3: 'death' is missing"),
        ("birth,death\n0,1\n0,2\n2,1\n", "", 1, "a.csv, line 4: 'death' is 1"),
        ("degree,birth,death\n0.5,0,1\n", "", 1, "line 2: 'degree' is 0.5"),
        ("birth,death\n0,1\n", "", 1, "a.csv does not give its bars' degree"),
        ("birth,death\n0,1\n", "--degree 2", 1, "b.cofacet has no degree 2"),
        ('{"persistence": [{}], "format": 1, "options": {}}', "", 1, "'bars' is missing"),
        ("", "--order 2", 2, "needs --distance wasserstein"),
        ("", "--distance wasserstein --order 0", 2, "must be at least 1"),
        ("", "--metric wasserstein", 2, "Use --distance wasserstein"),
        ("", "--json b.cofacet", 2, "is also the input"),
    ],
)
def test_doubt_and_bad_input_are_errors(cofacet, text, arguments, status, message):
    write(a=text)
    cf.save(cf.rips([[0], [1]]), "b.cofacet")
    done = cofacet("distance", "a.csv", "b.cofacet", *arguments.split())
    assert done.exit_code == status
    assert message in done.stderr


def test_a_table_without_rows_is_an_empty_diagram(cofacet, distances):
    write(bare="birth,death\n", headed="degree,birth,death\n", blank="", points="x,y\n")
    write(plain="birth,death\n0,4\n", graded="degree,birth,death\n0,0,2\n1,1,7\n")
    np.save("none.npy", np.empty((0, 2)))
    for empty in (
        ["bare.csv"],
        ["headed.csv"],
        ["blank.csv", "--as", "bars"],
        ["none.npy", "--as", "bars"],
    ):
        assert distances("plain.csv", *empty) == {None: 2.0}
        assert distances("graded.csv", *empty) == {0: 1.0, 1: 3.0}
        assert distances("bare.csv", *empty) == {None: 0.0}
    for name in ("blank.csv", "points.csv"):
        assert cofacet("distance", "plain.csv", name).exit_code == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_infinite_births_go_through_each_format(cofacet, distances, sign):
    for name, ridge in (("a", 3), ("b", 4)):
        np.save(f"{name}.npy", sign * np.array([[-np.inf, ridge, -np.inf]]))
        outputs = "-o", f"{name}.csv", "--json", f"{name}.json", *["--superlevel"] * (sign < 0)
        assert cofacet("persistence", f"{name}.npy", "--as", "image", *outputs).exit_code == 0
    assert distances("a.csv", "b.json") == {0: 1.0, 1: 0.0}
