"""Where the data starts among the first rows of a text file or a sheet, and what names it has."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NoReturn

from .._escape import listing
from .cells import Spelling, is_number, is_quantity, parse_number
from .options import ReadOptions
from .result import Origin

_STARTS_LIKE_A_NUMBER = re.compile(r"[-+]?[.,]?\d")
_WHOLE_NUMBER = re.compile(r"\d{1,9}")
_SAY_WHICH = "If this row holds column names, pass --header; if not, --no-header."


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    """Stripped."""

    @property
    def extent(self) -> int:
        """The number of cells, without empty ones at the end."""
        return next((end for end in range(len(self.cells), 0, -1) if self.cells[end - 1]), 0)

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def fits(self, width: int) -> bool:
        return self.extent <= width <= len(self.cells)

    def excerpt(self) -> str:
        return repr(" ".join(self.filled)[:60])


@dataclass(frozen=True)
class Layout:
    names: list[str] | None
    first_data_row: int
    """An index into the rows that were examined."""
    numeric: list[int]
    """The columns that are mostly numbers in those rows."""
    notes: list[str]


def find_layout(
    rows: Sequence[Row], width: int, options: ReadOptions, origin: Origin, *, spaced: bool = False
) -> Layout:
    """Tell titles, the header and units from data, given the first rows that are not empty.

    `spaced` says that cells were split at spaces, so that any sentence looks like a row of names.
    Raises ValueError where a row could be either names or data.
    """
    return _Examiner(rows, width, options, origin, spaced).layout()


class _Examiner:
    def __init__(
        self, rows: Sequence[Row], width: int, options: ReadOptions, origin: Origin, spaced: bool
    ) -> None:
        self.rows, self.width, self.origin, self.spaced = rows, width, origin, spaced
        self.options = options
        self.spelling = Spelling.of(options)
        self.notes: list[str] = []
        self.fitting = [row for row in rows if row.fits(width)]
        self.numeric = [place for place in range(width) if self._is_numeric(place)]

    def layout(self) -> Layout:
        header = None if self.options.header is False else self._row_of_words()
        if header is None:
            start = self._after_titles()
            if start < len(self.rows) and self._holds_names(start):
                header = start
        if header is None:
            self._check_for_misfit_names(start)
            self._note_skipped(self.rows[:start], "above the table")
            return Layout(None, start, self.numeric, self.notes)
        start = header + 1
        while start < len(self.rows) and self._holds_units(self.rows[start]):
            start += 1
        self._note_skipped(self.rows[:header], "above the table")
        self._note_skipped(self.rows[header + 1 : start], "under the column names")
        return Layout(self._as_names(header), start, self.numeric, self.notes)

    def _is_numeric(self, place: int) -> bool:
        """Whether a column is mostly numbers, from its first number down."""
        numbers = others = 0
        for row in self.fitting:
            if is_number(row.cells[place]):
                numbers += 1
            elif numbers and not self.spelling.is_missing(row.cells[place]):
                others += 1
        return numbers >= max(others, 1)

    def _words(self, cells: list[str]) -> list[str]:
        """The text that stands where a data row has numbers."""
        return [cells[place] for place in self.numeric if self.spelling.is_text(cells[place])]

    def _count_numbers(self, cells: list[str]) -> int:
        return sum(is_number(cells[place]) for place in self.numeric)

    def _is_most(self, count: int) -> bool:
        return 2 * count > len(self.numeric)

    def _row_of_words(self) -> int | None:
        """The fullest row above the numbers that has words in most numeric columns."""
        ranks = {}
        for index, row in enumerate(self.rows):
            if (cells := self._as_names(index)) is None:
                continue
            words, numbers = len(self._words(cells)), self._count_numbers(cells)
            if not words and self._is_most(numbers):
                break
            # A name may be spelled like a missing value, as sodium's is.
            named = sum(bool(cells[place]) for place in self.numeric) - numbers
            if words > numbers and self._is_most(named):
                distinct = len(set(row.filled) | {""}) if row.fits(self.width) else 0
                # An index has no name, which must not make the first data row the fuller one.
                distinct += not cells[0]
                ranks[index] = (self._touches_next(index), distinct, -index)
        return max(ranks, key=ranks.__getitem__, default=None)

    def _touches_next(self, index: int) -> bool:
        return any(
            row.line == self.rows[index].line + 1 for row in self.rows[index + 1 : index + 2]
        )

    def _as_names(self, index: int) -> list[str] | None:
        """A row's cells, one for each column, or None if there are too few or too many."""
        row = self.rows[index]
        if row.fits(self.width):
            return row.cells[: self.width]
        # R's write.table has no cell at all above the row names.
        if len(row.cells) == self.width - 1 and self._has_row_names(index):
            return ["", *row.cells]
        return None

    def _has_row_names(self, header: int) -> bool:
        below = self.rows[header + 1 :]
        if not below or not below[0].fits(self.width):
            return False
        labels = [row.cells[0] for row in below]
        if 0 in self.numeric:
            return len(labels) > 1 and _counts_from(labels) is not None
        return self.spelling.is_text(labels[0]) and not self._words(below[0].cells)

    def _after_titles(self) -> int:
        titles = (index for index, row in enumerate(self.rows) if not self._is_title(row))
        return next(titles, len(self.rows))

    def _is_title(self, row: Row) -> bool:
        first = row.cells[0]
        starts_with_word = self.spelling.is_text(first) and not _STARTS_LIKE_A_NUMBER.match(first)
        if row.fits(self.width):
            return starts_with_word and 0 in self.numeric and row.extent == 1 < self.width
        return starts_with_word and (0 in self.numeric or not any(map(is_number, row.cells)))

    def _holds_names(self, index: int) -> bool:
        """For a first row that is not plainly words."""
        row = self.rows[index]
        if not row.fits(self.width):
            return False
        if self.options.header is not None:
            return self.options.header
        if not self.numeric:
            return not any(map(is_quantity, row.cells))
        if words := self._words(row.cells):
            if not row.cells[0] and self._has_row_names(index):
                return True
            self._refuse(row, f"{words[0][:60]!r} is not a number, but others beside it are.")
        if self.options.kind == "graph":  # Only pandas puts numbers above edges, and an index.
            return not row.cells[0] and self._has_row_names(index)
        return self.options.kind != "sparse" and self._holds_numbers_as_names(index)

    def _holds_numbers_as_names(self, index: int) -> bool:
        """Recognise the 0, 1, 2, ... that pandas writes, and ask about years and the like."""
        row, below = self.rows[index], [r for r in self.rows[index + 1 :] if r.fits(self.width)]
        if not row.cells[0] and below:
            names, labels = row.cells[1 : self.width], [r.cells[0] for r in below]
            repeats_labels = len(names) > 1 and names[: len(labels)] == labels
            if all(labels) and (repeats_labels or _counts_from(names) == 0):
                return True
        places = [place for place in self.numeric if place or row.cells[0]]
        cells = [row.cells[place] for place in places]
        if len(cells) > 2 and _counts_from(cells) != 0 and self._is_an_axis(row, below, places):
            self._refuse(row, f"{row.excerpt()} could be column names or data.")
        if len(cells) < 2 or not below or not all(map(_WHOLE_NUMBER.fullmatch, cells)):
            return False
        values = list(map(int, cells))
        steps = {later - earlier for earlier, later in pairwise(values)}
        are_positions = _counts_from(cells) == 0
        are_years = min(steps) > 0 and values[0] >= 1800 and values[-1] <= 2200
        is_series = min(steps) > 0 and len(cells) > (2 if len(steps) == 1 else 3)
        if not (are_positions or are_years or is_series):
            return False
        stands_out = any(
            not any(_WHOLE_NUMBER.fullmatch(r.cells[place]) for r in below)
            for place in self.numeric
        )
        if stands_out and are_positions and len(cells) > 2:
            self.notes.append(f"The first row, {row.excerpt()}, was taken as column names.")
            return True
        if stands_out and len(below) > 3 and not self.spaced:
            self._refuse(row, f"{row.excerpt()} could be column names or data.")
        if are_years or (are_positions and len(cells) > 2):
            self.notes.append(
                f"The first row, {row.excerpt()}, was read as data. "
                "If it holds column names, pass --header."
            )
        return False

    def _is_an_axis(self, row: Row, below: list[Row], places: list[int]) -> bool:
        """Whether a row rises or falls, as wavelengths and times do, far from the rows below."""
        mark = Spelling.of(self.options, row.cells).mark or "."

        def numbers(cells: Iterable[str]) -> list[float]:
            return [n for cell in cells if (n := parse_number(cell, mark)) is not None]

        values = numbers(row.cells[place] for place in places)
        steps = [later - earlier for earlier, later in pairwise(values)]
        if len(values) < len(places) or not (min(steps) > 0 or max(steps) < 0):
            return False
        n_far = 0
        for place, value in zip(places, values, strict=True):
            column = numbers(r.cells[place] for r in below)
            if len(column) > 3:
                low, high = min(column), max(column)
                n_far += max(low - value, value - high) > high - low
        return 2 * n_far > len(places)

    def _holds_units(self, row: Row) -> bool:
        if not row.fits(self.width):
            return False
        words = self._words(row.cells)
        return (
            len(words) > 1
            and not self._count_numbers(row.cells)
            and not any(map(_STARTS_LIKE_A_NUMBER.match, words))
        )

    def _check_for_misfit_names(self, start: int) -> None:
        """Names for another number of columns mean that the rows were split wrongly."""
        if self.options.header is False or self.spaced or not start or not self.numeric:
            return
        row = self.rows[start - 1]
        may_be_decimal_commas = self.width == 2 and all(
            _WHOLE_NUMBER.fullmatch(r.cells[1]) for r in self.fitting
        )
        if (
            not row.fits(self.width)
            and self._touches_next(start - 1)
            and (row.extent > 1 or may_be_decimal_commas)
        ):
            raise ValueError(
                f"{self.origin.at(row.line)}: the rows below have {self.width} fields, but the "
                f"column names are {listing(row.filled, 6)}. If this line is a title, pass "
                "--no-header; if commas are decimal marks, --decimal comma."
            )

    def _refuse(self, row: Row, doubt: str) -> NoReturn:
        raise ValueError(f"{self.origin.at(row.line)}: {doubt} {_SAY_WHICH}")

    def _note_skipped(self, rows: Sequence[Row], where: str) -> None:
        if rows:
            first, last, unit = rows[0], rows[-1], self.origin.unit
            span = f"{unit}s {first.line} to {last.line}" if rows[1:] else f"{unit} {first.line}"
            self.notes.append(f"Skipped {span} {where}: {first.excerpt()}.")


def _counts_from(cells: list[str]) -> int | None:
    """0 or 1 if the cells count up from there."""
    starts = (start for start in (0, 1) if all(c == str(i) for i, c in enumerate(cells, start)))
    return next(starts, None)
