"""Which character separates the fields of a text file, and how many fields a row has.

DuckDB's own detection is not used: it takes decimal commas for separators where there is no
header, knows no runs of spaces, and answers one short row by skipping rows or joining columns.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from .cells import is_number, is_quantity
from .header import Row
from .options import ReadOptions

SPACES = " "
SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", SPACES: "spaces"}
FIELD_TOO_LONG = (
    f"a field has over {csv.field_size_limit():,} characters, or a quote is not closed."
)

_SPACED_FIELD = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')


@dataclass(frozen=True)
class Split:
    """The first lines of a file, split at one separator."""

    separator: str
    rows: list[Row]
    width: int


def choose_split(name: str, lines: Sequence[tuple[int, str]], options: ReadOptions) -> Split:
    """Take the separator that gives numbers and the most rows of one width; ties go by order."""
    text = "".join(line for _, line in lines)
    usable = [s for s in SEPARATOR_NAMES if s != options.decimal]
    # Tabs are always tried: where there are none, they stand for a file of one column.
    splits = [_split(lines, s) for s in usable if s in text or s == "\t"]
    best = max(splits, key=_rank)
    has_numbers = _rank(best)[0]
    if not has_numbers and not all(split.rows for split in splits):
        line, _ = max(lines, key=lambda numbered: len(numbered[1]))
        raise ValueError(f"{name}, line {line}: {FIELD_TOO_LONG}")
    return best


def choose_label_split(name: str, lines: Sequence[tuple[int, str]], options: ReadOptions) -> Split:
    """For labels, which need be no numbers and may hold spaces, in rows of any length."""
    splits = [_split(lines, s) for s in SEPARATOR_NAMES if s != options.decimal]

    def rank(split: Split) -> tuple[bool, bool]:
        rows = [row.filled for row in split.rows[len(split.rows) // 2 :]]  # Past any titles.
        cells = [cell for row in rows for cell in row]
        splits_many = 4 * sum(len(row) > 1 for row in rows) > len(rows)
        return splits_many, splits_many and all(map(is_number, cells))

    best = max(splits, key=rank)
    if not rank(best)[0]:
        best = max(splits, key=lambda split: split.width > 1)
    if not best.rows:
        raise ValueError(f"{name}, near line {lines[0][0]}: {FIELD_TOO_LONG}")
    return best


def split_rows(lines: Iterable[tuple[int, str]], separator: str) -> Iterator[Row]:
    """Yield the records of numbered lines; a quoted field may go on over several lines."""
    numbers: list[int] = []

    def feed() -> Iterator[str]:
        for number, line in lines:
            numbers.append(number)
            yield (tabs_for_spaces(line) if separator == SPACES else line) + "\n"

    delimiter = "\t" if separator == SPACES else separator
    for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True):
        yield Row(numbers[0], list(map(str.strip, cells)) or [""])
        numbers.clear()


def tabs_for_spaces(line: str) -> str:
    return "\t".join(_SPACED_FIELD.findall(line) if '"' in line else line.split())


def _split(lines: Sequence[tuple[int, str]], separator: str) -> Split:
    try:
        rows = list(split_rows(lines, separator))
    except csv.Error:  # Under a wrong separator, a wide row is one overlong field.
        return Split(separator, [], 0)
    # Numbers weigh in, so that a few data rows outvote the lines of a preamble.
    votes: Counter[int] = Counter()
    for row in rows:
        votes[len(row.cells)] += 1 + sum(map(is_number, row.cells))
    usual = max(votes, key=votes.__getitem__)
    return Split(separator, rows, max(row.extent for row in rows if len(row.cells) == usual))


def _rank(split: Split) -> tuple[bool, bool, int, float]:
    rows = [row for row in split.rows if row.fits(split.width)]
    cells = [cell for row in rows for cell in row.filled]
    numbers = sum(map(is_number, cells))
    has_numbers = numbers > 0 or any(map(is_quantity, cells))
    return has_numbers, split.width > 1, len(rows), numbers / max(len(cells), 1)
