"""`cf.plot.strata`."""

import io
from itertools import combinations

import numpy as np
import pytest
from matplotlib.figure import Figure

import clouds
import cofacet as cf


@pytest.fixture
def figure():
    """It must render after the test."""
    made = Figure(layout="constrained")
    yield made
    made.savefig(io.BytesIO(), format="png", dpi=30)


def poset_of(figure):
    """The pairs that lines join, and each stratum's colour."""
    poset = figure.axes[-1]
    names = {text.get_position(): int(text.get_text()) for text in poset.texts}
    pairs = {
        tuple(names[tuple(end)] for end in line) for line in poset.collections[0].get_segments()
    }
    return pairs, {int(t.get_text()): t.get_bbox_patch().get_facecolor() for t in poset.texts}


def test_points_have_the_colour_of_their_stratum_in_the_poset(figure):
    points = clouds.sample("eight", count=500)
    model = cf.Stratifier().fit(points)
    dots = cf.plot.strata(model, ax=figure.add_subplot()).collections[0]
    pairs, colors = poset_of(figure)
    assert (pairs, len(set(colors.values()))) == ({(2, 0), (2, 1)}, 3)
    labels = model.predict(np.asarray(dots.get_offsets()))
    np.testing.assert_allclose(dots.get_facecolors(), [colors[label] for label in labels])


def test_the_poset_has_only_the_covering_pairs(figure):
    strata = cf.stratify(cf.Complex([[0, 1, 2], [0, 3, 4]]))
    cf.plot.strata(strata, ax=figure.add_subplot())
    assert len(strata.order) == 6
    assert poset_of(figure)[0] == {(2, 0), (3, 1), (4, 2), (4, 3)}


def test_a_layout_parts_symmetric_vertices(figure):
    star = cf.stratify(cf.Complex([[0, i] for i in range(1, 7)]))
    dots = cf.plot.strata(star, ax=figure.add_subplot(), poset=False).collections[-1].get_offsets()
    assert len(figure.axes) == 1
    assert min(np.linalg.norm(a - b) for a, b in combinations(np.asarray(dots), 2)) > 0.5


def test_many_strata_are_counted(figure):
    cf.plot.strata(
        cf.stratify(cf.Complex([[0, i] for i in range(1, 200)])), ax=figure.add_subplot()
    )
    names = [label.get_text() for label in figure.axes[-1].get_yticklabels()]
    assert names == ["dim 0\n8 of 200", "dim 1\n8 of 199"]


@pytest.mark.parametrize("projection", [None, "3d"])
def test_a_solid_with_a_tail(figure, projection):
    K = cf.Complex([[0, 1, 2, 3], [3, 4]], np.vstack([np.eye(4, 3), [-1, -1, -1]]))
    ax = cf.plot.strata(cf.stratify(K), ax=figure.add_subplot(projection=projection))
    assert len(ax.collections) == 3


def test_no_clear_strata_are_drawn_as_such(figure):
    with pytest.warns(UserWarning, match="No clear strata"):
        model = cf.Stratifier().fit(np.random.default_rng(0).normal(size=(100, 8)))
    cf.plot.strata(model, ax=figure.add_subplot())
    assert [text.get_text() for text in figure.axes[-1].texts] == ["No strata"]


def test_bad_arguments():
    strata = cf.stratify(cf.Complex([[0, 1]]))
    with pytest.raises(ValueError, match="each of the 2 vertices"):
        cf.plot.strata(strata, np.zeros((3, 2)))
    with pytest.raises(ValueError, match="not fitted"):
        cf.plot.strata(cf.Stratifier())
    with pytest.raises(ValueError, match="got Complex"):
        cf.plot.strata(strata.complex)
