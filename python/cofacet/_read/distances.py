"""From the numbers in a file to the distances that the user says they are."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cells import is_number
from .columns import cell_text
from .limits import MAX_SPARSE_POINTS
from .options import Kind
from .result import Column, Distances, Origin, Table

Floats = NDArray[np.floating[Any]]


def from_table(table: Table, kind: Kind) -> Distances:
    """A table that holds a matrix, perhaps with names, a list of distances or sparse entries."""
    columns, row_names = list(table.columns), table.row_names
    if kind != "sparse" and row_names is None and _starts_with_names(table):
        row_names = tuple(map(cell_text, columns.pop(0).values))
    for column in columns:
        if not column.is_numeric:
            raise ValueError(column.flaw or _text_among_distances(column, table.origin))
    values = np.array([column.values for column in columns]).T
    distances = from_array(values, kind, table.origin)
    names = tuple(column.name for column in columns)
    if row_names is None and kind != "sparse" and names[0] != "column 0":
        row_names = names
    if row_names is not None and (kind == "sparse" or len(row_names) != distances.n_rows):
        row_names = None
    return replace(distances, notes=table.notes + distances.notes, row_names=row_names)


def from_array(values: Floats, kind: Kind, origin: Origin) -> Distances:
    """A matrix, a list of distances, or sparse entries in three columns.

    The floating-point type is kept, since it sets how much asymmetry counts as rounding.
    """
    if kind == "sparse":
        return _from_entries(values, origin)
    if values.ndim == 1 or (1 in values.shape and values.size > 1):
        notes = ["The list was read in the order of SciPy's pdist."] if kind == "distances" else []
        _check_complete(values.reshape(len(values), -1), origin)
        return from_triangle(
            origin.name, values.ravel(), lower=kind == "lower-distance", notes=notes
        )
    if values.shape[0] != values.shape[1]:
        hint = " If the first row holds names, pass --header." * (
            len(values) == values.shape[1] + 1
        )
        raise ValueError(
            f"{origin.name} has {values.shape[0]:,} rows of {values.shape[1]:,} numbers, "
            f"but a matrix of distances is square.{hint}"
        )
    if kind != "distances":
        return triangle_of(values, lower=kind == "lower-distance")
    return _from_square(values, origin)


def from_triangle(name: str, values: Floats, *, lower: bool, notes: Sequence[str]) -> Distances:
    """The entries below, or above, the diagonal, row after row."""
    n = (1 + math.isqrt(1 + 8 * len(values))) // 2
    if math.comb(n, 2) != len(values):
        raise ValueError(
            f"{name} has {len(values):,} distances, but {n:,} points have {math.comb(n, 2):,} "
            f"and {n + 1:,} have {math.comb(n + 1, 2):,}."
        )
    if lower:
        row_starts = np.arange(n) * (np.arange(n) - 1) // 2
        condensed, end = np.empty_like(values), 0
        for column in range(n - 1):
            start, end = end, end + n - 1 - column
            condensed[start:end] = values[row_starts[column + 1 :] + column]
        values = condensed
    return Distances(values, n, tuple(notes))


def triangle_of(matrix: Floats, *, lower: bool) -> Distances:
    """One triangle of a square matrix, whatever the other holds."""
    rows = matrix.T if lower else matrix
    condensed = np.concatenate([row[index + 1 :] for index, row in enumerate(rows)])
    note = f"Only the entries {'below' if lower else 'above'} the diagonal were read."
    return Distances(condensed, len(matrix), (note,))


def check_sparse_size(place: str, n_points: float) -> None:
    if n_points > MAX_SPARSE_POINTS:
        raise ValueError(
            f"{place}: this makes {n_points:,.0f} points, and the limit is {MAX_SPARSE_POINTS:,}. "
            "Number the points from 0 without gaps."
        )


def _starts_with_names(table: Table) -> bool:
    first = table.columns[0]
    if len(table.columns) != table.n_rows + 1 or first.flaw:
        return len(table.columns) > 1 and not first.is_numeric and not first.flaw
    return not any(column.values[row] for row, column in enumerate(table.columns[1:])) or (
        not first.is_numeric
    )


def _text_among_distances(column: Column, origin: Origin) -> str:
    row = next(row for row, cell in enumerate(column.values) if cell and not is_number(cell))
    return f"{origin.of_row(row)}: {column.values[row][:60]!r} is not a number."


def _from_square(matrix: Floats, origin: Origin) -> Distances:
    if np.isnan(matrix.diagonal()).any():
        np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal(), nan=0))
    above, below = _is_blank_above(matrix), _is_blank_above(matrix.T)
    if above != below and not matrix.diagonal().any():
        _check_complete(np.tril(matrix) if above else np.triu(matrix), origin)
        return triangle_of(matrix, lower=above)
    _check_complete(matrix, origin)
    return Distances(matrix, len(matrix))


def _is_blank_above(matrix: Floats) -> bool:
    """Whether the entries above the diagonal are all missing, or all zero."""
    parts = [row[index + 1 :] for index, row in enumerate(matrix)]
    return all(np.isnan(part).all() for part in parts) or (
        len(matrix) > 2 and not any(part.any() for part in parts)
    )


def _check_complete(rows: Floats, origin: Origin) -> None:
    if (incomplete := np.isnan(rows).any(axis=1)).any():
        raise ValueError(
            f"{origin.of_row(int(incomplete.argmax()))}: a distance is missing. "
            "Write inf for two points that are never joined."
        )


def _from_entries(entries: Floats, origin: Origin) -> Distances:
    from scipy.sparse import coo_array

    if entries.ndim != 2 or entries.shape[1] != 3:
        raise ValueError(
            f"{origin.name}: each row of sparse distances has three numbers, i j d(i,j), "
            f"and these have {entries[0].size}."
        )
    ends, lengths = entries[:, :2], entries[:, 2]
    are_indices = (np.isfinite(ends) & (ends >= 0) & (ends == np.floor(ends))).all(axis=1)
    for valid, cause in (
        (are_indices, "i and j must be whole numbers from 0"),
        (lengths >= 0, "the distance is missing or negative"),
    ):
        if not valid.all():
            raise ValueError(f"{origin.of_row(int(valid.argmin()))}: {cause}.")
    check_sparse_size(origin.of_row(int(ends.argmax()) // 2), float(ends.max()) + 1)
    n = int(ends.max()) + 1
    i, j = ends.T.astype(np.int64)
    notes = []
    if ends.min() > 0:
        notes.append("Points are numbered from 0, so point 0, which no row names, stands alone.")
    return Distances(coo_array((lengths.copy(), (i, j)), shape=(n, n)), n, tuple(notes))
