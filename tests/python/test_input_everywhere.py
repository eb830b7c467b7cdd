"""Whatever takes points or distances reads them alike, and refuses the same faults."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cofacet as cf
from slow_homology import PROJECTIVE_PLANE

# Whole numbers, which every type and a large offset hold exactly.
POINTS = np.random.default_rng(0).integers(0, 250, size=(30, 3)).astype(float)


def embedder(kind, **fixed):
    return lambda X, **options: kind(random_state=0, **fixed, **options).fit_transform(X)


def heights(X, **options):
    return cf.HierarchicalClustering(1, **options).fit(X).forest_.height


def distortion(X, **options):
    return cf.fidelity(X, np.arange(len(X))[:, None], **options).distortion


TAKERS_OF_DISTANCES = {
    "rips_forest": lambda X, **options: cf.rips_forest(X, **options).height,
    "single_linkage": heights,
    "density": lambda X, **options: heights(X, linkage="density", min_samples=2, **options),
    "mds": embedder(cf.MDS, max_iter=5),
    "classical": embedder(cf.MDS, method="classical"),
    "embedding": embedder(cf.Embedding, max_iter=2),
    "tsne": embedder(cf.TSNE, max_iter=5, perplexity=1.5),
    "fidelity": distortion,
}
TAKERS = TAKERS_OF_DISTANCES | {
    "linear_map": embedder(cf.Embedding, map="linear", max_iter=2),
    "autoencoder": embedder(cf.TopologicalAutoencoder, max_iter=1),
}


@pytest.mark.parametrize("name", TAKERS)
def test_layout_and_type_change_neither_the_result_nor_the_input(name):
    expected = TAKERS[name](POINTS)
    frozen = POINTS.copy()
    frozen.flags.writeable = False
    for X in (
        np.asfortranarray(POINTS),
        np.repeat(POINTS[::-1], 2, axis=1)[::-1, ::2],
        frozen,
        POINTS.astype(">f8"),
        POINTS.astype(np.uint8),
        POINTS.tolist(),
        pd.DataFrame(POINTS),
    ):
        assert_array_equal(TAKERS[name](X), expected)
        assert_array_equal(X, POINTS)


@pytest.mark.parametrize("name", TAKERS)
def test_a_large_offset_changes_only_rounding(name):
    expected = TAKERS[name](POINTS)
    assert_allclose(TAKERS[name](POINTS + 1e9), expected, atol=1e-3 * np.ptp(expected))


@pytest.mark.parametrize("name", TAKERS)
def test_equal_points_get_a_finite_result(name):
    assert np.isfinite(TAKERS[name](np.full((30, 3), 0.1))).all()


@pytest.mark.parametrize("name", TAKERS)
def test_bad_points_are_named(name):
    for value in np.nan, np.inf:
        X = POINTS.copy()
        X[3, 1] = value
        with pytest.raises(ValueError, match="row 3, column 1 is"):
            TAKERS[name](X)
    with pytest.raises(ValueError, match=r"\(0, 3\)"):
        TAKERS[name](POINTS[:0])


@pytest.mark.parametrize("name", TAKERS_OF_DISTANCES)
def test_distances_are_never_guessed_or_repaired(name):
    D = np.linalg.norm(POINTS[:, None] - POINTS, axis=2)
    with pytest.warns(UserWarning, match="looks like a distance matrix"):
        TAKERS[name](D)
    for fault, message in [
        (np.triu(D), "symmetric"),
        (np.eye(30), "zero diagonal"),
        (-2 * D, "is negative"),
    ]:
        with pytest.raises(ValueError, match=message):
            TAKERS[name](D + fault, metric="precomputed")


@pytest.mark.parametrize("field", [0, 1, 4, 65537])
@pytest.mark.parametrize(
    "call",
    [
        lambda field: cf.alpha(POINTS, field=field),
        lambda field: cf.cubical(POINTS, field=field),
        lambda field: cf.persistence(cf.Complex([[0, 1]]), [0, 0], field=field),
        lambda field: cf.forest(POINTS, field=field),
        lambda field: cf.rips_forest(POINTS, field=field),
        lambda field: cf.rips_forest(POINTS, max_dim=0, field=field),
    ],
)
def test_a_field_must_be_a_prime_in_range(call, field):
    with pytest.raises(ValueError, match=f"field must be.*{field}"):
        call(field)


@pytest.mark.parametrize(("field", "betti"), [(2, [1, 1, 1]), (3, [1, 0, 0]), (251, [1, 0, 0])])
def test_a_forest_has_the_homology_of_its_field(field, betti):
    assert cf.forest(cf.Complex(PROJECTIVE_PLANE), np.zeros(6), field=field).betti.tolist() == [
        betti
    ]
