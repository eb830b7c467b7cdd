"""Diagrams, in any form that callers hold them, as arrays. The core checks their values."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cofacet._arguments import as_floats, as_integer
from cofacet._persistence import Persistence

Bars = NDArray[np.float64]


def as_bars(name: str, diagram: Any, degree: int | None = None) -> Bars:
    """Return one diagram as a C-ordered (m, 2) array. `degree` picks it from a `Persistence`."""
    if isinstance(diagram, Persistence):
        return diagram[_degree_of(name, diagram, degree)]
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


def _degree_of(name: str, persistence: Persistence, degree: int | None) -> int:
    if degree is None:
        raise ValueError(
            f"{name} is a whole Persistence, which has a diagram for each degree. "
            f"Say which, as in degree={persistence.max_dim}, or pass p[{persistence.max_dim}]."
        )
    degree = as_integer("degree", degree)
    if not 0 <= degree <= persistence.max_dim:
        raise ValueError(
            f"degree must be from 0 to {persistence.max_dim} for {name}, got {degree}. "
            "Raise max_dim to compute higher degrees."
        )
    return degree
