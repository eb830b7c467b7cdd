import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import manifold
from sklearn.utils.estimator_checks import check_estimator

import cofacet as cf

BENT = np.array([[0, 1, 3], [1, 0, 1], [3, 1, 0.0]])
# Small tables hold doubles, and larger ones floats.
SIZES = [40, 300]


def cloud(n, d, seed=0):
    return np.random.default_rng(seed).normal(size=(n, d)) * np.linspace(2, 1, d)


def of_distances(distances, n_components=2, **options):
    return cf.MDS(n_components, metric="precomputed", **options).fit(distances)


def error_of(Y, X):
    return np.abs(pdist(Y) - pdist(X)).max()


@pytest.mark.parametrize("scale", [1, 1e6, 1e-6, 1e150, 1e-150])
def test_distances_that_no_euclidean_space_holds(scale):
    classical = of_distances(scale * BENT, 3, method="classical")
    assert_allclose(classical.eigenvalues_ / scale**2, [4.5, 0, -5 / 6], atol=1e-12)
    assert_allclose(np.abs(classical.embedding_[:, 0]) / scale, [1.5, 0, 1.5], atol=1e-12)
    assert not classical.embedding_[:, 1:].any()
    line = of_distances(scale * BENT, 1)
    assert_allclose(np.abs(np.diff(line.embedding_[:, 0])), scale * 4 / 3, rtol=1e-12)
    assert_allclose(line.stress_, scale**2 / 3, rtol=1e-12)


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_a_pass_is_the_guttman_transform(n, k):
    X, start = cloud(n, 6), cloud(n, k, seed=1)
    ours = cf.MDS(max_iter=1).fit(X, init=start)
    theirs = manifold.MDS(max_iter=1, init="random").fit(X, init=start)
    assert_allclose(ours.embedding_, theirs.embedding_, atol=1e-5)
    assert_allclose(ours.stress_, theirs.stress_, rtol=1e-5)
    assert_allclose(ours.dissimilarity_matrix_, theirs.dissimilarity_matrix_, atol=1e-6)


@pytest.mark.parametrize("metric_mds", [True, False])
def test_the_stress_is_at_most_that_of_scikit_learn(metric_mds):
    X = cloud(80, 5)
    options = {"init": "classical_mds", "metric_mds": metric_mds}
    ours, theirs = cf.MDS(**options).fit(X), manifold.MDS(**options).fit(X)
    assert 0.9 * theirs.stress_ < ours.stress_ <= theirs.stress_


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize(("d", "metric"), [(5, "euclidean"), (70, "euclidean"), (5, "manhattan")])
def test_classical_scaling_is_scikit_learns(n, d, metric):
    X = cloud(n, d)
    ours = cf.MDS(3, method="classical", metric=metric).fit(X)
    theirs = manifold.ClassicalMDS(3, metric=metric).fit(X)
    assert_allclose(ours.eigenvalues_, theirs.eigenvalues_, rtol=1e-9)
    assert_allclose(np.abs(ours.embedding_), np.abs(theirs.embedding_), atol=1e-6)
    assert_allclose(ours.transform(X + 1e-9), ours.embedding_, atol=1e-6)


def test_classical_scaling_takes_the_largest_eigenvalues_and_not_the_largest_in_size():
    distances = squareform(pdist(cloud(150, 2)) ** 3)
    products = -(distances**2) / 2
    products -= products.mean(0)
    values = np.linalg.eigvalsh(products - products.mean(1, keepdims=True))
    assert -values[0] > values[-3]
    assert_allclose(of_distances(distances, 3, method="classical").eigenvalues_, values[:-4:-1])


@pytest.mark.parametrize("n", SIZES)
def test_a_weighted_fit_is_stationary_and_reports_its_own_stress(n):
    X = cloud(n, 4)
    weights = squareform(1e-3 / pdist(X) ** 2)
    model = cf.MDS(eps=1e-12, max_iter=2000).fit(X, weights=weights)
    Y = model.embedding_
    errors = squareform(pdist(Y) - pdist(X))
    assert_allclose(model.stress_, np.sum(weights * errors**2) / 2, rtol=1e-5)
    pulls = (weights * errors / (cdist(Y, Y) + np.eye(n)))[:, :, None] * (Y[:, None] - Y)
    assert np.abs(pulls.sum(1)).max() < 2e-3 * np.abs(pulls).sum(1).mean()


@pytest.mark.parametrize("n", SIZES)
def test_missing_distances_in_any_form_are_left_out(n):
    X = cloud(n, 2)
    full = squareform(pdist(X))
    known = squareform(np.random.default_rng(1).random(n * (n - 1) // 2) < 0.5)
    given = of_distances(np.where(known, full, np.nan), eps=1e-12)
    assert error_of(given.embedding_, X) < 1e-3
    for form in (np.where(np.triu(known), full, np.nan), sparse.csr_array(full * known)):
        assert_allclose(of_distances(form, eps=1e-12).embedding_, given.embedding_)
    masked = cf.MDS(metric="precomputed", eps=1e-12).fit(
        np.where(known, full, 99 - 99 * np.eye(n)), weights=known
    )
    assert error_of(masked.embedding_, X) < 1e-3


def test_classical_scaling_fills_gaps_by_shortest_paths():
    path = sparse.diags_array([[1.0, 2, 3]], offsets=[1], shape=(4, 4)).tocsr()
    model = of_distances(path, 1, method="classical")
    assert_allclose(np.abs(np.diff(model.embedding_[:, 0])), [1, 2, 3])
    assert model.dissimilarity_matrix_[1].tolist() == [1, 0, 2, np.inf]


@pytest.mark.parametrize("n", SIZES)
def test_the_absolute_loss_ignores_a_few_wrong_distances(n):
    X = cloud(n, 2)
    distances = pdist(X)
    distances[::29] *= 4
    assert error_of(of_distances(distances, loss="absolute").embedding_, X) < 0.02
    assert error_of(of_distances(distances).embedding_, X) > 0.5


@pytest.mark.parametrize("n", SIZES)
def test_non_metric_scaling_undoes_a_rising_function(n):
    X, new = cloud(n, 2), cloud(20, 2, seed=1) / 2
    model = of_distances(np.expm1(pdist(X) / 2), metric_mds=False, eps=1e-10)
    unit = np.sqrt(np.mean(pdist(X) ** 2))
    assert model.stress_ < 1e-3
    assert error_of(unit * model.embedding_, X) < 0.1
    assert error_of(unit * model.transform(np.expm1(cdist(new, X) / 2)), new) < 0.1


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("levels", [4, 1e9])
def test_non_metric_stress_is_that_of_an_isotonic_regression_with_ties_broken(n, levels):
    ratings = np.ceil(pdist(cloud(n, 4)) * levels / 8)
    weights = np.random.default_rng(2).random(len(ratings))
    model = cf.MDS(metric="precomputed", metric_mds=False, max_iter=10)
    lengths = pdist(model.fit_transform(ratings, weights=squareform(weights)))
    order = np.lexsort((lengths, ratings))
    lengths, weights = lengths[order], weights[order]
    fitted = isotonic_regression(lengths, weights=weights).x
    fitted /= np.sqrt(np.average(fitted**2, weights=weights))
    assert_allclose(
        model.stress_**2, weights @ (lengths - fitted) ** 2 / (weights @ lengths**2), 1e-5
    )


def test_landmarks_cost_little_stress_and_report_it():
    X = cloud(1500, 6)
    model = cf.MDS(landmarks=400, random_state=0).fit(X)
    stress = np.sum((pdist(model.embedding_) - pdist(X)) ** 2)
    assert len(model.landmarks_) == 400
    assert_allclose(model.stress_, stress, rtol=0.01)
    assert stress < 1.03 * cf.MDS().fit(X).stress_
    assert_allclose(model.transform(X), model.embedding_)


def test_many_rows_get_landmarks_and_a_table_too_large_is_refused():
    X = cloud(10_001, 2)
    model = cf.MDS().fit(X)
    assert len(model.landmarks_) == 2000
    assert error_of(model.embedding_[::20], X[::20]) < 1e-3
    with pytest.raises(MemoryError, match="landmarks"):
        cf.MDS(landmarks=None).fit(np.arange(1e6)[:, None])


@pytest.mark.parametrize("landmarks", [None, 30])
def test_non_metric_scaling_puts_a_copy_of_several_rows_at_their_place(landmarks):
    X = np.repeat(cloud(3, 3), 15, axis=0)
    model = cf.MDS(metric_mds=False, landmarks=landmarks, random_state=0).fit(X)
    places = np.repeat(model.embedding_[::15], 15, axis=0)
    assert_allclose([model.embedding_, model.transform(X)], [places, places], atol=1e-4)
    assert pdist(places[::15]).min() > 0.1


@pytest.mark.parametrize("metric_mds", [True, False])
def test_distances_that_are_all_missing_are_not_taken_for_zeros(metric_mds):
    assert not of_distances(np.zeros((3, 3)), metric_mds=metric_mds).embedding_.any()
    for missing in np.full((3, 3), np.nan), sparse.csr_array((3, 3)):
        with pytest.raises(ValueError, match="must connect all rows"):
            of_distances(missing, metric_mds=metric_mds)


@pytest.mark.parametrize("model", [cf.MDS(), cf.Embedding(), cf.Embedding(map="linear")], ids=repr)
def test_subnormal_distances_are_refused_with_a_remedy(model):
    with pytest.raises(ValueError, match="too small to divide by"):
        model.fit(cloud(10, 3) * 1e-315)


def test_landmarks_find_the_few_rows_that_differ():
    X = np.zeros((3000, 2))
    X[[5, 9]] = [[3, 0], [0, 4]]
    Y = cf.MDS(landmarks=3, random_state=0).fit_transform(X)
    assert_allclose(pdist(Y[[0, 5, 9]]), [3, 4, 5])


@pytest.mark.parametrize("options", [{}, {"loss": "absolute"}, {"method": "classical"}])
@pytest.mark.parametrize("scale", [1, 1e200])
def test_new_rows_in_the_plane_of_the_old_ones_are_placed_exactly(options, scale):
    X = cloud(90, 2) @ np.linalg.qr(cloud(70, 2))[0].T
    model = cf.MDS(**options).fit(scale * X[:60])
    assert (
        error_of(np.vstack([model.embedding_, model.transform(scale * X[60:])]) / scale, X) < 1e-3
    )


def test_a_new_row_with_some_distances_missing_is_placed_by_the_others():
    X = cloud(50, 2)
    model = of_distances(pdist(X[1:]))
    distances = cdist(X[:1], X[1:])
    distances[0, ::2] = np.nan
    assert error_of(np.vstack([model.transform(distances), model.embedding_]), X) < 1e-3
    with pytest.raises(ValueError, match="row 0 has a known distance to only 0"):
        model.transform(np.full((1, 49), np.nan))


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "canberra"},
        {"metric": "minkowski", "metric_params": {"p": 3}},
        {"metric": lambda a, b: np.abs(a - b).max()},
        {"metric": "cityblock"},
        {"metric": "cosine"},
    ],
)
def test_any_metric_of_scikit_learn(options):
    X = cloud(30, 3)
    distances = manifold.MDS(max_iter=1, init="random", **options).fit(X).dissimilarity_matrix_
    model = cf.MDS(**options).fit(X)
    assert_allclose(model.dissimilarity_matrix_, distances, atol=1e-12)
    assert_allclose(model.stress_, of_distances(distances).stress_, rtol=1e-3)
    assert_allclose(model.transform(X), model.embedding_, atol=0.02)


def test_older_names_and_more_starts():
    assert cf.MDS(1, dissimilarity="precomputed").fit(BENT).stress_ == pytest.approx(1 / 3)
    X = cloud(30, 5)
    assert cf.MDS(metric=False).fit(X).stress_ == cf.MDS(metric_mds=False).fit(X).stress_ < 1
    one, many = (cf.MDS(1, init="random", n_init=n, random_state=0).fit(X) for n in (1, 20))
    assert many.stress_ < one.stress_


def test_rows_that_a_symmetry_swaps_are_parted():
    star = np.full((9, 9), 2.0) - 2 * np.eye(9)
    star[0, 1:] = star[1:, 0] = 1
    assert pdist(of_distances(star).embedding_).min() > 0.5


@pytest.mark.parametrize(
    "options", [{}, {"loss": "absolute"}, {"metric_mds": False}, {"method": "classical"}]
)
@pytest.mark.parametrize(
    "X",
    [
        [[1, 2]],
        [[0], [2]],
        np.ones((300, 70)),
        np.repeat(np.eye(3), 100, axis=0),
        np.eye(120),
        np.vstack([cloud(300, 3), [1e12, 0, 0]]),
        cloud(20, 2) + 1e12,
    ],
)
def test_degenerate_input_gives_a_finite_embedding(X, options):
    model = cf.MDS(**options).fit(X)
    assert np.isfinite([*model.embedding_.flat, model.stress_]).all()
    assert np.isfinite(model.transform(np.add(X, 0.5))).all()


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"n_components": 0}, {}, "n_components must be from 1"),
        ({"eps": -1}, {}, "eps must be at least 0"),
        ({"landmarks": 2}, {}, "landmarks must exceed"),
        ({"init": "pca"}, {}, "init must be one of"),
        ({"loss": "absolute", "metric_mds": False}, {}, "exclude each other"),
        ({"method": "classical"}, {"weights": np.ones((4, 4))}, "neither weights"),
        ({"landmarks": 3}, {"weights": np.ones((4, 4))}, "cannot be used with weights"),
        ({}, {"weights": np.ones((3, 3))}, r"shape \(4, 4\)"),
        ({}, {"weights": -np.ones((4, 4))}, r"got -1 at \(0, 1\)"),
        ({}, {"weights": np.tri(4)}, "symmetric"),
        ({}, {"weights": np.kron(np.eye(2), np.ones((2, 2)))}, "from row 0 to row 2"),
        ({}, {"weights": np.zeros((4, 4))}, "from row 0 to row 1"),
        ({}, {"init": np.zeros((4, 2))}, "at one place"),
        ({}, {"init": np.full((4, 2), np.nan)}, "finite coordinates"),
    ],
)
def test_bad_arguments_are_named(options, arguments, message):
    with pytest.raises(ValueError, match=message):
        cf.MDS(**options).fit(cloud(4, 3), **arguments)


@pytest.mark.parametrize("options", [{}, {"metric_mds": False, "landmarks": 20}])
def test_a_saved_model_places_rows_alike(options, tmp_path):
    X = cloud(40, 3)
    model = cf.MDS(**options).fit(X)
    cf.save(model, tmp_path / "model")
    for copy in (cf.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.transform(X + 1), model.transform(X + 1))


@pytest.mark.parametrize("options", [{}, {"method": "classical"}, {"metric": "precomputed"}])
def test_the_estimator_contract(options):
    check_estimator(cf.MDS(**options), on_skip=None)
