import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import cofacet as cf


def write(name, header, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def read(name):
    with Path(name).open(newline="") as file:
        return list(csv.DictReader(file))


def facts(cofacet, *arguments):
    result = cofacet("train", *arguments, "--json", "-")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def table(cofacet):
    """No line parts the classes. The last ten rows have none."""
    rng = np.random.default_rng(0)
    sizes, colors = (
        rng.choice([-1, 1], 300) * (1 + rng.random(300)),
        rng.choice(["red", "blue"], 300),
    )
    kinds = np.where((sizes > 0) == (colors == "red"), "=yes", "no")
    shown = [*kinds[:-10], *[""] * 10]
    rows = zip(range(300), 1e6 + 1e3 * sizes, colors, shown, strict=True)
    write("table.csv", ["id", "size", "color", "label"], rows)
    return np.where(kinds == "no", "no", "'=yes").tolist()


def test_a_table_is_learnt_saved_and_applied(cofacet, table):
    found = facts(cofacet, "table.csv", "-o", "out.csv", "--save", "model.cofacet")
    assert found["accuracy"]["mlp"] == 1 > 0.8 > found["accuracy"]["a linear model"]
    assert (found["columns"], found["tested"]) == (["size", "color"], 58)
    rows = read("out.csv")
    assert [row["prediction"] for row in rows] == table
    assert [row["set"] for row in rows].count("test") == 58

    write("new.csv", ["color", "size"], [["red", 1001500], ["blue", 1001500], ["pink", ""]])
    again = facts(cofacet, "new.csv", "--load", "model.cofacet")
    assert again["rows"]["prediction"][:2] == ["=yes", "no"]
    model = cf.load("model.cofacet")
    assert model.predict({"size": [998500], "color": ["blue"]}).tolist() == ["=yes"]


def test_a_class_that_is_typed_in_two_ways_is_pointed_out(cofacet):
    write("typed.csv", ["size", "label"], [(0.5, "yes"), (0.7, "Yes"), (3.5, "no")])
    assert "'Yes' and 'yes' are two values of 'label'" in cofacet("train", "typed.csv").stderr


def test_held_out_labels_do_not_reach_the_model(cofacet):
    rng = np.random.default_rng(0)
    np.savez("noise.npz", X=rng.normal(size=(150, 30)), y=np.arange(150) % 2)
    found = facts(cofacet, "noise.npz", "--epochs", "40")
    rows = found["rows"]
    right = np.equal(rows["prediction"], rows["target"])
    assert right[np.equal(rows["set"], "train")].mean() > 0.95
    assert right[np.equal(rows["set"], "test")].mean() == found["accuracy"]["mlp"] < 0.75


def test_numbers_are_predicted_in_their_unit(cofacet):
    x = np.random.default_rng(0).uniform(-1, 1, 300)
    write("curve.csv", ["x", "height"], zip(x, 5000 + 100 * x**2, strict=True))
    errors = facts(cofacet, "curve.csv", "--target", "height")["rmse"]
    assert errors["mlp"] < 3 < 20 < errors["a linear model"]


def test_an_archive_may_hold_amounts_or_negative_classes(cofacet):
    x = np.random.default_rng(0).normal(size=(100, 2))
    np.savez("amounts.npz", x=x, y=x @ [1, 2])
    assert facts(cofacet, "amounts.npz", "--model", "linear")["rmse"]["linear"] < 0.1
    np.savez("signs.npz", X=x, y=np.where(x[:, 0] > 0, 1, -1))
    facts(cofacet, "signs.npz", "--model", "linear", "-o", "out.csv")
    assert {row["prediction"] for row in read("out.csv")} == {"-1", "1"}


@pytest.mark.parametrize("task", ["classify", "regress"])
def test_an_edge_list_meets_its_table_by_name(cofacet, task):
    names = [f"n{i}" for i in range(40)]
    pairs = [(names[i], names[j]) for i in range(40) for j in range(i % 2, i, 2)]
    write("edges.csv", ["source", "target"], pairs)
    order = np.random.default_rng(0).permutation(40)
    write("nodes.csv", ["node", "label"], [(names[i], i % 2) for i in order])
    found = facts(cofacet, "nodes.csv", "--graph", "edges.csv", "--task", task)
    assert found["rows"]["id"] == [names[i] for i in order]
    assert np.abs(np.array(found["rows"]["prediction"], float) - order % 2).max() < 0.3


def test_an_archive_brings_its_graph_and_split(cofacet):
    x = sparse.eye_array(6, format="csr")
    features = {"x_data": x.data, "x_indices": x.indices, "x_indptr": x.indptr, "x_shape": x.shape}
    train = np.arange(6) % 3 == 0
    graph = {"edges": [[0, 1], [1, 2], [3, 4], [4, 5]], "y": [7, 7, -1, 9, 9, 9]}
    np.savez("graph.npz", **features, **graph, train_mask=train, test_mask=~train)
    found = facts(cofacet, "graph.npz", "--save", "model.cofacet")
    assert (found["tested"], found["accuracy"]["gcn"]) == (3, 1)
    again = facts(cofacet, "graph.npz", "--load", "model.cofacet")
    assert again["rows"]["prediction"] == found["rows"]["prediction"] == list("777999")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--target", "lable"], 1, "Did you mean 'label'"),
        (["--target", "color", "--task", "regress"], 1, "holds text"),
        (["--model", "gat"], 2, "needs a graph"),
        (["--holdout", "1"], 2, "--holdout"),
        (["--save", "table.csv"], 2, "also the input"),
        (["--load", "edges.csv", "--epochs", "3"], 2, "--epochs"),
        (["--load", "edges.csv"], 1, "not written by cofacet.save"),
        (["--graph", "edges.csv"], 1, "lacks, such as 300"),
        (["--exclude", "size,color"], 1, "no column from which"),
    ],
)
def test_mistakes_leave_no_file(cofacet, table, arguments, status, message):
    write("edges.csv", ["source", "target"], [(0, 1), (1, 300)])
    result = cofacet("train", "table.csv", "-o", "out.csv", *arguments)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr
    assert not Path("out.csv").exists()
