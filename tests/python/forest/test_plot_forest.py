import numpy as np
import pytest
from matplotlib.figure import Figure

import cofacet as cf

RECTANGLE = np.array([[0, 0], [3, 0], [3, 4], [0, 4]])


def drawn(f, **options):
    ax = cf.plot.forest(f, ax=Figure().subplots(), **options)
    ax.figure.draw_without_rendering()
    return ax


def labels(ax):
    return [label.get_text() for label in ax.get_xticklabels()]


def marks(ax, marker):
    return [tuple(line.get_xydata()[0]) for line in ax.lines if line.get_marker() == marker]


def test_a_loop_is_marked_on_the_branch_of_its_piece():
    ax = drawn(cf.rips_forest(np.vstack([[[50, 0]], RECTANGLE])), leaves=2)
    assert labels(ax) == ["0", "(4)"]
    assert (marks(ax, "o"), marks(ax, "x")) == ([(1, 4)], [(1, 5)])
    assert ax.get_xlabel() == "The 2 longest-lived of 5 leaves"


def test_a_bar_follows_its_piece_through_a_merge():
    ax = drawn(cf.forest([[1, 1, 1, 5, 0], [1, 9, 1, 5, 5], [1, 1, 1, 5, 5]]))
    assert (marks(ax, "o"), marks(ax, "x")) == ([(1, 1)], [(0.5, 9)])


def test_many_endless_bars_are_marked_where_they_are_born():
    K = cf.Complex.from_graph(cf.Graph([[u, v] for v in range(7) for u in range(v)], 7))
    ax = drawn(cf.forest(K, range(7)))
    assert sorted(height for _, height in marks(ax, "^")) == [2, 3, 4, 5, 6]
    assert {text.get_text()[1:] for text in ax.texts} >= {"2", "3", "4", "5"}


def test_large_forests_and_many_trees_fit_the_page():
    series = np.random.default_rng(0).random(300_000)
    assert len(labels(drawn(cf.forest(series)))) == 30
    ax = drawn(cf.forest(np.where(series > 0.9, np.inf, series)))
    assert 15 <= len(labels(ax)) <= 30
    assert "in the largest 15 of" in ax.get_xlabel()


@pytest.mark.parametrize("series", [[3], [np.inf], [-np.inf, 2, 1], [-np.inf]])
@pytest.mark.parametrize("superlevel", [False, True])
def test_tiny_and_infinite_forests(series, superlevel):
    assert np.isfinite(drawn(cf.forest(series, superlevel=superlevel)).get_ylim()).all()


def test_names_stay_text():
    f = cf.rips_forest([[0], [1]])
    assert labels(drawn(f, names=[r"$\nothing$", "b\n"])) == [r"$\nothing$", r"b\n"]
    for options in ({"names": ["a"]}, {"leaves": 0}, {"max_bars": -1}):
        with pytest.raises(ValueError, match=next(iter(options))):
            drawn(f, **options)
    with pytest.raises(ValueError, match="f must be"):
        drawn(cf.rips(RECTANGLE))
