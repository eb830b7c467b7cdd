"""Ranking from pairwise comparisons."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cofacet import _core
from cofacet._arguments import as_floats, as_integer
from cofacet._cells import (
    Cells,
    Indices,
    as_labels,
    names_from_list,
    number_integers,
    number_names,
    places_of,
)
from cofacet._plural import count
from cofacet._progress import progress_bar
from cofacet._storage import Storable

Floats = NDArray[np.float64]

_SHOWN = 5
_ROWS = "rows of (winner, loser) or of (first, second, margin)"


class Shares(NamedTuple):
    """The parts of the weighted sum of the squared mean margins. They add up to 1."""

    #: What the scores explain.
    consistent: float
    #: What goes round triangles of compared items.
    locally_cyclic: float
    #: What goes only round longer cycles.
    globally_cyclic: float


class HodgeRank(Storable):
    """The result of `hodge_rank`. ``r[item]`` is the score of an item.

    Attributes
    ----------
    items : ndarray of shape (n,)
        The labels, sorted.
    scores : ndarray of shape (n,)
        Their differences fit the margins by weighted least squares. A component's mean is 0.
    components : ndarray of shape (n,)
        Numbered from the largest. No comparison joins two, so their scores are not comparable.
    ranking : ndarray of shape (n,)
        The labels by component, and within one from the highest score down.
    shares : Shares
        ``consistent``, ``locally_cyclic`` and ``globally_cyclic``.
    pairs : ndarray of shape (p, 2)
        The distinct pairs of labels.
    weights, margins, residuals, global_parts : ndarray of shape (p,)
        For each pair: the total weight; the mean margin of its first item over its second; that
        less the difference of their scores; and the globally cyclic part of this residual.
    worst_pairs : ndarray of shape (w,)
        The rows of `pairs` with the largest weight times squared residual.
    worst_triangles : ndarray of shape (t, 3)
        The labels (a, b, c) with the largest sums of the margins of a over b, b over c and c over
        a, which every ranking makes 0.
    curls : ndarray of shape (t,)
        Those sums.
    curl_bound : float
        No other triangle has a larger sum. It exceeds the last of `curls` only where the search
        was cut short, on a dense graph in which very many triangles come close.
    residual : float
        The largest relative residual of the linear solves.
    """

    def __init__(self, *, items: NDArray[Any], **found: Any) -> None:
        self._found = found  # With items by their places.
        self.items = items
        self.scores: Floats = found["scores"]
        self.components: Indices = found["components"]
        self.ranking: NDArray[Any] = items[found["ranking"]]
        self.shares = Shares(*found["shares"])
        self.weights: Floats = found["weights"]
        self.margins: Floats = found["margins"]
        self.residuals: Floats = found["residuals"]
        parts = found["global_parts"]
        self.global_parts: Floats = parts if len(parts) else np.zeros(len(self.margins))
        self.worst_pairs: Indices = found["worst_pairs"]
        self.worst_triangles: NDArray[Any] = items[found["worst_triangles"]]
        self.curls: Floats = found["curls"]
        self.curl_bound: float = found["curl_bound"]
        self.residual: float = found["residual"]

    @cached_property
    def pairs(self) -> NDArray[Any]:
        """The distinct pairs of labels, of shape (p, 2)."""
        labels: NDArray[Any] = self.items[self._found["pairs"]]
        return labels

    @cached_property
    def _places(self) -> dict[Any, int]:
        return places_of(self.items)

    def __getitem__(self, item: Any) -> float:
        return float(self.scores[self._places[item]])

    __iter__ = None  # Else Python would try the items 0, 1, 2 and so on.

    def __repr__(self) -> str:
        sizes = [count(len(self.items), "item"), count(len(self.margins), "pair")]
        if components := int(self.components.max()):
            sizes.append(count(components + 1, "component"))
        order = self._found["ranking"][:_SHOWN]
        order = order[self.components[order] == 0]
        best = zip(self.items[order].tolist(), self.scores[order], strict=True)
        return (
            f"HodgeRank({', '.join(sizes)})\n"
            f"  best: {', '.join(f'{item!r} {round(score, 9) + 0:.3g}' for item, score in best)}\n"
            "  {:.1%} consistent, {:.1%} locally cyclic, {:.1%} globally cyclic".format(
                *self.shares
            )
        )

    def _state(self) -> dict[str, Any]:
        are_names = self.items.dtype == object
        return {"items": self.items.tolist() if are_names else self.items, **self._found}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        items = state["items"]
        return cls(
            **state | {"items": names_from_list(items) if isinstance(items, list) else items}
        )


def hodge_rank(
    comparisons: Any,
    margins: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    *,
    n_worst: int = 10,
) -> HodgeRank:
    """Rank items from pairwise comparisons, and say how far those disagree with every ranking.

    This is HodgeRank (Jiang, Lim, Yao and Ye 2011).

    Parameters
    ----------
    comparisons : list, array or data frame with m rows
        Rows of (winner, loser), or of (first, second, margin). An item is a whole number, text or
        a tuple of those. Pairs may repeat, in either order.
    margins : array-like of shape (m,), optional
        By how much the first item beat the second: negative if it lost, and 0 for a draw. A plain
        win is 1.
    weights : array-like of shape (m,), optional
        How many comparisons each row stands for.
    n_worst : int, default=10
        How many of the most inconsistent pairs and triangles to list.

    Returns
    -------
    HodgeRank

    Raises
    ------
    ValueError
        On a bad row, such as one that compares an item with itself.

    Examples
    --------
    >>> import cofacet as cf
    >>> r = cf.hodge_rank([("Ada", "Ben", 2), ("Ben", "Cy", 1), ("Cy", "Ada", -3)])
    >>> r.ranking.tolist(), round(r["Ada"] - r["Cy"], 9), round(r.shares.consistent, 9)
    (['Ada', 'Ben', 'Cy'], 3.0, 1.0)
    """
    labels, third = _split(comparisons)
    if third is not None and margins is not None:
        raise ValueError("comparisons has a third column, and margins is given too. Drop one.")
    items, places = _number(labels)
    return ranked(items, places, third if margins is None else margins, weights, n_worst)


def ranked(
    items: NDArray[Any],
    places: Indices,
    margins: ArrayLike | None,
    weights: ArrayLike | None,
    n_worst: int,
) -> HodgeRank:
    """The same for sorted `items`, with the two places among them of each comparison in a row."""
    rows = len(places) // 2
    numbers = _per_row("margins", margins, rows), _per_row("weights", weights, rows)
    worst = as_integer("n_worst", n_worst)
    with progress_bar() as progress:
        found = _core.hodge_rank(len(items), places, *numbers, worst, progress)
    return HodgeRank(items=items, **found)


def _split(comparisons: Any) -> tuple[Any, Any]:
    """Return both items of each row in one flat array or list, and the third column if any."""
    if isinstance(comparisons, dict | str) or not isinstance(comparisons, Iterable):
        raise ValueError(f"comparisons must be {_ROWS}, got a {type(comparisons).__name__}.")
    names = [str(name).casefold() for name in getattr(comparisons, "columns", ())]
    if "loser" in names and "winner" in names and names[:2] != ["winner", "loser"]:
        raise ValueError(f"comparisons must be {_ROWS}, but its columns are {names}. Reorder them.")
    if hasattr(comparisons, "__array__"):
        table = np.asarray(comparisons)
        if table.ndim == 2 and len(table) and table.shape[1] in (2, 3):
            return table[:, :2].ravel(), table[:, 2] if table.shape[1] == 3 else None
        shape = f"shape {table.shape}"
    else:
        rows = list(comparisons)
        widths = {len(row) if _is_row(row) else 1 for row in rows}
        if widths in ({2}, {3}):
            third = [row[2] for row in rows] if widths == {3} else None
            return [item for row in rows for item in row[:2]], third
        shape = f"rows of {' and '.join(map(str, sorted(widths)))} entries" if rows else "no rows"
    raise ValueError(
        f"comparisons must be {_ROWS}, got {shape}. Pass a difference of scores as margins, and "
        "counts as weights."
    )


def _is_row(row: Any) -> bool:
    return isinstance(row, tuple | list | np.ndarray)


def _number(labels: Any) -> tuple[NDArray[Any], Indices]:
    """Return the sorted items, and each label's place among them."""
    try:
        if isinstance(labels, np.ndarray) and labels.dtype.kind in "iuf" and labels.max() < 2**63:
            return number_integers(as_labels("comparisons", labels))
        listed = labels.tolist() if isinstance(labels, np.ndarray) else labels
        distinct = list(dict.fromkeys(listed))
        plain = as_labels("comparisons", distinct)
    except (ValueError, TypeError) as error:
        cause = str(error).removeprefix("comparisons has the vertex ").partition(", but")[0]
        raise ValueError(
            f"comparisons has a bad item ({cause}). An item is a whole number, text or a tuple of "
            "those; leave out the rows where one is missing."
        ) from None
    numbered, names = number_names(Cells(plain, 1))
    items, places = number_integers(plain) if names is None else (names, numbered.labels)
    place_of = dict(zip(distinct, places.tolist(), strict=True))
    return items, np.fromiter(map(place_of.__getitem__, listed), np.int64, len(listed))


def _per_row(name: str, values: ArrayLike | None, rows: int) -> Floats:
    if values is None:
        return np.empty(0)
    array = as_floats(name, values).astype(np.float64, copy=False)
    if array.shape != (rows,):
        raise ValueError(
            f"{name} must have a number for each of the {rows:,} comparisons, got shape "
            f"{array.shape}."
        )
    return array
