import copy
import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cofacet as cf

GAMES = [("Ada", "Ben", 2), ("Cy", "Ben", -1), ("Cy", "Ada", 1), ("Di", "Cy", 0), ("Ben", "Ada", 1)]


def dense_reference(pairs, margins, weights):
    """Scores, shares, harmonic part and every triangle's curl, by dense least squares."""
    n = pairs.max() + 1
    total, sums = np.zeros((2, n, n))
    np.add.at(total, tuple(pairs.T), weights)
    np.add.at(sums, tuple(pairs.T), weights * margins)
    total, sums = total + total.T, sums - sums.T
    first, second = np.nonzero(np.triu(total))
    y, root = sums[first, second] / total[first, second], np.sqrt(total[first, second])
    number = {edge: i for i, edge in enumerate(zip(first, second, strict=True))}
    triangles = [t for t in combinations(range(n), 3) if {*combinations(t, 2)} <= number.keys()]
    curl = np.zeros((len(triangles), len(y)))
    for row, triangle in zip(curl, triangles, strict=True):
        row[[number[edge] for edge in combinations(triangle, 2)]] = 1, -1, 1
    gradient = (np.eye(n)[first] - np.eye(n)[second]) * root[:, None]
    scores = np.linalg.lstsq(gradient, root * y)[0]
    values, vectors = np.linalg.eigh((curl / root).T @ (curl / root))
    span = vectors[:, values > 1e-9]
    parts = [gradient @ scores, span @ (span.T @ (root * y))]
    parts.append(root * y - sum(parts))
    shares = [part @ part / (root**2 @ y**2) for part in parts]
    return scores, shares, parts[2] / root, np.sort(np.abs(curl @ y))[::-1]


def graph(kind, random):
    pairs = np.column_stack(np.triu_indices(45 if "band" in kind else 24, 1))
    apart = np.minimum(np.diff(pairs), 45 - np.diff(pairs))[:, 0]
    return {
        "complete": pairs,
        "sparse": pairs[random.random(len(pairs)) < 0.25],
        "dense": pairs[random.random(len(pairs)) < 0.9],
        "band": pairs[apart <= 11],
        "band with handles": np.vstack([pairs[apart <= 11], [[0, 45], [45, 20], [3, 25]]]),
        "leagues": pairs[pairs[:, 0] % 3 == pairs[:, 1] % 3],
    }[kind]


def test_a_triangle_beside_a_square():
    r = cf.hodge_rank([(1, 0, 1), (2, 0, 1), (4, 0, 2), (2, 1, 1), (3, 2, 1), (4, 3, 1)])
    assert_allclose(55 * r.scores, [-63, -33, -3, 32, 67])
    assert_allclose(np.multiply(297, r.shares), [270, 11, 16])
    assert r.ranking.tolist() == [4, 3, 2, 1, 0]
    assert (r.worst_triangles.tolist(), r.curls.tolist()) == ([[0, 2, 1]], [1])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "kind", ["complete", "sparse", "dense", "band", "band with handles", "leagues"]
)
def test_against_dense_least_squares(kind, seed):
    random = np.random.default_rng(seed)
    pairs = graph(kind, random)
    pairs = random.permuted(random.permutation(np.vstack([pairs, pairs[::3]])), axis=1)
    margins, weights = random.normal(size=len(pairs)), random.uniform(0.2, 5, len(pairs))
    r = cf.hodge_rank(pairs, margins, weights)
    scores, shares, harmonic, curls = dense_reference(pairs, margins, weights)
    assert_allclose(r.scores, scores, atol=1e-8)
    assert_allclose(r.shares, shares, atol=1e-8)
    assert_allclose(r.global_parts, harmonic, atol=1e-7)
    assert_allclose(r.curls, curls[:10])
    assert_array_equal(r.worst_pairs, np.argsort(-r.weights * r.residuals**2)[:10])
    margin = dict(zip(map(tuple, r.pairs), r.margins, strict=True))
    margin |= {(b, a): -value for (a, b), value in margin.items()}
    around = [margin[a, b] + margin[b, c] + margin[c, a] for a, b, c in r.worst_triangles]
    assert_allclose(around, r.curls)


def test_a_dense_projective_plane_has_no_hole():
    faces = ["012", "023", "034", "045", "015", "124", "235", "134", "245", "135"]
    cells = sorted({c for face in faces for k in (1, 2, 3) for c in combinations(face, k)})
    nested = [(i, j) for i, a in enumerate(cells) for j, b in enumerate(cells) if {*a} <= {*b}]
    pairs = np.array(
        [(4 * i + s, 4 * j + t) for i, j in nested for s in range(4) for t in range(4)]
    )
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    r = cf.hodge_rank(pairs, np.random.default_rng(0).normal(size=len(pairs)))
    assert r.shares.globally_cyclic < 1e-15 < r.shares.locally_cyclic


def test_all_pairs_of_many_items_need_no_triangles():
    pairs = np.column_stack(np.triu_indices(1000, 1))
    r = cf.hodge_rank(pairs)
    assert_allclose(r.scores, (999 - 2 * np.arange(1000)) / 1000)
    assert r.shares.globally_cyclic == 0
    assert_array_equal(r.curls, np.ones(10))
    assert 1 < r.curl_bound <= 3  # Every triangle ties, so the search is cut short and says so.


@pytest.mark.parametrize(
    ("rows", "shares"),
    [
        ([(0, 1, 0.1), (1, 2, 0.2), (0, 2, 0.1 + 0.2)], [1, 0, 0]),
        ([(0, 1), (1, 2), (2, 0)], [0, 1, 0]),
        ([(0, 1), (1, 2), (2, 3), (3, 0)], [0, 0, 1]),
        ([(0, 1), (1, 0)], [1, 0, 0]),
    ],
)
def test_pure_parts(rows, shares):
    r = cf.hodge_rank(rows)
    assert_allclose(r.shares, shares, atol=1e-12)
    assert len(r.curls) == shares[1]
    assert (len(r.worst_pairs) == 0) == shares[0]


def test_components_rank_apart_and_a_zero_weight_joins_nothing():
    r = cf.hodge_rank([("a", "b"), ("z", "y"), ("y", "x"), ("b", "z")], weights=[1, 1, 1, 0])
    assert r.ranking.tolist() == ["z", "y", "x", "a", "b"]
    assert r.components.tolist() == [1, 1, 0, 0, 0]
    assert_allclose(r.scores, [0.5, -0.5, -1, 0, 1], atol=1e-12)
    assert "2 components" in repr(r)


def test_every_form_of_input():
    expected = cf.hodge_rank(GAMES)
    pairs, margins = np.array([row[:2] for row in GAMES]), [row[2] for row in GAMES]
    forms = [iter(GAMES)], [pd.DataFrame(GAMES)], [pairs, margins], [np.array(GAMES)]
    for form in forms:
        assert_array_equal(cf.hodge_rank(*form).scores, expected.scores)
    for labels in ([-5, 0, 7, 10**15], [1, 2, "a", ("b", 1)], [1.0, 2.0, 3.0, 4.0]):
        name = dict(zip(["Ada", "Ben", "Cy", "Di"], labels, strict=True))
        r = cf.hodge_rank([(name[a], name[b], margin) for a, b, margin in GAMES])
        assert [r[label] for label in labels] == expected.scores.tolist()
    for unit in (1e300, 1e-300):
        r = cf.hodge_rank(pairs, np.multiply(unit, margins), np.full(5, unit))
        assert_allclose(r.scores, unit * expected.scores)
        assert_allclose(r.shares, expected.shares)
    for copied in (pickle.loads(pickle.dumps(expected)), copy.deepcopy(expected)):
        assert repr(copied) == repr(expected)
        assert_array_equal(copied.pairs, expected.pairs)


def test_threads_change_nothing():
    random = np.random.default_rng(0)
    pairs = random.integers(0, 1500, (40_000, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    found = []
    for threads in (1, 4):
        cf.set_threads(threads)
        found.append(cf.hodge_rank(pairs))
    cf.set_threads(0)
    assert_array_equal(found[0].global_parts, found[1].global_parts)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[]], "no rows"),
        ([[(1, 2, 3, 4)]], "rows of 4 entries"),
        ([[(1, 2), (1, 2, 3)]], "rows of 2 and 3 entries"),
        ([["ab", "bc"]], "rows of 1 entries"),
        ([{(1, 2): 3}], "got a dict"),
        ([[(0, 1), (1, 1)]], "comparison 1 compares an item with itself"),
        ([[(0, 1, np.nan)]], "comparison 0 has the margin nan"),
        ([[("a", None)]], r"bad item \(None\)"),
        ([np.array([[0.5, 1]])], r"bad item \(0.5\)"),
        ([[(0, 1, 1)], [1]], "Drop one"),
        ([[(0, 1)], [1, 2]], "margins must have a number for each of the 1"),
        ([[(0, 1)], None, [-1]], "weights must be finite and >= 0, got -1"),
        ([[(0, 1)], None, [0]], "weights are all 0"),
        ([pd.DataFrame({"loser": [0], "winner": [1]})], "Reorder"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        cf.hodge_rank(*arguments)
