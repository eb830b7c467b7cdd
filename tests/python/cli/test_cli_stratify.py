"""``cofacet stratify``."""

import csv
import json
from itertools import combinations
from pathlib import Path

import meshio
import numpy as np
import pytest

import clouds
import cofacet as cf
import planted

# Two tetrahedra that share the file's vertex 3, with a fin on the edge from 1 to 2.
TOUCHING = """v 1 0 0\nv 0 1 0\nv 0 0 0\nv 0 0 1\nv -1 0 0\nv 0 -1 0\nv 0 0 -1\nv 1 1 0
f 1 2 4\nf 1 3 2\nf 1 4 3\nf 2 3 4\nf 5 7 6\nf 5 6 3\nf 5 3 7\nf 6 7 3\nf 1 8 2\n"""


def lines_of(name):
    with Path(name).open(newline="") as file:
        return list(csv.DictReader(file))


def document(run):
    assert run.exit_code == 0, run.output
    return json.loads(run.stdout)


def save_table(points, name="table.csv"):
    header = ",".join(f"c{i}" for i in range(points.shape[1]))
    np.savetxt(name, points, delimiter=",", header=header, comments="")


def test_defects_have_the_numbers_of_the_file(cofacet):
    Path("m.obj").write_text(TOUCHING)
    text = cofacet("stratify", "m.obj", "--labels", "cells.csv").stdout
    assert "vertices (1, 2) at (0.5, 0.5, 0)" in text
    assert "1 pinch point" in text
    assert "vertex 3 at (0, 0, 0)" in text
    assert "count from 1" in text
    cells = lines_of("cells.csv")
    assert len(cells) == 8 + 14 + 9
    flawed = {cell["vertices"]: cell["defect"] for cell in cells if cell["defect"]}
    assert flawed == {"3": "pinch", "1 2": "branch", "1 8": "boundary", "2 8": "boundary"}


def test_off_counts_from_zero(cofacet):
    Path("m.off").write_text("OFF\n5 2 0\n1 0 0\n1 1 0\n0 0 0\n-1 0 0\n-1 1 0\n3 0 1 2\n3 2 3 4\n")
    assert document(cofacet("stratify", "m.off", "--json", "-"))["defects"]["pinches"] == [[2]]


def test_welding_keeps_the_numbers_of_the_file(cofacet):
    vertices = "v 1 0 0\nv 1 0 0\nv 1 1 0\nv 0 0 0\nv -0.0 0 0\nv -1 0 0\nv -1 1 0\n"
    Path("m.obj").write_text(vertices + "f 2 3 4\nf 5 6 7\n")
    assert "--weld" in cofacet("stratify", "m.obj").stdout
    found = document(cofacet("stratify", "m.obj", "--weld", "--json", "-"))
    assert (found["vertices"], found["defects"]["pinches"]) == ([1, 3, 4, 6, 7], [[4]])


@pytest.mark.parametrize(
    ("name", "branches", "pinches"), [("cow", 0, 1), ("beetle", 47, 0), ("teapot", 0, 38)]
)
def test_public_meshes(cofacet, data, name, branches, pinches):
    path = data / "meshes" / f"{name}.obj"
    defects = document(cofacet("stratify", str(path), "--json", "-"))["defects"]
    assert (len(defects["branches"]), len(defects["pinches"])) == (branches, pinches)
    records = (line.split() for line in path.read_text().splitlines())
    faces = [{int(word.split("/")[0]) for word in r[1:]} for r in records if r[:1] == ["f"]]
    assert all(sum(set(edge) <= face for face in faces) > 2 for edge in defects["branches"])


def test_the_coloured_mesh_reads_back_and_turns_as_the_input_does(cofacet):
    Path("m.obj").write_text(TOUCHING)
    assert cofacet("stratify", "m.obj", "-o", "out.ply").exit_code == 0
    given, written = meshio.read("m.obj"), meshio.read("out.ply")
    np.testing.assert_array_equal(written.points, given.points)

    def cycles(mesh):
        return {tuple(np.roll(face, -face.argmin())) for face in mesh.cells[0].data}

    assert cycles(written) == cycles(given)
    strata = cf.stratify(cf.read_complex("m.obj"))
    np.testing.assert_array_equal(written.cell_data["stratum"][0], strata.labels(2))
    np.testing.assert_array_equal(written.point_data["stratum"], strata.labels(0))
    assert len(set(written.cell_data["red"][0])) == 3
    assert np.flatnonzero(written.point_data["green"] < 30).tolist() == [0, 1, 2]


def test_strict_marks_where_a_line_pierces_a_sphere(cofacet):
    facets = [*combinations(range(4), 3), (4, 0), (0, 5), (5, 1), (1, 6)]
    Path("k.facets").write_text("".join(" ".join(map(str, f)) + "\n" for f in facets))
    sizes = [
        len(document(cofacet("stratify", "k.facets", "--json", "-", *more))["strata"])
        for more in ([], ["--strict"])
    ]
    assert sizes == [4, 8]


def test_the_names_of_a_graph_stay_text(cofacet):
    Path("g.csv").write_text('source,target\n=hub,"a,b"\n=hub,c\n=hub,d\n')
    run = cofacet("stratify", "g.csv", "--as", "graph", "-o", "cells.csv")
    assert "3 curves and 4 points" in run.stdout
    assert [cell["vertices"] for cell in lines_of("cells.csv")][:2] == ["'=hub", "a,b"]


def test_many_strata_are_summarised(cofacet):
    Path("g.edges").write_text("".join(f"0 {i}\n" for i in range(1, 500)))
    lines = cofacet("stratify", "g.edges").stdout.splitlines()
    assert len(lines) < 10
    assert lines[-2].split() == ["499", "arc", "499", "edges"]


def test_every_row_of_a_table_gets_a_line(cofacet):
    points = clouds.sample("eight")
    points[3, 0] = np.nan
    save_table(points)
    run = cofacet("stratify", "table.csv", "--labels", "rows.csv", "-o", "rows.ply")
    assert "2 curves and 1 junction point" in run.stdout
    rows = lines_of("rows.csv")
    assert (len(rows), rows[3]["left_out"], rows[3]["stratum"]) == (1000, "missing value", "-1")
    at_junction = [row["stratum_kind"] == "singular" for row in rows]
    assert 0 < np.linalg.norm(points[at_junction], axis=1).max() < 0.15
    np.testing.assert_array_equal(meshio.read("rows.ply").points[:, :2], np.delete(points, 3, 0))


def test_distances_give_the_strata_of_their_points(cofacet):
    points = clouds.sample("eight", count=500)
    np.save("d.npy", np.linalg.norm(points[:, np.newaxis] - points, axis=2))
    found = document(cofacet("stratify", "d.npy", "--as", "distances", "--json", "-"))
    assert found["labels"] == cf.Stratifier().fit_predict(points).tolist()


@pytest.mark.parametrize("unit", [1, 1000])
def test_noise_has_no_clear_strata_whatever_the_units(cofacet, unit):
    save_table(np.random.default_rng(0).normal(size=(300, 6)) * [unit, 1, 1, 1, 1, 1])
    run = cofacet("stratify", "table.csv", "--json", "out.json")
    assert (run.exit_code, "No clear strata" in run.stdout) == (0, True)
    assert "--radius" in run.stdout
    found = json.loads(Path("out.json").read_text())
    assert (found["strata"], set(found["labels"])) == ([], {-1})
    assert found["standardized"] == (unit > 1)


def test_a_radius_is_used(cofacet):
    save_table(planted.circle(50, noise=0))
    assert "No clear strata" in cofacet("stratify", "table.csv").stdout
    found = document(cofacet("stratify", "table.csv", "--radius", "1", "--json", "-"))
    assert [(s["dim"], s["kind"]) for s in found["strata"]] == [(1, "regular")]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["m.obj", "--radius", "1"], "--radius"),
        (["m.obj", "-o", "out.stl"], ".ply"),
        (["m.obj", "--labels", "out.ply"], "--labels"),
        (["g.edges", "-o", "out.ply"], "no positions"),
        (["rectangle.csv", "--strict"], "--strict"),
        (["rectangle.csv", "--radius", "-1"], "--radius"),
        (["rectangle.csv", "--radii", "2", "1"], "--radii"),
        (["rectangle.csv", "--radius", "1", "--radii", "1", "2"], "--radi"),
    ],
)
def test_bad_usage_names_the_option(cofacet, rectangle, arguments, named):
    Path("m.obj").write_text(TOUCHING)
    Path("g.edges").write_text("0 1\n")
    run = cofacet("stratify", *arguments)
    assert (run.exit_code, named in run.stderr) == (2, True), run.stderr
    assert not list(Path().glob("out.*"))
