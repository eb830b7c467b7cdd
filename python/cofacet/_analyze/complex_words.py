"""The analysis of a complex, in plain sentences."""

from collections import Counter
from typing import TYPE_CHECKING

from .._drawing import BOUNDARY_HUE, JUNCTION_HUE, TORSION_HUE, degree_noun
from .._plural import count, count_cells, series
from .._read.result import is_a_doubt
from .._strata_outline import DefectGroup, by_dimension, cell_text
from . import forests
from .parts import Cycle
from .story import Card, Finding, Story, cards_title, list_members, piece_remarks

if TYPE_CHECKING:
    from .of_complex import CellCycle, ComplexAnalysis

# By whether it is orientable, its genus and the number of its boundary loops.
_SURFACES = {
    (True, 0, 0): "A sphere",
    (True, 0, 1): "A disk",
    (True, 0, 2): "An annulus",
    (True, 1, 0): "A torus",
    (False, 1, 0): "A projective plane",
    (False, 1, 1): "A Möbius strip",
    (False, 2, 0): "A Klein bottle",
}


def tell(result: "ComplexAnalysis") -> Story:
    findings = [
        _pieces(result),
        *(_holes(result, k) for k, rank in enumerate(result.betti) if k in (1, 2) or (k and rank)),
    ]
    if any(result.torsion):
        findings.append(_torsion(result))
    if result.complex.dim > 1 and not result.is_cut:
        # Among cells of many dimensions, the boundary of the top ones says little.
        if result.source.kind == "mesh" or not result.gluing.loose_cells:
            findings.append(_boundary(result))
        findings.append(_manifold(result))
    if result.strata is not None and len(result.strata) > len(result.pieces.sizes):
        findings.append(_strata(result))
    kinds = [name for name, found in (("loops", result.loops), ("voids", result.voids)) if found]
    cut = f"Cells above dimension {result.complex.dim} were left out, which changes no finding."
    slow = "Its strata would take long, so they are left to cofacet stratify."
    return Story(
        name=result.source.name,
        headline=_headline(result),
        extent=_extent(result),
        findings=findings,
        cautions=[*filter(is_a_doubt, result.source.notes), *_weld_advice(result)],
        choices={
            "File": [note for note in result.source.notes if not is_a_doubt(note)],
            "Method": [
                "All counts are exact. They come from how the cells are joined, not their size.",
                *[cut] * result.is_cut,
                *[slow] * (result.strata is None and not result.is_cut),
            ],
        },
        caption=_caption(result),
        cards_title=cards_title(kinds, len(result.features), sum(result.betti[1:3]), "the first"),
        legend=_legend(result),
        forest_caption=forests.caption(result.forest, result.forest_weight),
    )


def title(cycle: Cycle) -> str:
    return f"{degree_noun(cycle.degree).capitalize()} {cycle.bar + 1}"


def _cells(result: "ComplexAnalysis", number: int, degree: int) -> str:
    return count_cells(number, degree, result.complex.kind == "simplicial")


def _headline(result: "ComplexAnalysis") -> str:
    surface, rims = result.surface, result.gluing.boundary_pieces
    if surface and len(result.pieces.sizes) == 1:
        if name := _SURFACES.get((surface.orientable, surface.genus, rims)):
            return name
        parts = [count(surface.genus, "handle" if surface.orientable else "cross-cap")]
        parts = parts[: surface.genus] + [count(rims, "boundary loop")] * bool(rims)
        sort = ("closed " if not rims else "") + ("" if surface.orientable else "one-sided ")
        return f"A {sort}surface with {series(parts)}"
    holes = [count(rank, degree_noun(k)) for k, rank in enumerate(result.betti) if k and rank]
    holes += ["torsion"] * any(result.torsion)
    pieces = count(result.betti[0], "piece")
    if len(result.betti) == 1:
        return pieces
    return f"{pieces} with {series(holes)}" if holes else f"{pieces} without holes"


def _extent(result: "ComplexAnalysis") -> str:
    cells = [_cells(result, number, k) for k, number in enumerate(result.complex.shape)]
    return f"A {result.source.kind} of {series(cells)}."


def _pieces(result: "ComplexAnalysis") -> Finding:
    sizes = result.pieces.sizes
    if len(sizes) == 1:
        return Finding(0, False, "It is one piece.", "Edges lead from any vertex to any other.")
    evidence = (
        f"They hold {series([f'{size:,}' for size in sizes[:12]], 10, rest='fewer')} vertices."
    )
    if isolated := result.gluing.isolated_vertices:
        evidence += f" {_cells(result, isolated, 0)} {_verb(isolated, 'lie')} on no edge."
    return Finding(0, True, f"It has {len(sizes):,} separate pieces.", evidence)


def _holes(result: "ComplexAnalysis", degree: int) -> Finding:
    rank, noun = result.betti[degree], degree_noun(degree)
    if not rank:
        return Finding(degree, False, f"It has no {noun}.", "")
    surface = result.surface
    if degree == 1 and surface and surface.orientable:
        from_rims = rank - 2 * surface.genus
        causes = [f"two for each of its {surface.genus:,} handles"] * (surface.genus > 1)
        causes += ["two for its handle"] * (surface.genus == 1)
        causes += [f"{from_rims:,} for holes in the surface"] * bool(from_rims)
        evidence = f"That is {series(causes)}."
    elif degree == 1 and result.source.kind == "graph":
        evidence = f"Removing {count(rank, 'edge')} would leave a tree in each piece."
    elif degree == 1:
        evidence = "A loop goes round a tunnel or a gap that no faces cover."
    elif degree == 2:
        evidence = "A void is a hollow that faces enclose and nothing fills."
    else:
        evidence = f"Cells of dimension {degree} enclose such a void, and nothing fills it."
    cards = [_card(result, cycle) for cycle in result.features if cycle.degree == degree]
    claim = f"It has {count(rank, f'independent {noun}' if rank > 1 else noun)}."
    return Finding(degree, True, claim, evidence, cards)


def _card(result: "ComplexAnalysis", cycle: "CellCycle") -> Card:
    size, vertices = _cells(result, len(cycle.simplices), cycle.degree), cycle.rows
    named = series(vertices.tolist(), limit=5)
    sentence = f"{title(cycle)} is formed by {size}, on the vertices {named}."
    members = list_members(cycle.degree, vertices, cycle.parts, "vertices")
    remarks = piece_remarks(cycle.piece, len(result.pieces.sizes))
    return Card(cycle.degree, title(cycle), size, sentence, *members, cycle.sketch, remarks)


def _torsion(result: "ComplexAnalysis") -> Finding:
    groups = [
        f"{torsion_text(orders)} in degree {k}" for k, orders in enumerate(result.torsion) if orders
    ]
    evidence = "A cycle of order n bounds nothing, but n times that cycle does."
    return Finding(TORSION_HUE, True, f"It has torsion: {series(groups)}.", evidence)


def torsion_text(orders: tuple[int, ...]) -> str:
    groups = (
        f"Z/{n}" if times == 1 else f"(Z/{n})^{times}" for n, times in Counter(orders).items()
    )
    return " + ".join(groups)


def _boundary(result: "ComplexAnalysis") -> Finding:
    gluing, dim = result.gluing, result.complex.dim
    top = _cells(result, 1, dim).removeprefix("1 ")
    ridge = _cells(result, 1, dim - 1).removeprefix("1 ")
    if not len(gluing.boundary):
        return Finding(
            BOUNDARY_HUE, False, "It has no boundary.", f"No {ridge} has just one {top}."
        )
    pieces = count(gluing.boundary_pieces, "closed curve" if result.surface else "piece")
    size = _cells(result, len(gluing.boundary), dim - 1)
    return Finding(
        BOUNDARY_HUE, True, f"Its boundary is {pieces}.", f"That is {size} of one {top} each."
    )


def _manifold(result: "ComplexAnalysis") -> Finding:
    gluing, dim = result.gluing, result.complex.dim
    if result.surface:
        if result.surface.orientable:
            return Finding(
                JUNCTION_HUE,
                False,
                "It is a two-sided surface.",
                "Its faces can all be turned the same way.",
            )
        return Finding(
            JUNCTION_HUE,
            True,
            "It is a one-sided surface.",
            "Its faces cannot all be turned the same way.",
        )
    tops = _cells(result, 2, dim).removeprefix("2 ")
    flaws = []
    if n := len(gluing.junctions):
        flaws.append(f"it branches at {_cells(result, n, dim - 1)} with three or more {tops}")
    if n := len(gluing.pinches):
        flaws.append(f"it is pinched at {_cells(result, n, 0)}")
    if n := gluing.loose_cells:
        flaws.append(f"{count(n, 'lower cell')} {_verb(n, 'bound')} nothing")
    if not flaws:
        ridge = _cells(result, 1, dim - 1).removeprefix("1 ")
        return Finding(
            JUNCTION_HUE, False, "It does not branch.", f"At most two {tops} share a {ridge}."
        )
    claim = "It is no surface." if dim == 2 else "It is no manifold."
    evidence = f"{series(flaws).capitalize()}."
    named = [group for group in result._defects if group.kind != "loose"][:2]
    if named and result.source.kind == "mesh":
        places = " and at ".join(name_defects(result, group, 3) for group in named)
        evidence += f" By the vertices' numbers, counted from 0, that is at {places}."
    return Finding(JUNCTION_HUE, True, claim, evidence)


def name_defects(result: "ComplexAnalysis", group: DefectGroup, limit: int) -> str:
    return group.listing(lambda k, cell: cell_text(result.complex._cell(k, cell)), limit)


def _strata(result: "ComplexAnalysis") -> Finding:
    claim = f"It splits into {sum(shape.n_strata for shape in result.shapes):,} strata."
    evidence = (
        f"Cut where it branches, pinches or ends, it is {series(by_dimension(result.shapes))}."
    )
    return Finding(JUNCTION_HUE, True, claim, evidence)


def _verb(number: int, verb: str) -> str:
    return f"{verb}s" if number == 1 else verb


def _weld_advice(result: "ComplexAnalysis") -> list[str]:
    if not (n := result.repeated_positions):
        return []
    return [
        f"{_cells(result, n, 0)} {_verb(n, 'lie')} exactly where another does, which may cut the "
        "mesh open. To merge them, run again with --weld."
    ]


def _caption(result: "ComplexAnalysis") -> str:
    if result.picture.method == "graph_mds":
        return (
            "There are no positions, so the picture lays the vertices out by the lengths of "
            "shortest paths. Vertices that look close may be far apart."
        )
    on = " on three principal components" if result.picture.method == "pca" else ""
    return f"The picture shows the {result.source.kind}{on}. Marks are faint where it hides them."


def _legend(result: "ComplexAnalysis") -> dict[str, int]:
    gluing = result.gluing
    has_seams = result.complex.dim == 2 and result.source.kind == "mesh"
    marks = (
        ("Loops", 1, result.loops),
        ("Boundary", BOUNDARY_HUE, has_seams and len(gluing.boundary)),
        (
            "Junctions and pinches",
            JUNCTION_HUE,
            has_seams and len(gluing.junctions) + len(gluing.pinches),
        ),
    )
    return {name: hue for name, hue, is_drawn in marks if is_drawn}
