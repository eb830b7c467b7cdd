import json
from pathlib import Path

import numpy as np
import pytest

import cofacet as cf

TABLE = ",x,y\na,0,0\n=b,3,0\nc,NA,1\nd,3,4\ne,0,4\nf,50,0\n"


def lines(name):
    return Path(name).read_text().splitlines()


def words(result):
    assert result.exit_code == 0, result.output
    return [line.split() for line in result.stdout.splitlines()]


def test_a_table_with_names_and_a_missing_value(cofacet):
    Path("t.csv").write_text(TABLE)
    options = "--cut 4.5 --leaves 2 --labels l.csv -o b.csv --json j.json --plot p.svg"
    shown = words(cofacet("forest", "t.csv", *options.split()))
    assert ["|-B", "0", "47", "4", "a"] in shown
    assert ["4", "5", "B"] in shown
    assert ["0", "4", "1", "a,", "=b,", "d"] in shown
    assert lines("l.csv")[:4] == [
        "row,name,branch,cluster",
        '0,"a",0,0',
        '1,"\'=b",1,0',
        '2,"c",-1,-1',
    ]
    assert lines("l.csv")[-1] == '5,"f",4,1'
    assert lines("b.csv")[-1] == "1,4.0,5.0,7,4,0"
    content = json.loads(Path("j.json").read_text())
    assert content["vertices"]["name"] == [0, 1, 3, 4, 5]
    assert content["nodes"]["parent"] == [5, 5, 6, 6, 8, 7, 7, 8, -1]
    assert content["clusters"]["betti"] == [[1, 1], [1, 0]]
    assert "<svg" in Path("p.svg").read_text()


def test_its_results_can_be_loaded_and_compared(cofacet, rectangle):
    words(cofacet("forest", str(rectangle), "-o", "f.cofacet", "--json", "f.json"))
    assert cf.load("f.cofacet").bars(1).tolist() == [[4, 5]]
    assert cofacet("distance", "f.cofacet", "f.json").exit_code == 0
    compare = "forest", str(rectangle), "--compare", "f.cofacet"
    assert "distance to f.cofacet is 0." in cofacet(*compare).stdout
    cf.save(cf.rips([[0], [1]]), "f.cofacet")
    assert "not a Forest" in cofacet(*compare).stderr


def test_distances_and_their_interleaving(cofacet):
    for name, points in (("a.txt", [0, 4, 10, 14]), ("b.txt", [0, 4, 8, 14])):
        np.savetxt(name, abs(np.subtract.outer(points, points)))
    arguments = "forest", "a.txt", "--as", "distances", "--compare", "b.txt"
    assert "The interleaving distance to b.txt is 2." in cofacet(*arguments).stdout
    content = json.loads(cofacet(*arguments, "--json", "-").stdout)
    assert content["interleaving"] == {"lower": 2, "upper": 2, "exact": True}


def test_bounds_that_differ_are_not_called_the_distance(cofacet):
    # Two rings that join at 4, and whose holes fill at 8 and 9.
    image = np.array([[1, 1, 1, 4, 0, 0, 0], [1, 8, 1, 4, 0, 9, 0], [1, 1, 1, 4, 0, 0, 0]])
    np.save("a.npy", image)
    np.save("b.npy", image.T)
    result = cofacet("forest", "a.npy", "--as", "image", "--compare", "b.npy")
    assert "is at least 0 and at most 4.5." in result.stdout


def test_graphs_by_degrees_weights_and_values(cofacet):
    Path("g.edges").write_text("a b\na c\nb c\nc d\nd e\n")
    assert ["A", "1.5", "inf", "5", "a"] in words(cofacet("forest", "g.edges"))
    assert ["A", "2.5", "inf", "5", "a"] in words(cofacet("forest", "g.edges", "--weight", "sum"))
    Path("w.edges").write_text("a b 1\nb c 7\nc d 2\n")
    words(cofacet("forest", "w.edges", "--clusters", "2", "--labels", "l.csv"))
    assert [line[-1] for line in lines("l.csv")[1:]] == [*"0011"]
    Path("v.csv").write_text("a,9\nb,8\nc,1\nd,4\ne,5\n")
    shown = words(cofacet("forest", "g.edges", "--values", "v.csv", "--superlevel"))
    assert ["`-C", "5", "1", "2", "e"] in shown


def test_a_mesh_and_an_image(cofacet):
    Path("m.obj").write_text("v 0 0 0\nv 1 0 3\nv 1 1 3\nv 2 0 1\nf 1 2 3\nf 2 4 3\n")
    assert ["`-C", "1", "3", "1", "3"] in words(cofacet("forest", "m.obj"))
    np.save("i.npy", [[9, 0, 7], [0, 0, 0]])
    options = "--as image --superlevel --persistence 1 --labels l.csv --plot p.png --json j.json"
    assert ["`-C", "7", "0", "1", "(0,", "2)"] in words(
        cofacet("forest", "i.npy", *options.split())
    )
    assert lines("l.csv")[:4:3] == ["axis_0,axis_1,height,branch,cluster", "0,2,7.0,1,1"]
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--clusters 2 --cut 1", "cannot go with --clusters"),
        ("--clusters 1 --threshold 3", "2 pieces that never join"),
        ("--cut nan", "must be a number"),
        ("--weight max", "only to a graph"),
        ("--superlevel", "does not apply to points"),
        ("--plot p.jpg", "must end in .png"),
        ("--field 4", "must be a prime"),
        ("--labels rectangle.csv", "is also the input"),
    ],
)
def test_bad_usage(cofacet, rectangle, options, message):
    result = cofacet("forest", "rectangle.csv", *options.split())
    assert result.exit_code == 2
    assert message in result.stderr
