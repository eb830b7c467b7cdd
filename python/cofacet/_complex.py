"""Cell complexes."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cofacet import _core
from cofacet._arguments import as_floats, as_integer, as_real
from cofacet._calculus.solving import Solving
from cofacet._cells import (
    Cells,
    Indices,
    Names,
    as_cells,
    look_up,
    names_from_list,
    number_names,
    places_of,
)
from cofacet._graph import graph_cells
from cofacet._progress import progress_bar
from cofacet._space import as_space
from cofacet._storage import Storable

if TYPE_CHECKING:
    from scipy.sparse import csc_array

_Core = _core.Complex


class Complex(Solving, Storable):
    """A simplicial complex: the given simplices and all their faces. It never changes.

    A simplex is the sorted list of its vertices, which also orients it, and the cells of a degree
    are in lexicographic order. Other constructors make polygon and general cell complexes.

    Parameters
    ----------
    simplices : array-like of shape (m, k + 1), or iterable of lists of vertices
        A vertex is a whole number from 0, text, or a tuple of those. Labels are kept. Order and
        repeats do not matter.
    points : array-like of shape (n, d), optional
        Positions. The vertices are then its rows, also those that no simplex uses.
    n_vertices : int, optional
        The same without positions.
    max_dim : int, optional
        Keep only the faces up to this dimension.

    Raises
    ------
    ValueError
        If a simplex has a vertex twice, or one out of range.
    MemoryError
        If the faces would be too many. Set `max_dim`.

    Examples
    --------
    >>> import cofacet as cf
    >>> K = cf.Complex([[900, 17, 4096], [17, 5], [5, 900]])
    >>> K.shape, K.betti()
    ((4, 5, 1), (1, 1, 0))
    >>> K.cells(2).tolist()
    [[17, 900, 4096]]
    """

    _core: _Core
    _names: Names | None

    def __init__(
        self,
        simplices: Any,
        points: ArrayLike | None = None,
        *,
        n_vertices: int | None = None,
        max_dim: int | None = None,
    ) -> None:
        cells = as_cells("simplices", simplices)
        self._core, self._names = _build(_Core.from_simplices, cells, points, n_vertices, max_dim)

    @classmethod
    def from_polygons(
        cls,
        polygons: Any,
        points: ArrayLike | None = None,
        *,
        n_vertices: int | None = None,
        max_dim: int | None = None,
    ) -> Self:
        """Build a complex of faces, each a cycle of vertices; the rest is as for `Complex`.

        In an array, -1 pads the rows of smaller faces. A polygon is stored from its least vertex
        on to the lesser neighbour. Triangles alone make a simplicial complex.
        """
        cells = as_cells("polygons", polygons).unpadded()
        return cls._wrap(*_build(_Core.from_polygons, cells, points, n_vertices, max_dim))

    @classmethod
    def from_boundaries(cls, boundaries: Iterable[Any], points: ArrayLike | None = None) -> Self:
        """Build a regular cell complex from its boundary matrices of degree 1, 2 and so on.

        They may be dense or sparse, with entries 0, 1 and -1. The cells keep their order and
        orientation.
        """
        from cofacet._boundaries import boundary_columns

        columns, n_vertices = boundary_columns(boundaries)
        with progress_bar() as progress:
            core = _Core.from_boundaries(columns, None, n_vertices, None, progress)
        return cls._wrap(core if points is None else core.with_points(_as_points(points)))

    @classmethod
    def from_graph(cls, graph: Any, max_dim: int = 1) -> Self:
        """Build the clique complex of a graph, up to `max_dim`.

        `graph` is a SciPy sparse adjacency matrix, a NetworkX graph or a `Graph`. Only which pairs
        are joined counts: not directions, weights or loops. A zero in a matrix is no edge.
        """
        cells, n_nodes = graph_cells(graph)
        core, names = _build(_Core.from_simplices, cells, None, n_nodes, None)
        if as_integer("max_dim", max_dim) != 1:
            with progress_bar() as progress:
                core = core.cliques(int(max_dim), progress)
        return cls._wrap(core, names)

    @classmethod
    def from_rips(
        cls, X: Any, scale: float, max_dim: int = 2, *, metric: str = "euclidean"
    ) -> Self:
        """Build the Rips complex: simplices up to `max_dim` of rows at most `scale` apart.

        `X` and `metric` are as for `rips`. Euclidean points become its positions.
        """
        options = as_real("scale", scale), as_integer("max_dim", max_dim)
        with progress_bar() as progress:
            core = _Core.from_rips(as_space(X, metric, progress), *options, progress)
        return cls._wrap(core.with_points(_as_points(X)) if metric == "euclidean" else core)

    @classmethod
    def from_alpha(cls, X: ArrayLike, scale: float = np.inf, max_dim: int | None = None) -> Self:
        """Build the alpha complex of radius `scale`; by default, the Delaunay triangulation."""
        options = as_real("scale", scale), _optional("max_dim", max_dim)
        with progress_bar() as progress:
            return cls._wrap(_core.alpha_complex(_as_points(X, "X"), *options, progress))

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of cells of each degree."""
        return tuple(self._core.shape)

    @property
    def dim(self) -> int:
        """The highest degree; -1 if it is empty."""
        return len(self.shape) - 1

    @property
    def kind(self) -> str:
        """One of "simplicial", "polygonal" and "general"."""
        return self._core.kind.name

    @property
    def points(self) -> NDArray[np.float64] | None:
        """A copy of the positions, if it has any. Row ``i`` belongs to ``vertices[i]``."""
        return self._core.points()

    @property
    def vertices(self) -> NDArray[Any]:
        """The labels of the vertices, in their order."""
        return self.cells(0)[:, 0]

    def cells(self, k: int) -> NDArray[Any]:
        """Return the vertices of each `k`-cell, in an array of shape (n_k, k + 1).

        Where cells are no simplices, -1 pads the shorter rows.
        """
        return self._named(self._core.cells(_degree(k)))

    def locate(self, k: int, cells: Any) -> tuple[Indices, Indices]:
        """Find `k`-cells given by their vertices, in any order.

        Returns
        -------
        index : ndarray of shape (m,)
            The row in ``cells(k)``, or -1 if there is none.
        sign : ndarray of shape (m,)
            1 if the given order has the stored orientation, -1 if the other, 0 if not found.
        """
        return self._core.locate(_degree(k), self._own(as_cells("cells", cells)))

    def boundary(self, k: int) -> "csc_array[np.float64]":
        """Return the sparse boundary matrix of degree `k`, of shape (n_{k-1}, n_k)."""
        from scipy.sparse import csc_array

        starts, facets, signs = self._core.boundary(k := _degree(k))
        rows = self.shape[k - 1] if 0 < k <= len(self.shape) else 0
        matrix = csc_array((signs.astype(np.float64), facets, starts), (rows, len(starts) - 1))
        matrix.sort_indices()
        return matrix

    def skeleton(self, k: int) -> Self:
        """Return the cells up to degree `k`."""
        return self._wrap(self._core.skeleton(as_integer("k", k)), self._names)

    def star(self, cell: Any) -> Self:
        """Return the cells that have `cell`, a list of vertices, as a face, with their faces."""
        return self._wrap(self._core.star(*self._find(cell)), self._names)

    def link(self, cell: Any) -> Self:
        """Return the cells of the star that share no vertex with `cell`."""
        return self._wrap(self._core.link(*self._find(cell)), self._names)

    def subcomplex(self, cells: Any = None, *, vertices: Any = None) -> Self:
        """Return the given `cells` with their faces, or else all cells on the given `vertices`."""
        if (cells is None) == (vertices is None):
            raise ValueError("Pass either cells, such as [[0, 1], [2]], or vertices=[0, 1, 2].")
        if vertices is None:
            core = self._core.subcomplex(self._find_all("cells", as_cells("cells", cells)))
        else:
            labels = as_cells("vertices", [vertices]).labels
            core = self._core.induced(self._find_all("vertices", Cells(labels, 1))[0])
        return self._wrap(core, self._names)

    def components(self) -> Indices:
        """Return the connected component of each of `vertices`, numbered from 0."""
        return self._core.components()

    def betti(self, field: int = 0) -> tuple[int, ...]:
        """Return the Betti numbers, over the rationals (0) or modulo a prime up to 65521."""
        with progress_bar() as progress:
            return tuple(self._core.betti(as_integer("field", field), progress))

    def homology(self) -> list[tuple[int, list[int]]]:
        """Return the integer homology: for each degree its rank, and the orders of its torsion.

        Each order divides the next.
        """
        with progress_bar() as progress:
            return self._core.homology(progress)

    def local_homology(self, cell: Any) -> list[tuple[int, list[int]]]:
        """Return the integer homology relative to all but a point inside `cell`, as `homology`.

        For a k-cell, degree j is the reduced homology of its link in degree j - k - 1. Inside an
        n-manifold it has rank 1 in degree n, and nothing else.
        """
        with progress_bar() as progress:
            return _core.local_homology(self._core, *self._find(cell), progress)

    def __contains__(self, cell: Any) -> bool:
        return any(len(found) for found in self._search(self._one(cell))[0])

    def __repr__(self) -> str:
        return f"Complex({self.kind}, shape={self.shape})"

    @classmethod
    def _wrap(cls, core: _Core, names: Names | None = None) -> Self:
        result = cls.__new__(cls)
        result._core, result._names = core, names
        return result

    def _named(self, labels: Indices) -> NDArray[Any]:
        """Turn the core's labels into the caller's. -1 stays."""
        if self._names is None:
            return labels
        return np.where(labels < 0, -1, self._names[labels])

    def _cell(self, k: int, number: int) -> tuple[Any, ...]:
        """Return the caller's labels of one cell."""
        return tuple(self._named(self._core.cell(k, number)).tolist())

    @cached_property
    def _places(self) -> dict[Any, int]:
        assert self._names is not None
        return places_of(self._names)

    def _own(self, cells: Cells) -> Cells:
        """Turn the caller's labels into the core's."""
        if self.kind != "simplicial":
            cells = cells.unpadded()
        if self._names is not None:
            return Cells(look_up(cells.labels, self._places), cells.layout)
        if cells.labels.dtype == object:
            places = {label: label for label in self.vertices.tolist()}
            return Cells(look_up(cells.labels, places), cells.layout)
        return cells

    def _one(self, cell: Any) -> Cells:
        """Take one cell, which may be a bare vertex."""
        is_name = self._names is not None and isinstance(cell, tuple)
        if not np.iterable(cell) or isinstance(cell, str) or (is_name and self._is_name(cell)):
            cell = [cell]
        return as_cells("cell", [list(cell)])

    def _is_name(self, label: tuple[Any, ...]) -> bool:
        return as_cells("cell", [[label]]).labels[0] in self._places

    def _search(self, cells: Cells) -> tuple[list[Indices], NDArray[np.bool_]]:
        """Return the numbers of the cells found in each degree, and which cells are missing."""
        cells = self._own(cells)
        missing = np.ones(len(cells.sizes()), bool)
        numbers = []
        for k in range(max(self.dim, 0) + 1):
            index, _ = self._core.locate(k, cells)
            numbers.append(index[index >= 0])
            missing &= index < 0
        return numbers, missing

    def _find_all(self, name: str, cells: Cells) -> list[Indices]:
        numbers, missing = self._search(cells)
        if missing.any():
            cells = cells.unpadded() if self.kind != "simplicial" else cells
            first = np.arange(len(missing)) == np.argmax(missing)
            raise ValueError(
                f"{name}: {cells.select(first).labels.tolist()} is not in the complex."
            )
        return numbers

    def _find(self, cell: Any) -> tuple[int, int]:
        """Return the degree and the number of one cell."""
        numbers = self._find_all("cell", self._one(cell))
        return next((k, int(found[0])) for k, found in enumerate(numbers) if len(found))

    def _state(self) -> dict[str, Any]:
        core = self._core
        degrees = range(1, self.dim + 1)
        return {
            "kind": self.kind,
            "cells": list(map(core.boundary, degrees))
            if self.kind == "general"
            else core.generators(),
            "labels": core.cells(0)[:, 0],
            "names": None if self._names is None else self._names.tolist(),
            "points": self.points,
        }

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        builders: dict[str, Callable[..., _Core]] = {
            "simplicial": _Core.from_simplices,
            "polygonal": _Core.from_polygons,
            "general": _Core.from_boundaries,
        }
        labels, names = state["labels"], state["names"]
        if names is not None and len(labels) and labels[-1] >= len(names):
            raise ValueError("a vertex has no name")
        # A max_dim, so that the limit on faces cannot refuse what was once built.
        core = builders[state["kind"]](state["cells"], state["points"], len(labels), 2**31)
        return cls._wrap(core.with_labels(labels), names and names_from_list(names))


def _build(
    builder: Callable[..., _Core],
    cells: Cells,
    points: ArrayLike | None,
    n_vertices: int | None,
    max_dim: int | None,
) -> tuple[_Core, Names | None]:
    numbered, names = number_names(cells)
    if names is not None and not (points is None and n_vertices is None):
        raise ValueError(
            f"With points or n_vertices the vertices must be row numbers, but one is {names[-1]!r}."
        )
    positions = None if points is None else _as_points(points)
    options = _optional("n_vertices", n_vertices), _optional("max_dim", max_dim)
    with progress_bar() as progress:
        return builder(numbered, positions, *options, progress), names


def _as_points(points: ArrayLike, name: str = "points") -> NDArray[np.floating]:
    array = as_floats(name, points)
    if array.ndim != 2:
        raise ValueError(f"{name} must have shape (points, coordinates), got shape {array.shape}.")
    return array


def _optional(name: str, value: Any) -> int | None:
    return None if value is None else as_integer(name, value)


def _degree(k: Any) -> int:
    if not 0 <= as_integer("k", k) <= 1000:
        raise ValueError(f"k must be a degree from 0 to 1000, got {k}.")
    return int(k)
