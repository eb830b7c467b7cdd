"""`cf.plot`: what is drawn is what was computed."""

import io

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import cofacet as cf
import planted

matplotlib.use("agg")
RECTANGLE = [[0, 0], [3, 0], [3, 4], [0, 4]]


@pytest.fixture
def ax():
    """Axes that must render after the test."""
    figure = Figure()
    yield figure.add_subplot()
    figure.savefig(io.BytesIO(), format="png", dpi=30)


def test_diagram_has_a_point_for_each_bar_with_the_infinite_one_on_top(ax):
    assert cf.plot.diagram(cf.rips(RECTANGLE, max_dim=2), ax=ax) is ax
    pieces, loops, voids = (points.get_offsets() for points in ax.collections)
    assert_allclose(pieces, [[0, 5.5], [0, 4], [0, 3], [0, 3]])
    assert_array_equal(loops, [[4, 5]])
    assert len(voids) == 0


def test_diagram_of_an_analysis_enlarges_its_findings(ax):
    cf.plot.diagram(cf.analyze(planted.circle(200)).persistence, ax=ax)
    sizes = ax.collections[1].get_sizes()
    assert sizes[0] > sizes[1:].max()


def test_barcode_states_how_many_bars_it_leaves_out(ax):
    assert cf.plot.barcode(cf.rips(RECTANGLE, max_dim=2), max_bars=2, ax=ax) is ax
    spans = [[line[:, 0].tolist() for line in lines.get_segments()] for lines in ax.collections]
    assert spans == [[[0, 5.5], [0, 4]], [[4, 5]], []]
    assert "2 of 4" in ax.get_yticklabels()[0].get_text()


@pytest.mark.parametrize("draw", [cf.plot.diagram, cf.plot.barcode])
def test_one_point_on_a_new_figure(draw):
    import matplotlib.pyplot as plt

    ax = draw(cf.rips([[1.0]]))
    assert ax.get_xlim()[1] > 1
    plt.close(ax.figure)


def test_cycle_in_the_plane_is_drawn_on_the_columns(ax):
    X = planted.circle(60)
    p = cf.rips(X)
    assert cf.plot.cycle(p, X, ax=ax) is ax
    assert_array_equal(ax.collections[-1].get_segments(), X[p.cycle(1, 0)[0]])


def test_cycle_is_seen_in_its_own_plane(ax):
    circle = planted.circle(60, noise=0)
    X = np.hstack([np.zeros((60, 3)), circle])
    X = np.vstack([X, [[50, 0, 0, 0, 0], [0, 50, 0, 0, 0]]])
    cf.plot.cycle(cf.rips(X), X, ax=ax)
    seen = ax.lines[0].get_xydata()[:60]
    assert_allclose(seen - seen[0], circle - circle[0], atol=1e-9)


@pytest.mark.parametrize("k", [0, 2])
@pytest.mark.parametrize("projection", [None, "3d"])
def test_cycles_of_other_degrees(k, projection):
    X = planted.sphere(60)
    p = cf.rips(X, max_dim=2)
    ax = cf.plot.cycle(p, X, k, ax=Figure().add_subplot(projection=projection))
    ax.figure.savefig(io.BytesIO(), format="png", dpi=30)
    assert len(ax.lines[-1].get_xdata()) == len(np.unique(p.cycle(k, 0)[0]))


def test_cycle_needs_a_row_for_each_point():
    with pytest.raises(ValueError, match="X must have shape"):
        cf.plot.cycle(cf.rips(RECTANGLE), RECTANGLE[:3])


def test_a_loop_that_a_threshold_cuts_off_is_drawn_beyond_the_threshold(ax):
    cf.plot.diagram(cf.rips(planted.circle(200), threshold=1.5), ax=ax)
    assert ax.collections[1].get_offsets()[:, 1].max() > 1.5


@pytest.mark.parametrize("draw", [cf.plot.diagram, cf.plot.barcode])
def test_an_analysis_is_drawn_and_an_array_is_refused(ax, draw):
    assert draw(cf.analyze(planted.circle(50)), ax=ax) is ax
    with pytest.raises(ValueError, match="p must be a result"):
        draw(np.array([[0.0, 1.0]]), ax=ax)


@pytest.mark.parametrize("superlevel", [False, True])
def test_negative_and_falling_bars_are_in_view(ax, superlevel):
    sign = -1 if superlevel else 1
    p = cf.cubical(sign * np.array([-50, -30, -40, -35]), superlevel=superlevel)
    cf.plot.diagram(p, ax=ax)
    points = ax.collections[0].get_offsets()
    assert_allclose(points, sign * np.array([[-50, -28], [-40, -30]]))
    assert ax.get_xlim()[0] < points.min() < points.max() < ax.get_xlim()[1] < points.max() + 3
    ax.clear()
    cf.plot.barcode(p, ax=ax)
    assert_allclose(np.array(ax.collections[0].get_segments())[:, :, 0], points)
    assert ax.get_xlabel() == "Value"


def test_a_cycle_on_an_image_goes_round_its_pixel(ax):
    image = np.ones((3, 5))
    image[1, 3] = 9
    cf.plot.cycle(cf.cubical(image), ax=ax)
    corners = np.concatenate(ax.collections[-1].get_segments())
    assert (corners.min(axis=0) < (3, 1)).all()
    assert (corners.max(axis=0) > (3, 1)).all()
    assert_array_equal(ax.images[0].get_array(), image)


def test_a_cycle_on_a_mesh_is_drawn_at_its_positions(ax):
    K = cf.Complex([[0, 1], [1, 2], [2, 3], [3, 0], [0, 4]], [*RECTANGLE, [9, 9]])
    part = K.subcomplex(vertices=[0, 1, 2, 3])
    cf.plot.cycle(cf.persistence(part, [0, 1, 2, 3]), ax=ax)
    corners = np.concatenate(ax.collections[-1].get_segments())
    assert_array_equal(np.unique(corners, axis=0), sorted(RECTANGLE))


@pytest.mark.parametrize("projection", [None, "3d"])
@pytest.mark.parametrize("degree", [0, 1, 2])
def test_every_degree_of_a_surface_and_of_a_volume_is_drawn(projection, degree):
    K = cf.Complex.from_polygons(*planted.quad_surface(6))
    volume = np.random.default_rng(0).random((6, 6, 6))
    for p in (cf.persistence(K, K.points[:, 0]), cf.cubical(volume)):
        ax = cf.plot.cycle(p, k=degree, ax=Figure().add_subplot(projection=projection))
        ax.figure.savefig(io.BytesIO(), format="png", dpi=20)
        assert f"from {p[degree][0, 0]:.3g}" in ax.get_title()
