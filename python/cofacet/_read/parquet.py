"""Parquet files."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .cells import Spelling
from .columns import Cells, build_table
from .database import literal_path, run_queries
from .options import ReadOptions
from .result import Origin, Table
from .source import Source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

_NUMBER_TYPES = {"float", "double", "decimal"} | {
    sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint")
}


def read_parquet(source: Source, options: ReadOptions) -> Table:
    names, cells = run_queries(source.name, lambda database: parquet_cells(database, source.path))
    return build_table(names, cells, Spelling.of(options), Origin(source.name))


def describe(database: "DuckDBPyConnection", path: Path) -> tuple[list[str], int]:
    """The names of its columns, and its number of rows."""
    file = _open(database, path)
    return file.columns, file.shape[0]


def parquet_cells(
    database: "DuckDBPyConnection", path: Path, rows: NDArray[np.int64] | None = None
) -> tuple[list[str], list[Cells]]:
    """Of the `rows`, which rise, or of all. The others are never held together."""
    file = chosen = _open(database, path)
    if rows is not None:
        # As text, since DuckDB converts a list one Python object at a time.
        listed = f"unnest(string_split('{','.join(map(str, rows.tolist()))}', ','))::BIGINT"
        numbered = _open(database, path, numbered=True)
        chosen = numbered.filter(f"file_row_number IN (SELECT {listed})").order("file_row_number")
    are_numbers = [kind.id in _NUMBER_TYPES for kind in file.types]
    casts = ", ".join(
        f"coalesce(#{place}::DOUBLE, 'NaN'::DOUBLE) AS c{place}"
        if is_number
        else f"coalesce(#{place}::VARCHAR, '') AS c{place}"
        for place, is_number in enumerate(are_numbers, start=1)
    )
    found = chosen.project(casts).fetchnumpy().values()
    return file.columns, [
        np.asarray(values) if is_number else values.tolist()
        for values, is_number in zip(found, are_numbers, strict=True)
    ]


def _open(database: "DuckDBPyConnection", path: Path, numbered: bool = False) -> "DuckDBPyRelation":
    # Partitioning would add a column for each folder named like year=2024.
    return database.read_parquet(
        literal_path(path), hive_partitioning=False, file_row_number=numbered
    )
