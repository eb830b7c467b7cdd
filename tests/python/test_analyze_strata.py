"""Junctions, strata and the angles around loops in `cf.analyze`."""

import json
import pickle
from itertools import combinations

import numpy as np
import pytest

import clouds
import cofacet as cf
import planted

RP2 = [list(map(int, f"{t:03}")) for t in (12, 23, 34, 45, 15, 124, 235, 134, 245, 135)]


def meeting(result):
    """For each junction its dimension, and the number of pieces that meet there."""
    strata = result.strata
    return [
        (strata.dims[i], sum(strata.kinds[j] == "regular" for j in strata.touching(i)))
        for i in strata.junctions
    ]


def agreement(angles, truth):
    """1 if they are equal but for a turn or a reflection."""
    return max(abs(np.exp(1j * (angles + sign * truth)).mean()) for sign in (1, -1))


@pytest.mark.parametrize(
    ("name", "expected", "axes"),
    [("eight", (0, 2), np.s_[:]), ("squares", (1, 4), np.s_[1:]), ("branches", (0, 3), np.s_[:])],
)
def test_junctions_are_found_where_they_are(name, expected, axes):
    points = clouds.sample(name)
    result = cf.analyze(points, max_dim=0)
    assert meeting(result) == [expected]
    assert "1 junction" in repr(result).splitlines()[0]
    assert np.median(np.linalg.norm(points[result.labels["junction"], axes], axis=1)) < 0.25


def test_quiet_columns_do_not_hide_a_branch_point():
    rng = np.random.default_rng(0)
    points = rng.normal(0, 0.02, (600, 12))
    points[:, :2] += clouds.three_branches(rng, 600, columns=2)
    result = cf.analyze(points, max_dim=0)
    assert (meeting(result), result.view) == ([(0, 3)], "as_given")


def test_rows_beyond_the_sample_follow_their_neighbours():
    points = clouds.sample("eight", count=30_000)
    points[7] = np.nan
    result = cf.analyze(points, max_dim=0)
    labels = result.labels["stratum"]
    assert labels[7] == -1
    left, right = (set(labels[side * points[:, 0] > 0.3].tolist()) for side in (-1, 1))
    assert sorted([*left, *right]) == [0, 1]
    assert result.strata.sizes == tuple(np.bincount(labels[labels >= 0]))


def test_distances_have_junctions_too():
    points = clouds.sample("eight", count=500)
    distances = np.linalg.norm(points[:, np.newaxis] - points, axis=2)
    assert meeting(cf.analyze(distances, metric="precomputed", max_dim=0)) == [(0, 2)]


@pytest.mark.parametrize("columns", [2, 3, 10])
@pytest.mark.parametrize("noise", ["normal", "uniform", "standard_cauchy", "laplace"])
def test_noise_has_no_junction(noise, columns):
    result = cf.analyze(getattr(np.random.default_rng(1), noise)(size=(800, columns)), max_dim=0)
    assert result.to_dict()["strata"]["strata"] == []
    assert set(result.labels["stratum"]) == {-1}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tables/penguins.csv", []),
        ("tables/winequality-red.csv", []),
        ("clouds/cyclooctane.npy", [(1, 3), (1, 3)]),
    ],
)
def test_public_tables(data, name, expected):
    assert meeting(cf.analyze(data / name, max_dim=0)) == expected


@pytest.mark.parametrize("rows", [200, 12_000])
def test_each_row_gets_its_angle(rows):
    points = planted.circle(rows)
    points[5] = np.nan
    angles = cf.analyze(points, landmarks=200).labels["angle_1"]
    assert np.flatnonzero(np.isnan(angles)).tolist() == [5]
    truth = np.arctan2(points[:, 1], points[:, 0])
    assert agreement(np.delete(angles, 5), np.delete(truth, 5)) > 0.97


@pytest.mark.parametrize("seed", range(4))
def test_loops_of_like_length_each_get_their_own_angle(seed):
    points = clouds.sample("eight", seed)
    result = cf.analyze(points)
    assert len(result.loops) == 2
    for loop in result.loops:
        around = loop.angles[loop.rows]
        assert planted.turns(np.column_stack([np.cos(around), np.sin(around)])) == 1
        is_beyond = points[:, 0] * points[loop.rows, 0].mean() < -0.3
        assert agreement(loop.angles[is_beyond], 0) > 0.99


def test_rows_of_another_piece_get_no_angle():
    far = np.random.default_rng(0).normal(10, 0.05, (50, 2))
    result = cf.analyze(np.vstack([planted.circle(200), far]), scale="none")
    assert np.flatnonzero(np.isnan(result.labels["angle_1"])).tolist() == list(range(200, 250))


def test_a_projective_plane_gives_no_angle_and_says_so():
    x, y, z = planted.sphere(400).T
    points = np.column_stack([x * x, y * y, z * z, *(2**0.5 * np.array([x * y, y * z, z * x]))])
    distances = np.linalg.norm(points[:, np.newaxis] - points, axis=2)
    result = cf.analyze(distances, metric="precomputed", max_dim=1)
    assert [loop.angles for loop in result.loops] == [None]
    assert "No angle was found" in " ".join(repr(result).split())
    assert np.isnan(result.labels["angle_1"]).all()


def test_a_complex_has_strata_and_defects():
    K = cf.Complex([*combinations("abcd", 3), *combinations("aefg", 3)])
    result = cf.analyze(K)
    found = json.loads(json.dumps(result.to_dict()))["strata"]
    assert [(s["shape"], s["n_strata"], s["n_cells"]) for s in found["shapes"]] == [
        ("disc", 2, 8),
        ("point", 1, 1),
    ]
    assert [(group["kind"], group["cells"]) for group in found["defects"]] == [("pinch", [["a"]])]
    assert result.labels["stratum"].tolist() == [2, 0, 0, 0, 1, 1, 1]
    assert "2 surfaces and 1 point" in " ".join(repr(result).split())


def test_strata_that_would_take_long_are_left_out():
    result = cf.analyze(cf.Complex([range(17)]), max_dim=0)
    assert (result.strata, result.to_dict()["strata"]) == (None, None)
    assert "cofacet stratify" in " ".join(repr(result).split())


def test_a_closed_manifold_is_no_finding():
    result = cf.analyze(cf.Complex(RP2))
    assert (len(result.strata), result.strata_sketch, "strata" in repr(result)) == (1, "", False)


@pytest.mark.parametrize("data", [clouds.sample("eight", count=500), cf.Complex(RP2[1:])])
def test_strata_and_angles_are_saved(data, tmp_path):
    result = cf.analyze(data)
    cf.save(result, tmp_path / "result")
    for copy in (cf.load(tmp_path / "result"), pickle.loads(pickle.dumps(result))):
        assert copy.to_dict() == result.to_dict()
        assert copy.labels.tobytes() == result.labels.tobytes()
