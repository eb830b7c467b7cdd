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
