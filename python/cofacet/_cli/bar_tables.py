"""Tables whose rows are bars."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._bars import Bars
from .._escape import listing
from .._read import Column, Table
from .._select import select_columns

_ROLES = {
    "birth": re.compile(r"births?([ _.-]?(time|value))?( ?\(.*\))?", re.IGNORECASE),
    "death": re.compile(r"deaths?([ _.-]?(time|value))?( ?\(.*\))?", re.IGNORECASE),
    "degree": re.compile(r"(homology[ _.-]?)?(degree|dim|dimension)", re.IGNORECASE),
}
_MOST_DEGREES = 100
# A few faulty rows must not make a table of bars pass for points.
_SHARE_ON_ONE_SIDE = 0.75


def names_bars(table: Table, beyond_doubt: bool = False) -> bool:
    """Data can have columns birth and death too, but hardly those alone or beside a degree."""
    named = _named(table)
    is_certain = "degree" in named or len(table.columns) == 2
    return {"birth", "death"} <= named.keys() and (is_certain or not beyond_doubt)


def heads_bars(names: Sequence[str]) -> bool:
    """Whether a header has a birth and a death."""
    return all(any(map(_ROLES[end].fullmatch, map(str.strip, names))) for end in ("birth", "death"))


def could_be_bars(table: Table, columns: list[str] | None, exclude: list[str] | None) -> bool:
    """Whether some two or three columns of numbers are all there is, and have the look of bars."""
    numbers = [column for column in select_columns(table, columns, exclude) if column.is_numeric]
    return any(_runs_one_way(birth, death) for _, birth, death in _layouts(numbers))


def bars_by_degree(table: Table, columns: list[str] | None) -> dict[int | None, Bars]:
    """The key is None if no column gives degrees."""
    degree, birth, death = _choose(table, columns)
    for column in filter(None, (degree, birth, death)):
        if not column.is_numeric:
            raise ValueError(
                column.flaw or f"{table.origin.name}: column {column.name!r} must hold numbers."
            )
        _require(table, ~np.isnan(column.values), column, "A bar that never ends dies at inf.")
    bars = np.column_stack([birth.values, death.values])
    rising, falling = death.values > birth.values, death.values < birth.values
    stray = min(falling, rising, key=np.count_nonzero)
    _require(table, ~stray, death, "Deaths must lie all above births, or all below.")
    if degree is None:
        return {None: bars}
    _require(table, _is_degree(degree), degree, "A degree is a small whole number from 0 on.")
    return {int(k): bars[degree.values == k] for k in np.unique(degree.values)}


def _named(table: Table) -> dict[str, Column]:
    return {
        role: column
        for column in reversed(table.columns)
        for role, pattern in _ROLES.items()
        if pattern.fullmatch(column.name)
    }


def _choose(table: Table, columns: list[str] | None) -> tuple[Column | None, Column, Column]:
    if not columns and names_bars(table):
        named = _named(table)
        for column in table.columns:
            # Merging the bars of all degrees would be a silent error.
            if column not in named.values() and "degree" not in named and _is_degree(column).all():
                raise ValueError(
                    f"{table.origin.name}: column {column.name!r} may hold degrees. Pass --as bars "
                    "with --columns DEGREE,BIRTH,DEATH or --columns BIRTH,DEATH."
                )
        return named.get("degree"), named["birth"], named["death"]
    chosen = select_columns(table, columns)
    if columns and len(chosen) == 3:
        return chosen[0], chosen[1], chosen[2]
    layouts = _layouts(chosen)
    if len(layouts) > 1:
        layouts = [layout for layout in layouts if _runs_one_way(*layout[1:])]
    if len(layouts) != 1:
        raise ValueError(
            f"{table.origin.name} has the columns {listing([column.name for column in chosen])}. "
            "Say which hold the bars: --columns BIRTH,DEATH or --columns DEGREE,BIRTH,DEATH."
        )
    return layouts[0]


def _layouts(columns: Sequence[Column]) -> list[tuple[Column | None, Column, Column]]:
    """The ways to read the columns as degree, birth and death, with the degree at an end."""
    match columns if all(column.is_numeric for column in columns) else ():
        case [birth, death]:
            return [(None, birth, death)]
        case [first, middle, last]:
            both = [(first, middle, last), (last, first, middle)]
            return [layout for layout in both if _is_degree(layout[0]).all()]
    return []


def _runs_one_way(birth: Column, death: Column) -> bool:
    rising = np.count_nonzero(death.values > birth.values)
    falling = np.count_nonzero(death.values < birth.values)
    return bool(max(rising, falling) >= _SHARE_ON_ONE_SIDE * (rising + falling))


def _is_degree(column: Column) -> NDArray[np.bool_]:
    return np.isin(column.values, range(_MOST_DEGREES)) & column.is_numeric


def _require(table: Table, is_right: NDArray[np.bool_], column: Column, remedy: str) -> None:
    if not is_right.all():
        row = int(is_right.argmin())
        value = "missing" if np.isnan(column.values[row]) else f"{column.values[row]:g}"
        raise ValueError(f"{table.origin.of_row(row)}: {column.name!r} is {value}. {remedy}")
