import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cofacet as cf

# Nodes 1, 2 and 4 make a path in graph 1. Graph 2 has the nodes 3 and 5, and graph 3 has none.
FILES = {
    "A": "1, 2\n2, 1\n1, 2\n4, 2\n3, 3\n",
    "graph_indicator": "1\n1\n2\n1\n2\n",
    "graph_labels": "-1\n1\n1\n",
    "node_labels": "7\n0\n7\n3\n0\n",
    "node_attributes": "0.5, 1\n1.5, 2\n2.5, 3\n-3e2, 4\n4.5, 5\n",
}


def write(folder, name="SET", **changes):
    folder.mkdir(parents=True, exist_ok=True)
    for part, text in (FILES | changes).items():
        if text is not None:
            (folder / f"{name}_{part}.txt").write_bytes(text.encode())
    return folder


def check(graphs, y):
    assert y.tolist() == [-1, 1, 1]
    assert [g.n_nodes for g in graphs] == [3, 2, 0]
    assert [g.edges.tolist() for g in graphs] == [[[0, 1], [1, 2]], [], []]
    assert_array_equal(graphs[0].x, [[0, 0, 1, 0.5, 1], [1, 0, 0, 1.5, 2], [0, 1, 0, -300, 4]])
    assert_array_equal(graphs[1].x, [[0, 0, 1, 2.5, 3], [1, 0, 0, 4.5, 5]])


def test_a_folder_its_parent_its_edges_and_a_zip_read_alike(tmp_path):
    folder = write(tmp_path / "outer" / "SET")
    with zipfile.ZipFile(tmp_path / "set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in folder.iterdir():
            archive.write(file, f"SET/{file.name}")
        archive.writestr("__MACOSX/SET/._SET_A.txt", "\0")
    for path in [folder, str(folder.parent), folder / "SET_A.txt", tmp_path / "set.zip"]:
        check(*cf.read_tu(path))


def test_line_ends_spaces_and_a_byte_order_mark_do_not_matter(tmp_path):
    odd = {part: "\ufeff" + text.replace("\n", "\r\n").strip() for part, text in FILES.items()}
    check(*cf.read_tu(write(tmp_path, **odd | {"A": "1,2\n\n  4 ,2  \n"})))


def test_labels_and_attributes_are_optional(tmp_path):
    write(tmp_path)
    assert cf.read_tu(tmp_path, attributes=False)[0][0].x.shape == (3, 3)
    assert cf.read_tu(tmp_path, node_labels=False)[0][0].x.shape == (3, 2)
    bare = write(tmp_path / "bare", graph_labels=None, node_labels=None, node_attributes=None)
    graphs, y = cf.read_tu(bare)
    assert (len(graphs), graphs[0].x, y) == (2, None, None)


def test_each_column_of_node_labels_is_encoded(tmp_path):
    write(tmp_path, node_labels="0, 5\n1, 5\n0, 6\n0, 6\n0, 5\n", node_attributes=None)
    assert_array_equal(cf.read_tu(tmp_path)[0][0].x, [[1, 0, 1, 0], [0, 1, 1, 0], [1, 0, 0, 1]])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"A": "1, 2\n0, 1\n"}, "SET_A.txt, line 2: there is no node 0"),
        ({"A": "1, 6\n"}, "line 1: there is no node 6"),
        ({"A": "1, 2\n\n2, 3\n"}, "line 3: this edge joins graph 1 to graph 2"),
        ({"A": "1, 2\n2\n"}, "line 2: the line ends"),
        ({"A": "1, 2, 4\n"}, "line 1: there are too many"),
        ({"A": "1, 2abc\n"}, "got '2abc'"),
        ({"A": "1, 2\n,\n"}, "line 2: the row starts with a comma"),
        ({"A": None}, "no file NAME_A.txt"),
        ({"graph_indicator": None}, "lacks SET_graph_indicator.txt"),
        ({"graph_indicator": ""}, "lists no nodes"),
        ({"graph_indicator": "1\n1\n2\n1\n4\n"}, "indicator.txt, line 5: there is no graph 4"),
        ({"graph_labels": "1\n0.5\n1\n"}, "labels.txt, line 2: expected a whole label"),
        ({"node_labels": "1\n2\n"}, "has 2 rows, but the graph indicator lists 5"),
        ({"node_attributes": "1\n2\nnan\n4\n5\n"}, "line 3: expected a finite attribute"),
    ],
)
def test_damage_is_reported_with_its_file_and_line(tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        cf.read_tu(write(tmp_path, **changes))


def test_other_paths_are_refused(tmp_path):
    with pytest.raises(FileNotFoundError):
        cf.read_tu(tmp_path / "absent")
    write(write(tmp_path), "OTHER")
    with pytest.raises(ValueError, match="holds the sets OTHER and SET"):
        cf.read_tu(tmp_path)
    with pytest.raises(ValueError, match="cannot be read as a zip file"):
        cf.read_tu(tmp_path / "SET_node_labels.txt")
    check(*cf.read_tu(tmp_path / "SET_A.txt"))


def test_a_long_file_keeps_its_edges_and_its_line_numbers(tmp_path):
    ends = np.random.default_rng(0).integers(1, 301, (80_000, 2))
    rows = "".join(f"{u}, {v}\n" for u, v in ends.tolist())
    bare = dict.fromkeys(FILES) | {"graph_indicator": "1\n" * 300}
    (graph,), _ = cf.read_tu(write(tmp_path, **bare | {"A": rows}))
    expected = {(min(u, v) - 1, max(u, v) - 1) for u, v in ends.tolist() if u != v}
    assert sorted(map(tuple, graph.edges.tolist())) == sorted(expected)
    with pytest.raises(ValueError, match="line 80001"):
        cf.read_tu(write(tmp_path, **bare | {"A": rows + "1, 301\n"}))


@pytest.mark.parametrize(
    ("name", "counts", "width", "forest_edges"),
    [
        ("MUTAG", (188, 3371, 3721), 7, 3809),
        ("PROTEINS", (1113, 43471, 81044), 3, 52331),
        ("IMDB-BINARY", (1000, 19773, 96531), None, 23820),
    ],
)
def test_public_sets_have_their_published_sizes(data, name, counts, width, forest_edges):
    graphs, y = cf.read_tu(data / "graphs" / "tu" / f"{name}.zip")
    assert (len(y), sum(g.n_nodes for g in graphs), sum(len(g.edges) for g in graphs)) == counts
    assert (None if graphs[0].x is None else graphs[0].x.shape[1]) == width
    assert cf.ForestTransformer().fit(graphs).n_edges_out_ == forest_edges
