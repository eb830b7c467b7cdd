"""Conventions, awkward diagrams and bad arguments."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cofacet as cf
import slow_distances as slow

inf = math.inf
METRICS = ["bottleneck", "wasserstein", "sinkhorn", "sliced_wasserstein"]
every_distance = pytest.mark.parametrize("name", METRICS)
exact_distances = pytest.mark.parametrize("name", METRICS[:2])


@pytest.fixture
def pair():
    return slow.random_pair("uniform", np.random.default_rng(0), 40, 50)


@exact_distances
def test_empty_and_one_bar_diagrams(name):
    distance = getattr(cf, name)
    assert distance([], [[2, 5]]) == distance([[2, 5]], np.empty((0, 2))) == 1.5
    assert distance([], [], matching=True)[1].shape == (0, 2)


@every_distance
def test_equal_diagrams_are_at_distance_zero(name, pair):
    distance = getattr(cf, name)
    assert distance([], []) == distance([[2, 5]], [[2, 5], [4, 4]]) == 0
    assert distance(pair[0], pair[0][::-1]) == 0


@every_distance
def test_infinite_bars_are_dropped_or_capped_only_on_request(name):
    distance = getattr(cf, name)
    assert distance([[0, inf]], [[2, inf]]) == (4 if name == "sinkhorn" else 2)
    assert distance([[0, inf]], [[0, 9]]) == inf
    assert distance([[0, inf]], [[0, 9]], infinite=9) == 0
    assert distance([[0, inf]], [[0, 9]], infinite="drop") == distance([], [[0, 9]])


@exact_distances
def test_the_matching_names_the_callers_rows(name):
    def pairs(**options):
        a = [[5, inf], [3, 3], [0, 10], [1, inf]]
        b = [[7, 7.5], [0, inf], [0, 11], [6, inf]]
        return getattr(cf, name)(a, b, matching=True, **options)[1].tolist()

    assert pairs() == [[0, 3], [1, -1], [2, 2], [3, 1], [-1, 0]]
    assert pairs(infinite="drop") == [[1, -1], [2, 2], [-1, 0]]
    distance, found = getattr(cf, name)([[0, inf], [0, 9]], [[0, 8]], matching=True)
    assert (distance, found.tolist()) == (inf, [[0, -1], [1, 0]])


@pytest.mark.parametrize("huge", [[], [[1, 1e17]], [[1, 1e300]], [[-1.7e308, 1.7e308]]])
def test_orders_and_grounds_beside_a_huge_bar(huge):
    a = [[0, 2], [10, 14], *huge]
    assert cf.bottleneck(a, huge) == cf.wasserstein(a, huge, inf) == 2
    assert cf.wasserstein(a, huge) == 3
    assert_allclose(cf.wasserstein(a, huge, 2), 5**0.5, 1e-15)
    assert_allclose(cf.wasserstein(a, huge, 1, 2), 3 * 2**0.5, 1e-15)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("kind", ["shifted", "equal births"])
def test_many_huge_bars_do_not_drown_the_others(kind, order):
    a, b = slow.random_pair(kind, np.random.default_rng(0), 700, 601)
    a[:101, 1] = b[:101, 1] = inf
    capped = cf.wasserstein(a, b, order, infinite=1e17)
    assert_allclose(capped, cf.wasserstein(a, b, order), 1e-12)


@pytest.mark.parametrize("scale", [2.0**-900, 2.0**900])
@pytest.mark.parametrize("order", [1, 2, 7, inf])
def test_scaling_the_diagrams_scales_the_distance(pair, scale, order):
    a, b = pair
    scaled = cf.wasserstein(a * scale, b * scale, order)
    assert_allclose(scaled, cf.wasserstein(a, b, order) * scale, 1e-12)


def test_a_high_order_approaches_the_bottleneck_distance():
    a, b = slow.random_pair("uniform", np.random.default_rng(0), 300, 300)
    assert 1 <= cf.wasserstein(a, b, 2000) / cf.bottleneck(a, b) <= 600 ** (1 / 2000)


@every_distance
def test_a_large_offset_changes_nothing(name, pair):
    a, b = (np.round(bars * 1024) for bars in pair)
    assert_allclose(getattr(cf, name)(a + 1e9, b + 1e9), getattr(cf, name)(a, b), 1e-9)


@every_distance
def test_superlevel_diagrams_are_mirror_images(name, pair):
    distance = getattr(cf, name)
    a, b = pair
    a[0, 1] = b[0, 1] = inf
    assert distance(-a, -b) == distance(a, b) > 0
    assert distance(-a, -b, infinite=-5) == distance(a, b, infinite=5)
    assert distance([], -b[1:]) == distance([], b[1:])
    with pytest.raises(ValueError, match=r"cannot be mixed: row 0 of b"):
        distance(a, -b)
    with pytest.raises(ValueError, match=r"cannot be mixed: row 0 of diagrams\[2\]"):
        cf.pairwise([a, [], -b], metric=name)


@every_distance
def test_any_layout_and_type_of_array(name):
    a, b = np.array([[0, 200], [30, 90]]), [[1, 210]]
    expected = getattr(cf, name)(a.astype(float), b)
    for form in (np.asfortranarray(a), a[::-1], a.astype(">f4"), a.astype(np.uint8), a.tolist()):
        assert getattr(cf, name)(form, b) == expected


@every_distance
def test_a_whole_persistence_needs_a_degree(name):
    p, q = cf.rips([[0, 0], [3, 0], [3, 4], [0, 4]]), cf.rips([[0], [1]])
    assert getattr(cf, name)(p, q, degree=1) == getattr(cf, name)([[4, 5]], [])
    assert cf.pairwise([p, q], metric=name, degree=0)[0, 1] == getattr(cf, name)(p[0], q[0])
    with pytest.raises(ValueError, match=r"a is a whole Persistence.*degree=1"):
        getattr(cf, name)(p, q)
    with pytest.raises(ValueError, match="degree must be from 0 to 1 for a, got 2"):
        getattr(cf, name)(p, q, degree=2)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("bottleneck", {}),
        ("wasserstein", {"order": 2, "ground": 2, "infinite": "drop"}),
        ("sinkhorn", {"epsilon": 0.02, "infinite": 3}),
        ("sliced_wasserstein", {"directions": 11}),
    ],
)
def test_pairwise_is_symmetric_and_equals_the_single_distances(name, options):
    rng = np.random.default_rng(0)
    diagrams = [*slow.random_pair("uniform", rng, 30, 30), *slow.random_pair("short", rng, 9, 140)]
    diagrams += [[], [[0, inf], [0, 1]]]
    matrix = cf.pairwise(diagrams, metric=name, **options)
    expected = [[getattr(cf, name)(a, b, **options) for b in diagrams] for a in diagrams]
    assert_array_equal(matrix, expected)
    assert_array_equal(matrix, matrix.T)
    assert_array_equal(cf.pairwise(diagrams[:2], diagrams[1:], name, **options), matrix[:2, 1:])
    assert cf.pairwise([], diagrams, name).shape == (0, 6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cf.bottleneck([[0, 1], [0, np.nan]], []), r"row 1 of a is \(0, nan\)"),
        (lambda: cf.bottleneck([], [[np.nan, 1]]), "not NaN.*row 0 of b"),
        (lambda: cf.bottleneck([[0, 1], [3, 2]], []), "all above.*row 0 of a.*row 1 of a"),
        (lambda: cf.bottleneck([0, 1], []), r"a must be one diagram.*\(2,\)"),
        (lambda: cf.bottleneck([], [], infinite="cap"), "infinite must be 'match', 'drop'"),
        (lambda: cf.bottleneck([], [], infinite=np.nan), "infinite must be a finite death"),
        (lambda: cf.bottleneck([[5, inf]], [], infinite=4), "got 4, and one is born at 5"),
        (lambda: cf.wasserstein([], [], 0.5), "order must be at least 1, got 0.5"),
        (lambda: cf.wasserstein([], [], 1, np.nan), "ground must be at least 1"),
        (lambda: cf.wasserstein([], [], inf, 2), "order must be at most 500 unless ground is inf"),
        (lambda: cf.sinkhorn([], [], 0), "epsilon must be positive"),
        (lambda: cf.sinkhorn([], [], 1e-300), "at least 1e-280, got 1e-300"),
        (lambda: cf.sinkhorn([[0, 2]], [], 1e-12), "epsilon must be at least 2e-08"),
        (lambda: cf.sinkhorn([[0, 1e200]], []), "Scale the diagrams down"),
        (lambda: cf.sliced_wasserstein([], [], 0), "directions must be from 1"),
        (lambda: cf.pairwise([[]], metric="euclidean"), "metric must be one of 'bottleneck'"),
        (lambda: cf.pairwise([[]], "wasserstein"), "Pass it as metric="),
        (lambda: cf.pairwise([[]], order=2), "order is not an option of metric='bottleneck'"),
        (lambda: cf.pairwise([[]], [[], [[0, np.nan]]]), r"row 0 of others\[1\]"),
        (lambda: cf.pairwise(cf.rips([[0]])), "diagrams must be a list of diagrams"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_sinkhorn_warns_if_it_stops_early(pair):
    with pytest.warns(RuntimeWarning, match="Raise max_iter"):
        cf.sinkhorn(*pair, max_iter=2)
    with pytest.warns(RuntimeWarning, match="Raise max_iter"):
        cf.pairwise(pair, metric="sinkhorn", max_iter=2)


def test_a_matrix_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match=r"matrix of distances needs \d+"):
        cf.pairwise([np.empty((0, 2))] * 400_000)


@every_distance
def test_degree_picks_from_the_output_of_a_transformer_and_from_lists(name):
    clouds = list(np.random.default_rng(0).random((2, 30, 2)))
    results = [cf.rips(cloud) for cloud in clouds]
    expected = cf.pairwise([p[1] for p in results], metric=name)
    for several in (cf.RipsPersistence(degrees=1).transform(clouds), list(map(list, results))):
        assert_array_equal(cf.pairwise(several, metric=name, degree=1), expected)
        assert getattr(cf, name)(*several, degree=1) == expected[0, 1] > 0
        with pytest.raises(ValueError, match=r"a is not one diagram.*degree=1"):
            getattr(cf, name)(*several)
        with pytest.raises(ValueError, match=r"degree must be one of \[.*1\] for a, got 2"):
            getattr(cf, name)(*several, degree=2)


@every_distance
@pytest.mark.parametrize("sign", [1, -1])
def test_bars_that_are_there_from_the_start_match_each_other(name, sign):
    distance = getattr(cf, name)
    a = cf.cubical(sign * np.array([-inf, 3, -inf, 9, 5]), superlevel=sign < 0)[0]
    b = cf.cubical(sign * np.array([-inf, 4, -inf, 9, 5]), superlevel=sign < 0)[0]
    assert distance(a, b) == distance(a, b[::-1], infinite=sign * 20) == 1
    assert distance(a, b, infinite="drop") == 0
    assert distance(sign * np.array([[-inf, 3]]), sign * np.array([[3, inf]])) == inf
    assert distance([[inf, inf]], [], infinite=4) == 0


def test_the_gradient_of_a_bar_that_is_there_from_the_start():
    _, of_a, of_b = cf.sinkhorn([[-inf, 3], [-inf, inf]], [[-inf, inf], [-inf, 4]], gradient=True)
    assert of_a.tolist() == [[0, -2], [0, 0]]
    assert of_b.tolist() == [[0, 0], [0, 2]]
