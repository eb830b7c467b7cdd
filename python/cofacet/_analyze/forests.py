"""The forest of an analysis, in words and as JSON."""

from typing import Any

import numpy as np

from .._forest.layout import dendrogram
from .._forest.result import Forest

_MOST_LEAVES = 24
_RULES = {
    "": "rows join as the distance grows",
    "given": "nodes join as the edges enter, each at its weight",
    "max": "nodes join as the edges enter, each at half the greater degree of its ends",
}


def caption(forest: Forest | None, weight: str = "") -> str:
    if forest is None:
        return ""
    return (
        f"The forest shows how groups of {_RULES[weight]}. A long branch is a group that stays "
        "apart, and a loop is marked on the branch where it appears. Small groups are left out."
    )


def entry(forest: Forest | None) -> dict[str, Any] | None:
    """The nodes that a drawing shows, children first."""
    if forest is None:
        return None
    drawn = dendrogram(forest, _MOST_LEAVES)
    f, nodes = drawn.forest, drawn.nodes
    parents = f.parent[nodes]
    born = [
        np.bincount(f.branches(k), minlength=len(f.parent))[nodes].tolist()
        for k in range(1, f.max_dim + 1)
    ]
    return {
        "parent": np.where(parents < 0, -1, np.searchsorted(nodes, parents)).tolist(),
        "height": f.height[nodes].tolist(),
        "size": f.size[nodes].tolist(),
        "born": born,
    }
