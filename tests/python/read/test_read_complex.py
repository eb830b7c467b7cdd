"""Meshes, edge lists and facet lists."""

import gzip
import itertools
import json
import zipfile

import meshio
import networkx as nx
import numpy as np
import pytest
import scipy.sparse

import cofacet as cf
from cofacet._read import ReadOptions, read_any

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
OFF_BODY = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n3 0 1 2\n3 0 2 3\n"
CUBE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
MESHES = {
    "spot.obj": ((2930, 8784, 5856), (1, 0, 1)),
    "bunny.off": ((3485, 10449, 6966), (1, 0, 1)),
    "fertility.off": ((4494, 13500, 9000), (1, 8, 1)),
    "bob_small.ply": ((250, 750, 500), (1, 2, 1)),
    "lego.ply": ((1649, 4720, 3072), (1, 0, 0)),
    "woody.obj": ((694, 1960, 1267), (1, 0, 0)),
    "cow.obj": ((2903, 8706, 5804), (1, 1, 1)),
    "beetle.obj": ((1148, 3204, 2053), (2, 16, 11)),
    "teapot.obj": ((3644, 9998, 6320), (4, 38, 0)),
    "suzanne.obj": ((507, 1005, 500), (3, 1, 0)),
    "horse_quad.obj": ((2400, 4796, 2398), (1, 0, 1)),
    "moebius.obj": ((280, 504, 224), (1, 1, 0)),
    "plate_holes.STL": ((618, 1878, 1252), (1, 10, 1)),
    "multibody.stl": ((20, 48, 32), (2, 0, 2)),
    "annulus.msh": ((60, 158, 98), (1, 1, 0)),
    "cylinder_stokes.msh": ((171, 463, 293), (1, 0, 0)),
    "beams.msh": ((289, 1344, 1906, 851), (1, 1, 0, 0)),
    "octopus-low.mesh": ((452, 2040, 2729, 1140), (1, 0, 0, 0)),
    "tetraMesh.vtk": ((55, 254, 360, 160), (1, 0, 0, 0)),
    "post.vtk": ((2288, 12027, 18490, 8750), (1, 0, 0, 0)),
}


@pytest.fixture
def read(tmp_path):
    def read_text(name, text, **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return cf.read_complex(tmp_path / name, **options)

    return read_text


@pytest.fixture
def read_elements(tmp_path):
    def through_vtu(points, cells, **options):
        meshio.write_points_cells(tmp_path / "m.vtu", np.array(points, float), cells)
        return cf.read_complex(tmp_path / "m.vtu", **options)

    return through_vtu


@pytest.mark.parametrize("name", MESHES)
def test_public_meshes(data, name):
    K = cf.read_complex(data / "meshes" / name)
    assert (K.shape, K.betti()) == MESHES[name]


def test_public_hypergraphs(data):
    for name, n_nodes in {"lesmis": 80, "e-coli": 72, "diseasome": 516}.items():
        path = data / "complexes" / "hif" / f"{name}.hif.json"
        graph = nx.Graph()
        incidences = sorted(
            json.loads(path.read_text())["incidences"], key=lambda i: repr(i["edge"])
        )
        for _, group in itertools.groupby(incidences, lambda i: i["edge"]):
            graph.add_edges_from(itertools.combinations({i["node"] for i in group}, 2))
        K = cf.read_complex(path, max_dim=1, weighted=False)
        assert K.shape == (n_nodes, graph.number_of_edges())
    with pytest.raises(MemoryError, match="max_dim"):
        cf.read_complex(data / "complexes" / "NDC-classes.zip")
    assert cf.read_complex(data / "complexes" / "NDC-classes.zip", max_dim=2).shape[0] == 1161


def test_obj_records(read):
    assert read("m.obj", SQUARE + "f -4/1/1 -3/2/1 -2/3/1").cells(2).tolist() == [[0, 1, 2]]
    assert read("m.obj", SQUARE + "f 1 2 3 4").cells(2).tolist() == [[0, 1, 2, 3]]
    assert read("m.obj", SQUARE + "l 1 2 3").cells(1).tolist() == [[0, 1], [1, 2]]
    assert read("m.obj", SQUARE + "f 1 2 3 3").cells(2).tolist() == [[0, 1, 2]]
    windows = "\ufeff" + (SQUARE + "f 1 2 3\n").replace("\n", "\r\n")
    assert read("m.obj.gz", gzip.compress(windows.encode())).shape == (4, 3, 1)


@pytest.mark.parametrize(
    "head", ["OFF\n4 2 0\n", "OFF4 2 0\n", "# a\nCOFF\n\n4 2 5 # b\n", "4 2\n"]
)
def test_off_headers(read, head):
    K = read("m.off", head + OFF_BODY)
    assert (K.shape, K.points[2].tolist()) == ((4, 5, 2), [1, 1, 0])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.obj", SQUARE + "f 0 1 2", "m.obj, line 5: there is no vertex 0"),
        ("m.obj", SQUARE + "\nf 1 2 5", "m.obj, line 6: there is no vertex 5"),
        ("m.obj", "v 0,5 1 2", "line 1: expected a finite coordinate, got '0,5'"),
        ("m.obj", "v 0 nan 2", "line 1: expected a finite coordinate"),
        ("m.obj", SQUARE.encode("utf-16"), "UTF-16"),
        ("m.obj", SQUARE.replace("\n", "\r"), "CR alone"),
        ("m.obj", "", "no vertices"),
        ("m.off", "OFF\n4 3 0\n" + OFF_BODY, "m.off, line 2: the header promises"),
        ("m.off", "OFF\n4000000000 3 0\n" + OFF_BODY, "line 2: the file is too short"),
        ("m.ply", "ply\nformat ascii 1.0\n", "m.ply is damaged"),
        ("m.vtk", "nothing", "m.vtk cannot be read"),
        ("m.stl", "solid a\nendsolid a\n", "no vertices"),
        ("t.txt", "0 1 2\n1 2 3\n", 'kind="graph".*kind="facets"'),
        ("t.csv", "person,friend\nAda,Ben\nBen,Cy\n", "line 1: .*header=True"),
        ("t.csv", "source,target\n0,1\n1,\n", "line 3: .*missing"),
        ("t.csv", "source,target\n0,1\n1,2.5\n", "line 3: 2.5 .* is no node"),
        ("t.csv", "source,target,weight\n0,1,1\n1,2,2\n2,3,3x\n", "line 4: '3x'"),
        ("t.csv", "target,weight\n0,1\n1,2\n", "'weight' is no end"),
        ("t.txt", "0 1\n1 2 0.5\n", "line 2: 0.5 is no vertex"),
        ("t.json", "[[0, 1], [1.5]]", "facet 1"),
        ("t.json", "[[0, 1],\n[1", "line 2"),
        ("t.json", '{"incidences": [{"edge": 1}]}', "no valid HIF"),
    ],
)
def test_bad_files(read, name, text, message):
    with pytest.raises(ValueError, match=message):
        read(name, text)


def test_welding_closes_a_triangle_soup(read):
    corners = np.vstack([np.eye(3), np.zeros(3)])[list(itertools.combinations(range(4), 3))]
    text = "".join("".join("v {} {} {}\n".format(*v) for v in t) + "f -1 -2 -3\n" for t in corners)
    assert read("m.obj", text).betti() == (4, 0, 0)
    assert read("m.obj", text, weld=True).betti() == (1, 0, 1)
    facets = b"".join(bytes(12) + t.astype("<f4").tobytes() + bytes(2) for t in corners)
    assert read("m.stl", b"solid".ljust(80) + (4).to_bytes(4, "little") + facets).shape == (4, 6, 4)


def test_a_hollow_block_of_hexahedra(read_elements):
    places = [at for at in itertools.product(range(3), repeat=3) if at != (1, 1, 1)]
    cubes = (np.array(places)[:, None] + CUBE) @ [16, 4, 1]
    points = list(itertools.product(range(4), repeat=3))
    K = read_elements(points, [("hexahedron", np.vstack([cubes, cubes[:1]]))])
    assert (K.shape, K.betti()) == ((64, 144, 108, 26), (1, 0, 1, 0))


def test_solids_of_all_kinds_share_their_faces(read_elements):
    points = [*CUBE, (0.5, 0.5, 2), (2, 0, 0), (2, 1, 0), (0.5, -1, 2)]
    cells = {"hexahedron": [range(8)], "pyramid": [[4, 5, 6, 7, 8]], "tetra": [[4, 5, 8, 11]]}
    wedge = read_elements(points, cells | {"wedge": [[1, 9, 5, 2, 10, 6]]})
    collapsed = cells | {"hexahedron": [range(8), [1, 9, 5, 5, 2, 10, 6, 6]]}
    for K in (wedge, read_elements(points, collapsed)):
        assert (K.shape, K.betti()) == ((12, 24, 17, 4), (1, 0, 0, 0))


def test_curved_elements_are_their_corners(read_elements):
    points = np.random.default_rng(0).random((10, 3))
    K = read_elements(points, {"tetra10": [[9, 0, 5, 2, 1, 3, 4, 6, 7, 8]]})
    assert (K.shape, K.vertices.tolist()) == ((4, 6, 4, 1), [0, 2, 5, 9])
    np.testing.assert_array_equal(K.points, points[[0, 2, 5, 9]])


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("0 1\n1 2\n2 0\n", [0, 1, 2]),
        ("# FromNodeId\tToNodeId\n5\t10\n10\t5\n10\t7\n7\t5\n7\t7\n", [5, 7, 10]),
        ("% sym\n%3 3\n1 2 0.5\n2 3 1\n3 1 2\n", [1, 2, 3]),
        ("0 1 {'weight': 2}\n1 2 {'weight': 3}\n2 0 {'weight': 1}\n", [0, 1, 2]),
        ("a,b\n0,1\n1,2\n2,0\n", [0, 1, 2]),
        (",source,target\n0,3,4\n1,4,5\n2,5,3\n", [3, 4, 5]),
        ("Id;Weight;Source;Target\n7;0,5;0;1\n8;1,5;1;2\n9;2;2;0\n", [0, 1, 2]),
        ("Node 1,Node 2\nNode 2,Node 3\nNode 3,Node 1\n", None),
        ("from,to\nNA,ZA\nZA,Total\nTotal,NA\n", ["NA", "Total", "ZA"]),
        ("Ada Ben 1\nBen Cy 2\nCy Ada 3\n", ["Ada", "Ben", "Cy"]),
        ("1,2\nx,2\nx,1\n", ["1", "2", "x"]),
        ("-1 0\n0 1\n1 -1\n", ["-1", "0", "1"]),
        (f"{2**60} {2**60 + 1}\n{2**60 + 1} 0\n0 {2**60}\n", [0, 2**60, 2**60 + 1]),
    ],
)
def test_a_triangle_of_edges(read, text, labels):
    K = read("edges.txt", text)
    assert K.shape == (3, 3)
    assert labels is None or K.vertices.tolist() == labels


def test_three_columns_are_what_they_are_said_to_be(read, tmp_path):
    assert read("t.txt", "0 1 2\n1 2 3\n", kind="graph").shape == (3, 2)
    assert read("t.txt", "0 1 2\n1 2 3\n", kind="facets").shape == (4, 5, 2)
    assert read_any(tmp_path / "t.txt", ReadOptions("graph")).weights.tolist() == [2, 3]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f.txt", "# facets\n1 2 3\n\n3 4\n5\n"),
        ("f.csv", "v0,v1,v2\n1,2,3\n3,4,\n5,,\n"),
        ("f.txt", "a b c\nc d\ne\n"),
        ("f.json", '[[1, 2, 3], [3, "4"], [5]]'),
        ("f.json", '{"facets": [[1, 2, 3], [3, 4], [5]]}'),
        ("f.txt", "[1, 2, 3]\n[3, 4]\n[5]\n"),
        (
            "f.json",
            json.dumps(
                {
                    "nodes": [{"node": 5}],
                    "incidences": [
                        {"edge": e, "node": n}
                        for e, n in zip("aaaabb", (1, 2, 3, 3, 3, 4), strict=True)
                    ],
                }
            ),
        ),
    ],
)
def test_facet_lists(read, name, text):
    assert read(name, text).shape == (5, 4, 1)
    assert read(name, text, max_dim=1).shape == (5, 4)


def test_a_scholp_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a/a-nverts.txt", "3\n2\n")
        archive.writestr("a/a-simplices.txt", "1\n2\n3\n3\n9\n")
    assert cf.read_complex(tmp_path / "a.zip").cells(1).tolist() == [[1, 2], [1, 3], [2, 3], [3, 9]]


def test_doubts_are_stated(read, tmp_path):
    with pytest.warns(UserWarning, match="counts the nodes and edges, pass header=True"):
        read("g.txt", "9 3\n0 1\n1 2\n2 0\n")
    assert read("g.txt", "9 3\n0 1\n1 2\n2 0\n", header=True).shape == (3, 3)
    (tmp_path / "g.edges").write_text("Ada Ben\nBen ADA\n")
    assert "'ADA' and 'Ada' are two" in read_any(tmp_path / "g.edges").notes[0]


@pytest.mark.parametrize(("order", "form"), [("<", "little"), (">", "big")])
def test_binary_ply_whose_faces_have_colours(tmp_path, order, form):
    points = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [2, 0, 0], [2, 2, 1]])
    faces = [[1, 4, 2], [0, 1, 2, 3], [2, 4, 5], [3, 2, 5]]
    header = (
        f"ply\nformat binary_{form}_endian 1.0\nelement vertex 6\n"
        "property float x\nproperty float y\nproperty float z\nelement face 4\n"
        "property list uchar ushort vertex_indices\nproperty uchar red\nend_header\n"
    )
    content = header.encode() + points.astype(f"{order}f4").tobytes()
    for face in faces:
        content += bytes([len(face)]) + np.array(face, f"{order}u2").tobytes() + b"\3"
    (tmp_path / "m.ply").write_bytes(content)
    K = cf.read_complex(tmp_path / "m.ply")
    assert K.cells(2).tolist() == cf.Complex.from_polygons(faces).cells(2).tolist()
    assert K.points.tolist() == points.tolist()
    (tmp_path / "m.ply").write_bytes(content[:-3])
    with pytest.raises(ValueError, match="cut short"):
        cf.read_complex(tmp_path / "m.ply")


@pytest.mark.parametrize("nodes", [(0, 1, 2), (900, 17, 4096), ("c", "a", "b")])
def test_the_weights_of_an_edge_list_are_its_metric(tmp_path, nodes):
    a, b, c = nodes
    rows = [(a, b, 2.0), (c, c, 9.0), (c, b, 5.0), (b, a, 4.0), (a, c, 0.5)]
    path = tmp_path / "t.csv"
    path.write_text("source,target,weight\n" + "".join(f"{u},{v},{w}\n" for u, v, w in rows))
    graph = nx.MultiGraph()
    graph.add_weighted_edges_from(rows)
    K = cf.read_complex(path)
    masses = K.cochain(1, K.mass(1).diagonal()).on([(a, b), (b, c), (a, c)])
    assert np.abs(masses).tolist() == [3, 5, 0.5]
    assert (K.stiffness(0) != cf.Complex.from_graph(graph).stiffness(0)).nnz == 0
    assert cf.read_complex(path, weighted=False).mass(1).diagonal().tolist() == [1, 1, 1]
    assert cf.read_complex(path, max_dim=0).shape == (3,)


@pytest.mark.parametrize("weight", [0, -2])
def test_a_weight_that_is_no_metric_is_refused_where_it_is_used(tmp_path, weight):
    path = tmp_path / "t.csv"
    path.write_text(f"source,target,weight\na,b,1\nb,c,{weight}\nc,a,3\n")
    K = cf.read_complex(path)
    assert K.betti() == (1, 1)
    assert cf.stratify(K).dims.tolist() == [1]
    with pytest.raises(ValueError, match=r"positive.*'b', 'c'"):
        K.laplacian(0)


def test_repeated_entries_of_a_sparse_matrix_add_up(tmp_path):
    A = scipy.sparse.coo_array(([1.0, 2, 3, 5, 5], ([0, 0, 1, 1, 2], [1, 1, 0, 2, 1])), (4, 4))
    scipy.sparse.save_npz(tmp_path / "a.npz", A)
    assert cf.read_complex(tmp_path / "a.npz", kind="graph").mass(1).diagonal().tolist() == [3, 5]


@pytest.mark.parametrize("entry", [{"weight": 3}, {"attrs": {"weight": 3}}])
def test_the_weights_of_hif_are_not_dropped_in_silence(tmp_path, entry):
    incidences = [{"edge": 0, "node": 1}, {"edge": 0, "node": 2}]
    path = tmp_path / "t.json"
    path.write_text(json.dumps({"incidences": incidences, "edges": [{"edge": 0, **entry}]}))
    with pytest.warns(UserWarning, match="weights in the file were not read"):
        cf.read_complex(path)
    assert cf.read_complex(path, weighted=False).shape == (2, 1)
