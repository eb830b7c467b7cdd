"""Parquet files."""

from typing import TYPE_CHECKING

import numpy as np

from .cells import Spelling
from .columns import Cells, build_table
from .database import literal_path, run_queries
from .options import ReadOptions
from .result import Origin, Table
from .source import Source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_NUMBER_TYPES = {"float", "double", "decimal"} | {
    sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint")
}


def read_parquet(source: Source, options: ReadOptions) -> Table:
    names, cells = run_queries(source.name, lambda database: _query(database, source))
    return build_table(names, cells, Spelling.of(options), Origin(source.name))


def _query(database: "DuckDBPyConnection", source: Source) -> tuple[list[str], list[Cells]]:
    # Partitioning would add a column for each folder named like year=2024.
    file = database.read_parquet(literal_path(source.path), hive_partitioning=False)
    are_numbers = [kind.id in _NUMBER_TYPES for kind in file.types]
    casts = ", ".join(
        f"coalesce(#{place}::DOUBLE, 'NaN'::DOUBLE) AS c{place}"
        if is_number
        else f"coalesce(#{place}::VARCHAR, '') AS c{place}"
        for place, is_number in enumerate(are_numbers, start=1)
    )
    found = file.project(casts).fetchnumpy().values()
    return file.columns, [
        np.asarray(values) if is_number else values.tolist()
        for values, is_number in zip(found, are_numbers, strict=True)
    ]
