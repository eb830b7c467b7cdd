"""A file with a number for each vertex of a complex."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .columns import cell_text
from .dispatch import read
from .options import ReadOptions
from .result import Table


def read_vertex_values(
    path: str, vertices: NDArray[Any], options: ReadOptions
) -> NDArray[np.float64]:
    """From one column in the order of `vertices`, or from two: a vertex and its value."""
    table = read(path, options)
    if not isinstance(table, Table) or len(table.columns) > 2:
        raise ValueError(
            f"{path} must hold a column of values, or one of vertices and one of values."
        )
    column = table.columns[-1]
    if not column.is_numeric:
        raise ValueError(column.flaw or f"{path}: column {column.name!r} holds text, not values.")
    if len(missing := np.flatnonzero(np.isnan(column.values))):
        raise ValueError(f"{table.origin.of_row(missing[0])}: the value is missing.")
    names = table.columns[0].values.tolist() if len(table.columns) == 2 else table.row_names
    if names is None:
        if table.n_rows != len(vertices):
            raise ValueError(
                f"{path} has {table.n_rows:,} values for {len(vertices):,} vertices. Give one for "
                "each, in the order of the vertices; --weld changes their number."
            )
        return column.values
    rows: dict[str, int] = {}
    for row, name in enumerate(map(cell_text, names)):
        if rows.setdefault(name, row) != row:
            raise ValueError(f"{table.origin.of_row(row)}: vertex {name!r} has a value already.")
    try:
        return column.values[[rows[str(vertex)] for vertex in vertices.tolist()]]
    except KeyError as error:
        raise ValueError(f"{path} has no value for vertex {error}.") from None
