"""The strata and defects of a complex in brief, for `analyze` and ``cofacet stratify``."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ._plural import count, count_cells
from ._progress import progress_bar
from ._stratification import Stratification
from ._stratification_words import cell_noun

_NOUNS = ("point", "curve", "surface", "solid")


@dataclass(frozen=True)
class ShapeCount:
    """The strata of one shape."""

    dim: int
    shape: str
    n_strata: int
    n_cells: int
    """Of dimension `dim`, in all of them."""


@dataclass(frozen=True, eq=False)
class DefectGroup:
    """The cells of one degree that have one defect."""

    kind: str
    """"branch", "pinch", "loose" or "boundary", as in `Stratification.defects`."""
    degree: int
    cells: NDArray[np.int64]
    title: str
    """Their number, and what they are."""
    cause: str

    def listing(self, name: Callable[[int, int], str], limit: int) -> str:
        """The first of them, each as ``name(degree, cell)``."""
        names = ", ".join(name(self.degree, cell) for cell in self.cells[:limit].tolist())
        return names + f" and {len(self.cells) - limit:,} more" * (len(self.cells) > limit)


def count_strata(number: int, dim: int) -> str:
    """Return "1 curve" or "2 surfaces"."""
    return count(number, stratum_noun(dim))


def stratum_noun(dim: int) -> str:
    return _NOUNS[dim] if dim < len(_NOUNS) else f"{dim}-dimensional piece"


def row_stratum_noun(kind: str, dim: int) -> str:
    """For a stratum of points, of the kind "regular", "singular" or "boundary"."""
    if kind == "boundary" and dim == 0:
        return "end"
    return {"singular": "junction ", "boundary": "boundary "}.get(kind, "") + stratum_noun(dim)


def by_dimension(shapes: Sequence[ShapeCount]) -> list[str]:
    """Such as ["2 surfaces", "1 point"]."""
    totals: Counter[int] = Counter()
    for shape in shapes:
        totals[shape.dim] += shape.n_strata
    return [count_strata(number, dim) for dim, number in totals.items()]


def defect_groups(strata: Stratification) -> list[DefectGroup]:
    """The worst first. A graph has none: to branch and to end is its nature."""
    K = strata.complex
    n = K.dim
    if n < 2:
        return []
    with progress_bar() as progress:
        found = strata._core.defects(progress)
    top, tops = cell_noun(K, n), cell_noun(K, n, plural=True)
    groups = []

    def add(kind: str, degree: int, cells: Sequence[int], adjective: str, cause: str) -> None:
        if not cells:
            return
        number, noun = count_cells(len(cells), degree, K.kind == "simplicial").split(" ")
        is_point = (kind, degree) == ("pinch", 0)
        title = count(len(cells), "pinch point") if is_point else f"{number} {adjective} {noun}"
        groups.append(DefectGroup(kind, degree, np.array(cells, np.int64), title, cause))

    add("branch", n - 1, found.branches, "non-manifold", f"where three or more {tops} meet")
    for k, cells in enumerate(found.pinches):
        add("pinch", k, cells, "pinched", "where parts touch that share nothing larger")
    for k, cells in enumerate(found.loose):
        add("loose", k, cells, "loose" if k else "unused", f"in no {cell_noun(K, k + 1)}")
    add("boundary", n - 1, found.boundary, "boundary", f"of one {top} each")
    return groups


def cell_text(vertices: Sequence[object]) -> str:
    """Return "7" or "(7, 9)"."""
    text = ", ".join(map(str, vertices))
    return text if len(vertices) == 1 else f"({text})"
