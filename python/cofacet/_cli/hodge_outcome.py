"""What ``cofacet hodge`` found, as lines for the terminal, CSV and JSON."""

import codecs
import csv
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .._escape import spreadsheet_text

Columns = Mapping[str, NDArray[Any]]

_LINES_PER_WRITE = 50_000


@dataclass(frozen=True)
class Outcome:
    lines: list[str]
    rows: Columns
    """An entry for each input row."""
    items: Columns
    """An entry for each item or node."""
    facts: dict[str, Any]
    """The rest of the JSON."""

    def document(self) -> dict[str, Any]:
        tables = {"items": self.items, "rows": self.rows}
        return self.facts | {
            key: {name: values.tolist() for name, values in columns.items()}
            for key, columns in tables.items()
        }


def write_csv(stream: BinaryIO, columns: Columns) -> None:
    """Numbers read back bit for bit, and text stays text in a spreadsheet."""
    writer = csv.writer(codecs.getwriter("utf-8")(stream, "backslashreplace"))
    writer.writerow(columns)
    for start in range(0, len(next(iter(columns.values()))), _LINES_PER_WRITE):
        parts = (values[start : start + _LINES_PER_WRITE] for values in columns.values())
        writer.writerows(zip(*map(_cells, parts), strict=True))


def share_lines(shares: Iterable[float], meanings: Sequence[str]) -> list[str]:
    return [f"  {share:6.1%}  {meaning}" for share, meaning in zip(shares, meanings, strict=True)]


def section(title: str, rows: Sequence[Sequence[object]]) -> list[str]:
    """A titled table, or nothing if it has no rows."""
    texts = [[number(x) if isinstance(x, float) else str(x) for x in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in texts]
    return ["", title, *lines] if rows else []


def number(value: float) -> str:
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"


def without_noise(values: NDArray[np.float64], scale: float) -> NDArray[np.float64]:
    """For people to read: zero where a value is within the solver's error of it."""
    return np.where(np.abs(values) <= 1e-8 * scale, 0.0, values)


def _cells(values: NDArray[Any]) -> list[Any]:
    cells: list[Any] = values.tolist()
    if values.dtype != object:
        return cells
    return [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in cells]
