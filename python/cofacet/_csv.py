"""Columns as CSV. Numbers read back bit for bit, and users' text stays text."""

import math
import re
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ._escape import spreadsheet_text

_LINES_PER_WRITE = 50_000
_PLAIN = re.compile(r"(\w[\w .-]*)?|-[0-9]+( -?[0-9]+)*", re.ASCII)


def write_table(
    output: BinaryIO, columns: Mapping[str, NDArray[Any]], with_header: bool = True
) -> None:
    """A column of objects is users' text, and is quoted. Other text is quoted where needed."""
    if with_header:
        output.write(f"{','.join(map(_as_needed, columns))}\n".encode(errors="backslashreplace"))
    for start in range(0, max(map(len, columns.values())), _LINES_PER_WRITE):
        parts = (_cells(values[start : start + _LINES_PER_WRITE]) for values in columns.values())
        lines = (f"{','.join(cells)}\n" for cells in zip(*parts, strict=True))
        output.write("".join(lines).encode(errors="backslashreplace"))


def _quoted(text: str) -> str:
    return '"' + spreadsheet_text(text).replace('"', '""') + '"'


def _as_needed(text: str) -> str:
    """Plain words and whole numbers stay as they are."""
    return text if _PLAIN.fullmatch(text) else _quoted(text)


def _cells(values: NDArray[Any]) -> list[str]:
    if values.dtype.kind == "O":
        return [_quoted(str(value)) for value in values]
    if values.dtype.kind == "U":
        texts = values.tolist()
        return list(map({text: _as_needed(text) for text in set(texts)}.__getitem__, texts))
    if values.dtype.kind == "f":
        return ["" if math.isnan(value) else repr(value) for value in values.tolist()]
    return list(map(str, (values.astype(np.int8) if values.dtype == bool else values).tolist()))
