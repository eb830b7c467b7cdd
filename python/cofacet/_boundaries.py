"""Callers' boundary matrices, as the columns that the core takes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from cofacet._arguments import as_floats
from cofacet._cells import Indices


def boundary_columns(
    boundaries: Iterable[Any],
) -> tuple[list[tuple[Indices, Indices, Indices]], int]:
    """Return the starts, facets and signs of each matrix, and the number of vertices."""
    columns = []
    shapes: list[tuple[int, ...]] = []
    for i, entry in enumerate(boundaries):
        name = f"boundaries[{i}]"
        given: Any = entry if sparse.issparse(entry) else as_floats(name, entry)
        if given.ndim != 2:
            raise ValueError(f"{name} must be a matrix, got shape {given.shape}. Pass [B1, B2].")
        matrix = sparse.csc_array(given, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        if shapes and matrix.shape[0] != shapes[-1][1]:
            raise ValueError(
                f"{name} has {matrix.shape[0]} rows, but boundaries[{i - 1}] has {shapes[-1][1]} "
                "columns. Each matrix has a column for a cell, and a row for a facet."
            )
        if len(wrong := matrix.data[np.abs(matrix.data) != 1]):
            raise ValueError(
                f"{name} has the entry {wrong[0]:g}, but in a regular complex each is 0, 1 or -1."
            )
        shapes.append(matrix.shape)
        starts, facets, signs = (
            part.astype(np.int64) for part in (matrix.indptr, matrix.indices, matrix.data)
        )
        columns.append((starts, facets, signs))
    if not shapes:
        raise ValueError("boundaries is empty. Pass at least the matrix of the edges.")
    return columns, shapes[0][0]
