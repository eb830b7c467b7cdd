"""Persistence diagrams, barcodes and cycles, drawn with matplotlib.

Each function draws on `ax`, or on a new figure, and returns the Axes.
"""

from typing import TYPE_CHECKING, Any, Protocol, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import as_floats, as_integer
from ._drawing import degree_color, degree_noun, faces
from ._persistence import Persistence

if TYPE_CHECKING:
    from ._analyze import Analysis

__all__ = ["barcode", "cycle", "diagram"]

_RULE_COLOR = "#aab2be"
_POINT_COLOR = "#7b8ba1"


class Bars(Protocol):
    """The result of `cf.rips`, or the `persistence` of the result of `cf.analyze`."""

    @property
    def max_dim(self) -> int: ...

    def __getitem__(self, k: int, /) -> NDArray[np.float64]: ...

    def significant(self, k: int, /) -> NDArray[np.integer[Any]]: ...


def diagram(p: "Bars | Analysis", *, ax: Axes | None = None) -> Axes:
    """Draw each bar as the point (birth, death), in one colour a degree.

    Bars that stand out from noise are large. Infinite bars lie on a dotted line at the top.

    Examples
    --------
    >>> import cofacet as cf
    >>> ax = cf.plot.diagram(cf.rips([[0, 0], [3, 0], [3, 4], [0, 4]]))
    >>> ax.get_xlabel()
    'Birth'
    """
    p = _bars_of(p)
    ax = ax or _new_axes()
    never = _place_of_infinity(p)
    ax.plot([0, never], [0, never], color=_RULE_COLOR, linewidth=1, zorder=1)
    ax.axhline(never, color=_RULE_COLOR, linewidth=1, linestyle=":", zorder=1)
    ax.annotate("∞", (never, never), xytext=(2, 3), textcoords="offset points")
    for k in range(p.max_dim + 1):
        births, deaths = np.minimum(p[k], never).T
        stands_out = _stands_out(p, k)
        ax.scatter(
            births,
            deaths,
            s=np.where(stands_out, 70, 16),
            color=degree_color(k),
            alpha=0.8,
            linewidths=0,
            label=_label(k),
        )
    limits = (-0.05 * never, 1.08 * never)
    ax.set(xlim=limits, ylim=limits, xlabel="Birth", ylabel="Death", aspect="equal")
    for handle in ax.legend(loc="lower right", frameon=False).legend_handles:
        if isinstance(handle, PathCollection):  # Else its size says that a degree stands out.
            handle.set_sizes([30])
    return ax


def barcode(p: "Bars | Analysis", *, max_bars: int | None = 30, ax: Axes | None = None) -> Axes:
    """Draw each bar as a line from birth to death, by degree and longest first.

    Bars that stand out from noise are thick. Infinite bars end at a dotted line on the right.
    Only the `max_bars` longest of each degree are drawn, which the axis states; None draws all.
    """
    p = _bars_of(p)
    max_bars = None if max_bars is None else as_integer("max_bars", max_bars)
    if max_bars is not None and max_bars < 1:
        raise ValueError(f"barcode: max_bars must be at least 1, got {max_bars}. None draws all.")
    ax = ax or _new_axes()
    never = _place_of_infinity(p)
    ticks, labels = [], []
    first_line = 0
    for k in range(p.max_dim + 1):
        births, deaths = np.minimum(p[k][:max_bars], never).T
        count = len(births)
        ax.hlines(
            first_line + np.arange(count),
            births,
            deaths,
            color=degree_color(k),
            linewidth=np.where(_stands_out(p, k)[:count], 3.0, 1.2),
        )
        ticks.append(first_line + (count - 1) / 2)
        labels.append(_label(k) + (f"\n{count} of {len(p[k]):,}" if count < len(p[k]) else ""))
        first_line += count + 3
    ax.axvline(never, color=_RULE_COLOR, linewidth=1, linestyle=":")
    ax.annotate("∞", (never, 0), xytext=(3, -3), textcoords="offset points")
    ax.set_yticks(ticks, labels)
    ax.tick_params(axis="y", length=0)
    ax.set(xlim=(-0.02 * never, 1.06 * never), ylim=(first_line - 1, -2), xlabel="Distance")
    return ax


def cycle(p: Persistence, X: ArrayLike, k: int = 1, i: int = 0, *, ax: Axes | None = None) -> Axes:
    """Draw the points, and on them the cycle of bar `i` in degree `k`.

    `X` has shape (n, d), with a row for each point that `p` was computed from. It may be other
    coordinates than those, such as an embedding of a distance matrix. With more than two columns,
    the points are projected on the plane that shows the cycle best; three columns on 3-D axes are
    drawn as they are.
    """
    if not isinstance(p, Persistence):
        raise ValueError(
            f"cycle: p must be a result of cf.rips, got {type(p).__name__}. "
            "An analysis draws its cycles in its report, with to_html."
        )
    points = as_floats("X", X).astype(np.float64)
    simplices = np.ascontiguousarray(p.cycle(k, i)[0], dtype=np.int64)
    if points.ndim != 2 or len(points) <= simplices.max():
        raise ValueError(
            f"cycle: X must have shape (n, d) and reach row {simplices.max()}, got {points.shape}. "
            "Pass coordinates with a row for each point that p was computed from."
        )
    k = simplices.shape[1] - 1  # The caller's may count from the end.
    in_space = ax is not None and ax.name == "3d"
    if in_space and points.shape[1] != 3:
        raise ValueError(f"cycle: 3-D axes need X with 3 columns, got {points.shape[1]}.")
    if not in_space:
        points = _core.project_on_cycle(points, simplices)
    ax = ax or _new_axes()
    color = degree_color(k)
    ax.plot(*points.T, ".", color=_POINT_COLOR, markersize=4, alpha=0.5, mew=0, zorder=1)
    edges = points[faces(simplices, 2)]
    width = 2 if k == 1 else 0.5
    if in_space:
        from mpl_toolkits.mplot3d.art3d import Line3DCollection  # type: ignore[import-untyped]

        ax.add_collection(Line3DCollection(edges, color=color, linewidth=width), autolim=False)
    else:
        triangles = list(points[faces(simplices, 3)])
        ax.add_collection(PolyCollection(triangles, facecolor=color, alpha=0.08, linewidth=0))
        ax.add_collection(LineCollection(list(edges), color=color, linewidth=width))
    ax.plot(*points[np.unique(simplices)].T, "o", color=color, markersize=4 if k <= 1 else 2)
    birth, death = p[k][i]
    ax.set_title(f"{degree_noun(k).capitalize()} from {birth:.3g} to {death:.3g}")
    ax.set_aspect("equal", adjustable="datalim")
    return ax


def _bars_of(p: Any) -> Bars:
    bars = getattr(p, "persistence", p)
    if not hasattr(bars, "significant"):
        raise ValueError(f"p must be a result of cf.rips or cf.analyze, got {type(p).__name__}.")
    return cast(Bars, bars)


def _new_axes() -> Axes:
    # Only here, so that a caller who brings a Figure of their own needs no backend.
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1]


def _label(k: int) -> str:
    return f"$H_{{{k}}}$"


def _place_of_infinity(p: Bars) -> float:
    ends = np.concatenate([p[k].ravel() for k in range(p.max_dim + 1)])
    last = float(ends[np.isfinite(ends)].max(initial=0))
    # Bars that a threshold cut off lasted up to it, and must not look short. One piece never ends.
    threshold = getattr(p, "threshold", np.inf)
    if np.isinf(ends).sum() > 1 and np.isfinite(threshold):
        last = max(last, threshold)
    return 1.1 * (last or 1)


def _stands_out(p: Bars, k: int) -> NDArray[np.bool_]:
    return np.isin(np.arange(len(p[k])), p.significant(k))
