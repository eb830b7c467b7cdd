"""Ripser's lower-distance and upper-distance text: one triangle of a matrix, row after row."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .cells import is_number
from .distances import from_triangle, triangle_of
from .options import ReadOptions
from .result import Distances
from .source import Source

# A comma inside a number, in a line whose numbers have something else between them.
_DECIMAL_COMMA = re.compile(r"\d,\d\S*+(?<!,)\s+[-+]?\d|\d,\d[^;,]*+;\s*\d|\d[;\s]+\d+,\d")
_TO_SPACES = {".": str.maketrans(',;"', "   "), ",": str.maketrans(',;"', ".  ")}
_EMPTY_FIELD = re.compile(r"[,;]\s*+[,;]")


def read_triangle(source: Source, options: ReadOptions) -> Distances:
    """Lines may break anywhere, but rows that show a diagonal or a square are taken as that."""
    lower = options.kind == "lower-distance"
    rows, lines = _read_rows(source, options)
    lengths = [len(row) for row in rows]
    count = len(rows)
    if count > 1 and set(lengths) == {count} and all(row[i] == 0 for i, row in enumerate(rows)):
        return triangle_of(np.array(rows), lower=lower)

    expected = list(range(1, count + 1) if lower else range(count, 0, -1))
    if count > 1 and lengths == expected[::-1]:
        raise ValueError(_is_a_triangle(source.name, lower=not lower))
    notes = []
    if count > 1 and lengths == expected and not any(row[-1 if lower else 0] for row in rows):
        rows = [row[:-1] if lower else row[1:] for row in rows]
        notes.append(f"The zero that {'ends' if lower else 'starts'} each row is the diagonal.")
    elif 2 * sum(a == b for a, b in zip(lengths, expected, strict=True)) > count:
        for line, length, needed in zip(lines, lengths, expected, strict=True):
            if length != needed:
                raise ValueError(
                    f"{source.name}, line {line}: this row of the triangle should have "
                    f"{needed} distances, and has {length}."
                )
    return from_triangle(source.name, np.concatenate(rows), lower=lower, notes=notes)


def check_not_a_triangle(name: str, lines: Sequence[tuple[int, str]]) -> None:
    """Refuse to read as a table the first lines of what is plainly a triangle."""
    rows = [line.translate(_TO_SPACES["."]).split() for _, line in lines]
    steps = {len(later) - len(earlier) for earlier, later in pairwise(rows)}
    ragged = len({line.count(",") + line.count(";") + len(line.split()) for _, line in lines}) > 1
    is_padded = all(line.count("\t") == lines[0][1].count("\t") > 0 for _, line in lines)
    if (
        len(rows) > 2
        and steps in ({1}, {-1})
        and ragged
        and not is_padded
        and all(is_number(cell) for row in rows for cell in row)
    ):
        raise ValueError(_is_a_triangle(name, lower=steps == {1}))


def _is_a_triangle(name: str, *, lower: bool) -> str:
    return (
        f"{name}: each row is one {'longer' if lower else 'shorter'} than the row before. "
        f"For such a triangle of distances, pass --as {'lower' if lower else 'upper'}-distance."
    )


def _read_rows(source: Source, options: ReadOptions) -> tuple[list[NDArray[np.float64]], list[int]]:
    mark = options.decimal or _decimal_mark(source, options)
    rows, lines = [], []
    for number, line in source.lines(options.encoding):
        line = line.rstrip(",; \t")
        if not line or line.lstrip().startswith("#"):
            continue
        place = f"{source.name}, line {number}"
        if _EMPTY_FIELD.search(line.lstrip(",; \t")):
            raise ValueError(f"{place}: a distance is missing.")
        cells = line.translate(_TO_SPACES[mark]).split()
        try:
            row = np.array(cells, dtype=np.float64)
        except ValueError:
            row = np.array([math.nan])
        if "_" in line or not (row >= 0).all():
            cell = next(cell for cell in cells if not _is_distance(cell))
            raise ValueError(f"{place}: {cell[:60]!r} is not a distance.")
        if cells:
            rows.append(row)
            lines.append(number)
    if not rows:
        raise ValueError(f"{source.name} is empty.")
    return rows, lines


def _is_distance(cell: str) -> bool:
    try:
        return "_" not in cell and float(cell) >= 0
    except ValueError:
        return False


def _decimal_mark(source: Source, options: ReadOptions) -> str:
    for number, line in source.lines(options.encoding):
        if line.lstrip().startswith("#"):
            continue
        if "." in line or number > 100:
            break
        if _DECIMAL_COMMA.search(line[:1000]):
            return ","
    return "."
