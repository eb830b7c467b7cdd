"""Diagrams, in any form that callers hold them, as arrays. The core checks their values."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cofacet._arguments import as_degrees, as_floats, as_integer
from cofacet._persistence import Persistence

Bars = NDArray[np.float64]
#: None stands for a diagram that came without one.
Degree = int | None


def degrees_in(sample: Any) -> tuple[Degree, ...]:
    """Return the degrees of a `Persistence`, or of a dict or a list with a diagram for each."""
    if isinstance(sample, np.ndarray):
        by_degree = sample.ndim == 3 or (sample.ndim == 1 and sample.dtype == object)
    elif isinstance(sample, list | tuple):
        # The first item of a single diagram is a pair of numbers.
        first: Any = sample[0] if sample else None
        by_degree = _has_items(first) and all(map(_has_items, first))
    elif isinstance(sample, Mapping):
        return as_degrees(list(sample))
    else:
        by_degree = isinstance(sample, Persistence)
    return tuple(range(len(sample))) if by_degree else (None,)


def as_bars(name: str, diagram: Any, degree: int | None = None) -> Bars:
    """Return one diagram as a C-ordered (m, 2) array. `degree` picks it from several."""
    if (held := degrees_in(diagram)) != (None,):
        diagram = diagram[_degree_of(name, diagram, held, degree)]
    bars = as_floats(name, diagram).astype(np.float64, copy=False)
    if bars.shape == (0,):
        return bars.reshape(0, 2)
    if bars.ndim != 2 or bars.shape[1] != 2:
        raise ValueError(
            f"{name} must be one diagram, of shape (bars, 2), got shape {bars.shape}. "
            "Pass the births and deaths of one degree, such as [[0, 1], [2, 5]] or p[1]."
        )
    return bars


def as_diagrams(name: str, diagrams: Any, degree: int | None = None) -> list[Bars]:
    """Return each of a list of diagrams as `as_bars` does."""
    if isinstance(diagrams, Persistence | Mapping | str) or not isinstance(diagrams, Iterable):
        raise ValueError(
            f"{name} must be a list of diagrams, got one {type(diagrams).__name__}. "
            "Pass a list such as [p[1], q[1]]."
        )
    return [as_bars(f"{name}[{i}]", diagram, degree) for i, diagram in enumerate(diagrams)]


def _has_items(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)


def _degree_of(name: str, diagrams: Any, held: tuple[Degree, ...], degree: int | None) -> int:
    is_result = isinstance(diagrams, Persistence)
    if degree is None:
        whole = "a whole Persistence, which has" if is_result else "not one diagram, but has"
        raise ValueError(
            f"{name} is {whole} a diagram for each degree. "
            f"Say which, as in degree={held[-1]}, or pass p[{held[-1]}]."
        )
    if (degree := as_integer("degree", degree)) not in held:
        choices = f"from 0 to {held[-1]}" if is_result else f"one of {list(held)}"
        remedy = "Raise max_dim to compute higher degrees." if is_result else "Compute it first."
        raise ValueError(f"degree must be {choices} for {name}, got {degree}. {remedy}")
    return degree
