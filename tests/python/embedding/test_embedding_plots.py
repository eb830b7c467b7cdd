import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

import cofacet as cf
from loop_cases import saddle, sample

X = sample(saddle, 0, 60)
Y = X[:, :2]


def axes(**options):
    return Figure().add_subplot(**options)


def names_in(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_each_point_has_its_own_distortion_and_the_loop_runs_through_its_rows():
    fidelity, p = cf.fidelity(X, Y), cf.rips(X)
    dots, loop = cf.plot.embedding(Y, fidelity, loops=p, ax=axes()).collections
    rows = [Y.tolist().index(point) for point in dots.get_offsets().tolist()]
    assert_array_equal(dots.get_array(), fidelity.distortion[rows])
    assert_array_equal(loop.get_segments(), Y[p.cycle(1, 0)[0]])


def test_categories_get_a_legend_of_plain_text():
    ax = cf.plot.embedding(Y, ["$\\bad$", "_b", None] * 20, label="$\\worse$", ax=axes())
    ax.figure.draw_without_rendering()
    assert names_in(ax) == ["$\\bad$", "_b", "missing"]
    assert len(np.unique(ax.collections[0].get_facecolors(), axis=0)) == 3
    assert names_in(cf.plot.embedding(Y, [10, 2, np.nan] * 20, ax=axes())) == ["2", "10", "missing"]
    assert names_in(cf.plot.embedding(Y, np.arange(60).astype(str), ax=axes()))[12:] == ["other"]


def test_one_or_three_coordinates_and_estimators_are_drawn():
    assert (
        not cf.plot.embedding(cf.MDS(1).fit(X), ax=axes()).collections[0].get_offsets()[:, 1].any()
    )
    solid = cf.plot.embedding(X, X[:, 2], loops=cf.rips(X), ax=axes(projection="3d"))
    solid.figure.draw_without_rendering()
    assert names_in(solid) == ["loop 1"]


def test_a_shepard_diagram_has_all_pairs_or_a_sample():
    dots = cf.plot.shepard(X, Y, metric="manhattan", ax=axes()).collections[0].get_offsets()
    assert_allclose(dots, np.column_stack([pdist(X, "cityblock"), pdist(Y)]))
    few = cf.plot.shepard(X, 2 * X, pairs=50, ax=axes()).collections[0].get_offsets()
    assert few.shape == (50, 2)
    assert_allclose(few[:, 1] / few[:, 0], 2)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: cf.plot.embedding(Y, [1, 2]), "each of the 60 rows"),
        (lambda: cf.plot.embedding(cf.MDS()), "Fit it first"),
        (lambda: cf.plot.embedding(Y[:9], loops=cf.rips(X)), "9 embedded rows"),
        (lambda: cf.plot.shepard(X, Y[1:]), "the same rows"),
    ],
)
def test_bad_arguments_are_named(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
