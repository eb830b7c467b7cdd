"""What every kind of analysis says, as the terminal and the report show it."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .._plural import series

_LINE_WIDTH = 96
_FEATURES_IN_SUMMARY = 5
_DETAILS_IN_SUMMARY = 10
_ROWS_IN_PREVIEW = 16
_MAX_ROWS_LISTED = 5000


@dataclass(frozen=True)
class Card:
    """One feature."""

    hue: int
    """For `degree_color`."""
    title: str
    span: str
    sentence: str
    """For a terminal."""
    heading: str
    preview: str
    details: Sequence[str] = ()
    sketch: str = ""
    """The address of its picture, unless the report's script draws one."""
    remarks: Sequence[str] = ()
    """On its piece, and the columns that vary around it."""


@dataclass(frozen=True)
class Finding:
    """What one search gave."""

    hue: int
    found: bool
    claim: str
    evidence: str
    cards: Sequence[Card] = ()
    details: Sequence[str] = ()
    """Further sentences, such as one for each cluster."""
    topic: str = ""
    """"clusters" and "noise" for those two findings."""


@dataclass(frozen=True)
class Story:
    """The user's text in it is not yet escaped."""

    name: str
    headline: str
    extent: str
    findings: list[Finding]
    cautions: list[str]
    choices: dict[str, list[str]]
    """Sentences by topic."""
    caption: str
    """Of the picture of the whole."""
    cards_title: str
    legend: dict[str, int] = field(default_factory=dict)
    """The hue of each kind of mark in that picture."""
    forest_caption: str = ""

    @property
    def cards(self) -> list[Card]:
        return [card for finding in self.findings for card in finding.cards]

    def topics(self) -> dict[str, list[str]]:
        return {topic: sentences for topic, sentences in self.choices.items() if sentences}

    def summary(self) -> list[str]:
        """Lines for a terminal."""
        lines = [f"{self.name}: {self.headline}", *_wrap(self.extent), ""]
        for finding in self.findings:
            lines += _wrap(f"{finding.claim} {finding.evidence}", "* ")
            for card in finding.cards[:_FEATURES_IN_SUMMARY]:
                lines += _wrap(" ".join([card.sentence, *card.remarks]), "    ")
            for detail in finding.details[:_DETAILS_IN_SUMMARY]:
                lines += _wrap(detail, "    ")
            if (more := len(finding.details) - _DETAILS_IN_SUMMARY) > 0:
                lines.append(f"    The report has {more:,} more.")
        for caution in self.cautions:
            lines += _wrap(caution, "! ")
        lines.append("")
        for topic, sentences in (self.topics() | {"Picture": [self.caption]}).items():
            lines += _wrap(" ".join(sentences), f"{topic}:".ljust(9))
        return lines


def list_members(
    degree: int, members: NDArray[np.generic], parts: Sequence[NDArray[np.generic]], noun: str
) -> tuple[str, str, list[str]]:
    """The heading, preview and details of a card that lists the rows or vertices of a cycle."""
    heading = f"The {len(members):,} {noun} that form it"
    if degree == 1:
        heading += ", in order" if len(parts) == 1 else f", in {len(parts)} closed paths"
    is_short = len(parts) == 1 and len(members) <= _ROWS_IN_PREVIEW + 1
    details = [] if is_short else [series(part.tolist(), _MAX_ROWS_LISTED) for part in parts]
    return heading, series(members.tolist(), _ROWS_IN_PREVIEW), details


def cards_title(kinds: Sequence[str], n_drawn: int, n_found: int, which: str) -> str:
    suffix = f": {which} {n_drawn} of {n_found:,}" if n_drawn < n_found else ""
    return series(kinds).capitalize() + suffix if kinds else ""


def field_name(title: str) -> str:
    """A feature's title as the labels spell it."""
    return title.lower().replace(" ", "_").replace("-", "_")


def distance(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.3g}"


def measures(a: float, b: float) -> tuple[str, str]:
    """Two values of a column, with enough digits to show how they differ."""
    gap, size = abs(a - b), max(abs(a), abs(b))
    if not 0 < gap < math.inf:
        return distance(a), distance(b)
    last = min(math.floor(math.log10(gap)) - 1, math.floor(math.log10(size)) - 2)
    if -7 < last < 10:
        decimals = max(-last, 0)
        return f"{a:z,.{decimals}f}", f"{b:z,.{decimals}f}"
    digits = math.floor(math.log10(size)) - last + 1
    return f"{a:.{digits}g}", f"{b:.{digits}g}"


def piece_remarks(piece: int | None, n_pieces: int) -> list[str]:
    if piece is None or n_pieces < 2:
        return []
    return ["It runs through several pieces." if piece < 0 else f"It lies in piece {piece}."]


def _wrap(text: str, prefix: str = "") -> Iterable[str]:
    return textwrap.wrap(
        text,
        _LINE_WIDTH,
        initial_indent=prefix,
        subsequent_indent=" " * len(prefix),
        break_on_hyphens=False,
    )
