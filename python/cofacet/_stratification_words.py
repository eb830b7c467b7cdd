"""Why a cell of a complex is in its stratum, in sentences."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from cofacet import _core
from cofacet._complex import Complex

if TYPE_CHECKING:
    from cofacet._stratification import Stratum

Groups = list[tuple[int, list[int]]]


@dataclass(frozen=True)
class Reason:
    """Why a cell is in no stratum of dimension `dim`, judged in what the higher strata leave.

    Attributes
    ----------
    kind : str
        "uncovered" (it is a face of no cell of that dimension), "boundary", "branch" (`count`
        cells meet at it), "singular_face" (it is a facet of `cofacet`, which is singular too),
        "pinch" (its link has `count` pieces), "link_homology" (its link has the reduced homology
        `link`) or "frontier" (the strata around it change).
    """

    dim: int
    kind: str
    count: int | None
    cofacet: tuple[Any, ...] | None
    link: Groups | None


@dataclass(frozen=True)
class CellExplanation:
    """Where a cell lies, and why. It prints as its `sentence`.

    Attributes
    ----------
    around : tuple of int
        The other strata whose closure holds the cell.
    reasons : tuple of Reason
        For each dimension above its stratum's, from the top.
    """

    sentence: str
    cell: tuple[Any, ...]
    stratum: int
    dim: int
    shape: str
    around: tuple[int, ...]
    reasons: tuple[Reason, ...]
    _place: tuple[Complex, int, int] = field(repr=False, compare=False)

    @property
    def link_homology(self) -> Groups:
        """The reduced integer homology of its link in the whole complex, from degree 0."""
        K, k, cell = self._place
        return _core.local_homology(K._core, k, cell)[k + 1 :]

    def __str__(self) -> str:
        return self.sentence


def explanation(
    K: Complex, k: int, number: int, found: _core.CellExplanation, stratum: "Stratum"
) -> CellExplanation:
    cell = K._cell(k, number)
    reasons = tuple(
        Reason(
            dim=reason.n,
            kind=reason.kind.name,
            count=reason.count or None,
            cofacet=K._cell(k + 1, reason.cofacet) if reason.kind.name == "singular_face" else None,
            link=reason.link or None,
        )
        for reason in found.reasons
    )
    name = _cell_name(K, k, cell)
    place = "is" if stratum.n_cells == 1 else "lies in"
    sentences = [
        f"{name[0].upper()}{name[1:]} {place} stratum {found.stratum}, {_a(stratum.shape)}."
    ]
    sentences += [f"It is in no {_piece(r.dim)} because {_because(K, k, r)}." for r in reasons]
    if around := tuple(found.around):
        listed = ", ".join(map(str, around[:10])) + f" and {len(around) - 10} more" * (
            len(around) > 10
        )
        sentences.append(f"It borders on {'stratum' if len(around) == 1 else 'strata'} {listed}.")
    facts = (cell, found.stratum, stratum.dim, stratum.shape, around, reasons)
    return CellExplanation(" ".join(sentences), *facts, (K, k, number))


def cell_noun(K: Complex, k: int, plural: bool = False) -> str:
    """Return what the cells of a degree are called."""
    nouns = [("vertex", "vertices"), ("edge", "edges"), ("face", "faces")]
    if K.kind == "simplicial":
        nouns[2:] = [("triangle", "triangles"), ("tetrahedron", "tetrahedra")]
    if k < len(nouns):
        return nouns[k][plural]
    higher = ("simplex", "simplices") if K.kind == "simplicial" else ("cell", "cells")
    return f"{k}-{higher[plural]}"


def _because(K: Complex, k: int, reason: Reason) -> str:
    left = " outside higher strata" * (reason.dim < K.dim)
    match reason.kind:
        case "uncovered":
            return f"no {cell_noun(K, reason.dim)}{left} contains it"
        case "boundary":
            return f"only one {cell_noun(K, reason.dim)}{left} meets it, as on a boundary"
        case "branch":
            return f"{reason.count} {cell_noun(K, reason.dim, plural=True)}{left} meet at it"
        case "singular_face":
            return f"it is a face of {_cell_name(K, k + 1, reason.cofacet or ())}, which is in none"
        case "pinch" if reason.dim - k == 2:
            return f"its link is {reason.count} circles"
        case "pinch":
            return f"its link has {reason.count} pieces"
        case "link_homology":
            groups = ", ".join(map(_group, reason.link or []))
            return f"its link has the reduced homology ({groups}), which is not a sphere's"
    return "the strata around it change here"


def _cell_name(K: Complex, k: int, cell: tuple[Any, ...]) -> str:
    return f"{cell_noun(K, k)} {cell[0] if k == 0 else cell!r}"


def _piece(dim: int) -> str:
    return {1: "curve", 2: "surface", 3: "solid"}.get(dim, f"{dim}-dimensional stratum")


def _a(shape: str) -> str:
    return f"{'an' if shape[0] in 'aeiou' else 'a'} {shape}"


def _group(group: tuple[int, list[int]]) -> str:
    rank, torsion = group
    free = [] if rank == 0 else ["Z" if rank == 1 else f"Z^{rank}"]
    return " + ".join(free + [f"Z/{order}" for order in torsion]) or "0"
