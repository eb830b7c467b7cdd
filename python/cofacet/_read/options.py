"""What a user can tell the reader."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from .._arguments import as_integer
from .._escape import listing

TableKind = Literal["points", "distances", "lower-distance", "upper-distance", "sparse"]
Kind = TableKind | Literal["graph", "facets", "mesh", "image"]

_PYTHON_WORDS = (
    (r"--as ([a-z-]+)", r'kind="\1"'),
    (r"--encoding ([\w-]+)", r'encoding="\1"'),
    ("--no-header", "header=False"),
    ("--header", "header=True"),
    ("--(columns|weld)", r"\1"),
)


@dataclass(frozen=True)
class Sampling:
    """How to read Parquet data that may be too large to hold."""

    size: int | None = None
    """The most rows. By default it follows from the number of columns."""
    seed: int = 0
    client: Any = None
    """The Dask client whose workers read the parts."""

    def __post_init__(self) -> None:
        if self.size is not None:
            object.__setattr__(self, "size", as_integer("sample", self.size))
            if self.size < 1:
                raise ValueError(f"sample must be at least 1, got {self.size}.")


@dataclass(frozen=True)
class ReadOptions:
    """The command line's reading options, of the same names; `kind` is ``--as``."""

    kind: Kind | None = None
    """What the file holds. By default its extension decides, and a table is points."""
    sheet: str | None = None
    """The sheet of a workbook, or the array of an .npz file."""
    missing: tuple[str, ...] = ()
    """Further spellings of a missing value. A number matches however it is written."""
    encoding: str = "utf-8"
    header: bool | None = None
    """Whether the first row holds column names. By default its cells decide."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. By default the numbers decide, and "1,234" alone is refused."""
    columns: tuple[str, ...] = ()
    """Of an edge list: the two ends, and perhaps the weight."""
    weld: bool = False
    """Merge the vertices of a mesh that lie at exactly equal positions."""
    max_dim: int | None = None
    """Keep only the cells of a complex up to this dimension."""
    sampling: Sampling | None = None
    """Without it, a folder of Parquet files is read whole."""


def find_sheet(file: str, asked: str, names: Sequence[str], noun: str) -> str:
    """The sheet or array that ``--sheet`` means: by name, in any case, or by number from 1."""
    by_number = {str(number): name for number, name in enumerate(names, start=1)}
    by_spelling = {name.strip().casefold(): name for name in names}
    found = asked if asked in names else (by_number | by_spelling).get(asked.strip().casefold())
    if found is None:
        raise ValueError(f"{file} has no {noun} {asked!r}. It has {listing(names)}.")
    return found


def in_python_words(message: str) -> str:
    """A message of the reader with the arguments of `read_complex` in place of options."""
    for option, argument in _PYTHON_WORDS:
        message = re.sub(rf"(?<![^ ]){option}", argument, message)
    return message
