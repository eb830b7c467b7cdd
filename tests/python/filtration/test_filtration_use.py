"""Conventions, bad input, significant bars, storage and the process."""

import copy
import pickle
import signal
import time

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter

import cofacet as cf

IMAGE = np.array([[0, 5, 1], [2, 5, 3]])
TRIANGLE = cf.Complex([["a", "b", "c"]])


def everything(p):
    parts = [part for k in range(len(p)) for part in (p[k], p.significant(k), *p.pairs(k))]
    parts += [
        part for k in range(len(p)) if len(p[k]) for part in p.cycle(k, -1) + p.cocycle(k, -1)
    ]
    return repr(p), [part.tolist() for part in parts]


def grid_of_triangles(n):
    v = np.arange(n * n).reshape(n, n)
    a, b, c, d = (part.ravel() for part in (v[:-1, :-1], v[1:, :-1], v[:-1, 1:], v[1:, 1:]))
    return cf.Complex(np.r_[np.c_[a, b, d], np.c_[a, c, d]])


@pytest.mark.parametrize(
    "image",
    [
        IMAGE.T,
        IMAGE.tolist(),
        IMAGE[::-1, ::-1],
        IMAGE[:, None, :],
        np.repeat(IMAGE, 2, axis=1)[:, ::2],
        np.asfortranarray(IMAGE, np.uint8),
        *(IMAGE.astype(dtype) for dtype in ["i1", ">u2", "u8", "f2", ">f4", ">f8", object]),
    ],
)
def test_layout_and_type_do_not_matter(image):
    assert cf.cubical(image)[0].tolist() == [[0, np.inf], [1, 5]]


def test_pixels_that_share_a_corner_are_joined():
    assert cf.cubical([[0, 7], [7, 1]])[0].tolist() == [[0, np.inf]]
    assert cf.cubical(~np.eye(3, dtype=bool))[0].tolist() == [[0, np.inf]]


def test_large_integers_are_not_rounded_to_float32():
    assert cf.cubical(IMAGE.astype(np.int32) + 2**30)[0][1].tolist() == [2**30 + 1, 2**30 + 5]


def test_superlevel_sets_are_the_sublevel_sets_of_the_negative():
    image = np.random.default_rng(0).integers(256, size=(9, 8, 7), dtype=np.uint8)
    p, q = cf.cubical(image, superlevel=True), cf.cubical(-image.astype(int))
    assert p[0][0].tolist() == [image.max(), -np.inf]
    for k in range(3):
        assert np.array_equal(p[k], -q[k])
        assert np.array_equal(p.pairs(k), q.pairs(k))
        assert np.array_equal(image[tuple(p.pairs(k)[0].T)], p[k][:, 0])


def test_extreme_values_keep_their_order():
    image = np.random.default_rng(0).integers(600, size=(150, 150))
    levels = np.r_[-np.logspace(300, -300, 300), np.logspace(-300, 300, 300), np.inf]
    for bars, ranks in zip(cf.cubical(levels[image]), cf.cubical(image), strict=True):
        expected = levels[np.minimum(ranks, 600).astype(int)].tolist()
        assert sorted(bars.tolist()) == sorted(expected)
        keys = [(birth - death, birth) for birth, death in bars.tolist()]
        assert keys == sorted(keys)


def test_an_empty_complex_has_no_bars():
    assert [bars.shape for bars in cf.persistence(cf.Complex([]), [])] == [(0, 2)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, 1, 2], [3, 4, np.nan]],), r"image\[1, 2\] is NaN"),
        ((np.ma.masked_equal(IMAGE.astype(np.uint8), 2),), r"image\[1, 0\] is NaN"),
        ((3.0,), "image must have an axis"),
        ((np.zeros((2, 0)),), "axis 1 has length 0"),
        (([1j],), "image must be .* real"),
        ((IMAGE, -1), "max_dim .* got -1"),
        ((IMAGE, 1, 4), "field must be a prime"),
        ((IMAGE, 1, 2, "no"), "superlevel must be True or False"),
    ],
)
def test_a_bad_image(arguments, message):
    with pytest.raises(ValueError, match=message):
        cf.cubical(*arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, np.nan, 1],), r"NaN for the cell \['b'\]"),
        (([[0, 0, 0], [1, np.nan, 1], [2]],), r"NaN for the cell \['a', 'c'\]"),
        (([[0, 0, 0], [1, 3, 1], [2]],), r"\['a', 'c'\] enters at 3.* \['a', 'b', 'c'\] at 2"),
        (([[0, 0, 0], [1, 3, 1], [2]], 0), r"\['a', 'c'\] enters at 3"),
        (([0, 1],), "each of the 3 cells of degree 0, got 2"),
        (([[0, 0, 0], [1, 1, 1]],), "each degree from 0 to 2, got 2"),
        ((np.zeros((3, 1)),), r"one axis, got shape \(3, 1\)"),
        *((([0, 1, 2], None, field), "field must be a prime") for field in (0, 1, 4, 65537)),
    ],
)
def test_bad_values(arguments, message):
    with pytest.raises(ValueError, match=message):
        cf.persistence(TRIANGLE, *arguments)


def test_too_many_cubes_are_refused():
    with pytest.raises(MemoryError, match=r"cubes.*downsample"):
        cf.cubical(np.zeros((2,) * 14))


@pytest.mark.parametrize("sigma", [0, 1, 3])
@pytest.mark.parametrize("shape", [(3000,), (128, 128), (32, 32, 32)], ids=str)
def test_noise_rarely_stands_out(shape, sigma):
    rng = np.random.default_rng(0)
    alarms = []
    for _ in range(25):
        p = cf.cubical(gaussian_filter(rng.normal(size=shape), sigma, mode="wrap"))
        alarms += [np.isfinite(p[k][p.significant(k)]).all(axis=1).any() for k in range(len(p))]
    assert np.mean(alarms) <= 0.05


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (-1e4, 1e-3), (7e9, 1e6)])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_planted_shapes_stand_out_in_any_units(noise, offset, unit):
    x, y = np.indices((96, 96))
    shapes = {
        (3, 0): sum(np.exp(-((x - a) ** 2 + (y - a) ** 2) / 80) for a in (15, 48, 80)),
        (1, 1): np.exp(-((np.hypot(x - 48, y - 48) - 25) ** 2) / 32),
        (1, 0, 1): np.exp(-((np.linalg.norm(np.indices((28,) * 3) - 13.5, axis=0) - 9) ** 2) / 8),
    }
    for counts, shape in shapes.items():
        image = offset + unit * np.random.default_rng(0).normal(shape, noise)
        p = cf.cubical(image, superlevel=True)
        assert tuple(len(p.significant(k)) for k in range(len(p))) == counts
    ring = offset - unit * np.random.default_rng(0).normal(shapes[1, 1], noise)
    assert cf.persistence(grid_of_triangles(96), ring.ravel()).significant(1).tolist() == [0]


@pytest.mark.parametrize(
    "compute",
    [
        lambda values: cf.cubical(values.reshape(6, 6)),
        lambda values: cf.cubical(values.reshape(4, 9).astype(np.uint8), 3, 5, superlevel=True),
        lambda values: cf.persistence(grid_of_triangles(6), values, field=3),
        lambda values: cf.persistence(TRIANGLE, [values[:3], values[:3] + 99, [300]]),
    ],
)
def test_every_copy_is_whole_and_apart_from_the_input(compute, tmp_path):
    values = np.random.default_rng(1).random(36) * 99
    expected, p = everything(compute(values)), compute(values)
    values[:] = 0
    cf.save(p, tmp_path / "p")
    for other in [pickle.loads(pickle.dumps(p)), copy.deepcopy(p), cf.load(tmp_path / "p"), p]:
        assert everything(other) == expected


def test_results_do_not_depend_on_threads():
    rng = np.random.default_rng(0)
    volume, K, values = (
        rng.integers(9, size=(70, 50, 40)),
        grid_of_triangles(300),
        rng.random(90_000),
    )
    results = []
    try:
        for threads in (1, 4):
            cf.set_threads(threads)
            results.append([everything(cf.cubical(volume)), everything(cf.persistence(K, values))])
    finally:
        cf.set_threads(None)
    assert results[0] == results[1]


def test_ctrl_c_stops_the_work_within_a_second():
    volume = np.random.default_rng(0).random((50,) * 4, np.float32)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    start = time.monotonic()
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            cf.cubical(volume)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert time.monotonic() - start < 1.3
    assert len(cf.cubical(IMAGE)[0]) == 2


@pytest.mark.parametrize("labels", ["abc", [0, 1, 2], [(0, 0), (0, 1), (1, 0)]])
def test_values_with_labels_are_read_by_label(labels):
    a, b, c = labels
    K, values = cf.Complex([[a, b], [b, c]]), {b: 7, c: 2, a: -4}
    for given in (values, pd.Series(values)):
        assert cf.persistence(K, given)[0].tolist() == [[-4, np.inf], [2, 7]]
    assert cf.persistence(K, pd.Series([-4, 7, 2], list("xyz")))[0][1].tolist() == [2, 7]
    with pytest.raises(ValueError, match="no entry for the vertex"):
        cf.persistence(K, {a: 0})


def test_a_bar_whose_length_overflows_follows_the_infinite_ones():
    p = cf.cubical([-1e308, 1e308, -1e308, np.inf, 0])
    assert p[0].tolist() == [[-1e308, np.inf], [0, np.inf], [-1e308, 1e308]]


def test_a_cycle_whose_padded_rows_cannot_fit_is_refused():
    rim = np.arange(n := 400_000)
    cone = np.column_stack([np.full(n, n), rim, np.roll(rim, 1)])
    K = cf.Complex.from_polygons([rim, *cone.tolist()])
    with pytest.raises(MemoryError, match="A chain of 400001 cells in rows of 400000"):
        cf.persistence(K, np.zeros(n + 1)).cycle(2, 0)


def test_one_large_polygon_does_not_widen_what_a_result_holds():
    quads = np.arange(4000).reshape(-1, 4)
    K = cf.Complex.from_polygons([*quads.tolist(), range(4000, 9000)])
    p = cf.persistence(K, [np.zeros(9000), np.zeros(9000), np.arange(1001, 0, -1)])
    assert len(stored := pickle.dumps(p)) < 2_000_000  # Padded pairs would take 40 MB.
    assert np.array_equal(pickle.loads(stored).pairs(1)[1], K.cells(2))
