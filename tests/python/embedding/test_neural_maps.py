import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import check_estimator

import cofacet as cf
from cofacet import nn
from loop_cases import linked, loops_kept, saddle, sample

SMALL = nn.dense(4) >> nn.tanh >> nn.dense(2)


def nested_spheres(seed):
    """Five small spheres inside a large one, in 101 dimensions, after Moor et al."""
    random = np.random.default_rng(seed)
    points = random.normal(size=(1000, 101))
    points *= 25 / np.linalg.norm(points, axis=1, keepdims=True)
    points[:500] = points[:500] / 5 + np.repeat(random.normal(size=(5, 101)), 100, axis=0)
    return points


def test_a_network_keeps_the_loops_of_new_rows():
    model = cf.Embedding(map="neural", random_state=0).fit(sample(linked, 0, 400))
    new = sample(linked, 1, 300)
    assert loops_kept(new, model.transform(new), 2)


def test_any_network_can_be_the_map():
    X = sample(saddle, 0, 60)
    Y = cf.Embedding(map=nn.dense(2), max_iter=20, random_state=0).fit_transform(X)
    affine = np.column_stack([X, np.ones(60)])
    assert_allclose(affine @ np.linalg.lstsq(affine, Y)[0], Y, atol=1e-5)
    assert Y.std() > 0.3


def test_a_structure_of_ones_own_is_told_the_rows_of_each_batch():
    sizes = set()

    def nothing(Y, rows):
        sizes.add(len(set(rows)))
        return 0, 0 * Y

    model = cf.Embedding(preserve={nothing: 1, "metric": 1}, map=SMALL, batch_size=16, max_iter=3)
    model.fit(sample(saddle, 0, 40))
    assert sizes == {40, 16}


def test_the_topological_term_keeps_the_small_spheres_inside_the_large_one():
    def reach(weight):
        model = cf.TopologicalAutoencoder(topology_weight=weight, max_iter=60, random_state=0)
        Y = model.fit_transform(nested_spheres(0))
        radii = np.linalg.norm(Y - Y[500:].mean(0), axis=1)
        return np.median(radii[:500]) / np.median(radii[500:])

    assert reach(0.5) < 0.7
    assert reach(0) > 1


def test_the_decoder_undoes_the_encoder_on_a_plane():
    random = np.random.default_rng(0)
    X = 1e6 + 50 * random.normal(size=(256, 2)) @ np.linalg.qr(random.normal(size=(6, 2)))[0].T
    layers = {"encoder": nn.dense(2), "decoder": nn.dense(6)}
    model = cf.TopologicalAutoencoder(
        **layers, learning_rate=0.03, max_iter=500, random_state=0
    ).fit(X)
    assert_allclose(model.inverse_transform(model.transform(X)), X, rtol=0, atol=0.5)
    assert model.reconstruction_curve_[-1] < 1e-4 < model.reconstruction_curve_[0]
    kept = cf.fidelity(X, model.embedding_, topology=False)
    assert kept.stress < 0.02
    assert kept.scale == pytest.approx(1, abs=0.15)


MODELS = [cf.Embedding(map=SMALL, max_iter=1), cf.TopologicalAutoencoder(max_iter=2)]


@pytest.mark.parametrize("model", MODELS, ids=["map", "autoencoder"])
def test_a_saved_model_places_rows_alike(model, tmp_path):
    X = sample(saddle, 0, 40)
    cf.save(model.fit(X), tmp_path / "model")
    for copy in (cf.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.transform(X), model.embedding_)


@pytest.mark.parametrize("model", MODELS, ids=["map", "autoencoder"])
@pytest.mark.parametrize("X", [np.ones((9, 3)), [[0], [2]], 1e150 * np.eye(4)])
def test_degenerate_input_gives_a_finite_embedding(model, X):
    assert np.isfinite(model.fit_transform(X)).all()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (cf.Embedding(map=nn.dense(3)), "the network must give one row of 2"),
        (cf.Embedding(map=nn.dense), "map must be a Lens or a Para"),
        (cf.Embedding(map="neural", metric="precomputed"), "a network maps points"),
        (cf.TopologicalAutoencoder(decoder=nn.dense(9)), "the decoder must give one row of 4"),
        (cf.TopologicalAutoencoder(batch_size=1), "batch_size must be at least 2"),
        (cf.TopologicalAutoencoder(hidden_layer_sizes=[0]), "hidden_layer_sizes"),
        (cf.TopologicalAutoencoder(learning_rate=1e30), "rate"),
    ],
)
def test_bad_arguments_are_named(model, message):
    X = 1 - np.eye(4) if model.metric == "precomputed" else np.tri(4)
    with pytest.raises(ValueError, match=message):
        model.fit(X)


def test_the_estimator_contract():
    check_estimator(cf.TopologicalAutoencoder(max_iter=2), on_skip=None)
