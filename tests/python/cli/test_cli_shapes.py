"""Both commands on meshes, graphs and images."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cofacet as cf
import planted

RING = np.array([[2, 2, 1], [3, 9, 1], [1, 1, 1]], np.uint8)


@pytest.fixture
def bars(cofacet):
    def run(*arguments):
        result = cofacet("persistence", *arguments, "--json", "-")
        assert result.exit_code == 0, result.stderr
        return [degree["bars"] for degree in json.loads(result.stdout)["persistence"]]

    return run


@pytest.fixture
def torus(cofacet):
    faces, points = planted.quad_surface(8)
    lines = [f"v {x} {y} {z}" for x, y, z in points.round(9)]
    Path("t.obj").write_text("\n".join(lines + ["f {} {} {} {}".format(*f + 1) for f in faces]))
    return points.round(9)


def test_the_height_of_a_torus(bars, torus):
    assert bars("t.obj", "--height", "x") == [[[-3, None]], [[-1, None], [1, None]], [[3, None]]]
    assert bars("t.obj", "--max-dim", "0") == [[[-1, None]]]
    np.savetxt("v.txt", 2 * torus[:, 0])
    assert bars("t.obj", "--values", "v.txt")[2] == [[6, None]]


def test_a_mesh_can_be_points(bars, torus):
    np.savetxt("p.txt", torus)
    assert bars("t.obj", "--as", "points") == bars("p.txt")


def test_a_weighted_graph(cofacet, bars):
    Path("g.csv").write_text("from,to,km\n=a,b,3\nb,c,4\nc,d,3\nd,=a,4\nb,=a,7\n=a,c,5\nz,z,1\n")
    assert bars("g.csv", "--as", "graph") == [
        [[0, None], [0, None], [0, 4], [0, 3], [0, 3]],
        [[4, 5]],
    ]
    cofacet("persistence", "g.csv", "--as", "graph", "-o", "b.csv")
    with Path("b.csv").open() as file:
        assert list(csv.DictReader(file))[-1]["death_rows"].startswith("'=a | ")
    cofacet("persistence", "g.csv", "--as", "graph", "-o", "b.cofacet")
    assert set(cf.load("b.cofacet").cycle(1, 0)[0].ravel()) == {"=a", "b", "c", "d"}
    Path("v.csv").write_text("node,t\nz,9\nb,5\nd,6\nc,2\n=a,1\n")
    assert bars("g.csv", "--as", "graph", "--values", "v.csv") == [[[1, None], [9, None]], []]
    assert "pass --as graph" in cofacet("persistence", "g.csv").stderr


def test_an_image(cofacet, bars):
    Image.fromarray(RING).save("i.png")
    np.save("i.npy", RING)
    assert bars("i.png") == bars("i.npy", "--as", "image") == [[[1, None]], [[3, 9]]]
    Image.fromarray(10 - RING).save("i.png")
    assert bars("i.png", "--superlevel") == [[[9, None]], [[7, 1]]]
    np.save("v.npy", np.pad([[[5]]], 1))
    assert bars("v.npy")[2] == [[0, 5]]


def test_alpha_names_the_files_rows(cofacet, bars):
    Path("r.csv").write_text("x,y\n,1\n0,0\n3,0\n3,4\n0,4\n")
    assert bars("r.csv", "--filtration", "alpha")[1] == [[2, 2.5]]
    cofacet("persistence", "r.csv", "--filtration", "alpha", "-o", "b.cofacet")
    assert np.unique(cf.load("b.cofacet").cycle(1, 0)[0]).tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "arguments",
    [
        "persistence t.obj --superlevel",
        "persistence t.obj --filtration alpha",
        "persistence t.obj --height x --values t.obj",
        "persistence t.obj --as points --height x",
        "persistence t.obj --as points --filtration alpha --metric cosine",
        "analyze t.obj --scale none",
        "analyze t.obj --json t.png",
    ],
)
def test_options_that_do_not_apply_are_refused(cofacet, torus, arguments):
    assert cofacet(*arguments.split()).exit_code == 2


def test_a_huge_simplex_needs_a_highest_degree(cofacet):
    Path("a.facets").write_text(" ".join(map(str, range(40))) + "\n0 40\n40 1\n")
    assert "--max-dim" in cofacet("analyze", "a.facets").stderr
    result = cofacet("analyze", "a.facets", "--max-dim", "1", "--json", "-")
    assert json.loads(result.stdout)["betti"] == [1, 1]


def test_labels_keep_text_as_text(cofacet):
    Path("g.edges").write_text('=1+1,"b,""c"\n"b,""c",d\nd,=1+1\n')
    assert "1 piece with 1 loop" in cofacet("analyze", "g.edges", "--labels", "l.csv").stdout
    with Path("l.csv").open() as file:
        assert [row["vertex"] for row in csv.DictReader(file)] == ["'=1+1", 'b,"c', "d"]
