"""A mesh or points, coloured by stratum, as PLY."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

_PAINT = [
    "property uchar red",
    "property uchar green",
    "property uchar blue",
    "property int stratum",
]
_LINES_PER_WRITE = 50_000

Painted = tuple[NDArray[Any], NDArray[np.uint8], NDArray[np.int64]]
"""Rows of coordinates or of corners, with a colour and a stratum for each."""


def rgb(colors: Sequence[str]) -> NDArray[np.uint8]:
    """From "#rrggbb" to shape (m, 3)."""
    return np.frombuffer(bytes.fromhex("".join(c[1:] for c in colors)), np.uint8).reshape(-1, 3)


def write_ply(stream: BinaryIO, vertices: Painted, triangles: Painted | None = None) -> None:
    """Both get colours, since some viewers show only those of vertices.

    It is text, because meshio misreads a binary file whose faces have colours.
    """
    points = np.pad(vertices[0][:, :3], ((0, 0), (0, max(3 - vertices[0].shape[1], 0))))
    header = ["ply", "format ascii 1.0", f"element vertex {len(points)}"]
    header += [*(f"property double {axis}" for axis in "xyz"), *_PAINT]
    if triangles is not None:
        header += [f"element face {len(triangles[0])}", "property list uchar int vertex_indices"]
        header += _PAINT
    stream.write("\n".join([*header, "end_header\n"]).encode("ascii"))
    _write_lines(stream, "%r %r %r", (points, *vertices[1:]))
    if triangles is not None:
        _write_lines(stream, "3 %d %d %d", triangles)


def _write_lines(stream: BinaryIO, start: str, painted: Painted) -> None:
    columns = [*painted[0].T, *painted[1].T, painted[2]]
    line = f"{start} %d %d %d %d\n"
    for at in range(0, len(painted[2]), _LINES_PER_WRITE):
        rows = zip(
            *(column[at : at + _LINES_PER_WRITE].tolist() for column in columns), strict=True
        )
        stream.write("".join(line % row for row in rows).encode("ascii"))
