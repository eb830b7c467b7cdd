import os
import pickle
import signal
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.special import log_softmax, softmax
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import cofacet as cf

MODELS = [{"model": "dgcnn"}, {"model": "diffpool", "hidden": 8, "clusters": [4, 2]}]
each_model = pytest.mark.parametrize("options", MODELS, ids=lambda options: options["model"])


def hubs_or_none(count, seed=0):
    """In class 1 a few nodes have most of the edges."""
    rng = np.random.default_rng(seed)
    y = np.arange(count) % 2
    sizes = rng.integers(15, 30, count)
    ends = [n * rng.random((2 * n, 2)) ** [1, 1 + 40 * c] for n, c in zip(sizes, y, strict=True)]
    return [cf.Graph(e.astype(int), n) for e, n in zip(ends, sizes, strict=True)], y


def varied(count, width=3):
    """Some are weighted, some directed, and many have isolated nodes or fewer than k."""
    rng = np.random.default_rng(1)
    graphs = []
    for i in range(count):
        n = int(rng.integers(1, 25))
        edges = np.argwhere(np.triu(rng.random((n, n)) < 0.2, 1))
        edges = rng.permuted(edges, axis=1)
        weights = rng.uniform(0.5, 2, len(edges)) if i % 2 else None
        graphs.append(
            cf.Graph(edges, n, rng.normal(3, 2, (n, width)), weights, directed=i % 3 == 0)
        )
    return graphs, np.arange(count) % 3


def fitted(graphs, y, **options):
    return cf.GraphClassifier(**{"max_iter": 3, "random_state": 0} | options).fit(graphs, y)


def matrices(graph, net):
    A = np.zeros((graph.n_nodes, graph.n_nodes))
    A[graph.edges[:, 1], graph.edges[:, 0]] = 1 if graph.weights is None else graph.weights
    x = np.column_stack([graph.x, np.log1p((A + A.T).sum(axis=1))])
    return A if graph.directed else A + A.T, (x - net["shift"]) * net["scale"]


def linear(net, name, x):
    return x @ net["weights"][f"{name}.weight"] + net["weights"][f"{name}.bias"]


def slow_dgcnn(net, A, z):
    A = A + np.eye(len(A))
    layers = []
    for i in (1, 2, 3, 4):
        layers.append(z := np.tanh(linear(net, f"convolution{i}", A @ z / A.sum(axis=1)[:, None])))
    nodes, k = np.hstack(layers), net["k"]
    kept = np.vstack([nodes[np.lexsort(-nodes.T)], np.zeros((k, nodes.shape[1]))])[: k // 2 * 2]
    pooled = linear(net, "rows", kept).clip(0).reshape(-1, 2, 16).max(axis=1)
    windows = np.array([pooled[i : i + 5].ravel() for i in range(len(pooled) - 4)])
    dense = linear(net, "dense", linear(net, "windows", windows).clip(0).reshape(1, -1)).clip(0)
    return linear(net, "scores", dense)[0]


def slow_diffpool(net, graphs, training=False):
    """The scores of a batch of pairs (A, x), and the losses of its assignments."""
    weights = net["weights"]

    def sage(name, graphs, least):
        layers, sums = [[x for _, x in graphs]], [A.sum(axis=1)[:, None] for A, _ in graphs]
        for layer in (f"{name}.1", f"{name}.2", f"{name}.3"):
            rows = zip(graphs, layers[-1], sums, strict=True)
            z = [linear(net, layer, np.hstack([x, A @ x / d.clip(least)])) for (A, _), x, d in rows]
            if f"{layer}.mean" in weights:
                z = [part.clip(0) for part in z]
                mean, variance = weights[f"{layer}.mean"], weights[f"{layer}.variance"]
                if training:
                    mean, variance = np.vstack(z).mean(axis=0), np.vstack(z).var(axis=0)
                scale = weights[f"{layer}.scale"] / np.sqrt(variance + 1e-5)
                z = [(part - mean) * scale + weights[f"{layer}.shift"] for part in z]
            layers.append(z)
        return [np.hstack(parts) for parts in zip(*layers[1:], strict=True)]

    maxima, penalty = [], 0
    for level in range(1, len(net["clusters"]) + 2):
        least = 1e-9 if level == 1 else 1
        Z = sage(f"embed{level}", graphs, least)
        maxima.append([z.max(axis=0) for z in Z])
        if level <= len(net["clusters"]):
            name = f"assign{level}"
            S = [softmax(linear(net, name, z), axis=1) for z in sage(name, graphs, least)]
            parts = [(A, s, z) for (A, _), s, z in zip(graphs, S, Z, strict=True)]
            penalty += np.mean([np.linalg.norm(A - s @ s.T) / A.size for A, s, _ in parts])
            penalty -= (np.vstack(S) * np.log(np.vstack(S))).sum(axis=1).mean()
            graphs = [(s.T @ A @ s, s.T @ z) for A, s, z in parts]
    return linear(net, "scores", linear(net, "dense", np.hstack(maxima)).clip(0)), penalty


@pytest.mark.parametrize("k", [10, 15])
def test_dgcnn_matches_dense_matrices(k):
    graphs, y = varied(80)
    model = fitted(graphs, y, k=k, features="both", learning_rate=0.01)
    scores = [slow_dgcnn(model.net_, *matrices(graph, model.net_)) for graph in graphs]
    assert_allclose(model.predict_proba(graphs), softmax(scores, axis=1), atol=1e-5)


def test_nodes_that_look_alike_count_each_for_itself():
    """Trees and paths with few labels have many, some of which only the last layer tells apart."""
    rng = np.random.default_rng(2)
    graphs = []
    for i, n in enumerate(rng.integers(5, 40, 60)):
        parents = np.arange(n - 1) if i % 2 else rng.integers(0, np.arange(1, n).clip(max=4))
        edges = np.column_stack([np.arange(1, n), parents])
        weights = rng.choice([1, 2], n - 1, p=[0.9, 0.1]) if i % 5 == 0 else None
        graphs.append(cf.Graph(edges, n, rng.random((n, 1)) < 0.1, weights, directed=i % 3 == 0))
    model = fitted(graphs, np.arange(60) % 2, k=24, features="both", learning_rate=0.01)
    pairs = [matrices(graph, model.net_) for graph in graphs]
    expected = softmax([slow_dgcnn(model.net_, *pair) for pair in pairs], axis=1)
    assert_allclose(model.predict_proba(graphs), expected, atol=1e-5)
    degrees = np.concatenate([x[:, 1] for _, x in pairs])
    assert_allclose([degrees.mean(), degrees.std()], [0, 1], atol=1e-6)


def test_diffpool_and_its_loss_match_dense_matrices():
    graphs, y = varied(20)
    model = fitted(graphs, y, **MODELS[1], features="both", learning_rate=0.01)
    pairs = [matrices(graph, model.net_) for graph in graphs]
    expected = softmax(slow_diffpool(model.net_, pairs)[0], axis=1)
    assert_allclose(model.predict_proba(graphs), expected, atol=1e-4)
    # The fourth epoch is one batch, and starts from the weights after the third.
    longer = fitted(graphs, y, **MODELS[1], features="both", learning_rate=0.01, max_iter=4)
    scores, penalty = slow_diffpool(model.net_, pairs, training=True)
    loss = penalty - log_softmax(scores, axis=1)[range(len(y)), y].mean()
    assert longer.loss_curve_[3] == pytest.approx(loss, rel=1e-4)


def test_dgcnn_has_the_published_size():
    graphs, y = varied(10, width=8)
    model = fitted(graphs, y % 2, k=30, max_iter=1)
    assert sum(array.size for array in model.net_["weights"].values()) == 52035


@each_model
def test_it_learns_from_graphs_and_from_their_forests(options):
    graphs, y = hubs_or_none(120)
    model = cf.GraphClassifier(**options, max_iter=20, learning_rate=0.01, random_state=0)
    for steps in [model, make_pipeline(cf.ForestTransformer(), model)]:
        assert cross_val_score(steps, graphs, np.array(["even", "hub"])[y], cv=2).mean() > 0.8


@each_model
def test_the_order_of_nodes_and_of_graphs_does_not_matter(options):
    graphs, y = varied(30)
    model = fitted(graphs, y, **options)
    moved = [
        cf.Graph(g.n_nodes - 1 - g.edges, g.n_nodes, g.x[::-1], g.weights, directed=g.directed)
        for g in graphs[::-1]
    ]
    assert_allclose(model.predict_proba(moved)[::-1], model.predict_proba(graphs), atol=1e-5)


@each_model
def test_threads_saving_and_pickling_change_nothing(options, tmp_path):
    graphs, y = hubs_or_none(300)
    found = []
    for threads in (1, 4, 0):
        cf.set_threads(threads)
        model = fitted(graphs, y, **options, batch_size=300, max_iter=2)
        found.append(model.predict_proba(graphs))
    cf.save(model, tmp_path / "model")
    for copy in [cf.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]:
        found.append(copy.predict_proba(graphs))
    for probabilities in found[1:]:
        assert_array_equal(probabilities, found[0])


def test_every_form_of_a_graph_gives_one_answer():
    nx = pytest.importorskip("networkx")
    graphs, y = hubs_or_none(10)
    model, graph = fitted(graphs, y), graphs[0]
    named = nx.empty_graph(graph.n_nodes)
    named.add_edges_from(graph.edges.tolist())
    forms = [graph, named, csr_array(nx.to_numpy_array(named))]
    assert np.ptp(model.predict_proba(forms), axis=0).max() < 1e-6
    arrows = nx.empty_graph(graph.n_nodes, nx.DiGraph)
    arrows.add_edges_from(graph.edges.tolist())
    directed = cf.Graph(graph.edges, graph.n_nodes, directed=True)
    assert_allclose(*model.predict_proba([arrows, directed]), atol=1e-6)
    (as_graph,) = cf.ForestTransformer().transform([graph])
    assert_allclose(*model.predict_proba([cf.graph_forest(graph), as_graph]), atol=1e-6)
    expected = model.predict_proba([as_graph])
    assert_array_equal(model.set_params(forest="max").predict_proba([graph]), expected)


@each_model
def test_graphs_without_edges_or_nodes_are_classified(options):
    graphs = [cf.Graph(np.zeros((0, 2), int), n) for n in (0, 1, 5, 0)]
    model = fitted(graphs, [0, 1, 1, 0], **options, batch_size=1)
    assert_allclose(model.predict_proba(graphs[:1]).sum(axis=1), 1)


def test_the_weights_of_the_best_epoch_are_kept():
    graphs, _ = hubs_or_none(80)
    y = np.random.default_rng(0).integers(0, 2, 80)
    model = cf.GraphClassifier(learning_rate=0.01, n_iter_no_change=4, random_state=0)
    model.fit(graphs[:50], y[:50], validation=(graphs[50:], y[50:]))
    assert model.n_iter_ == model.best_epoch_ + 5 == len(model.validation_losses_)
    loss = -np.log(model.predict_proba(graphs[50:])[range(30), y[50:]]).mean()
    assert loss == pytest.approx(model.validation_losses_.min(), rel=1e-5)
    assert model.score(graphs[50:], y[50:]) == model.validation_scores_[model.best_epoch_]
    assert fitted(graphs, y).validation_losses_ is None
    assert len(fitted(graphs, y, early_stopping=True).validation_losses_) == 3


def test_the_weighting_that_shows_the_classes_is_selected(tmp_path):
    graphs, y = hubs_or_none(60)
    model = cf.GraphClassifier(max_iter=12, learning_rate=0.01, random_state=0)
    # Without given weights every forest is a star.
    choice = cf.select_weighting(
        graphs, y, model, weights=["given", "min", "max"], cv=2, combine=True
    )
    assert choice.candidates[3].keys() == {"min", "max"}
    assert choice.weight != "given"
    pipeline = make_pipeline(cf.ForestTransformer(), model)
    search = GridSearchCV(pipeline, {"foresttransformer__weight": choice.candidates}, cv=2)
    assert_allclose(
        search.fit(graphs, y).cv_results_["mean_test_score"], choice.scores.mean(axis=1)
    )
    cf.save(choice, tmp_path / "choice")
    for copy in [cf.load(tmp_path / "choice"), pickle.loads(pickle.dumps(choice))]:
        assert repr(copy) == repr(choice)


@pytest.mark.parametrize("kind", [cf.GraphClassifier, cf.ForestTransformer])
def test_the_estimator_checks_that_need_no_table(kind):
    for check in ["no_attributes_set_in_init", "get_params_invariance", "set_params"]:
        getattr(estimator_checks, f"check_{check}")(kind.__name__, kind())
    estimator_checks.check_parameters_default_constructible(kind.__name__, kind())


def test_ctrl_c_stops_a_fit():
    graphs, y = hubs_or_none(40)
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        fitted(graphs, y, max_iter=10**6)
    assert time.monotonic() - start < 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "gcn"}, "model must be one of"),
        ({"features": "x"}, "they have none"),
        ({"k": 5}, "k must be from 10"),
        ({"k": 12.5}, "k must be a fraction"),
        ({"model": "diffpool", "clusters": []}, "clusters is empty"),
        ({"model": "diffpool", "clusters": 0}, "each of clusters"),
        ({"hidden": 0}, "hidden must be"),
        ({"dropout": 1}, "dropout must be"),
        ({"max_iter": 0}, "max_iter must be"),
        ({"batch_size": 0}, "batch_size must be"),
        ({"learning_rate": -1}, "rate"),
        ({"validation_fraction": 1}, "validation_fraction must be"),
        ({"early_stopping": "yes"}, "early_stopping"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        fitted(*hubs_or_none(6), **options)


def test_bad_data():
    graphs, y = varied(6)
    with pytest.raises(NotFittedError):
        cf.GraphClassifier().predict(graphs)
    model = fitted(graphs, y)
    for graph, message in [
        (cf.Graph([[0, 1]], 2), "Graph 1 has 0 features"),
        (cf.Graph([[0, 1]], 2, np.full((2, 3), np.nan)), r"Graph 1: x\[0, 0\] is nan"),
        (cf.Graph([[0, 1]], 2, np.ones((2, 3)), [-1]), "not negative"),
        (np.eye(2), r"X\[1\] must be a cf.Graph"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict([graphs[0], graph])
    for labels, message in [(y[1:], "6 graphs"), (y * 0, "one class"), (y + 0.5, "continuous")]:
        with pytest.raises(ValueError, match=message):
            fitted(graphs, labels)
    with pytest.raises(ValueError, match="the class 7"):
        model.fit(graphs, y, validation=(graphs[:1], [7]))
    with pytest.raises(MemoryError):
        fitted(graphs, y, k=16_000_000)
