"""Tables in text files: CSV, TSV and columns separated by spaces."""

import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain

from .cells import Spelling, is_number
from .columns import build_table
from .fields import Body, read_fields
from .header import find_layout
from .limits import MAX_COLUMNS, check_columns
from .options import ReadOptions
from .result import Origin, Table
from .separator import SEPARATOR_NAMES, SPACES, Split, choose_split, split_rows, tabs_for_spaces
from .source import Source
from .triangle import check_not_a_triangle

# The layout is judged on this much of the start of a file.
_SAMPLE_LINES = 500
_SAMPLE_CHARACTERS = 100_000
_LEAST_SAMPLE_LINES = 8

_EMPTY_ROW = re.compile(r'(?:[\s,;|\x1a]|"")*+')
_COMMENT = re.compile(r"\s*(?:#(?:[ #]|$)|```)")

Line = tuple[int, str]


def read_delimited(source: Source, options: ReadOptions) -> Table:
    comments: list[Line] = []
    empty_rows: list[int] = []
    lines = _content(source.lines(options.encoding), comments, empty_rows)
    sample = _take_sample(source.name, lines)
    check_not_a_triangle(source.name, sample)
    split = choose_split(source.name, sample, options)
    check_columns(source.name, split.width)
    layout = find_layout(
        split.rows, split.width, options, Origin(source.name), spaced=split.separator == SPACES
    )
    data_rows = split.rows[layout.first_data_row :]
    if not data_rows:
        raise ValueError(f"{source.name} has no data rows.")
    start = data_rows[0].line
    body = _write_body(source, chain((line for line in sample if line[0] >= start), lines), split)
    spelling = Spelling.of(
        options,
        (
            row.cells[place]
            for row in data_rows
            if row.fits(split.width)
            for place in layout.numeric
        ),
    )
    cells = read_fields(body, layout.numeric, spelling)

    origin = body.origin(len(cells[0]))
    notes = [
        *layout.notes,
        *origin.skipped(
            "Empty rows", [line for line in empty_rows if start < line < body.lines[-1]]
        ),
        *origin.skipped("Comments", [line for line, _ in comments if line > sample[0][0]]),
    ]
    names = layout.names or _names_in_comment(comments, start, split)
    return build_table(names, cells, spelling, origin, notes)


def _content(lines: Iterable[Line], comments: list[Line], empty_rows: list[int]) -> Iterator[Line]:
    """Yield the lines that hold something, and record the others in the two lists."""
    for number, line in lines:
        if line[:1].isalnum():  # Nearly every line, so spare it the patterns.
            yield number, line
        elif _EMPTY_ROW.fullmatch(line):
            empty_rows.append(number)
        elif _COMMENT.match(line):
            comments.append((number, line))
        else:
            yield number, line


def _take_sample(name: str, lines: Iterator[Line]) -> list[Line]:
    sample, characters = [], 0
    for number, line in lines:
        if len(line) > MAX_COLUMNS:
            check_columns(name, 1 + max(line.count(s) for s in SEPARATOR_NAMES if s != SPACES))
            check_columns(name, len(line.split(maxsplit=2 * MAX_COLUMNS)))
        sample.append((number, line))
        characters += len(line)
        if len(sample) >= (
            _SAMPLE_LINES if characters < _SAMPLE_CHARACTERS else _LEAST_SAMPLE_LINES
        ):
            break
    if not sample:
        raise ValueError(f"{name} is empty.")
    if 4 * sum(line.count("\0") for _, line in sample) > characters:
        raise ValueError(
            f"{name} is not text, or is in another encoding, such as --encoding utf-16-le."
        )
    return sample


def _write_body(source: Source, lines: Iterable[Line], split: Split) -> Body:
    path, numbers = source.scratch / "rows.csv", array("q")
    spaced = split.separator == SPACES
    with path.open("w", encoding="utf-8", newline="\n") as output:
        for number, line in lines:
            numbers.append(number)
            output.write(f"{tabs_for_spaces(line) if spaced else line}\n")
    return Body(source.name, path, numbers, split.separator, split.width)


def _names_in_comment(comments: list[Line], start: int, split: Split) -> list[str] | None:
    """The header as numpy.savetxt writes it: a comment just above the data."""
    above = [(number, line.lstrip("# ")) for number, line in comments if number == start - 1]
    for row in split_rows(above, split.separator):
        if len(row.filled) == split.width and not any(map(is_number, row.cells)):
            return row.filled
    return None
