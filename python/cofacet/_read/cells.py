"""What the text of one cell means: a number, a missing value, or neither."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from .options import ReadOptions

_MISSING_WORDS = ("na", "n/a", "n.a.", "nan", "-nan", "<na>", "nat", "null", "none", "missing")
_MISSING_SIGNS = ("", "?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "\\n")
_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!")

_MINUS = "\N{MINUS SIGN}"
_GROUP_SPACES = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_UNIT_SIGN = re.compile(r"[%$€£¥]")
_UNIT_WORD = re.compile(r"(?<=[\d\s])(?:[^\W\d_]|°)(?:[^\W\d_]|[°/]){0,7}$")
OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(mark: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{OTHER_MARK[mark]}{_GROUP_SPACES}]\d{{3}})+)"
    finite = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eEdD][-+]\d+|[eE]\d+)?"
    return re.compile(rf"[-+{_MINUS}]?(?:{finite}|(?ai:inf|infinity))")


_PATTERNS = {mark: _number_pattern(mark) for mark in OTHER_MARK}
# "D" is the exponent in Fortran's output.
_TO_PYTHON = {
    mark: str.maketrans(f"{mark}{_MINUS}dD", ".-ee", other + _GROUP_SPACES)
    for mark, other in OTHER_MARK.items()
}


def parse_number(cell: str, mark: str) -> float | None:
    """The value of a stripped cell, if it is a number with this decimal mark."""
    return float(cell.translate(_TO_PYTHON[mark])) if _PATTERNS[mark].fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """Whether a stripped cell is a number with either decimal mark."""
    return bool(_PATTERNS["."].fullmatch(cell) or _PATTERNS[","].fullmatch(cell))


def split_unit(cell: str) -> tuple[str, str]:
    """A stripped cell as a number and its unit, such as $ or mm; or else the cell and ""."""
    if sign := _UNIT_SIGN.search(cell):
        number, unit = cell.replace(sign[0], "", 1).strip(), sign[0]
    elif word := _UNIT_WORD.search(cell):
        number, unit = cell[: word.start()].strip(), word[0]
    else:
        return cell, ""
    return (number, unit) if is_number(number) else (cell, "")


def is_quantity(cell: str) -> bool:
    """Whether a stripped cell is a number, with or without a unit."""
    return is_number(split_unit(cell)[0])


def evident_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some stripped cells allow only it and none allows only the other."""
    marks = set()
    for cell in cells:
        allowed = [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(cell)]
        if len(allowed) == 1:
            marks.add(allowed[0])
    return marks.pop() if len(marks) == 1 else None


@dataclass(frozen=True)
class Spelling:
    """How one file writes numbers and missing values."""

    missing: frozenset[str]
    """In lower case."""
    missing_numbers: tuple[float, ...]
    mark: str | None
    """The decimal mark, where it is known."""
    mark_was_given: bool

    @classmethod
    def of(cls, options: ReadOptions, sample: Iterable[str] = ()) -> Self:
        """From the user's options and some of the file's stripped cells."""
        mark = options.decimal or evident_mark(sample)
        extra = [word.strip().lower() for word in options.missing]
        numbers = (parse_number(word, evident_mark([word]) or mark or ".") for word in extra)
        return cls(
            missing=frozenset((*_MISSING_WORDS, *_MISSING_SIGNS, *_SPREADSHEET_ERRORS, *extra)),
            missing_numbers=_in_either_precision(n for n in numbers if n is not None),
            mark=mark,
            mark_was_given=options.decimal is not None,
        )

    def is_missing(self, cell: str) -> bool:
        return cell.lower() in self.missing

    def is_text(self, cell: str) -> bool:
        return not (self.is_missing(cell) or is_number(cell))


def _in_either_precision(numbers: Iterable[float]) -> tuple[float, ...]:
    """Add each float32 that prints as one of `numbers`: widened, its -999.9 is -999.90002."""
    doubles = list(numbers)
    with np.errstate(over="ignore"):
        singles = [float(np.float32(n)) for n in doubles if float(str(np.float32(n))) == n]
    return (*doubles, *singles)
