"""The small charts that need no script. Their positions are percentages of a box."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._analyze.parts import Feature, Swing
from .._analyze.result import TableAnalysis
from .._analyze.story import distance

_MAX_SWINGS = 6
_MAX_DOTS = 400
_BARS_THAT_STAND_OUT = 12
_BARS_OF_NOISE = 3


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    def at(self, value: float) -> float:
        return round(100 * min(max((value - self.low) / (self.high - self.low or 1), 0), 1), 2)

    def ticks(self) -> list[tuple[float, str]]:
        """Two to five round values, each with its position."""
        span = self.high - self.low
        if not 1e-300 < span < math.inf:
            return []
        unit = 10 ** math.floor(math.log10(span / 5))
        step = next(unit * factor for factor in (1, 2, 5, 10, 20) if span / (unit * factor) < 5)
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(self.at(i * step), f"{i * step:,.6g}") for i in multiples]


class SwingChart(NamedTuple):
    """One column against the angle around a loop."""

    swing: Swing
    dots: str
    """An SVG path in a box of 360 by 100."""
    axis: Axis


class Bar(NamedTuple):
    name: str
    hue: int
    stands_out: bool
    group: str | None
    start: float
    end: float
    never_ends: bool
    span: str


def swing_charts(result: TableAnalysis, loop: Feature, shown: NDArray[np.intp]) -> list[SwingChart]:
    """Of the rows near the loop."""
    if loop.angles is None:
        return []
    angles = np.degrees(loop.angles[shown])
    near = np.flatnonzero(loop.near & np.isfinite(angles))
    near = near[:: max(math.ceil(len(near) / _MAX_DOTS), 1)]
    columns = {column.name: column.values for column in result.colorings}
    charts = []
    for swing in loop.swings[:_MAX_SWINGS]:
        if len(near) and swing.column in columns:
            values = columns[swing.column][near]
            axis = Axis(float(values.min()), float(values.max()))
            dots = zip(angles[near].tolist(), values.tolist(), strict=True)
            path = "".join(f"M{x:.0f} {100 - axis.at(y):.0f}h.01" for x, y in dots)
            charts.append(SwingChart(swing, path, axis))
    return charts


def barcode(
    result: TableAnalysis, named: dict[tuple[int, int], tuple[str, str]], nouns: list[str]
) -> tuple[list[Bar], Axis]:
    """The bars that stand out, and the longest that do not.

    `named` has the name and the group of some, by degree and index.
    """
    listed: list[tuple[int, int, bool, float, float]] = []
    for degree, search in enumerate(result.persistence.searches):
        found = search.significant[:_BARS_THAT_STAND_OUT].tolist()
        longest = np.arange(min(len(search.bars), len(search.significant) + _BARS_OF_NOISE))
        others = np.setdiff1d(longest, search.significant)[:_BARS_OF_NOISE].tolist()
        for i in found + others:
            birth, death = search.bars[i].tolist()
            listed.append((degree, i, i in found, birth, death))
    ends = [end for *_, birth, death in listed for end in (birth, death) if math.isfinite(end)]
    axis = Axis(0, 1.08 * max(ends, default=1))
    bars = []
    for degree, i, stands_out, birth, death in listed:
        unnamed = nouns[degree].capitalize() if stands_out else "noise"
        name, group = named.get((degree, i), (unnamed, None))
        span = f"from {distance(birth)} " + ("on" if math.isinf(death) else f"to {distance(death)}")
        place = axis.at(birth), axis.at(death), math.isinf(death)
        bars.append(Bar(name, degree, stands_out or group is not None, group, *place, span))
    return bars, axis
