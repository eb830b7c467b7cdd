"""What the reader returns."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .. import _space
from .numbering import Numbering

if TYPE_CHECKING:
    from scipy.sparse import coo_array

    from .._complex import Complex


class NoRowsError(ValueError):
    """A table without data rows. It may still have the `names` of its columns."""

    def __init__(self, message: str, names: Sequence[str] | None = None) -> None:
        super().__init__(message)
        self.names = names or ()


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a table's rows came from, for messages."""

    name: str = "the data"
    lines: Sequence[int] | None = None
    """Each data row's line in a text file, or its row in a sheet, counted from 1."""
    unit: str = "line"

    def at(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"

    def of_row(self, row: int) -> str:
        if self.lines is None:
            return f"{self.name}, row {row} (counted from 0)"
        return self.at(self.lines[row])

    def skipped(self, what: str, lines: Sequence[int]) -> list[str]:
        """A note on lines among the data that get no row number, if there are any."""
        if not lines:
            return []
        return [
            f"{what} are not data rows: skipped {len(lines):,}, "
            f"the first on {self.unit} {lines[0]}."
        ]


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a table, with an entry for each data row."""

    name: str
    """Unique in its table. A column without a header is "column 0", "column 1", ..."""
    values: NDArray[Any]
    """float64 with NaN for missing, or objects of type str with "" for missing. Dates are text."""
    flaw: str | None = None
    """For text that is mostly numbers, a sentence that names the first cell that is not one."""

    @property
    def is_numeric(self) -> bool:
        return bool(self.values.dtype == np.float64)


@dataclass(frozen=True, eq=False)
class Sample:
    """Which rows of a larger table were read."""

    rows: NDArray[np.int64]
    """Rising."""
    n_all: int
    counters: frozenset[str] = frozenset()
    """The columns that count or number the rows of the whole."""

    @contextmanager
    def naming_rows(self) -> Iterator[None]:
        """Around work on the sample: an error names a row by its number in the whole."""
        try:
            yield
        except ValueError as error:
            place = r"(?<=[Rr]ow )\d+(?= \(counted from 0\))"
            if not re.search(place, str(error)):
                raise
            message = re.sub(place, lambda at: str(self.rows[int(at[0])]), str(error))
            raise ValueError(message) from None


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of equal length. Titles, the header and empty lines are not data rows."""

    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()
    """Sentences on what the reader chose or noticed."""
    sha256: str = ""
    """Of the file's bytes, or of the names and values of data in memory."""
    row_names: tuple[str, ...] | None = None
    """From an unnamed first column, as pandas and R write it."""
    origin: Origin = field(default_factory=Origin)
    sample: Sample | None = None
    """None if these are all the rows."""

    @property
    def n_rows(self) -> int:
        return len(self.columns[0].values)

    def naming_rows(self) -> AbstractContextManager[None]:
        return self.sample.naming_rows() if self.sample else nullcontext()

    def numbers_of(self, places: NDArray[np.int64]) -> NDArray[np.int64]:
        """The numbers that some of its rows have in the input."""
        return self.sample.rows[places] if self.sample else places

    def looks_like_distances(self) -> bool:
        numbers = [column.values for column in self.columns if column.is_numeric]
        return len(numbers) == self.n_rows > 1 and _space.looks_like_distances(numbers)


@dataclass(frozen=True, eq=False)
class Distances:
    """Distances between `n_rows` points, for ``cf.rips(values, metric="precomputed")``."""

    values: "NDArray[np.floating[Any]] | coo_array[Any, Any]"
    """Square, condensed in SciPy's order, or sparse with its stored zeros and repeated entries."""
    n_rows: int
    notes: tuple[str, ...] = ()
    sha256: str = ""
    row_names: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class EdgeList:
    """A graph. Each edge is listed as often as the file has it, and none is a loop."""

    labels: NDArray[Any]
    """The nodes, in rising order: whole numbers or text."""
    ends: NDArray[np.int64]
    """Shape (m, 2): places among the labels."""
    weights: NDArray[np.float64] | None = None
    notes: tuple[str, ...] = ()
    sha256: str = ""


@dataclass(frozen=True, eq=False)
class CellData:
    """A mesh, or another complex."""

    complex: "Complex"
    is_cut: bool = False
    """Whether `ReadOptions.max_dim` left cells out."""
    notes: tuple[str, ...] = ()
    sha256: str = ""
    numbering: Numbering | None = None
    """Of a mesh file."""


@dataclass(frozen=True, eq=False)
class Pixels:
    """A series, an image or a volume."""

    values: NDArray[Any]
    notes: tuple[str, ...] = ()
    sha256: str = ""


Data = Table | Distances | EdgeList | CellData | Pixels


def is_a_doubt(note: str) -> bool:
    """Whether a note offers another reading, which would change every result."""
    return ", pass --" in note
