"""The metric of a complex, and the cochains on it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cofacet import _core as core
from cofacet._arguments import as_choice, as_floats, as_real
from cofacet._calculus.cochain import Cochain, Floats, as_columns, as_values, shaped_like
from cofacet._calculus.operator import to_scipy
from cofacet._cells import Cells, Indices, Names
from cofacet._labelled import Labelled, as_degree, as_points
from cofacet._progress import progress_bar

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from cofacet._complex import Complex

GeometryName = Literal["whitney", "circumcentric", "combinatorial"]
Part = Literal["both", "up", "down"]


class Metric(NamedTuple):
    """What the caller chose. An empty array stands for none."""

    kind: str | None = None
    weights: Sequence[Floats] = ()
    lengths: Floats = np.empty(0)


_DEFAULT = Metric()


class Measured(Labelled):
    """The part of `Complex` that gives each degree an inner product."""

    _metric: Metric = _DEFAULT

    @property
    def geometry(self) -> str:
        """One of "whitney", "circumcentric" and "combinatorial"."""
        return self._geometry.kind.name

    def with_geometry(
        self,
        geometry: GeometryName | None = None,
        *,
        weights: Mapping[int, Any] | None = None,
        lengths: Any = None,
    ) -> Self:
        """Return the same cells, which are shared, with another metric.

        Parameters
        ----------
        geometry : {"whitney", "circumcentric", "combinatorial"}, optional
            By default "whitney" with points or lengths, and else or with weights "combinatorial".
        weights : dict, optional
            From a degree to positive weights: an array in the order of `cells`, or a tuple
            ``(cells, values)`` in your own. Other cells weigh 1; one listed twice gets the mean.
        lengths : array-like or tuple, optional
            The length of every edge, in the same two forms, used in place of points.
        """
        if not isinstance(weights, Mapping | None):
            raise ValueError(
                "weights must be a dict from a degree to its weights, such as {1: edge_weights}; "
                f"got a {type(weights).__name__}."
            )
        ordered = {
            as_degree(k): self._in_order("weights", as_degree(k), given, 1.0)
            for k, given in (weights or {}).items()
        }
        result = self._wrap(self._core, self._names)
        result._adopt(
            geometry, ordered, None if lengths is None else self._in_order("lengths", 1, lengths)
        )
        return result

    def with_points(self, points: ArrayLike) -> Self:
        """Return the same cells, which are shared, at new positions. These replace any lengths."""
        moved = self._core.with_points(as_points(points))
        return self._wrap(moved, self._names, Metric(self._metric.kind, self._metric.weights))

    def cochain(
        self, k: int, values: ArrayLike = 0.0, cells: Any = None, *, dual: bool = False
    ) -> Cochain:
        """Return a `k`-cochain with a copy of the values, which are integrals over the cells.

        Parameters
        ----------
        k : int
        values : array-like of shape (m,) or (m, channels), or a number for every cell
        cells : list of cells, optional
            The cell of each row, in any order and orientation: ``[2, 1]`` is the edge from 2 to
            1. Other cells get 0, and one listed twice the signed sum. `Cochain.on` is the way
            back. By default the rows are those of ``cells(k)``.
        dual : bool, default=False
            A dual cochain has a row for each cell of degree ``dim - k``.

        Examples
        --------
        >>> import cofacet as cf
        >>> roads = [["b", "a"], ["b", "c"]]
        >>> flow = cf.Complex(roads).cochain(1, [5, 2], cells=roads)
        >>> flow.values.tolist(), flow.on(roads).tolist()
        ([-5.0, 2.0], [5.0, 2.0])
        """
        kind = self._type(as_degree(k, -1000), bool(dual))
        if cells is not None:
            cells, numbers = self._listed(kind.cell_degree, cells)
        if np.isscalar(values) or getattr(values, "ndim", None) == 0:
            values = np.full(
                kind.rows if cells is None else len(numbers), as_real("values", values)
            )
        given = as_values("values", values)
        if cells is None:
            core.require_values((kind, as_columns(given)))
            return self._cochain(kind.degree, given.copy(), kind.dual)
        stored = core.values_from_cells((kind, as_columns(given)), cells)
        return self._cochain(kind.degree, shaped_like(given, stored), kind.dual)

    def mass(self, k: int) -> "csr_array[np.float64]":
        """Return the symmetric matrix ``M`` of the inner product ``a @ M @ b`` of `k`-cochains."""
        with progress_bar() as progress:
            return to_scipy(self._geometry.mass(as_degree(k), progress))

    def stiffness(self, k: int, part: Part = "both") -> "csr_array[np.float64]":
        """Return the symmetric matrix ``mass(k) @ laplacian(k, part)``.

        For k = 0 on triangles it is the cotangent matrix, with a positive diagonal.

        Raises
        ------
        ValueError
            If it is dense, as the down part is for k > 1 in the Whitney geometry.
        """
        with progress_bar() as progress:
            return to_scipy(self._geometry.stiffness(as_degree(k), as_part(part), progress))

    def orientation(self) -> Indices:
        """Return a sign for each top cell, such that neighbours agree.

        Each piece starts from its first cell: as you listed it or, where the cells fill their
        space, with a positive volume.

        Raises
        ------
        ValueError
            If it is not orientable, or over two cells meet at a facet.
        """
        return self._geometry.orientation()

    def boundary_cells(self, k: int) -> Indices:
        """Return the rows in ``cells(k)`` of the boundary, in rising order.

        That is the facets that lie in just one top cell, with their faces.
        """
        return core.boundary_cells(self._core, as_degree(k))

    @classmethod
    def _wrap(
        cls, cells: core.Complex, names: Names | None = None, metric: Metric = _DEFAULT
    ) -> Self:
        result = cls.__new__(cls)
        result._core, result._names, result._metric = cells, names, metric
        return result

    def _part(self, part: core.Complex) -> Self:
        """Wrap a part of the complex, with the labels and the metric of the whole."""

        def kept(k: int, values: Floats) -> Floats:
            return values[core.cells_in(self._core, part, k)] if len(values) else values

        kind, weights, lengths = self._metric
        metric = Metric(kind, [kept(*item) for item in enumerate(weights)], kept(1, lengths))
        return self._wrap(part, self._names, metric)

    @cached_property
    def _geometry(self) -> core.Geometry:
        kind, weights, lengths = self._metric
        names = [] if self._names is None else list(map(repr, self.vertices))
        chosen = None if kind is None else core.GeometryKind[kind]
        return core.Geometry(self._core, chosen, weights, lengths, names)

    def _type(self, k: int, dual: bool = False) -> core.CochainType:
        return core.CochainType(self._core, k, dual)

    def _cochain(self, k: int, values: Floats, dual: bool = False) -> Cochain:
        """Wrap values that are known to fit, without a copy."""
        return Cochain(cast("Complex", self), k, values, dual)

    def _measure(self, geometry: str | None, cells: Cells, weights: ArrayLike | None) -> None:
        """Take a constructor's arguments, with a weight for each of the `cells` that it got."""
        if weights is None:
            return None if geometry is None else self._adopt(geometry, {}, None)
        values = _flat("weights", weights, len(cells.sizes()))
        own, unused, ordered = self._own(cells), np.ones(len(values), bool), {}
        for k in range(self.dim + 1):
            numbers, _ = self._core.locate(k, own)
            if (found := numbers >= 0).any():
                ordered[k] = _means(numbers[found], values[found], self.shape[k], 1.0)
                unused &= ~found
        if unused.any():
            raise ValueError(
                f"weights[{np.argmax(unused)}] would be lost, since its cell is not kept. "
                "Raise max_dim, or weigh the faces with with_geometry."
            )
        return self._adopt(geometry, ordered, None)

    def _with_edge_weights(self, edges: Any, values: NDArray[Any]) -> Self:
        """Weigh a graph. The weights are checked on first use, since homology ignores them."""
        if self.dim < 1:
            return self
        weights = np.empty(0), self._in_order("weights", 1, (edges, values), 1.0)
        return self._wrap(self._core, self._names, Metric("combinatorial", weights))

    def _adopt(self, kind: str | None, weights: dict[int, Floats], lengths: Floats | None) -> None:
        """Set the metric of a new complex, and check it."""
        if kind is not None:
            kind = as_choice("geometry", kind, core.GeometryKind.__members__)
        elif weights or lengths is not None:
            # So that a part without those cells keeps the kind.
            kind = "combinatorial" if weights else "whitney"
        by_degree = [weights.get(k, np.empty(0)) for k in range(max(weights, default=-1) + 1)]
        self._metric = Metric(kind, by_degree, np.empty(0) if lengths is None else lengths)
        _ = self._geometry

    def _in_order(self, name: str, k: int, given: Any, default: float = np.nan) -> Floats:
        """Return a number for each `k`-cell, from an array or from a tuple of cells and values."""
        size = self._type(k).rows
        if not (isinstance(given, tuple) and len(given) == 2 and np.iterable(given[0])):
            return _flat(name, given, size).copy()
        _, numbers = self._listed(k, given[0], f"the cells of {name}")
        return _means(numbers, _flat(name, given[1], len(numbers)), size, default)


def as_part(part: Any) -> core.LaplacianPart:
    return core.LaplacianPart[as_choice("part", part, core.LaplacianPart.__members__)]


def _flat(name: str, values: ArrayLike, size: int) -> Floats:
    array = as_floats(name, values).astype(np.float64, copy=False)
    if array.shape != (size,):
        raise ValueError(f"{name} must have shape ({size},), one a cell; got shape {array.shape}.")
    return array


def _means(numbers: Indices, values: NDArray[Any], size: int, default: float) -> Floats:
    """Return the mean of the values at each number, or a value there that is not positive."""
    counts = np.bincount(numbers, minlength=size)
    means = np.where(
        counts > 0, np.bincount(numbers, values, size) / np.maximum(counts, 1), default
    )
    means[numbers[values <= 0]] = values[values <= 0]
    return means
