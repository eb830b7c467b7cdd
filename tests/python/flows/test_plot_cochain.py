import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

import cofacet as cf

SQUARE = cf.Complex([[0, 1, 2], [0, 2, 3]], [[0, 0], [2, 0], [2, 2], [0, 2]])
CLOUD = np.random.default_rng(0).random((500, 5))
COMPLEXES = {
    "flat": SQUARE,
    "fine": cf.Complex.from_alpha(CLOUD[:, :2]),
    "curved": cf.Complex.from_alpha(CLOUD[:, :2]).with_points(CLOUD[:, :3]),
    "solid": cf.Complex.from_alpha(CLOUD[:20, :3]),
    "wide": SQUARE.with_points(CLOUD[:4]),
    "polygons": cf.Complex.from_polygons([[0, 1, 2, 3], [0, 3, 4]], CLOUD[:5, :3]),
    "general": cf.Complex.from_boundaries([SQUARE.boundary(1), SQUARE.boundary(2)]),
    "named": cf.Complex([["a", "b", "c"], ["c", "d"], ["e"]]),
}


def draw(a, projection=None, **options):
    return cf.plot.cochain(a, ax=Figure((2, 2)).add_subplot(projection=projection), **options)


@pytest.mark.parametrize("name", COMPLEXES)
def test_every_degree_on_every_kind_of_complex(name):
    K = COMPLEXES[name]
    for k in range(3):
        for projection, size in ((None, 1), ("3d", 1), (None, 0)):
            ax = draw(
                K.cochain(k, size * np.cos(np.arange(K.shape[k]))), projection, colorbar=False
            )
            ax.figure.draw_without_rendering()
            assert ax.collections


def test_arrows_follow_the_flow_as_the_caller_gave_it():
    ax = draw(SQUARE.cochain(1, [3], cells=[[2, 1]]))
    (dart,) = ax.collections[-1].get_paths()
    tip, _, back = dart.vertices[:3]
    assert tip[0] == back[0] == 2
    assert tip[1] < 1 < back[1]


def test_a_rotation_has_one_positive_curl_however_faces_are_stored():
    K = cf.Complex([[0, 1, 2], [0, 1, 3]], [[0, 0], [2, 0], [0, 1], [0, -3]])
    ax = draw(K.d(K.flat(K.points[:, ::-1] * [-1, 1])))
    assert_allclose(*ax.collections[0].get_facecolor())
    assert ax.figure.axes[1].get_ylim()[0] == pytest.approx(2)


def test_a_layout_keeps_twins_apart():
    K = cf.Complex([list("abc"), list("bcd"), list("de"), list("ef"), list("fa")])
    assert pdist(draw(K.cochain(0, np.arange(6))).collections[-1].get_offsets()).min() > 0.5


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        ([1, 2], {}, "must be a Cochain"),
        (SQUARE.cochain(0, 1, dual=True), {}, "must be primal"),
        (SQUARE.cochain(0, np.eye(4)), {}, "channel must be from 0 to 3, got None"),
        (SQUARE.cochain(0, 1), {"X": np.eye(3)}, "each of the 4 vertices"),
    ],
)
def test_bad_input(a, options, message):
    with pytest.raises(ValueError, match=message):
        draw(a, **options)
