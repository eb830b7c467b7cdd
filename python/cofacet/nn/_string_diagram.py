"""A model as a string diagram, for `cf.plot.string_diagram`.

Each box has a column of its own and each wire a lane, so no wire passes through a box.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch

from cofacet._drawing import degree_color
from cofacet.nn._boxes import Box, Boxes

# In inches, for text of `_POINTS`.
_POINTS = 9
_LETTER, _LINE, _GAP, _LANE, _BUS, _HALF = 0.075, 0.16, 0.4, 0.75, 0.26, 0.2
_WIDEST = 40
_MOST_BOXES = 120
_MOST_PARAMETERS = 4
_WIRE_COLOR, _CONTEXT_COLOR, _PARAMETER_COLOR = "#232b38", degree_color(0), degree_color(4)

Point = tuple[float, float]


@dataclass
class _Place:
    left: float
    right: float
    y: float

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


class StringDiagram:
    """Where everything goes."""

    def __init__(self, model: Any, depth: int) -> None:
        if not hasattr(model, "_boxes"):
            raise ValueError(f"model must be made by cofacet.nn, got {type(model).__name__}.")
        if depth < 0:
            raise ValueError(f"depth must be at least 0, got {depth}.")
        self.net: Boxes = model._boxes(depth)
        boxes = self.net.boxes
        if len(boxes) > _MOST_BOXES:
            raise ValueError(
                f"model has {len(boxes)} boxes at depth {depth}, too many to draw. "
                "Group them with .named(name)."
            )
        uses = Counter(number for box in boxes for number in box.parameters)
        self.tied = [number for number, times in uses.items() if times > 1]
        self.contexts = list(dict.fromkeys(number for box in boxes for number in box.contexts))
        self.places: list[_Place] = []
        self.starts: dict[int, Point] = {}  # Where each wire begins.
        self.lanes: dict[int, float] = {}
        self._place()

        names = [*self.net.ports, *map(self.net.wire, self.contexts)]
        names += map(self.net.parameter, self.tied)
        self.left = -0.2 - _LETTER * max(map(len, names), default=0)
        self.right = (self.places[-1].right if boxes else 0) + 2 * _GAP
        self.floor = min([0, *self.lanes.values(), *(place.y for place in self.places)]) - _HALF
        self.floor = min(self.floor, -_LANE * (len(self.net.outputs) - 1) - _HALF)
        lines = max((len(self._private(box)) for box in boxes), default=0)
        self.bottom = self._bus_below(len(self.tied)) - _LINE * lines
        self.top = _HALF + _BUS * (len(self.contexts) + 1)

    @property
    def size(self) -> Point:
        width, height = self.right - self.left + 0.1, self.top - self.bottom
        shrink = min(1, _WIDEST / width)
        return width * shrink, height * shrink

    def _bus_below(self, rank: int) -> float:
        return self.floor - _BUS * (rank + 1)

    def _private(self, box: Box) -> list[str]:
        lines = [self.net.parameter(n, box) for n in box.parameters if n not in self.tied]
        if len(lines) > _MOST_PARAMETERS:
            lines[_MOST_PARAMETERS - 1 :] = [f"and {len(lines) - _MOST_PARAMETERS + 1} more"]
        return lines

    def _place(self) -> None:
        net = self.net
        self.last_reader = {wire: i for i, box in enumerate(net.boxes) for wire in box.inputs}
        self.last_reader |= dict.fromkeys(net.outputs, len(net.boxes))
        ports = {node.name: i for i, node in enumerate(net.nodes) if node.op == "input"}
        live = {ports[name]: lane for lane, name in enumerate(net.ports) if name in ports}
        for wire, lane in live.items():
            self.lanes[wire] = -_LANE * lane
            self.starts[wire] = (0, -_LANE * lane)

        right = _GAP / 2
        for i, box in enumerate(net.boxes):
            ended = [live.pop(wire) for wire in box.inputs if self.last_reader[wire] == i]
            free = (lane for lane in count() if lane not in live.values())
            lane = min(ended) if ended else next(free)
            width = _LETTER * len(net.label(box)) + 0.25
            room = max(width, _LETTER * max(map(len, self._private(box)), default=0) - _GAP + 0.1)
            middle = right + _GAP + room / 2
            right += _GAP + room
            self.places.append(_Place(middle - width / 2, middle + width / 2, -_LANE * lane))
            for wire, offset in zip(box.outputs, _spread(len(box.outputs), _HALF), strict=True):
                live[wire] = lane if lane not in live.values() else next(free)
                self.lanes[wire] = -_LANE * live[wire]
                self.starts[wire] = (middle + width / 2, -_LANE * lane - offset)

    def draw(self, ax: Axes) -> None:
        ax.set(xlim=(self.left, self.right + 0.1), ylim=(self.bottom, self.top), aspect="equal")
        ax.set_axis_off()
        fills = ax.figure.get_layout_engine() is not None and len(ax.figure.axes) == 1
        share = 0.97 if fills else ax.get_position(original=True).size
        room = np.multiply(share, ax.figure.bbox.size) / ax.figure.dpi
        self.ax = ax
        self.scale = min(*room / (self.right - self.left, self.top - self.bottom), 1.5)

        net = self.net
        used = {net.nodes[wire].name for wire in self.starts if net.nodes[wire].op == "input"}
        for lane, name in enumerate(net.ports):
            self._text((-0.08, -_LANE * lane), name, _WIRE_COLOR, "right")
            if name not in used:
                self._curve((0, -_LANE * lane), (_GAP / 3, -_LANE * lane))
                self._dot((_GAP / 3, -_LANE * lane), _WIRE_COLOR)
        for box, place in zip(net.boxes, self.places, strict=True):
            self._box(box, place)
        for rank, wire in enumerate(net.outputs):
            end = (self.right - _GAP / 2, -_LANE * rank)
            if wire in self.starts:
                self._wire(wire, end, net.outputs.count(wire) > 1)
            else:
                self._text((end[0] - 0.08, end[1]), net.wire(wire), _WIRE_COLOR, "right")
            self._curve(end, (self.right, end[1]))
            ax.plot(self.right, end[1], ">", color=_WIRE_COLOR, markersize=5 * self.scale)
        for rank, wire in enumerate(self.contexts):
            self._bus(wire, net.wire(wire), _HALF + _BUS * (rank + 1), _CONTEXT_COLOR)
        for rank, wire in enumerate(self.tied):
            self._bus(wire, net.parameter(wire), self._bus_below(rank), _PARAMETER_COLOR)

    def _box(self, box: Box, place: _Place) -> None:
        self.ax.add_patch(
            FancyBboxPatch(
                (place.left, place.y - _HALF),
                place.right - place.left,
                2 * _HALF,
                boxstyle="round,pad=0,rounding_size=0.06",
                facecolor="#fbf1dc" if box.parameters else "#eef1f5",
                edgecolor=_WIRE_COLOR,
                linewidth=self.scale,
                zorder=3,
            )
        )
        self._text((place.middle, place.y), self.net.label(box), _WIRE_COLOR, "center")
        wires = sorted(box.inputs, key=lambda wire: -self.lanes[wire])
        for wire, offset in zip(wires, _spread(len(wires), _HALF), strict=True):
            goes_on = self.last_reader[wire] > self.places.index(place)
            self._wire(wire, (place.left, place.y - offset), goes_on)
        if lines := self._private(box):
            foot = (self._tap(box, place, None), self._bus_below(len(self.tied)) + 0.05)
            self._curve((foot[0], place.y), foot, _PARAMETER_COLOR)
            for rank, line in enumerate(lines):
                below = (foot[0], foot[1] - _LINE * (rank + 0.6))
                self._text(below, line, _PARAMETER_COLOR, "center", points=_POINTS - 1)

    def _tap(self, box: Box, place: _Place, wire: int | None) -> float:
        """Where a context, a tied weight, or else the private ones, meet the box."""
        tied: list[int | None] = [number for number in box.parameters if number in self.tied]
        row = box.contexts if wire in box.contexts else tied + [None] * bool(self._private(box))
        offsets = _spread(len(row), (place.right - place.left) / 2)
        return place.middle + offsets[[*row].index(wire)]

    def _bus(self, wire: int, name: str, y: float, color: str) -> None:
        taps = [
            (self._tap(box, place, wire), place.y)
            for box, place in zip(self.net.boxes, self.places, strict=True)
            if wire in box.contexts or wire in box.parameters
        ]
        self._text((-0.08, y), name, color, "right")
        self._curve((0, y), (taps[-1][0], y), color)
        for x, end in taps:
            self._curve((x, y), (x, end), color)
        for x, _ in taps[:-1]:
            self._dot((x, y), color)

    def _wire(self, wire: int, end: Point, copied: bool) -> None:
        start, y = self.starts[wire], self.lanes[wire]
        turn = (max(end[0] - 0.85 * _GAP, start[0]), y)
        settled = (min(start[0] + 0.85 * _GAP, turn[0]), y)
        for piece in (start, settled), (settled, turn), (turn, end):
            self._curve(*piece)
        if copied:
            self._dot(turn, _WIRE_COLOR)

    def _curve(self, start: Point, end: Point, color: str = _WIRE_COLOR) -> None:
        t = np.linspace(0, 1, 24)
        x, y = np.interp(t, (0, 1), (start[0], end[0])), t * t * (3 - 2 * t)
        order = 2 if color == _WIRE_COLOR else 1
        y = start[1] + (end[1] - start[1]) * y
        self.ax.plot(x, y, color=color, linewidth=1.2 * self.scale, zorder=order)

    def _dot(self, point: Point, color: str) -> None:
        self.ax.plot(*point, "o", color=color, markersize=4.5 * self.scale)

    def _text(self, at: Point, text: str, color: str, side: str, points: int = _POINTS) -> None:
        size = points * self.scale
        self.ax.text(*at, text, color=color, size=size, ha=side, va="center", parse_math=False)


def _spread(number: int, half: float) -> list[float]:
    """Offsets that share the span from -half to half evenly."""
    return [half * ((2 * rank + 1) / number - 1) for rank in range(number)]
