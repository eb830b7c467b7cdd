import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist, pdist
from sklearn.manifold import trustworthiness

import cofacet as cf


def cloud(rows=200, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, 5)) * [3, 2, 1, 1, 1]


def ring(rows=120, seed=0):
    t = np.linspace(0, 2 * np.pi, rows, endpoint=False)
    return np.c_[np.cos(t), np.sin(t)] + np.random.default_rng(seed).normal(0, 0.02, (rows, 2))


def rod(rows=120):
    return np.c_[np.linspace(-1, 1, rows), np.zeros(rows)]


def fates(features):
    return [feature.fate for feature in features]


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "chebyshev", "precomputed"])
def test_the_numbers_match_their_definitions(metric):
    X = cloud()
    Y = 7 * X[:, :2] + 100
    delta, d = cdist(X, X, "cityblock" if metric == "precomputed" else metric), cdist(Y, Y)
    found = cf.fidelity(delta if metric == "precomputed" else X, Y, metric=metric, n_neighbors=7)
    scale = (delta * d).sum() / (d * d).sum()
    errors = (scale * d - delta) ** 2
    assert found.scale == pytest.approx(scale)
    assert found.stress == pytest.approx(np.sqrt(errors.sum() / (delta**2).sum()))
    assert_allclose(found.distortion, np.sqrt(errors.sum(axis=1) / (delta**2).sum(axis=1)))
    expected = trustworthiness(delta, Y, n_neighbors=7, metric="precomputed")
    assert found.trustworthiness == pytest.approx(expected)
    if metric != "precomputed":
        a, b = cf.rips(X, metric=metric), cf.rips(scale * Y)
        unit = np.sqrt((pdist(X, metric) ** 2).mean())
        for k in (0, 1):
            assert found.bottleneck[k] == pytest.approx(cf.bottleneck(a[k], b[k]) / unit)
            assert found.wasserstein[k] == pytest.approx(
                cf.wasserstein(a[k], b[k], order=2, ground=2) / unit
            )
    if metric == "euclidean":
        assert found.continuity == pytest.approx(trustworthiness(Y, X, n_neighbors=7))


def test_the_divergence_is_the_least_over_scales():
    X = cloud()
    Y = X[:, :2]

    def divergence(log_scale):
        still = cf.TSNE(init=np.exp(log_scale) * Y, max_iter=1, learning_rate=1e-9, angle=0)
        return still.fit(X).kl_divergence_

    least = minimize_scalar(divergence, bounds=(-3, 5), options={"xatol": 0.01}).fun
    assert cf.fidelity(X, 1e-7 * Y).kl_divergence == pytest.approx(least, abs=1e-3)


@pytest.mark.parametrize("unit", [1, 2.0**-600, 2.0**600])
def test_a_grid_keeps_itself_despite_ties(unit):
    X = np.indices((9, 9)).reshape(2, -1).T * unit
    found = cf.fidelity(X, X / unit * 3)
    assert (found.trustworthiness, found.continuity) == (1, 1)
    assert max(found.stress, *found.bottleneck, *found.wasserstein) < 1e-6


def test_a_loop_on_other_rows_is_not_the_same_loop():
    X = np.vstack([ring(), rod() + np.array([5, 0])])
    Y = np.vstack([rod(), ring() + np.array([5, 0])])
    found = cf.fidelity(X, Y)
    assert found.bottleneck[1] < 0.1
    assert fates(found.loops) == ["lost", "invented"]
    assert found.loops[0].rows.max() < 120 <= found.loops[1].rows.min()
    assert "1 loop; the embedding loses 1 and invents 1" in str(found)


def test_a_shuffled_loop_is_not_the_same_loop():
    Y = np.random.default_rng(0).permutation(ring())
    assert fates(cf.fidelity(ring(), Y).loops) == ["lost", "invented"]


@pytest.mark.parametrize("rows", [60, 500])
@pytest.mark.parametrize("shift", [0, 0.3])
def test_a_ring_drawn_as_a_figure_of_eight_is_lost(rows, shift):
    x, y = ring(rows).T
    eight = np.c_[x, (x - shift) * y]
    assert fates(cf.fidelity(ring(rows), eight).loops)[0] == "lost"
    assert set(fates(cf.fidelity(eight, eight * [1, 1.2]).loops)) == {"kept"}


def test_a_ring_that_other_rows_pass_through_is_kept():
    X = np.vstack([np.c_[ring(), np.zeros(120)], np.c_[rod(), np.full(120, 3)]])
    assert fates(cf.fidelity(X, X[:, :2]).loops) == ["kept", "invented"]


def test_a_loop_that_shrinks_is_said_to():
    X = np.vstack([ring(), rod() + np.array([9, 0])])
    Y = np.vstack([ring() / 4, X[120:]])
    assert "is kept, but its bar shrinks to 2" in str(cf.fidelity(X, Y))


def test_two_loops_drawn_on_each_other_are_one():
    X = np.vstack([np.c_[ring(seed=z), np.full(120, z)] for z in (0, 5)])
    found = cf.fidelity(X, X[:, :2])
    assert fates(found.loops) == fates(found.pieces) == ["kept", "lost"]
    beside = cf.fidelity(X, X[:, :2] + X[:, 2:])
    assert fates(beside.loops) == fates(beside.pieces) == ["kept", "kept"]


def test_pieces_are_followed_by_their_rows():
    X = cloud(300) / 3
    Y = X[:, :2].copy()
    X[:50] += 40
    Y[-70:] += 40
    found = cf.fidelity(X, Y)
    assert fates(found.pieces) == ["kept", "lost", "invented"]
    assert_array_equal(found.pieces[1].rows, range(50))
    assert_array_equal(found.pieces[2].rows, range(230, 300))
    assert "The piece of 50 rows (0, 1, 2, 3, ...) is lost" in str(found)


def test_samples_are_stated_and_keep_row_numbers():
    X = np.vstack([cloud(1000)[:, :3] / 9 + 9, np.c_[ring(1000), np.zeros(1000)]])
    Y = X[:, :2].copy()
    Y[17] = 12
    whole, part = cf.fidelity(X, Y, topology=False), cf.fidelity(X, Y, sample=400, landmarks=150)
    assert part.stress == pytest.approx(whole.stress, rel=0.3)
    assert part.kl_divergence == pytest.approx(whole.kl_divergence, abs=0.03)
    assert part.trustworthiness == pytest.approx(whole.trustworthiness, abs=0.005)
    assert part.distortion.argmax() == whole.distortion.argmax() == 17
    assert fates(part.loops) == ["kept"]
    assert part.loops[0].rows.min() >= 1000
    assert "400 random rows and loops on 150 landmarks" in str(part)
    assert "loop" not in str(whole)


def test_collapsed_points_are_judged():
    assert cf.fidelity(cloud(), np.zeros((200, 2))).stress == 1
    assert cf.fidelity(np.ones((3, 2)), np.ones((3, 1))).stress == 0


def test_threads_change_nothing():
    X = cloud(600)
    states = []
    for threads in (1, 3):
        cf.set_threads(threads)
        try:
            states.append(pickle.dumps(cf.fidelity(X, X[:, :2], sample=300, landmarks=100)))
        finally:
            cf.set_threads(0)
    assert states[0] == states[1]


def test_it_is_saved(tmp_path):
    found = cf.fidelity(ring(), ring(), divergence=False)
    cf.save(found, tmp_path / "fidelity")
    loaded = cf.load(tmp_path / "fidelity")
    assert (str(loaded), repr(loaded)) == (str(found), repr(found))
    assert loaded.loops[0].source == found.loops[0].source


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"Y": np.zeros((199, 2))}, "200 rows"),
        ({"Y": np.zeros(200)}, "reshape"),
        ({"Y": np.full((200, 2), np.nan)}, "row 0, column 0"),
        ({"X": np.eye(2), "Y": np.eye(2)}, "at least 3 rows"),
        ({"X": np.full(19900, np.inf), "metric": "precomputed"}, "every pair"),
        ({"n_neighbors": 100}, "n_neighbors"),
        ({"perplexity": 200}, "perplexity"),
        ({"sample": 0}, "sample"),
        ({"landmarks": 2}, "landmarks"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        cf.fidelity(**{"X": cloud(), "Y": cloud()[:, :2]} | arguments)
