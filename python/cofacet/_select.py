"""From a table to points: columns by name, then the rows that are complete in them."""

import difflib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ._escape import listing
from ._persistence import Persistence
from ._read import Column, Table
from ._read.columns import tidy_name


@dataclass(frozen=True, eq=False)
class Points:
    """The complete rows of some numeric columns."""

    values: NDArray[np.float64]
    """Shape (len(rows), len(columns))."""
    columns: tuple[str, ...]
    rows: NDArray[np.intp]
    """The table's data row for each point, counted from 0."""
    incomplete_rows: NDArray[np.intp]

    @contextmanager
    def naming_table_rows(self) -> Iterator[None]:
        """Around a library call on `values`: an error that starts "row 3" names the table's row."""
        try:
            yield
        except ValueError as error:
            if not (match := re.match(r"(?:\w+: )?row (\d+)", str(error))):
                raise
            rest = str(error)[match.end() :]
            raise ValueError(f"Row {self.rows[int(match[1])]} (counted from 0){rest}") from None

    def in_table_rows(self, result: Persistence) -> Persistence:
        """The persistence of these points, with every vertex named by its row in the table."""
        return result._renamed(self.rows) if len(self.incomplete_rows) else result


def select_columns(
    table: Table, columns: Sequence[str] | None = None, exclude: Sequence[str] | None = None
) -> list[Column]:
    """Return the `columns` asked for (by default all, text too), without those in `exclude`.

    An entry is one name, or several with commas between them. Letter case matters only where two
    names differ in nothing else. Raises ValueError for an unknown name, for a text column that was
    asked for, for a remaining column of numbers with a cell that is not one, and if no column of
    numbers remains.
    """
    excluded = find_columns(table, exclude or ())
    asked = find_columns(table, columns) if columns else table.columns
    chosen = [column for column in asked if column not in excluded]
    for column in chosen:
        if column.flaw:
            raise ValueError(column.flaw)
        if columns and not column.is_numeric:
            raise ValueError(f"Column {column.name!r} holds text. Choose columns of numbers.")
    if not any(column.is_numeric for column in chosen):
        found = f" It has {listing([column.name for column in chosen])}." if chosen else ""
        hint = " If its rows are edges, pass --as graph." if len(table.columns) in (2, 3) else ""
        raise ValueError(f"{table.origin.name} has no column of numbers to use.{found}{hint}")
    return chosen


def complete_rows(columns: Sequence[Column]) -> Points:
    """Stack numeric columns, leaving out each row that has a missing value.

    Raises ValueError if no column or no row remains, or if a value is infinite.
    """
    if not columns:
        raise ValueError("There is no column of numbers to use.")
    incomplete = np.zeros(len(columns[0].values), dtype=bool)
    for column in columns:
        incomplete |= np.isnan(column.values)
    if incomplete.all():
        emptiest = max(columns, key=lambda column: np.count_nonzero(np.isnan(column.values)))
        raise ValueError(
            f"Every row has a missing value. Exclude column {emptiest.name!r}, which has the most."
        )
    rows = np.flatnonzero(~incomplete)
    values = np.empty((len(rows), len(columns)))
    for place, column in enumerate(columns):
        values[:, place] = column.values[rows]
    if np.isinf(values).any():
        point, place = np.argwhere(np.isinf(values))[0]
        raise ValueError(
            f"Column {columns[place].name!r} is {values[point, place]} in row {rows[point]} "
            "(counted from 0). Correct the cell, mark it as missing, or exclude the column."
        )
    return Points(values, tuple(c.name for c in columns), rows, np.flatnonzero(incomplete))


def find_columns(table: Table, entries: Sequence[str]) -> dict[Column, None]:
    """The columns that `entries` name, as an ordered set."""
    by_name = {column.name: column for column in table.columns}
    found: dict[Column, None] = {}
    for entry in [entries] if isinstance(entries, str) else map(str, entries):
        parts = [entry] if tidy_name(entry) in by_name else entry.strip(", ").split(",")
        for name in map(tidy_name, parts):
            found[by_name.get(name) or _find_loosely(by_name, name)] = None
    return found


def _find_loosely(by_name: dict[str, Column], name: str) -> Column:
    spellings = {name.casefold(), f"column {name}"}
    matches = [column for known, column in by_name.items() if known.casefold() in spellings]
    if len(matches) == 1:
        return matches[0]
    close = difflib.get_close_matches(name, by_name, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {listing(by_name)}."
    raise ValueError(f"There is no column {name!r}. {hint}")
