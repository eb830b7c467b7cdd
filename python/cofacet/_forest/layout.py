"""The part of a forest that fits a page, and where its branches lie."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cofacet._forest.result import Forest
from cofacet._plural import count


class BarGroup(NamedTuple):
    """Equal bars on one branch."""

    degree: int
    node: int
    birth: float
    death: float
    copies: int
    stands_out: bool


@dataclass(frozen=True)
class Dendrogram:
    whole: Forest
    #: Simplified. The rest refers to its nodes.
    forest: Forest
    #: Those that are shown, from left to right.
    leaves: NDArray[np.int64]
    #: Of each node; leaf i lies at i, and a node that is not shown at NaN.
    x: NDArray[np.float64]

    @property
    def nodes(self) -> NDArray[np.intp]:
        """Those that are shown."""
        return np.flatnonzero(~np.isnan(self.x))

    def first_vertices(self) -> NDArray[np.int64]:
        """Return for each shown node the vertex on or below its branch that enters first."""
        f = self.forest
        first = np.full(len(f.parent), len(f.vertex_node))
        nodes, heights = f.vertex_node, f._core.vertex_height
        starters = np.flatnonzero(nodes >= 0)
        starters = starters[heights[starters] == f._core.height[nodes[starters]]]
        np.minimum.at(first, nodes[starters], starters)
        oldest = np.arange(len(first))
        for node in self.nodes[f.parent[self.nodes] >= 0]:
            oldest[f.parent[node]] = min(oldest[f.parent[node]], oldest[node])
        return first[oldest]

    def bar_groups(self, degree: int, most: int) -> list[BarGroup]:
        """Return the `most` longest on the branches that are shown."""
        f = self.forest
        bars, nodes, significant = f.bars(degree), f.branches(degree), f.significant(degree)
        left = ~np.isnan(self.x[nodes])
        groups: list[BarGroup] = []
        while len(groups) < most and left.any():
            i = int(left.argmax())
            equal = (nodes == nodes[i]) & (bars[:, 0] == bars[i, 0]) & (bars[:, 1] == bars[i, 1])
            birth, death = bars[i].tolist()
            copies, stands_out = int(equal.sum()), bool(equal[significant].any())
            groups.append(BarGroup(degree, int(nodes[i]), birth, death, copies, stands_out))
            left &= ~equal
        return groups

    def extent(self) -> str:
        """Return how much is shown, in words; nothing if all is."""
        leaves, trees = len(self.whole.leaves), len(self.whole.roots)
        if len(self.leaves) == leaves:
            return ""
        words = f"the {len(self.leaves):,} longest-lived of {leaves:,} leaves"
        shown = np.count_nonzero(self.forest.parent[self.nodes] < 0)
        return (
            words
            if shown == trees
            else f"{words}, in the largest {shown:,} of {count(trees, 'tree')}"
        )


def dendrogram(f: Forest, leaves: int) -> Dendrogram:
    """Keep at most `leaves` leaves. Of many trees, it shows the largest."""
    trees = len(f.roots)
    shown = trees if len(f.leaves) <= leaves else min(trees, max(leaves // 2, 1))
    simple = f.simplify(leaves=leaves + trees - shown)
    is_shown = np.zeros(len(simple.parent), bool)
    is_shown[simple.roots[np.argsort(-simple.size[simple.roots], kind="stable")[:shown]]] = True
    children = np.flatnonzero(simple.parent >= 0)
    for node in children[::-1]:
        is_shown[node] = is_shown[simple.parent[node]]
    order = simple.leaves[is_shown[simple.leaves]]
    x, left, right = np.full((3, len(simple.parent)), np.nan)
    left[order] = right[order] = np.arange(len(order))
    for node in np.flatnonzero(is_shown):
        x[node] = (left[node] + right[node]) / 2
        if (parent := simple.parent[node]) >= 0:
            left[parent] = np.fmin(left[parent], x[node])
            right[parent] = np.fmax(right[parent], x[node])
    return Dendrogram(f, simple, order, x)
