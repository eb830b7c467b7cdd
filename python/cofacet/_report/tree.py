"""The forest as a dendrogram on its side, with a line for each piece, leaf and loop."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._drawing import degree_color
from .._forest.layout import dendrogram
from .._forest.result import Forest
from .._plural import count
from .charts import Axis
from .groups import Group, part_color

_USUAL_LEAVES, _MOST_LEAVES = 10, 24
_SHORTEST_BRANCH = 0.05
_JOINT_COLOR = "#8a94a3"


class Line(NamedTuple):
    kind: str
    """"piece", "leaf" or "bar"."""
    label: str
    color: str
    group: str | None


class Stroke(NamedTuple):
    """Across in percent, and down in lines."""

    kind: str
    """"branch", "bar" or "stalk"."""
    color: str
    x1: float
    y1: float
    x2: float
    y2: float


class _Bar(NamedTuple):
    node: int
    birth: float
    death: float
    line: Line


@dataclass(frozen=True)
class Tree:
    axis: Axis
    lines: list[Line] = field(default_factory=list)
    strokes: list[Stroke] = field(default_factory=list)
    tallies: list[tuple[float, float, int]] = field(default_factory=list)
    """A place on a branch, and the number of loops that appear on it."""
    groups: dict[str, Group] = field(default_factory=dict)
    """Of the leaves."""


def lay_out(
    whole: Forest,
    sample: NDArray[np.intp],
    pieces: NDArray[np.int64],
    titles: Sequence[str] | None,
) -> Tree:
    """`pieces` labels the vertices in `sample`. A graph has no `titles`: its loops are counted."""
    top = max((bar.death for bar in _bars(whole, titles) if bar.death < math.inf), default=0)
    n_pieces = len(whole.roots) if titles is None else int(pieces.max()) + 1
    drawing = dendrogram(whole, _leaves_worth_drawing(whole, top, n_pieces))
    f, nodes = drawing.forest, drawing.nodes.tolist()
    bars = [bar for bar in _bars(f, titles) if bar.node in nodes]
    ends = [*f.height[nodes].tolist(), *(bar.birth for bar in bars), *([top] if top else [])]
    low, high = min(ends) if titles is None else 0, max(ends)
    tree = Tree(Axis(low, high + (0.2 if titles is None else 0.08) * (high - low or 1)))

    sample_nodes = f.vertex_node[sample]
    piece = _pieces_of_leaves(f, sample_nodes, pieces)
    y: dict[int, float] = {}
    bar_lines = []
    for label, run in groupby(drawing.leaves.tolist(), piece.__getitem__):
        leaves = list(run)
        name, key = (f"Piece {label}", f"piece-{label}") if label >= 0 else ("No piece", None)
        y[leaves[0]] = len(tree.lines)
        tree.lines.append(Line("piece", name, part_color(label), key))
        for leaf in leaves if len(leaves) > 1 else ():
            y[leaf], size = len(tree.lines), int(f.size[leaf])
            text = count(size, "node" if titles is None else "row")
            tree.lines.append(Line("leaf", text, "", f"leaf-{leaf}"))
            tree.groups[f"leaf-{leaf}"] = Group(
                "Branch", np.flatnonzero(sample_nodes == leaf), size
            )
        for bar in bars:
            if _last_leaf(f, drawing.x, bar.node) in leaves:
                bar_lines.append((bar, len(tree.lines)))
                tree.lines.append(bar.line)

    n_loops = np.zeros(len(f.parent), int)
    if titles is None and f.max_dim > 0:
        n_loops = np.bincount(f.branches(1), minlength=len(f.parent))
    for node in nodes:
        children, parent = np.flatnonzero(f.parent == node).tolist(), f.parent[node]
        if children:
            below = {piece[child] for child in children}
            piece[node] = below.pop() if len(below) == 1 else -1
        color = part_color(piece[node]) if piece[node] >= 0 else _JOINT_COLOR
        x, end = tree.axis.at(f.height[node]), 100 if parent < 0 else tree.axis.at(f.height[parent])
        if children:
            first, last = min(y[child] for child in children), max(y[child] for child in children)
            y[node] = (first + last) / 2
            tree.strokes.append(Stroke("branch", color, x, first, x, last))
        tree.strokes.append(Stroke("branch", color, x, y[node], end, y[node]))
        if n_loops[node]:
            tree.tallies.append(((x + end) / 2, y[node], int(n_loops[node])))
    for bar, line in bar_lines:
        x, color = tree.axis.at(bar.birth), bar.line.color
        tree.strokes.append(Stroke("stalk", color, x, y[bar.node], x, line))
        tree.strokes.append(Stroke("bar", color, x, line, tree.axis.at(bar.death), line))
    return tree


def pieces_by_age(f: Forest, sample: NDArray[np.intp], pieces: NDArray[np.int64]) -> list[int]:
    """Those that stay apart longest first. Where two join, the larger goes on."""
    leaves = _pieces_of_leaves(f, f.vertex_node[sample], pieces)
    eldest = {leaf: piece for leaf, piece in leaves.items() if piece >= 0}
    ends: dict[int, float] = {}
    for node, parent in enumerate(f.parent.tolist()):
        if (piece := eldest.get(node)) is not None:
            ends[piece] = max(ends.get(piece, 0), math.inf if parent < 0 else f.height[parent])
            eldest[parent] = min(piece, eldest.get(parent, piece))
    return sorted(ends, key=lambda piece: (-ends[piece], piece))


def _leaves_worth_drawing(f: Forest, top: float, n_pieces: int) -> int:
    """One for each piece, and beyond those only the branches that are long enough to see."""
    span = max(top, f.height.max()) - f.height.min()
    n_long = len(f.simplify(_SHORTEST_BRANCH * span).leaves)
    # Where it must leave leaves out, `dendrogram` shows half as many trees as leaves.
    needed = n_pieces if len(f.roots) == 1 else 2 * n_pieces
    return min(max(min(n_long, _USUAL_LEAVES), needed), _MOST_LEAVES)


def _bars(f: Forest, titles: Sequence[str] | None) -> list[_Bar]:
    bars: list[_Bar] = []
    if titles is None:
        return bars
    for k in range(1, f.max_dim + 1):
        for node, (birth, death) in zip(f.branches(k), f.bars(k), strict=True):
            line = Line("bar", titles[len(bars)], degree_color(k), f"feature-{len(bars)}")
            bars.append(_Bar(int(node), float(birth), float(death), line))
    return bars


def _pieces_of_leaves(
    f: Forest, nodes: NDArray[np.int64], pieces: NDArray[np.int64]
) -> dict[int, int]:
    """The commonest among the vertices that enter each, or -1."""
    return {
        leaf: int(np.bincount(pieces[nodes == leaf] + 1, minlength=1).argmax()) - 1
        for leaf in f.leaves.tolist()
    }


def _last_leaf(f: Forest, x: NDArray[np.float64], node: int) -> int:
    while len(children := np.flatnonzero(f.parent == node)):
        node = int(children[x[children].argmax()])
    return node
