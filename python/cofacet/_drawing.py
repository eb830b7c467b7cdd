"""What plots and the report share: each degree's name and colour, and the faces to draw."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

_NOUNS = ("piece", "loop", "void")
_COLORS = ("#2f6fb3", "#d6402b", "#7a3fb0", "#1f8a66", "#b07c12", "#5b6676")
# What has no degree takes the colour of a high one.
BOUNDARY_HUE = 3
BRIGHT_HUE = JUNCTION_HUE = 4
TORSION_HUE = 5


def degree_noun(degree: int) -> str:
    return _NOUNS[degree] if degree < len(_NOUNS) else f"degree-{degree} void"


def degree_color(degree: int) -> str:
    return _COLORS[degree % len(_COLORS)]


def faces(simplices: NDArray[np.int64], size: int) -> NDArray[np.int64]:
    """The distinct faces that have `size` vertices."""
    corners = np.array(list(combinations(range(simplices.shape[1]), size)), dtype=np.intp)
    return np.unique(np.sort(simplices)[:, corners].reshape(-1, size), axis=0)
