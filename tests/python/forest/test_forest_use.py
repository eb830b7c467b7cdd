import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import coo_array

import cofacet as cf

LINE = [[0], [1], [2], [5], [9]]


def test_tied_merges_are_one_node_and_cuts_respect_them():
    f = cf.rips_forest(LINE)
    assert f.height[5:].tolist() == [1, 3, 4]
    assert f.size[5:].tolist() == [3, 4, 5]
    assert f.cut(n_clusters=3).tolist() == f.cut(n_clusters=4).tolist() == [0, 0, 0, 1, 2]
    assert f.cut(n_clusters=99).tolist() == [0, 1, 2, 3, 4]
    assert f.cut(height=3).tolist() == f.cut(persistence=3).tolist() == [0, 0, 0, 0, 1]
    assert f.cut(height=-1).tolist() == [-1] * 5
    assert cf.rips_forest([[0], [1], [2], [3]]).cut(n_clusters=2).tolist() == [0] * 4


def test_a_deep_tree_needs_no_recursion():
    f = cf.rips_forest(np.arange(5000.0)[:, None] ** 2, max_dim=0)
    assert_array_equal(f.linkage()[:, 2], np.arange(1, 9998, 2))
    assert f.cut(n_clusters=2).tolist() == [0] * 4999 + [1]
    assert sorted(f.leaves) == sorted(f.vertex_order) == list(range(5000))
    assert len(f.simplify(leaves=10).leaves) == 10
    assert_array_equal(pickle.loads(pickle.dumps(f)).parent, f.parent)


def test_points_and_distances_are_told_apart_and_offsets_do_not_matter():
    with pytest.warns(UserWarning, match="distance matrix"):
        assert cf.rips_forest([[0, 3], [3, 0]]).height[-1] == 18**0.5
    assert cf.rips_forest([[0, 3], [3, 0]], metric="precomputed").height[-1] == 3
    rectangle = np.array([[0, 0], [3, 0], [3, 4], [0, 4]]) + 1e9
    assert cf.rips_forest(rectangle).linkage()[:, 2].tolist() == [3, 3, 4]


def test_repeated_points_share_a_leaf_and_trees_join_at_infinity():
    f = cf.rips_forest(coo_array(([0, 2], ([0, 1], [1, 2])), (4, 4)), metric="precomputed")
    assert f.vertex_node.tolist() == [0, 0, 1, 2]
    assert f.linkage()[:, 2].tolist() == [0, 2, np.inf]
    with pytest.raises(ValueError, match="n_clusters must be at least 2"):
        f.cut(n_clusters=1)


def test_infinite_values_and_tiny_inputs():
    f = cf.forest([-np.inf, 3, 1, np.inf, 2])
    assert f.cut(height=np.inf).tolist() == [0, 0, 0, -1, 1]
    assert f.bars(0).tolist() == [[-np.inf, np.inf], [2, np.inf], [1, 3]]
    assert f.linkage()[:, 2].tolist() == [3, 3, np.inf, np.inf]
    assert cf.rips_forest([[1.0]]).linkage().shape == (0, 4)
    nothing = cf.forest([np.inf])
    assert nothing.betti.shape == (0, 1)
    assert nothing.cut(n_clusters=1).tolist() == [-1]


def test_peaks_cluster_by_persistence():
    f = cf.forest([9, 7, 8, 4, 1, 5, 6, 0], superlevel=True)
    assert f.height.tolist() == [9, 8, 7, 6, 1]
    assert f.cut(persistence=2).tolist() == [0, 0, 0, 0, -1, 1, 1, -1]
    path = cf.Complex([[i, i + 1] for i in range(7)])
    g = cf.forest(path, [9, 7, 8, 4, 1, 5, 6, 0], superlevel=True)
    assert_array_equal(g.height, f.height)
    assert_array_equal(g.cut(height=5), [0, 0, 0, -1, -1, 1, 1, -1])


def test_each_cluster_has_its_own_loops_also_with_landmarks():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    X = np.vstack([circle * [1, 0] - 5, circle, circle + np.array([2, 0]), circle + 9])
    for landmarks in (None, 120):
        f = cf.rips_forest(X, landmarks=landmarks, threshold=2)
        assert f.clusters(height=0.8).betti.tolist() == [[1, 0], [1, 2], [1, 1]]
        assert (f.error_bound > 0) == (landmarks is not None)


@pytest.mark.parametrize(
    "make",
    [
        lambda: cf.rips_forest([[0, 0], [3, 0], [3, 4], [0, 4]], field=3),
        lambda: cf.forest([[1, 2, 1], [3, 0, 1], [1, 1, 1]], superlevel=True),
        lambda: cf.forest(cf.Complex([[*"ab"], [*"bc"], [*"ac"]]), [0, 1, 2]),
    ],
)
def test_a_forest_is_stored_with_its_cells(make, tmp_path):
    f = make()
    cf.save(f, tmp_path / "f.cf")
    for g in (cf.load(tmp_path / "f.cf"), pickle.loads(pickle.dumps(f)), copy.deepcopy(f)):
        assert repr(g) == repr(f)
        assert_array_equal(g.betti, f.betti)
        assert_array_equal(g.cut(n_clusters=2), f.cut(n_clusters=2))
        point = f.branches(1)[0], 1, f.bars(1)[0, 0]
        assert_array_equal(g.harmonic_basis(*point)[1], f.harmonic_basis(*point)[1])


def test_arrays_are_read_only_and_outlive_the_forest():
    parent = cf.rips_forest(LINE).parent
    cf.rips_forest(np.eye(5))
    assert parent.tolist() == [5, 5, 5, 6, 7, 6, 7, -1]
    with pytest.raises(ValueError, match="read-only"):
        parent[0] = 0


def test_a_damaged_state_is_refused():
    state = cf.rips_forest(LINE)._state()
    state["forest"]["parent"] = np.array([5, 5, 5, 6, 7, 6, 5, -1])
    with pytest.raises(ValueError, match="node 6"):
        cf.Forest._from_state(state)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: f.cut(), "exactly one"),
        (lambda f: f.cut(height=1, n_clusters=2), "exactly one"),
        (lambda f: f.cut(height=np.nan), "height must be a number"),
        (lambda f: f.cut(persistence=-1), "persistence must be >= 0"),
        (lambda f: f.cut(n_clusters=0), "n_clusters must be at least 1"),
        (lambda f: f.simplify(), "Pass either"),
        (lambda f: f.simplify(leaves=0), "leaves must be >= 1"),
        (lambda f: f.members(8), "one of the 8 nodes"),
        (lambda f: f.members(5, 3), "from 1.0 to before 3.0"),
        (lambda f: cf.forest([[0, np.nan]], max_dim=0), r"image\[0, 1\] is NaN"),
        (lambda f: cf.forest([0, 1], field=4), "field must be a prime"),
        (lambda f: cf.forest(LINE, [0] * 5), "K must be a Complex"),
        (lambda f: cf.forest(cf.Complex([[0, 1]])), "values is missing"),
        (lambda f: cf.forest(cf.Complex([[0, 1]]), [[0, 2], [1]], max_dim=0), "no filtration"),
        (lambda f: cf.rips_forest(LINE, max_dim=0, threshold=-1), "threshold must be"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(cf.rips_forest(LINE))
