"""The analysis of a mesh, a graph or another complex."""

import hashlib
import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._complex import Complex
from .._drawing import BOUNDARY_HUE, DEFECT_COLOR, JUNCTION_HUE, PIECE_COLORS, RIM_COLOR
from .._forest.result import Forest
from .._progress import progress_bar
from .._read import CellData, EdgeList
from .._strata_outline import DefectGroup, ShapeCount, defect_groups
from .._stratification import Stratification
from . import complex_words, export, forests
from .parts import Barcode, Cycle, Picture, Pieces, Search, Source
from .result import Analysis
from .settings import IN_MEMORY, Settings
from .sketches import as_address
from .story import Story, field_name

_MAX_DEFECTS = 1000
_STRATUM_COLORS = (*PIECE_COLORS[: _core.STRATUM_MARKS], RIM_COLOR, DEFECT_COLOR)


@dataclass(frozen=True, eq=False, repr=False)
class CellCycle(Cycle):
    """One cycle of a basis. Its rows are vertices, and its simplices as in `Complex.cells`.

    Faces that are no simplices go by their row there, since one large face would widen them all.
    """

    sketch: str
    """Its picture, as a ``data:`` address."""


@dataclass(frozen=True, eq=False)
class Gluing:
    """How the cells of the top dimension d meet. The arrays are rows of ``complex.cells``."""

    boundary: NDArray[np.uint32]
    """The (d - 1)-cells of exactly one d-cell."""
    boundary_pieces: int
    junctions: NDArray[np.uint32]
    """Those of over two."""
    pinches: NDArray[np.uint32]
    """For d = 2, the vertices at which edges meet that no fan of faces joins."""
    isolated_vertices: int
    loose_cells: int
    """Those of degree 1 to d - 1 that bound no other."""


@dataclass(frozen=True)
class Surface:
    orientable: bool
    pieces: int
    genus: int
    """The handles of all pieces, or the cross-caps of a single one-sided piece."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ComplexAnalysis(Analysis):
    """Of a complex. `persistence` has a bar from 0 to infinity for each Betti number."""

    complex: Complex
    is_cut: bool
    """Whether higher cells were left out, so that only the lower degrees are reported."""
    betti: tuple[int, ...]
    torsion: tuple[tuple[int, ...], ...]
    pieces: Pieces
    gluing: Gluing
    surface: Surface | None
    """None unless it is a manifold of dimension 2, isolated vertices aside."""
    repeated_positions: int
    features: tuple[CellCycle, ...]
    """Loops and then voids, at most 12 of each."""
    picture: Picture
    sketch: str
    strata: Stratification | None = None
    """None if it `is_cut`, or is so large above dimension 3 that they would take long."""
    shapes: tuple[ShapeCount, ...] = ()
    """The strata, counted by shape."""
    strata_sketch: str = ""
    """Empty unless there are several strata."""
    forest: Forest | None = None
    """Of a graph: how groups of nodes join as edges enter, with at most 24 leaves, and with a bar
    for every loop. A leaf starts when its group holds 1% of the nodes."""
    forest_weight: str = ""
    """What the edges enter by: "given" or "max", as in `graph_forest`."""

    @cached_property
    def _defects(self) -> list[DefectGroup]:
        """Without the boundary, which is no flaw."""
        groups = [] if self.strata is None else defect_groups(self.strata)
        return [group for group in groups if group.kind != "boundary"]

    def _story(self) -> Story:
        return complex_words.tell(self)

    def _labels(self) -> NDArray[np.void]:
        vertices = self.complex.vertices
        marks = {field_name(complex_words.title(cycle)): cycle.rows for cycle in self.features}
        if self.complex.dim > 0 and not self.is_cut:
            ridges = self.complex.cells(self.complex.dim - 1)[self.gluing.boundary]
            marks = {"boundary": _storable(ridges)} | marks
        fields = [("row", np.int64), ("vertex", vertices.dtype), ("piece", np.int64)]
        fields += [("stratum", np.int64)]
        fields += [*((name, np.bool_) for name in marks), ("x", np.float64), ("y", np.float64)]
        table = np.zeros(len(vertices), dtype=fields)
        table["row"] = np.arange(len(vertices))
        table["vertex"] = vertices
        table["piece"] = self.pieces.labels
        table["stratum"] = -1 if self.strata is None else self.strata.labels(0)
        names = _storable(vertices)
        for name, members in marks.items():
            table[name] = np.isin(names, members)
        table["x"], table["y"] = self.picture.coordinates.T
        return table

    def _document(self) -> dict[str, Any]:
        gluing = {name: np.size(v) if np.ndim(v) else v for name, v in vars(self.gluing).items()}
        return export.short_document(self, self.persistence, self.source.n_rows) | {
            "cells": list(self.complex.shape),
            "betti": list(self.betti),
            "torsion": [list(orders) for orders in self.torsion],
            "pieces": {"sizes": list(self.pieces.sizes), "gap": None},
            "gluing": None if self.is_cut else gluing,
            "surface": self.surface and asdict(self.surface),
            "strata": None if self.strata is None else self._strata_entry(),
            "repeated_positions": self.repeated_positions,
            "features": [export.cycle_entry(feature) for feature in self.features],
            "forest": forests.entry(self.forest),
            "picture": {"method": self.picture.method, "share": self.picture.share},
        }

    def _strata_entry(self) -> dict[str, Any]:
        defects = [
            {
                "kind": group.kind,
                "degree": group.degree,
                "count": len(group.cells),
                "cells": [
                    list(self.complex._cell(group.degree, cell))
                    for cell in group.cells[:_MAX_DEFECTS].tolist()
                ],
            }
            for group in self._defects
        ]
        return {"shapes": [asdict(shape) for shape in self.shapes], "defects": defects}


def analyze_cells(
    data: CellData, settings: Settings, edges: EdgeList | None = None
) -> ComplexAnalysis:
    """`edges` are those that the complex was made of, if it comes from such a file."""
    refused = ("columns", "exclude", "scale", "metric", "landmarks")
    settings.refuse(refused, "points, and this is a complex")
    K = data.complex
    max_dim = K.dim if settings.max_dim is None else min(settings.max_dim, K.dim)
    with progress_bar() as progress:
        found = _core.analyze_complex(K._core, max_dim, not data.is_cut, settings.seed, progress)
    groups = found["homology"][: max_dim + 1 if data.is_cut else None]
    features = _cycles(K, found["features"], found["pieces"]["labels"])
    has_points = found["picture"]["method"] != "graph_mds"
    kind = "graph" if K.dim <= 1 and not data.is_cut else "mesh" if has_points else "complex"
    forest, forest_weight = _outline(K, edges) if kind == "graph" else (None, "")
    return ComplexAnalysis(
        source=Source(IN_MEMORY, data.sha256 or _digest(K), K.shape[0], kind),
        options=vars(settings) | {"max_dim": max_dim},
        persistence=Barcode(tuple(_lasting(rank, K.shape[0]) for rank, _ in groups)),
        complex=K,
        is_cut=data.is_cut,
        betti=tuple(rank for rank, _ in groups),
        torsion=tuple(tuple(map(int, orders)) for _, orders in groups),
        pieces=Pieces(**found["pieces"] | {"sizes": tuple(found["pieces"]["sizes"])}),
        gluing=Gluing(**found["gluing"]),
        surface=Surface(*found["surface"]) if "surface" in found and not data.is_cut else None,
        repeated_positions=found["repeated_positions"],
        features=features,
        picture=Picture(**found["picture"]),
        sketch=as_address(
            found["sketch"], [f.degree for f in features] + [BOUNDARY_HUE, JUNCTION_HUE]
        ),
        strata=Stratification(K, found["strata"]) if "strata" in found else None,
        shapes=tuple(ShapeCount(*row) for row in found.get("shapes", ())),
        strata_sketch=as_address(found["strata_sketch"], _STRATUM_COLORS)
        if "strata_sketch" in found
        else "",
        forest=forest,
        forest_weight=forest_weight,
    )


def _outline(K: Complex, edges: EdgeList | None) -> tuple[Forest | None, str]:
    if K.dim < 1:
        return None, ""
    if edges is None:
        ends, weights = _places(K, K._core.cells(1)), dict(enumerate(K._metric.weights)).get(1)
    else:
        ends, weights = edges.ends, edges.weights
    with progress_bar() as progress:
        core, by_weights = _core.outline_graph(
            K.shape[0], ends.ravel(), np.empty(0) if weights is None else weights, progress
        )
    return Forest(core, simplified=True), "given" if by_weights else "max"


def _places(K: Complex, labels: Any) -> NDArray[np.int64]:
    """Of vertices, from the labels that the core gives them."""
    return np.asarray(np.searchsorted(K._core.cells(0).ravel(), labels))


def _cycles(K: Complex, found: list[Any], pieces: NDArray[np.int64]) -> tuple[CellCycle, ...]:
    return tuple(
        CellCycle(
            degree=degree,
            bar=sum(earlier[0] == degree for earlier in found[:place]),
            birth=0.0,
            death=math.inf,
            simplices=_members(K, degree, np.asarray(members, np.int64)),
            parts=tuple(_storable(K._named(part)) for part in parts),
            sketch=as_address(sketch, [degree]),
            piece=_only(pieces[_places(K, np.concatenate(parts))]),
        )
        for place, (degree, members, parts, sketch) in enumerate(found)
    )


def _only(pieces: NDArray[np.int64]) -> int:
    return int(pieces[0]) if (pieces == pieces[0]).all() else -1


def _members(K: Complex, degree: int, numbers: NDArray[np.int64]) -> NDArray[Any]:
    if degree > 1 and K.kind != "simplicial":
        return numbers[:, np.newaxis]
    return _storable(K._named(K._core.cells(degree, numbers)))


def _storable(labels: NDArray[Any]) -> NDArray[Any]:
    """A saved file holds no Python objects, so labels that are no numbers become text."""
    if labels.dtype != object:
        return labels
    return np.array([str(label) for label in labels.ravel()], dtype=str).reshape(labels.shape)


def _lasting(rank: int, n_vertices: int) -> Search:
    bars = np.tile([0.0, math.inf], (rank, 1))
    return Search(bars, np.arange(rank), n_vertices, np.empty(0, np.int64), 0.0, 0, None)


def _digest(K: Complex) -> str:
    digest = hashlib.sha256()
    points = K.points
    for array in (*map(K._core.cells, range(K.dim + 1)), *([] if points is None else [points])):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
