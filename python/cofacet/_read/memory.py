"""Tables from arrays and data frames."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cells import Spelling
from .columns import Cells, build_table, cell_text
from .limits import MAX_DENSIFIED_CELLS, check_columns
from .options import ReadOptions
from .result import NoRowsError, Origin, Table


def table_from(data: Any, missing: Sequence[object] = ()) -> Table:
    """Make a table of an array, a data frame, a mapping from names to columns, or records.

    `missing` lists further values that stand for a missing one. `data` is never changed, but the
    table may share its memory.
    """
    origin = Origin()
    names, cells = _named_cells(data, origin) or array_cells(data, origin)
    spelling = Spelling.of(ReadOptions(missing=tuple(map(str, missing))))
    table = build_table(names, cells, spelling, origin)
    return replace(table, sha256=_digest(table), row_names=table.row_names or index_names(data))


def array_cells(data: Any, origin: Origin) -> tuple[list[str] | None, list[Cells]]:
    """The names, if it has any, and the columns of a dense, structured or sparse array."""
    if hasattr(data, "toarray"):
        if (count := math.prod(data.shape)) > MAX_DENSIFIED_CELLS:
            raise ValueError(
                f"{origin.name} has {count:,} cells as a table of points, "
                f"and the limit is {MAX_DENSIFIED_CELLS:,}."
            )
        data = data.toarray()
    try:
        array = data if np.ma.isMaskedArray(data) else np.asarray(data)
    except ValueError:
        raise ValueError(f"The rows of {origin.name} differ in length.") from None
    if array.dtype.names and array.ndim == 1:
        names = list(array.dtype.names)
        return names, [_column_cells(array[name], name, origin) for name in names]
    check_shape(array, origin)
    columns = array[np.newaxis] if array.ndim == 1 else array.T
    check_columns(origin.name, len(columns))
    if columns.dtype == np.bool_:
        columns = columns.astype(np.float64)
    return None, [
        _column_cells(column, f"column {place}", origin) for place, column in enumerate(columns)
    ]


def check_shape(array: NDArray[Any], origin: Origin) -> None:
    if array.ndim not in (1, 2) or not array.size:
        has_no_rows = array.ndim in (1, 2) and len(array) == 0
        raise (NoRowsError if has_no_rows else ValueError)(
            f"{origin.name} has shape {array.shape}, but a table has a row for each point "
            "and a column for each coordinate."
        )


def _named_cells(data: Any, origin: Origin) -> tuple[list[str], list[Cells]] | None:
    """For pandas, a mapping, Polars or Arrow, none of which is imported here."""
    if hasattr(data, "toarray") or getattr(data, "ndim", 2) != 2:
        return None
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        data = {key: [row.get(key) for row in data] for key in keys}
    if hasattr(data, "items"):
        pairs = list(data.items())
    elif (labels := getattr(data, "column_names", getattr(data, "columns", None))) is not None:
        pairs = [(label, data[label]) for label in labels]
    else:
        return None
    names = [str(label) for label, _ in pairs]
    cells = [_column_cells(column, str(label), origin) for label, column in pairs]
    if len({len(column) for column in cells}) > 1:
        raise ValueError(f"The columns of {origin.name} differ in length.")
    return names, cells


def _column_cells(column: Any, name: str, origin: Origin) -> Cells:
    if str(getattr(column, "dtype", "")).lower().startswith("categor"):  # Labels, even numbers.
        return np.array(list(map(cell_text, column)), dtype=object)
    values = np.asarray(column)
    if values.ndim != 1 or values.dtype.kind == "c":
        raise ValueError(
            f"Column {name!r} of {origin.name} must hold one real number or one text in each row."
        )
    is_masked = np.ma.getmaskarray(column) if np.ma.isMaskedArray(column) else None
    if values.dtype.kind in "iuf":
        numbers = values.astype(np.float64, copy=False)
        return numbers if is_masked is None else np.where(is_masked, np.nan, numbers)
    if values.dtype.kind == "M":
        values = np.datetime_as_string(values, unit="auto")
    texts = [cell_text(value) for value in values]
    if is_masked is None:
        return texts
    return ["" if hidden else text for text, hidden in zip(texts, is_masked, strict=True)]


def index_names(data: Any) -> tuple[str, ...] | None:
    """A data frame's index, unless it only counts the rows."""
    index = getattr(data, "index", None)
    if index is None or callable(index) or np.array_equal(index, np.arange(len(index))):
        return None
    return tuple(map(cell_text, index))


def _digest(table: Table) -> str:
    digest = hashlib.sha256()
    for column in table.columns:
        digest.update(json.dumps(column.name).encode())
        if column.is_numeric:
            digest.update(column.values.tobytes())
        else:
            digest.update(json.dumps(column.values.tolist()).encode())
    return digest.hexdigest()
