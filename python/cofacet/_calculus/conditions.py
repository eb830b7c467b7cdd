"""Turning callers' boundary conditions and settings into the arguments of the core."""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from cofacet import _core
from cofacet._arguments import as_choice, as_floats, as_real
from cofacet._calculus.cochain import Cochain, Floats, as_columns
from cofacet._cells import Indices

if TYPE_CHECKING:
    from cofacet._complex import Complex

SolverName = Literal["auto", "direct", "iterative"]

_NO_VALUES = np.empty((0, 0))


class Chosen(NamedTuple):
    """Some cells of one degree."""

    rows: Indices
    #: -1 where the caller gave the other orientation.
    signs: Any = 1


def as_settings(solver: Any, tol: Any) -> tuple[_core.SolverMethod, float]:
    method = as_choice("solver", solver, _core.SolverMethod.__members__)
    return _core.SolverMethod[method], as_real("tol", tol)


def as_data(complex: "Complex", values: Any, k: int = 0) -> Cochain:
    """Return a cochain as it is, and other values as a `k`-cochain."""
    return values if isinstance(values, Cochain) else complex.cochain(k, values)


def with_channels_of(values: Any, f: Cochain) -> Cochain:
    """Repeat the only channel of `f` for each column of the Dirichlet `values`."""
    shape = as_floats("dirichlet", values).shape
    if f.channels > 1 or len(shape) != 2 or shape[1] < 2:
        return f
    return f._holding(np.repeat(as_columns(f.values), shape[1], axis=1))


def as_pair(name: str, condition: Any) -> tuple[Any, Any]:
    if condition is None:
        return None, 0.0
    if not (isinstance(condition, tuple) and len(condition) == 2 and np.iterable(condition[0])):
        raise ValueError(
            f"{name} must be a tuple (cells, values), such as (K.boundary_cells(k), 0.0)."
        )
    return condition[0], condition[1]


def choose_cells(complex: "Complex", k: int, cells: Any, name: str) -> Chosen:
    """Take rows of ``cells(k)``, a mask of them, or cells as lists of vertices."""
    if cells is not None and not np.iterable(cells):
        raise ValueError(f"the cells of {name} must be a list or an array, got {cells!r}.")
    if cells is not None and not isinstance(cells, np.ndarray):
        cells = list(cells)
        if all(isinstance(cell, int | np.integer | np.bool_) for cell in cells):
            cells = np.array(cells)
    if cells is None or len(cells) == 0:
        return Chosen(np.empty(0, np.int64))
    size = complex._type(k).rows
    if not (isinstance(cells, np.ndarray) and cells.ndim == 1 and cells.dtype.kind in "biu"):
        listed, _ = complex._listed(k, cells, f"the cells of {name}")
        rows, signs = complex._core.locate(k, listed)
        return Chosen(rows, signs[:, np.newaxis])
    if cells.dtype.kind == "b":
        if len(cells) != size:
            raise ValueError(f"a mask for {name} needs {size} entries, got {len(cells)}.")
        return Chosen(np.flatnonzero(cells))
    if (outside := cells[(cells < 0) | (cells >= size)]).size:
        raise ValueError(
            f"{name} lists row {outside[0]}, but K.cells({k}) has {size} rows. To name cells by "
            "their vertices, give a list for each."
        )
    return Chosen(cells.astype(np.int64))


def conditions_for(
    complex: "Complex", f: Cochain, fixed: Chosen, values: Any, neumann: Any
) -> tuple[Floats, Indices, Floats]:
    """Return the Dirichlet values, and the Neumann facets and values."""
    dirichlet = _values_on(f, fixed, values, "dirichlet")
    if neumann is None:
        return dirichlet, np.empty(0, np.int64), _NO_VALUES
    listed, flux = as_pair("neumann", neumann)
    facets = choose_cells(complex, complex.dim - 1, listed, "neumann").rows
    if f.degree == 0 and isinstance(flux, Cochain):
        raise ValueError("in degree 0, neumann takes an array with a value for each of its facets.")
    rows = facets if f.degree == 0 else np.arange(len(f.values))
    return dirichlet, facets, _values_on(f, Chosen(rows), flux, "neumann")


def _values_on(f: Cochain, cells: Chosen, values: Any, name: str) -> Floats:
    """Return a row for each of the cells, and a column for each channel of `f`."""
    if isinstance(values, Cochain):
        _core.require_same_type("the solution is", [f._type], f"{name} has", [values._type])
        array, signs = as_columns(values.values)[cells.rows], 1
    else:
        array, signs = as_columns(as_floats(name, values).astype(np.float64)), cells.signs
    count = len(cells.rows)
    if array.shape not in [(), (count, 1), (count, f.channels)]:
        raise ValueError(
            f"the values of {name} must be a number, or have a row for each of {count} cells and "
            f"1 column or one for each channel of f, which has {f.channels}; got shape "
            f"{array.shape}."
        )
    return np.ascontiguousarray(np.broadcast_to(array * signs, (count, f.channels)))
