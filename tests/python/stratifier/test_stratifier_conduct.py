"""The Stratifier's inputs, its sentences, and its conduct as an estimator and in a process."""

import copy
import multiprocessing
import os
import pickle
import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist
from sklearn.utils.estimator_checks import check_estimator

import cofacet as cf
from clouds import SHAPES, sample, strata_of

EIGHT = sample("eight")


@pytest.fixture(scope="module")
def model():
    return cf.Stratifier().fit(EIGHT)


def labels(X, **options):
    return cf.Stratifier(**options).fit_predict(X).tolist()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{}, {"radius": 1.0}])
def test_check_estimator(options):
    check_estimator(cf.Stratifier(**options))


def test_any_layout_type_offset_or_scale(model):
    frozen = np.asfortranarray(EIGHT)
    frozen.flags.writeable = False
    forms = [frozen, EIGHT.astype(">f8"), EIGHT.tolist(), pd.DataFrame(EIGHT, columns=["x", "y"])]
    forms += [np.repeat(EIGHT, 2, axis=1)[:, ::2], EIGHT + 1e6, EIGHT * 2.0**600, EIGHT / 2.0**600]
    for X in forms:
        fitted = cf.Stratifier().fit(X)
        assert fitted.labels_.tolist() == fitted.predict(X).tolist() == model.labels_.tolist()
    for X in (EIGHT + 1e9, EIGHT.astype(np.float32), (EIGHT * 1e6).astype(np.int32)):
        assert strata_of(cf.Stratifier().fit(X)) == SHAPES["eight"][3]


def test_repeated_points_count_once(model):
    rows = np.r_[np.arange(1000), np.random.default_rng(0).integers(50, size=500)]
    expected = model.labels_[rows].tolist()
    assert labels(EIGHT[rows]) == expected
    assert labels(pdist(EIGHT[rows]), metric="precomputed", max_dim=2) == expected


def test_distances_in_every_form(model):
    square = cdist(EIGHT, EIGHT)
    nudged = square.copy()
    nudged[0, 1] = np.nextafter(nudged[0, 1], 9)
    near = coo_array(np.where(square < 0.6, square, 0))
    Y = np.r_[EIGHT[:50] + 0.01, [[9, 9]]]
    across = cdist(Y, EIGHT)
    for D in (nudged, pdist(EIGHT), near, np.where(square < 0.6, square, np.inf)):
        fitted = cf.Stratifier(metric="precomputed", max_dim=2).fit(D)
        assert fitted.labels_.tolist() == model.labels_.tolist()
        assert np.array_equal(fitted.betti_[0], model.betti_[0])
        for new in (across, coo_array(np.where(across < 0.6, across, 0))):
            assert fitted.predict(new).tolist() == model.predict(Y).tolist()
    with pytest.raises(ValueError, match="row 0, column 0 is -1"):
        fitted.predict(-np.ones((1, 1000)))


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev", "cosine", "correlation"])
def test_every_metric(metric):
    X = np.c_[EIGHT, np.full(1000, 4), np.full(1000, -4)]
    if metric in {"cosine", "correlation"}:
        X *= np.random.default_rng(0).uniform(1, 9, (1000, 1))
    fitted = cf.Stratifier(metric=metric).fit(X)
    assert strata_of(fitted) == SHAPES["eight"][3]
    D = cdist(X[::5], X, "cityblock" if metric == "manhattan" else metric)
    assert fitted.radius_ == pytest.approx(np.median(np.sort(D)[:, fitted.n_neighbors_]), rel=1e-3)
    assert strata_of(cf.Stratifier(metric=metric, radius=fitted.radius_).fit(X)) == "R1 R1 S0"
    assert fitted.predict(X).tolist() == fitted.labels_.tolist()


@pytest.mark.parametrize("X", [[[0.0]], [[0], [2]], np.ones((500, 3)), EIGHT[:63]])
def test_too_few_distinct_points(X):
    with pytest.warns(UserWarning, match="takes 64 distinct points"):
        fitted = cf.Stratifier().fit(X)
    assert set(fitted.labels_) == set(fitted.predict(X)) == {-1}
    assert fitted.order_.shape == (0, 2)
    assert "no clear strata" in str(fitted.explain(rows=0)[0])


def test_a_small_circle_with_a_radius():
    t = np.linspace(0, 2 * np.pi, 30, endpoint=False)
    fitted = cf.Stratifier(radius=0.7).fit(np.r_[np.c_[np.cos(t), np.sin(t)], [[5, 5]]])
    assert fitted.labels_.tolist() == [0] * 30 + [-1]
    assert fitted.betti_[0].tolist() == [1, 1]
    assert fitted.explain(rows=-1)[0].point_kind == "isolated"


def test_a_square_table_is_points_with_a_warning():
    with pytest.warns(UserWarning, match="No clear"), pytest.warns(match="looks like a distance"):
        cf.Stratifier().fit([[0, 3], [3, 0]])


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[0, 1], [2, np.nan]], {}, "row 1, column 1 is NaN"),
        ([[np.inf, 1]], {}, "row 0, column 0 is inf"),
        (np.empty((0, 2)), {}, "0 sample"),
        ([[0, 1], [2, 0]], {"metric": "precomputed"}, "symmetric"),
        ([[1, 3], [3, 2]], {"metric": "precomputed"}, "diagonal"),
        (EIGHT, {"metric": "taxi"}, "metric"),
        (EIGHT, {"radius": 0}, "radius must be positive"),
        (EIGHT, {"radius": np.nan}, "radius must be positive"),
        (EIGHT, {"radii": (2, 1)}, r"got \(2, 1\)"),
        (EIGHT, {"radii": 1}, "radii must be a pair"),
        (EIGHT, {"radii": (1, 2), "radius": 1}, "exclude each other"),
        (EIGHT, {"max_dim": 0}, "max_dim must be from 1 to 6, got 0"),
        (EIGHT, {"smoothing": 1001}, "smoothing must be from 1 to the 1000"),
    ],
)
def test_bad_input(X, options, message):
    with pytest.raises(ValueError, match=message):
        cf.Stratifier(**options).fit(X)


def test_explanations(model):
    crossing, far = model.explain([[0, 0], [5, 5]])
    distance, row = KDTree(EIGHT).query([0, 0])
    assert (crossing.stratum, crossing.dim, crossing.kind, crossing.row) == (2, 0, "singular", row)
    assert crossing.distance == pytest.approx(distance)
    assert str(crossing).startswith("Belongs to stratum 2 because it lies 0.0")
    assert (far.stratum, far.dim) == (-1, None)
    assert "beyond the reach" in far.sentence
    (own,) = model.explain(rows=[row])
    assert own.signature == crossing.signature == (3, 0)
    assert own.sentence.endswith("form 4 separate groups.")
    assert [item.stratum for item in model.explain(rows=range(1000))] == model.labels_.tolist()
    assert "2: 0-dimensional junction" in model.summary()
    with pytest.raises(ValueError, match="1000 fitted rows"):
        model.explain(rows=[1000])


def test_pickling_copying_and_saving(model, tmp_path):
    Y = EIGHT + 0.02
    expected = model.explain(Y)
    cf.save(model, tmp_path / "model")
    for twin in (
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
        cf.load(tmp_path / "model"),
    ):
        assert twin.explain(Y) == expected
        assert twin.summary() == model.summary()
    assert twin.fit(EIGHT + 9).predict(Y).max() == -1


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_threads_and_forks_change_nothing():
    X = sample("pierced", count=2000)
    try:
        cf.set_threads(4)
        expected = pickle.dumps(cf.Stratifier().fit(X))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(labels, [X]).get(60) == pickle.loads(expected).labels_.tolist()
        cf.set_threads(1)
        assert pickle.dumps(cf.Stratifier().fit(X)) == expected
    finally:
        cf.set_threads(0)


@pytest.mark.parametrize("options", [{"radius": 1.0}, {"radii": (0.5, 2.0)}])
def test_ctrl_c_stops_a_fit_within_a_second(options):
    X = np.random.default_rng(0).random((20000, 8))
    sent = []

    def interrupt():
        sent.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    threading.Timer(0.2, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        cf.Stratifier(**options).fit(X[: 1000 if "radii" in options else None])
    assert time.monotonic() - sent[0] < 1
    assert max(labels(EIGHT)) == 2
