import copy
import pickle
import signal
import threading
import time

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

import cofacet as cf
from cofacet import nn

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 4))
Y = (X[:, 0] > 0).astype(int) + (X[:, 1] > 0)
A = nn.context("A")
GCN = nn.dropout(0.5) >> nn.propagate(A, 8) >> nn.relu >> nn.propagate(A, 3)
MLP = nn.dense(16) >> nn.relu >> nn.dense(3)
RING = scipy.sparse.csr_array(np.eye(120) + 0.1 * np.roll(np.eye(120), 1, axis=0))


@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_the_contract_of_scikit_learn(kind):
    check_estimator(getattr(nn, kind)(), on_skip=None)


@pytest.mark.parametrize(
    "labels", [[5, -7, 30], ["x", "y", "z"], np.array(["x", "y", "z"], object), [0.0, 1.0, 2.0]]
)
def test_any_labels(labels):
    y = np.asarray(labels)[Y]
    assert nn.Classifier(MLP).fit(X, y).score(X, y) > 0.95


def test_minus_one_is_no_label_unless_it_is_one_of_two():
    y = np.where(np.arange(120) < 80, Y, -1)
    partly, fewer = nn.Classifier(MLP).fit(X, y), nn.Classifier(MLP).fit(X[:80], y[:80])
    assert partly.classes_.tolist() == [0, 1, 2]
    assert_allclose(partly.predict_proba(X), fewer.predict_proba(X), atol=1e-3)
    assert partly.score(X, y) == partly.score(X[:80], y[:80])
    names = np.array(["a", "b", "c", -1], object)[y]
    assert nn.Classifier(MLP).fit(X, list(names)).score(X, names) == partly.score(X, y)
    signs = np.sign(X[:, 0])
    assert np.mean(nn.Classifier(nn.dense(1)).fit(X, signs).predict(X) == signs) > 0.9


def test_sparse_features_and_batches_change_nothing():
    thin = X * (RNG.random(X.shape) < 0.5)
    model = nn.Classifier(nn.dropout(0) >> MLP, batch_size=32, max_iter=5, dtype="float64")
    expected = clone(model).fit(thin, Y).predict_proba(np.tile(thin, (5, 1)))
    found = model.fit(scipy.sparse.coo_array(thin), Y).predict_proba(scipy.sparse.csc_matrix(thin))
    assert_allclose(np.tile(found, (5, 1)), expected)


def test_the_seed_decides_and_the_threads_do_not():
    def losses(seed, threads):
        cf.set_threads(threads)
        model = nn.Classifier(GCN, max_iter=5, random_state=seed)
        graph = scipy.sparse.block_diag([RING] * 100)
        return model.fit(np.tile(X, (100, 8)), np.tile(Y, 100), A=graph).loss_curve_

    before = cf.get_threads()
    try:
        assert_array_equal(losses(1, 1), losses(1, 4))
        assert not np.array_equal(losses(1, 1), losses(2, 1))
    finally:
        cf.set_threads(before)


def test_early_stopping_returns_the_best_weights():
    noisy = np.where(np.arange(120) % 3 == 0, (Y + 1) % 3, Y)
    model = nn.Classifier(MLP, early_stopping=True, max_iter=2000, tol=0)
    model.fit(X[:60], noisy[:60], validation=(X[60:], noisy[60:]))
    losses = model.validation_losses_
    assert model.n_iter_ == len(losses) == losses.argmin() + 11 < 2000
    found = -np.log(model.predict_proba(X[60:])[np.arange(60), noisy[60:]]).mean()
    assert found == pytest.approx(losses.min(), rel=1e-5)
    assert clone(model).fit(X, noisy).n_iter_ < 2000


def test_validation_on_a_graph():
    first = np.arange(120) < 60
    model = nn.Classifier(GCN, max_iter=20)
    model.fit(X, np.where(first, Y, -1), validation=np.where(first, -1, Y), A=RING)
    found = -np.log(model.predict_proba(X, A=RING)[np.arange(120), Y])[60:].mean()
    assert found == pytest.approx(model.validation_losses_[-1], rel=1e-5)
    smaller = {"A": RING[:50, :50]}
    model.fit(X, Y, validation=(X[:50], Y[:50], smaller), A=RING)
    assert model.predict(X[:50], **smaller).shape == (50,)
    held_out = model.set_params(early_stopping=True).fit(X, Y, A=RING)
    assert len(held_out.validation_losses_) == held_out.n_iter_


def test_a_fixed_graph_is_not_cut_into_batches():
    graph, rows = scipy.sparse.identity(360), np.tile(X, (3, 1))
    assert nn.Classifier(nn.propagate(graph, 3)).fit(rows, np.tile(Y, 3)).batch_size_ is None
    assert nn.Classifier(MLP, max_iter=1).fit(rows, np.tile(Y, 3)).batch_size_ == 200


def test_regression_masks_losses_and_warm_starts():
    y = X @ [1, 2, 3, 4]
    wrong = np.where(np.arange(120) < 20, 100, y)
    model = nn.Regressor(nn.dense(1), optimizer=nn.lbfgs(), dtype="float64")
    assert_allclose(model.fit(X, wrong, sample_weight=wrong == y).predict(X), y, atol=1e-5)
    robust = nn.Regressor(nn.dense(1), loss=nn.mae, optimizer=nn.adam(0.03), max_iter=500)
    assert abs(robust.fit(X, wrong).predict(X) - y).max() < 0.2
    steps = nn.Regressor(nn.dense(1), optimizer=nn.descent(0.05), max_iter=10, warm_start=True)
    whole = clone(steps).set_params(max_iter=20).fit(X, y)
    assert_allclose(steps.fit(X, y).fit(X, y).loss_curve_, whole.loss_curve_[10:], rtol=1e-5)


def test_batch_norm_predicts_by_its_running_means():
    net = nn.batch_norm() >> MLP
    model = nn.Classifier(net, optimizer=nn.adam(0.01), batch_size=40).fit(100 + X, Y)
    assert model.score(100 + X, Y) > 0.9
    assert_allclose(model.predict_proba(100 + X[:1]), model.predict_proba(100 + X)[:1], atol=1e-6)


def test_it_is_saved_pickled_and_copied(tmp_path):
    model = nn.Classifier(GCN, optimizer=nn.adam(0.02, decay=0.1), loss=nn.cross_entropy)
    cf.save(model.fit(X, Y, A=RING), tmp_path / "model")
    for other in (
        cf.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ):
        assert repr(other) == repr(model)
        assert_array_equal(other.predict_proba(X, A=RING), model.predict_proba(X, A=RING))
        again = clone(other).fit(X, Y, np.ones(120), A=RING)
        assert_allclose(again.loss_curve_, model.loss_curve_, rtol=1e-3)


def test_a_diverging_loss_is_an_error_and_leaves_no_model():
    model = nn.Regressor(nn.dense(1)).fit(X, Y)
    with pytest.raises(ValueError, match=r"diverge|finite"):
        model.set_params(optimizer=nn.descent(100)).fit(X, Y)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_a_prediction_that_is_not_finite_is_an_error():
    model = nn.Classifier(GCN, max_iter=1).fit(X, Y, A=RING)
    with pytest.raises(ValueError, match="not finite in row 0"):
        model.predict(X, A=RING * np.inf)


def test_ctrl_c():
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    timer.start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        nn.Classifier(MLP, max_iter=10**7).fit(X, Y)
    assert time.monotonic() - start < 5


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (nn.Classifier(nn.dense(4)), {}, "gives 4 columns, but y calls for 3"),
        (nn.Classifier(nn.dense), {}, "net must be a Lens or a Para"),
        (nn.Classifier(GCN), {}, "'A'"),
        (nn.Classifier(GCN), {"a": RING}, "no context named 'a'. It has A"),
        (nn.Classifier(GCN), {"A": RING[:, :50]}, "propagate"),
        (nn.Classifier(GCN, batch_size=10), {"A": RING}, "needs all 120 rows"),
        (nn.Classifier(nn.images(2, 2) >> nn.dense(3)), {}, "use nn.flatten"),
        (nn.Classifier(optimizer="adam"), {}, "optimizer must be one such as"),
        (nn.Classifier(max_iter=0), {}, "max_iter must be at least 1"),
        (nn.Classifier(dtype="float16"), {}, "dtype must be one of"),
        (nn.Classifier(), {"validation": Y + 5}, "validation has the label"),
        (nn.Classifier(), {"validation": 0 * Y - 1}, "no labelled row"),
        (nn.Classifier(), {"sample_weight": -np.ones(120)}, "sample_weight must be"),
        (nn.Classifier(loss=nn.mse), {}, "loss must read y as indices"),
        (nn.Classifier(GCN), {"A": cf.Graph([[0, 1]], 120)}, "Pass nn.gcn_operator"),
    ],
)
def test_bad_arguments(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y, **arguments)
