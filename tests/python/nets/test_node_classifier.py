import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special
from sklearn.utils.estimator_checks import check_estimator

import cofacet as cf
from cofacet import nn


def communities(seed, n=300):
    """Features that alone tell a node's class only roughly, and neighbours that mostly share it."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 3
    X = np.eye(3, 6)[y] + rng.normal(size=(n, 6))
    pairs = rng.integers(0, n, (15 * n, 2))
    kept = (y[pairs[:, 0]] == y[pairs[:, 1]]) | (rng.random(len(pairs)) < 0.03)
    return X, y, cf.Graph(pairs[kept], n)


def partly(y, count=60):
    return np.where(np.arange(len(y)) < count, y, -1)


@pytest.mark.parametrize("model", ["gcn", "gat", "sage", "appnp"])
def test_the_graph_helps_also_on_a_new_one(model):
    X, y, graph = communities(0)
    fitted = cf.NodeClassifier(model, max_iter=60, random_state=0).fit(X, partly(y), graph=graph)
    alone = cf.NodeClassifier("mlp", max_iter=60, random_state=0).fit(X, partly(y))
    X, y, graph = communities(1, 201)
    assert fitted.score(X, y, graph) > 0.85 > 0.7 > alone.score(X, y)


def test_counts_follow_the_published_formula_however_they_are_stored():
    _, y, graph = communities(0)
    X = np.random.default_rng(0).poisson(0.1, (len(y), 40)).astype(float)
    model = cf.NodeClassifier(max_iter=20, random_state=0).fit(X, partly(y), graph=graph)
    A, (first, second) = nn.gcn_operator(graph), model.weights_.values()
    hidden = np.maximum(A @ (X / np.maximum(X.sum(1, keepdims=True), 1)) @ first, 0)
    shares = model.predict_proba(X, graph)
    assert_allclose(shares, special.softmax(A @ hidden @ second, axis=1), atol=1e-6)
    assert_array_equal(
        model.fit(sparse.csc_array(X), partly(y), graph).predict_proba(X, graph), shares
    )


@pytest.mark.parametrize("model", ["gcn", "gat"])
def test_pruning_changes_only_rounding(model):
    X, y, graph = communities(0)
    curves = [
        cf.NodeClassifier(model, max_iter=15, prune=prune, random_state=3)
        .fit(X, partly(y, 4), graph)
        .loss_curve_
        for prune in (True, False)
    ]
    assert_allclose(*curves, rtol=1e-3)


def test_validation_is_not_trained_on_and_stops_early():
    X, y, graph = communities(0)
    held = np.arange(len(y)) >= 60
    wrong = np.where(held, (y + 1) % 3, y)
    model = cf.NodeClassifier(n_iter_no_change=5, random_state=0).fit(X, wrong, graph, held)
    assert model.n_iter_ == len(model.validation_loss_curve_) < 100
    plain = cf.NodeClassifier(max_iter=model.n_iter_, random_state=0).fit(X, partly(y), graph)
    assert_allclose(model.loss_curve_, plain.loss_curve_, rtol=1e-4)


@pytest.mark.parametrize("unknown", [-1, None])
def test_words_as_labels_and_saving(unknown, tmp_path):
    graph = cf.Graph([[0, 1], [2, 3]], 4)
    model = cf.NodeClassifier(random_state=0).fit(np.eye(4), ["b", unknown, "a", unknown], graph)
    cf.save(model, tmp_path / "model")
    for copy in model, cf.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert copy.predict(np.eye(4), graph).tolist() == ["b", "b", "a", "a"]


@pytest.mark.parametrize(
    ("options", "given", "message"),
    [
        ({}, {"graph": None}, "graph is missing"),
        ({}, {"graph": cf.Graph([[0, 1]], 2)}, "2 nodes, but X has 3 rows"),
        ({}, {"y": [0, 1]}, "2 labels, but X has 3"),
        ({}, {"y": [-1, -1, -1]}, "no label"),
        ({}, {"X": [[1], [np.nan], [1]]}, "row 1"),
        ({}, {"validation": [2]}, "node 2, which has no label"),
        ({}, {"validation": [True]}, "mask over the 3 nodes"),
        ({"model": "gat"}, {"graph": cf.Graph([[0, 1]], 3, weights=[2])}, "has weights"),
        ({"model": "gin"}, {}, "one of 'gcn'"),
        ({"dropout": 1}, {}, "dropout"),
        ({"hidden": 0}, {}, "hidden"),
        ({"learning_rate": 1e30}, {}, "diverge|finite"),
    ],
)
def test_bad_input(options, given, message):
    arguments = {"X": np.eye(3), "y": [0, 1, -1], "graph": cf.Graph([[0, 1]], 3)} | given
    with pytest.raises(ValueError, match=message):
        cf.NodeClassifier(**options, random_state=0).fit(**arguments)


def test_the_estimator_contract():
    check_estimator(cf.NodeClassifier("mlp", hidden=16, max_iter=50, random_state=0), on_skip=None)


@pytest.mark.parametrize(("name", "least"), [("cora", 0.81), ("citeseer", 0.70)])
def test_published_accuracy(data, name, least):
    file = dict(np.load(data / f"graphs/{name}.npz"))
    X = sparse.csr_array((file["x_data"], file["x_indices"], file["x_indptr"]), file["x_shape"])
    graph = cf.Graph(file["edges"], X.shape[0])
    train, test = (np.where(file[f"{part}_mask"], file["y"], -1) for part in ("train", "test"))
    fits = (cf.NodeClassifier(random_state=seed).fit(X, train, graph) for seed in range(20))
    assert np.mean([model.score(X, test, graph) for model in fits]) >= least
