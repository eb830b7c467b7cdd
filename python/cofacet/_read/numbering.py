"""The numbers by which a mesh file knows its vertices."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FROM_ONE = {".obj": "OBJ", ".mesh": "Medit", ".meshb": "Medit"}
# Their nodes have tags of any value, which meshio drops.
_TAGGED = (".bdf", ".inp", ".msh", ".nas")


@dataclass(frozen=True, eq=False)
class Numbering:
    extension: str
    listed_points: Callable[[], Any] | None = None
    """If vertices were welded, returns the points as the file lists them."""

    @property
    def is_in_file(self) -> bool:
        return self.extension != ".stl"

    def numbers(self, labels: NDArray[np.int64]) -> NDArray[np.int64]:
        """The file's number for each of these vertex labels."""
        if self.listed_points is not None and self.is_in_file:
            points = np.ascontiguousarray(self.listed_points() + 0.0)  # -0 becomes 0.
            rows = points.view(f"V{points[0].nbytes}").ravel()
            labels = np.sort(np.unique(rows, return_index=True)[1])[labels]
        return labels + (self.extension in (*_FROM_ONE, *_TAGGED))

    def sentence(self) -> str:
        if not self.is_in_file:
            return "STL numbers no vertices, so they count from 0 as their positions first appear."
        if self.extension in _FROM_ONE:
            start = (
                f"1, as in the {_FROM_ONE[self.extension]} file (MeshLab and Blender count from 0)"
            )
        elif self.extension in _TAGGED:
            start = "1 in the file's order; these are its node tags if those run 1, 2, 3, ..."
        else:
            start = "0, as in the file"
        welded = " A welded vertex has the least of its numbers." * bool(self.listed_points)
        return f"Vertices count from {start}{'' if start.endswith('.') else '.'}{welded}"
