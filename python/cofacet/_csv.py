"""Columns as CSV. Numbers read back bit for bit, and users' text stays text."""

import math
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ._escape import spreadsheet_text

_LINES_PER_WRITE = 50_000


def write_table(
    output: BinaryIO, columns: Mapping[str, NDArray[Any]], with_header: bool = True
) -> None:
    """A column of objects is users' text, and is quoted. One of strings is written as it is."""
    if with_header:
        output.write(f"{','.join(columns)}\n".encode("ascii"))
    for start in range(0, max(map(len, columns.values())), _LINES_PER_WRITE):
        parts = (_cells(values[start : start + _LINES_PER_WRITE]) for values in columns.values())
        lines = (f"{','.join(cells)}\n" for cells in zip(*parts, strict=True))
        output.write("".join(lines).encode(errors="backslashreplace"))


def _cells(values: NDArray[Any]) -> list[str]:
    if values.dtype.kind == "O":
        texts = (spreadsheet_text(str(value)).replace('"', '""') for value in values)
        return [f'"{text}"' for text in texts]
    if values.dtype.kind == "f":
        return ["" if math.isnan(value) else repr(value) for value in values.tolist()]
    return list(map(str, (values.astype(np.int8) if values.dtype == bool else values).tolist()))
