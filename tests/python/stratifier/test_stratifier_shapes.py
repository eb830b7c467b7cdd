"""The strata of known shapes, of public clouds, and of noise."""

import json
import warnings

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist

import cofacet as cf
from clouds import SHAPES, crossing_squares, figure_eight, sample, strata_of
from cofacet import _core


def quietly(X, **options):
    with warnings.catch_warnings(action="ignore"):
        return cf.Stratifier(**options).fit(X)


@pytest.mark.parametrize("name", [name for name in SHAPES if name != "branches"])
def test_known_shapes(name):
    model = cf.Stratifier().fit(sample(name, seed=2))
    assert strata_of(model) == SHAPES[name][3]
    assert model.clear_
    assert model.sizes_.tolist() == np.bincount(model.labels_[model.labels_ >= 0]).tolist()
    assert (np.diff(model.dims_) <= 0).all()
    closed = {"circle": [1, 1], "sphere": [1, 0, 1], "disc": [1, 0, 0], "3-sphere": [1, 0, 0, 1]}
    if name in closed:
        assert model.betti_[0].tolist() == closed[name]


def test_the_squares_meet_in_a_line_and_new_points_find_their_half():
    X = sample("squares", seed=2)
    model = cf.Stratifier().fit(X)
    assert model.order_.tolist() == [[low, high] for low in (4, 5) for high in range(4)]
    line = model.kinds_.tolist().index("singular")
    assert np.abs(X[model.labels_ == line, 1:]).max() < model.radius_
    assert set(model.local_dims_[model.point_kinds_ == "boundary"]) == {2}

    Y = crossing_squares(np.random.default_rng(9), 2000)
    predicted = model.predict(Y)
    halves = np.sign(Y[:, 1:]) @ [1, 2]
    usual = [np.median(halves[predicted == piece]) for piece in range(4)]
    assert len(set(usual)) == 4
    assert all((halves[predicted == piece] == usual[piece]).mean() > 0.99 for piece in range(4))
    assert np.isin(predicted, range(4)).mean() > 0.6
    assert model.predict([[0, 0.5, 0.5]]).tolist() == [-1]
    assert np.array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("precomputed", [False, True])
def test_a_branch_point_in_thirty_noisy_dimensions(precomputed):
    X = sample("branches", seed=1, count=600)
    with pytest.warns(UserWarning, match="mean of its 15 nearest"):
        model = cf.Stratifier(metric="precomputed" if precomputed else "euclidean").fit(
            pdist(X) if precomputed else X
        )
    assert strata_of(model) == SHAPES["branches"][3]
    junction = model.kinds_.tolist().index("singular")
    assert np.linalg.norm(X[model.labels_ == junction].mean(axis=0)) < 0.1
    nearby = X + np.random.default_rng(0).normal(0, 0.03, X.shape)
    predicted = model.predict(cdist(nearby, X) if precomputed else nearby)
    assert (predicted == model.labels_).mean() > 0.9


def test_a_dense_noisy_branch_point():
    model = quietly(sample("branches", count=3000))
    assert strata_of(model) == SHAPES["branches"][3]
    assert (model.n_tested_, model.smoothing_) == (1000, 15)
    assert (model.labels_ >= 0).all()


def test_smoothing_can_be_forbidden():
    with pytest.warns(UserWarning, match="No clear strata"):
        assert cf.Stratifier(smoothing=1).fit(sample("branches", 1, 300)).smoothing_ == 1


def test_a_sample_too_dense_for_its_noise_is_thinned():
    rng = np.random.default_rng(0)
    X = np.c_[figure_eight(rng, 30000), np.zeros(30000)] + rng.normal(0, 0.02, (30000, 3))
    with pytest.warns(UserWarning, match="3,750 of the 30,000 points were tested"):
        model = cf.Stratifier().fit(X)
    assert strata_of(model) == SHAPES["eight"][3]
    assert (model.labels_ >= 0).mean() > 0.99


def test_cyclooctane(data):
    model = cf.Stratifier().fit(np.load(data / "clouds/cyclooctane.npy"))
    assert model.radius_ == pytest.approx(0.465, abs=0.001)
    assert model.kinds_.tolist() == ["regular"] * 4 + ["singular"] * 2
    assert model.sizes_ == pytest.approx([3617, 903, 474, 471, 286, 289], rel=0.05)
    assert [betti[1] for betti in model.betti_] == [1, 1, 0, 0, 1, 1]


def test_henneberg(data):
    model = cf.Stratifier().fit(np.load(data / "clouds/henneberg.npy"))
    assert model.radius_ == pytest.approx(1.88, abs=0.01)
    assert strata_of(model).split() == ["B1"] * 2 + ["R2"] * 6 + ["S1"] * 4


def test_the_published_results(data):
    def counts(model):
        return [(model.point_kinds_ == kind).sum() for kind in ("singular", "regular", "boundary")]

    model = cf.Stratifier(radii=(0.25, 0.4)).fit(np.load(data / "clouds/cyclooctane.npy"))
    published = json.loads((data / "clouds/cyclooctane_singular_points.json").read_text())
    singular = np.flatnonzero(model.point_kinds_ == "singular")
    assert singular.tolist() == sorted(published["local_ph"])
    assert counts(model) == [278, 5465, 297]
    circles, sizes = np.unique(model.labels_[singular], return_counts=True)
    assert sorted(sizes) == [138, 140]
    assert [model.betti_[circle].tolist() for circle in circles] == [[1, 1]] * 2

    model = cf.Stratifier(radii=(1.5, 2)).fit(np.load(data / "clouds/henneberg.npy"))
    assert counts(model) == [543, 3543, 1370]


@pytest.mark.parametrize("kind", ["normal", "uniform", "exponential"])
@pytest.mark.parametrize("columns", [4, 10, 30])
def test_noise_has_no_clear_strata(kind, columns):
    X = getattr(np.random.default_rng(columns), kind)(size=(200, columns))
    with pytest.warns(UserWarning, match="No clear strata|Noise hid"):
        assert not cf.Stratifier().fit(X).clear_


@pytest.mark.parametrize("seed", range(4))
def test_the_thin_fringe_of_a_flat_cloud_is_no_junction(seed):
    model = quietly(np.random.default_rng(seed).lognormal(size=(3000, 2)))
    assert (model.point_kinds_ == "singular").sum() > 10
    assert "singular" not in model.kinds_


def test_penguins_have_no_clear_strata(data):
    X = np.genfromtxt(data / "tables/penguins.csv", delimiter=",", usecols=range(2, 6))
    X = X[~np.isnan(X).any(axis=1)]
    assert not quietly(X / X.std(axis=0)).clear_


def slow_signature(X, row, radius, inner=None):
    """The test as documented, on the Rips engine, with which the quick count shares nothing."""
    lengths = np.linalg.norm(X - X[row], axis=1)
    shell = (lengths > (inner or radius / 2)) & (lengths <= radius)
    if inner:
        bars = cf.rips(X[shell])[1] if shell.any() else np.empty((0, 2))
        return [0, np.sum(bars[:, 1] - bars[:, 0] > radius - inner)]
    degrees = min(3, X.shape[1])
    if not shell.any():
        return [0] * degrees
    units = (X[shell] - X[row]) / lengths[shell, None]
    chosen = [0]
    while len(chosen) < 100 and (gaps := cdist(units, units[chosen]).min(axis=1)).max() > 0.15:
        chosen.append(gaps.argmax())
    p = cf.rips(units[chosen], degrees - 1)
    lives = [np.minimum(p[k][:, 1], 1.4) - p[k][:, 0] for k in range(degrees)]
    return [np.sum(lives[0] > 0.9) - 1, *(np.sum(life > 0.5) for life in lives[1:])]


@pytest.mark.parametrize("name", ["eight", "squares", "pierced", "3-sphere", "branches"])
@pytest.mark.parametrize("published", [False, True])
def test_signatures_match_the_slow_reference(name, published):
    X = sample(name, count=700)
    rows = np.arange(0, 700, 50)
    spaces = [_core.Space.from_points(X, "euclidean"), _core.Space.from_square(cdist(X, X))]
    for radius in np.median(KDTree(X).query(X[rows], [15, 60, 200])[0], axis=0):
        inner = 0.7 * radius if published else None
        expected = np.array([slow_signature(X, row, radius, inner) for row in rows])
        for space in spaces:
            test = _core.LocalTest(space, min(3, X.shape[1]))
            assert test.signatures(rows, radius, inner)[1].tolist() == expected.tolist()
