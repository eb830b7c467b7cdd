import os
import pickle
import signal
import threading
import time

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from scipy.special import entr, rel_entr, softmax
from sklearn import manifold
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.utils.estimator_checks import check_estimator

import cofacet as cf


def blobs(rows=150, seed=0):
    labels = np.arange(rows) % 3
    return np.random.default_rng(seed).normal(size=(rows, 6)) + 12 * np.eye(6)[labels], labels


def accuracy(Y, labels):
    distances = cdist(Y, Y) + np.diag(np.full(len(Y), np.inf))
    return (labels[distances.argmin(axis=1)] == labels).mean()


def slow_divergence(distances, Y, perplexity, neighbors):
    P = np.zeros_like(distances)
    for i, row in enumerate(distances):
        near = np.argsort(row)[1 : neighbors + 1]
        z = row[near] ** 2

        def excess(log_beta, z=z):
            return entr(softmax(-np.exp(log_beta) * z)).sum() - np.log(perplexity)

        P[i, near] = softmax(-np.exp(brentq(excess, -20, 20)) * z)
    Q = 1 / (1 + cdist(Y, Y, "sqeuclidean")) - np.eye(len(Y))
    return rel_entr((P + P.T) / (2 * len(Y)), Q / Q.sum()).sum()


@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_estimator_checks():
    check_estimator(cf.TSNE(perplexity=2, max_iter=260))


def test_it_takes_every_parameter_of_scikit_learn():
    model = cf.TSNE(**manifold.TSNE().get_params()).fit(blobs()[0])
    assert (model.n_iter_ <= 1000, model.n_features_in_) == (True, 6)
    assert list(model.get_feature_names_out()) == ["tsne0", "tsne1"]


@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize(("method", "neighbors"), [("barnes_hut", 30), ("exact", 149)])
def test_the_divergence_belongs_to_the_returned_points(dimensions, method, neighbors):
    X, labels = blobs()
    model = cf.TSNE(dimensions, perplexity=10, method=method, random_state=0).fit(X)
    expected = slow_divergence(cdist(X, X), model.embedding_, 10, neighbors)
    assert model.kl_divergence_ == pytest.approx(expected, abs=2e-3)
    assert accuracy(model.embedding_, labels) == 1


def test_it_is_as_good_as_scikit_learn():
    X = load_digits().data[:300]
    theirs = manifold.TSNE(max_iter=750, random_state=0).fit(X)
    assert cf.TSNE(random_state=0).fit(X).kl_divergence_ < 1.01 * theirs.kl_divergence_


def test_easing_the_exaggeration_leaves_a_better_map_than_dropping_it():
    X = load_digits().data[:1000] + np.random.default_rng(0).normal(0, 4, (1000, 64))
    early = cf.TSNE(max_iter=100, random_state=0).fit_transform(X)
    dropped = cf.TSNE(init=early, early_exaggeration=1).fit(X)
    assert cf.TSNE(random_state=0).fit(X).kl_divergence_ < 0.99 * dropped.kl_divergence_


def test_new_digits_land_among_their_kind():
    X, labels = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(X))
    old, new = order[:1400], order[1400:]
    model = cf.TSNE(random_state=0).fit(X[old])
    placed = model.transform(X[new])
    voters = KNeighborsClassifier().fit(model.embedding_, labels[old])
    assert voters.score(placed, labels[new]) > 0.96
    assert_array_equal(model.transform(X[new[5:8]]), placed[5:8])
    assert_array_equal(model.transform(X[old]), model.embedding_)


@pytest.mark.parametrize(
    ("metric", "parameters", "reference"),
    [
        ("cosine", None, "cosine"),
        ("l1", None, "cityblock"),
        ("chebyshev", None, "chebyshev"),
        ("correlation", None, "correlation"),
        ("canberra", None, "canberra"),
        ("minkowski", {"p": 3}, "minkowski"),
        (lambda a, b: np.abs(a - b).sum(), None, "cityblock"),
    ],
)
def test_any_metric_is_the_one_used(metric, parameters, reference):
    X, labels = blobs(60)
    model = cf.TSNE(perplexity=5, metric=metric, metric_params=parameters, random_state=0).fit(X)
    distances = cdist(X, X, reference, **(parameters or {}))
    expected = slow_divergence(distances, model.embedding_, 5, 15)
    assert model.kl_divergence_ == pytest.approx(expected, abs=2e-3)
    nearest = cdist(model.transform(blobs(9, seed=1)[0]), model.embedding_).argmin(axis=1)
    assert_array_equal(labels[nearest], labels[:9])


def test_distances_give_what_their_points_do():
    X, new = blobs()[0], blobs(20, seed=1)[0]
    settings = {"perplexity": 10, "init": "random", "random_state": 0, "max_iter": 5}
    points = cf.TSNE(**settings).fit(X)
    graph = kneighbors_graph(X, 31, mode="distance")
    for given, form in [(cdist(X, X), np.asarray), (graph, scipy.sparse.csr_array)]:
        model = cf.TSNE(metric="precomputed", **settings).fit(given)
        assert_allclose(model.embedding_, points.embedding_, rtol=1e-3, atol=1e-7)
        model.embedding_ = points.embedding_
        assert_allclose(model.transform(form(cdist(new, X))), points.transform(new), atol=1e-3)


def test_distances_start_from_classical_scaling():
    X = blobs()[0] * [3, 2, 1, 1, 1, 1]
    starts = [
        cf.TSNE(metric=metric, max_iter=1, learning_rate=1e-9, random_state=0).fit_transform(given)
        for metric, given in [("euclidean", X), ("precomputed", cdist(X, X))]
    ]
    assert abs(np.corrcoef(starts[0][:, 0], starts[1][:, 0])[0, 1]) > 0.95
    assert starts[0][:, 0].std() == pytest.approx(1e-4, rel=0.01)


@pytest.mark.parametrize("most_cells", [0, 10**8])
def test_sparse_points_are_embedded_and_saved(most_cells, monkeypatch, tmp_path):
    monkeypatch.setattr("cofacet._tsne._MOST_CELLS_TO_FILL", most_cells)
    X, labels = blobs()
    X = scipy.sparse.csr_matrix(np.maximum(X, 0))
    model = cf.TSNE(random_state=0).fit(X)
    assert accuracy(model.embedding_, labels) == 1
    cf.save(model, tmp_path / "model")
    for copy in [cf.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]:
        assert_array_equal(copy.transform(X[:5] * 1.1), model.transform(X[:5] * 1.1))


@pytest.mark.parametrize("perplexity", [5, 30])
def test_too_few_rows_are_an_error_with_both_numbers(perplexity):
    with pytest.raises(ValueError, match=f"less than the 5 rows, got {perplexity}"):
        cf.TSNE(perplexity=perplexity).fit(blobs(5)[0])


@pytest.mark.parametrize(
    "X",
    [
        np.ones((40, 3)),
        np.repeat(np.eye(3), 15, axis=0),
        np.ones((5000, 8)),
        np.arange(40.0)[:, None],
        np.eye(40),
        blobs(40)[0] * 1e200,
        blobs(40)[0] * 1e-200,
        np.vstack([blobs(40)[0], np.full(6, 1e30)]),
    ],
)
def test_degenerate_points_get_a_finite_map(X):
    model = cf.TSNE(perplexity=5, random_state=0).fit(X)
    assert np.isfinite([*model.embedding_.flat, model.kl_divergence_]).all()
    assert np.isfinite(model.transform(X[:3] * 1.5)).all()


def test_a_map_without_clusters_recovers_from_exaggeration():
    X = np.random.default_rng(0).normal(size=(400, 30))
    assert cf.TSNE(random_state=0).fit_transform(X).std(axis=0).min() > 1


def test_it_can_stop_early():
    assert cf.TSNE(min_grad_norm=1).fit(blobs()[0]).n_iter_ == 300


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_components", 4),
        ("perplexity", np.nan),
        ("early_exaggeration", 0.5),
        ("learning_rate", 0),
        ("learning_rate", "fast"),
        ("max_iter", 0),
        ("min_grad_norm", -1),
        ("angle", 2),
        ("method", "fft"),
        ("neighbors", "some"),
        ("metric", "near"),
        ("init", "spectral"),
        ("init", np.zeros((3, 2))),
        ("init", np.full((150, 2), np.nan)),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        cf.TSNE(**{name: value}).fit(blobs()[0])


def test_threads_change_nothing():
    X = blobs(2500)[0]
    maps = []
    for threads in (1, 3):
        cf.set_threads(threads)
        try:
            maps.append(cf.TSNE(max_iter=60, neighbors="approximate", random_state=0).fit(X))
        finally:
            cf.set_threads(0)
    assert not maps[0].exact_neighbors_
    assert_array_equal(maps[0].embedding_, maps[1].embedding_)


def test_ctrl_c_stops_it():
    model, X = cf.TSNE(max_iter=10**8, n_iter_without_progress=10**8, min_grad_norm=0), blobs()[0]
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X)
    assert time.monotonic() - start < 2
