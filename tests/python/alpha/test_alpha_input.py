"""Awkward input, known shapes, and alpha persistence as part of a process."""

import copy
import itertools
import math
import os
import pickle
import signal
import threading
import time

import numpy as np
import pytest

import cofacet as cf
import planted

RECTANGLE = np.array([[0.0, 0], [3, 0], [3, 4], [0, 4]])
ITS_BARS = [[[0, math.inf], [0, 2], [0, 1.5], [0, 1.5]], [[2, 2.5]]]


def bars(p):
    return [diagram.tolist() for diagram in p]


def everything(p):
    parts = [part for k in range(len(p)) for part in (p[k], p.significant(k), *p.pairs(k))]
    return [part.tolist() for part in (*parts, *p.cycle(1, 0), *p.cocycle(1, 0))]


@pytest.mark.parametrize(
    "X",
    [
        np.asfortranarray(RECTANGLE),
        np.repeat(RECTANGLE, 2, axis=1)[::-1, ::2],
        np.broadcast_to(RECTANGLE, (4, 2)),
        RECTANGLE.astype(">f8"),
        RECTANGLE.astype(np.uint8),
        RECTANGLE.tolist(),
        RECTANGLE + 1e9,
    ],
)
def test_layout_type_and_offset_do_not_matter(X):
    before = copy.deepcopy(X)
    assert bars(cf.alpha(X)) == ITS_BARS
    assert np.array_equal(X, before)


@pytest.mark.parametrize("scale", [2.0**-1060, 2.0**-500, 2.0**1000])
def test_scaling_the_points_scales_the_bars(scale):
    assert bars(d / scale for d in cf.alpha(RECTANGLE * scale)) == ITS_BARS


def test_tiny_input():
    assert bars(cf.alpha([[1, 2]])) == bars(cf.alpha([[1, 2]] * 3)) == [[[0, math.inf]], []]
    assert bars(cf.alpha([[0], [2]])) == bars(cf.alpha([[0], [2]], 0)) == [[[0, math.inf], [0, 1]]]
    assert cf.alpha([[0], [2]], 5)[5].shape == (0, 2)


def test_the_corners_of_a_cube_in_any_order():
    corners = np.array(list(itertools.product([0, 2], repeat=3)))
    expected = [[[0, math.inf]] + [[0, 1]] * 7, [[1, math.sqrt(2)]] * 5, [[2**0.5, math.sqrt(3)]]]
    for seed in range(50):
        assert bars(cf.alpha(np.random.default_rng(seed).permutation(corners))) == expected


@pytest.mark.parametrize(("side", "d"), [(60, 2), (20, 3), (5, 4)])
@pytest.mark.parametrize(("spacing", "offset"), [(1, 0), (0.1, 0), (0.1, 1e9)])
def test_a_grid_has_no_bars_of_rounding_length(side, d, spacing, offset):
    nodes = np.random.default_rng(0).permutation(np.indices([side] * d).reshape(d, -1).T)
    alive = 1
    for k, diagram in enumerate(cf.alpha(nodes * spacing + offset)):
        # The k-cubes that end no bar start one.
        alive = math.comb(d, k) * (side - 1) ** k * side ** (d - k) - alive
        finite = diagram[np.isfinite(diagram[:, 1])]
        assert len(finite) == alive
        np.testing.assert_allclose(finite / spacing, [np.sqrt([k, k + 1]) / 2] * alive, rtol=1e-5)


def test_integer_points_on_a_sphere_have_one_void():
    nodes = np.indices([41] * 3).reshape(3, -1).T - 20
    assert cf.alpha(nodes[(nodes**2).sum(axis=1) == 341])[2][:, 1].tolist() == [math.sqrt(341)]


def test_flat_and_repeated_points_keep_their_row_numbers():
    X = np.column_stack([RECTANGLE, [7] * 4])
    assert bars(cf.alpha(X)) == [*ITS_BARS, []]
    p = cf.alpha(X[[0, 0, 1, 2, 1, 3]])
    assert bars(p) == [*ITS_BARS, []]
    assert p.cycle(1, 0)[0].tolist() == [[0, 2], [0, 5], [2, 3], [3, 5]]
    assert p.cocycle(0, 0)[0].ravel().tolist() == list(range(6))
    assert cf.alpha([[0, 0, 0], [1, 2, 2], [3, 6, 6]])[0][:, 1].tolist() == [math.inf, 3, 1.5]


def test_only_the_dimensions_spanned_count():
    X = np.random.default_rng(0).integers(-99, 99, (200, 2))
    assert bars(cf.alpha(np.tile(X, 16), 1)) == bars(cf.alpha(4 * X))
    assert len(cf.alpha(np.eye(9))[7]) == 1


def test_the_threshold_is_inclusive():
    assert cf.alpha(RECTANGLE, threshold=2)[1].tolist() == [[2, math.inf]]
    below = cf.alpha(RECTANGLE, threshold=np.nextafter(2, 0))
    assert bars(below) == [[[0, math.inf]] * 2 + [[0, 1.5]] * 2, []]


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[0, 1], [np.nan, 2]], {}, "row 1, column 0 is NaN"),
        ([[0, np.inf]], {}, "row 0, column 1 is inf"),
        (np.empty((0, 3)), {}, r"shape \(0, 3\)"),
        (np.empty((3, 0)), {}, r"shape \(3, 0\)"),
        ([1, 2, 3], {}, r"shape \(3,\).*reshape"),
        (np.eye(10), {}, "more than 8 dimensions.*cf.rips"),
        (RECTANGLE, {"max_dim": -1}, "max_dim.*-1"),
        (RECTANGLE, {"threshold": np.nan}, "threshold.*radius"),
        (RECTANGLE, {"field": 4}, "field.*4"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        cf.alpha(X, **options)


def test_a_bad_scale_is_named_and_distances_warn():
    with pytest.raises(ValueError, match=r"scale.*-1"):
        cf.Complex.from_alpha(RECTANGLE, -1)
    with pytest.warns(UserWarning, match="distance matrix"):
        cf.alpha(np.linalg.norm(RECTANGLE[:, None] - RECTANGLE, axis=2))


@pytest.mark.parametrize(
    ("X", "counts"),
    [
        (np.random.default_rng(0).random((3000, 2)), [1, 0]),
        (np.random.default_rng(0).normal(size=(3000, 3)), [1, 0, 0]),
        (planted.circle(200), [1, 1]),
        (np.vstack([planted.circle(200), planted.circle(200, 1) + 5] * 2), [2, 2]),
        (planted.sphere(1000), [1, 0, 1]),
        (planted.torus(3000), [1, 2, 1]),
    ],
)
def test_significant_bars_are_the_shape(X, counts):
    p = cf.alpha(X)
    assert [len(p.significant(k)) for k in range(len(p))] == counts


def test_noise_rarely_has_a_significant_bar():
    results = [cf.alpha(np.random.default_rng(seed).random((300, 3))) for seed in range(20)]
    assert sum(len(p.significant(1)) + len(p.significant(2)) for p in results) <= 1


def test_a_loop_that_outlives_the_threshold_is_significant():
    assert cf.alpha(planted.circle(200, noise=0), threshold=0.8).significant(1).tolist() == [0]


def test_copies_keep_only_the_points_and_give_the_same_answers(tmp_path):
    p = cf.alpha(planted.torus(300), threshold=0.9, field=3)
    size, expected = len(pickle.dumps(p)), everything(p)
    assert len(pickle.dumps(p)) == size
    cf.save(p, tmp_path / "p.cofacet")
    for other in pickle.loads(pickle.dumps(p)), copy.deepcopy(p), cf.load(tmp_path / "p.cofacet"):
        assert everything(other) == expected
        assert repr(other) == repr(p)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forks_change_nothing():
    X = np.random.default_rng(0).integers(0, 30, (5000, 3)) / 10
    try:
        cf.set_threads(1)
        expected = everything(cf.alpha(X))
        cf.set_threads(4)
        assert everything(cf.alpha(X)) == expected
        if (child := os.fork()) == 0:
            try:
                os._exit(everything(cf.alpha(X)) != expected)
            finally:
                os._exit(2)
        assert os.waitpid(child, 0)[1] == 0
    finally:
        cf.set_threads(0)


@pytest.mark.parametrize("shape", [(1_000_000, 3), (100, 8)])
def test_ctrl_c_stops_the_work_within_a_second(shape):
    X = np.random.default_rng(0).random(shape)
    sent = []

    def interrupt():
        sent.append(time.monotonic())
        signal.raise_signal(signal.SIGINT)

    # The timer is a Python thread, so it fires only if the call lets other threads run.
    threading.Timer(0.3, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        all(map(cf.alpha, itertools.repeat(X)))
    assert time.monotonic() - sent[0] < 1
    assert bars(cf.alpha(RECTANGLE)) == ITS_BARS


def skew_lines(n):
    X = np.zeros((n, 3))
    X[::2, 0] = X[1::2, 1] = np.random.default_rng(0).random(n // 2) - 0.5
    X[::2, 2] = 1
    return X


@pytest.mark.parametrize("X", [skew_lines(600_000), np.random.default_rng(0).random((500_000, 8))])
def test_a_triangulation_that_cannot_fit_is_refused(X):
    with pytest.raises(MemoryError, match=rf"{len(X)} points.* GB.*cf\.rips"):
        cf.alpha(X)
