import csv
import json
import shutil
from pathlib import Path

import pytest

import cofacet as cf


@pytest.fixture
def shapes(tmp_path):
    """Paths, of class 3, and stars, of class 8."""
    edges, indicator, labels = [], [], []
    for n in range(5, 25):
        for is_star in (False, True):
            first = len(indicator) + 1
            edges += [f"{first if is_star else i - 1}, {i}" for i in range(first + 1, first + n)]
            labels.append(8 if is_star else 3)
            indicator += [len(labels)] * n
    (tmp_path / "SHAPES").mkdir()
    for part, rows in {"A": edges, "graph_indicator": indicator, "graph_labels": labels}.items():
        (tmp_path / "SHAPES" / f"SHAPES_{part}.txt").write_text("\n".join(map(str, rows)))
    return "SHAPES"


def predictions(name):
    with Path(name).open(newline="") as file:
        return [
            (row["graph"], row["prediction"], row["confidence"]) for row in csv.DictReader(file)
        ]


@pytest.mark.parametrize("model", ["dgcnn", "diffpool"])
def test_it_tests_on_graphs_that_it_held_out(cofacet, shapes, model):
    settings = ["--model", model, "--hidden", "8", "--epochs", "60", "--rate", "0.005"]
    facts = json.loads(cofacet("train", shapes, *settings, "--json", "-").stdout)
    assert (facts["split"], facts["classes"]) == ({"train": 32, "test": 8}, [3, 8])
    assert (facts["accuracy"][model], facts["accuracy"]["the most common class"]) == (1, 0.5)
    assert facts["rows"]["set"].count("test") == 8


def test_a_saved_model_of_forests_predicts_graphs_without_labels(cofacet, shapes):
    outputs = ["--save", "model.cofacet", "-o", "first.csv"]
    result = cofacet("train", shapes, "--forest", "best", "--epochs", "15", *outputs)
    assert f"with the weighting {cf.load('model.cofacet').forest}," in result.stdout
    Path(shapes, "SHAPES_graph_labels.txt").unlink()
    assert cofacet("train", shapes, "--load", "model.cofacet", "-o", "again.csv").exit_code == 0
    assert predictions("first.csv") == predictions("again.csv")
    assert "lacks SHAPES_graph_labels.txt" in cofacet("train", shapes).stderr


@pytest.mark.parametrize("options", [["--model", "gcn"], ["--forest", "mean"], ["--target", "y"]])
def test_options_that_do_not_suit_graphs(cofacet, shapes, options):
    result = cofacet("train", shapes, *options)
    assert (result.exit_code, options[0] in result.stderr) == (2, True)


def test_other_inputs_are_refused(cofacet, shapes, rectangle):
    assert cofacet("train", str(rectangle), "--target", "y", "--forest", "max").exit_code == 2
    cf.save(cf.Graph([[0, 1]], 2), "graph.cofacet")
    assert (
        "not a model of whole graphs" in cofacet("train", shapes, "--load", "graph.cofacet").stderr
    )
    Path(shapes, "SHAPES_A.txt").write_text("1, 2\n1, x\n")
    result = cofacet("train", shapes)
    assert (result.exit_code, "SHAPES_A.txt, line 2" in result.stderr) == (1, True)


def test_a_saved_model_knows_which_column_is_which_label(cofacet, shapes):
    graph_of = Path(shapes, "SHAPES_graph_indicator.txt").read_text().split()
    labels = Path(shapes, "SHAPES_node_labels.txt")
    labels.write_text("\n".join("57"[int(graph) % 2] for graph in graph_of))
    cofacet("train", shapes, "--epochs", "40", "--save", "model.cofacet", "-o", "first.csv")
    shutil.copytree(shapes, "other")
    labels = Path("other/SHAPES_node_labels.txt")
    labels.write_text("7\n" * len(graph_of))
    assert cofacet("train", "other", "--load", "model.cofacet", "-o", "next.csv").exit_code == 0
    assert predictions("first.csv")[::2] == predictions("next.csv")[::2]
    assert cf.read_tu("other", like=shapes)[0][0].x[0].tolist() == [0, 1]
    labels.write_text("7\n" * (len(graph_of) - 1) + "6\n")
    assert "label 6 does not occur" in cofacet("train", "other", "--load", "model.cofacet").stderr
