"""The sets of rows that a reader can choose. A *place* is a position among the shown rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._analyze import words
from .._analyze.parts import Clusters
from .._analyze.result import TableAnalysis
from .._analyze.story import Finding
from .._drawing import ABSENT_COLOR, JUNCTION_HUE, degree_color
from .colorings import PALETTE, column_keys, stratum_styles
from .packing import pack_indices


@dataclass(frozen=True)
class Group:
    name: str
    places: NDArray[np.intp]
    size: int
    """Among all rows used."""
    color: str = ABSENT_COLOR
    columns: Sequence[str] = ()
    """The keys of the colourings that its table starts with."""

    def entry(self) -> dict[str, Any]:
        places = pack_indices(self.places)
        return {"name": self.name, "places": places, "size": self.size, "columns": self.columns}


def of_table(result: TableAnalysis, shown: NDArray[np.intp]) -> dict[str, Group]:
    """By key. `shown` has the positions of the shown rows among those used."""
    groups, keys = {}, column_keys(result)

    def keys_of(parts: Sequence[Any]) -> list[str]:
        return [keys[part.column] for part in parts if part.column in keys]

    pieces = result.pieces
    for i, size in enumerate(pieces.sizes):
        places = np.flatnonzero(pieces.labels[shown] == i)
        groups[f"piece-{i}"] = Group(f"Piece {i}", places, size, part_color(i))
    if n_apart := len(pieces.labels) - sum(pieces.sizes):
        groups["strays"] = Group("In no piece", np.flatnonzero(pieces.labels[shown] < 0), n_apart)
    for i, feature in enumerate(result.features):
        groups[f"feature-{i}"] = Group(
            words.feature_title(result, feature),
            np.searchsorted(result.shown_rows, feature.rows),
            len(feature.rows),
            degree_color(feature.degree),
            [f"angle-{i}", *keys_of(feature.swings)],
        )
    if (strata := result.strata) and strata.junctions:
        for i, (name, color) in enumerate(zip(*stratum_styles(strata), strict=True)):
            places = np.flatnonzero(strata.labels[shown] == i)
            groups[f"stratum-{i}"] = Group(f"Stratum {name}", places, strata.sizes[i], color)
    if clusters := result.clusters:
        for i, size in enumerate(clusters.sizes if len(clusters.sizes) > 1 else ()):
            places = np.flatnonzero(clusters.labels[shown] == i)
            columns = keys_of([*clusters.agreements, *clusters.contrasts[i]])
            groups[f"cluster-{i}"] = Group(f"Cluster {i}", places, size, part_color(i), columns)
        groups |= _unusual(clusters, shown, result.shown_rows)
    return groups


def part_color(i: int) -> str:
    """Of a piece or a cluster, as in the picture."""
    return PALETTE[i] if 0 <= i < len(PALETTE) else ABSENT_COLOR


def of_finding(finding: Finding, result: TableAnalysis, groups: dict[str, Group]) -> list[str]:
    """The keys of the groups that it speaks of."""

    def starting(prefix: str) -> list[str]:
        return [key for key in groups if key.startswith(prefix)]

    keys = []
    if finding.topic == "clusters":
        keys = starting("cluster-")
    elif finding.topic == "noise":
        keys = ["noise", "outlying"]
    elif finding.cards:
        keys = [f"feature-{i}" for i, f in enumerate(result.features) if f.degree == finding.hue]
    elif finding.hue == 0:
        keys = [*(starting("piece-") if finding.found else ()), "strays"]
    elif finding.hue == JUNCTION_HUE and finding.found and result.strata:
        keys = [f"stratum-{i}" for i in result.strata.junctions]
    return [key for key in keys if key in groups]


def _unusual(
    clusters: Clusters, shown: NDArray[np.intp], shown_rows: NDArray[np.int64]
) -> dict[str, Group]:
    groups = {}
    if clusters.n_noise:
        places = np.flatnonzero(clusters.labels[shown] < 0)
        places = places[np.argsort(-clusters.noise_scores[shown[places]], kind="stable")]
        groups["noise"] = Group("Noise", places, clusters.n_noise, columns=["noise"])
    for key, rows, score in (
        ("doubtful", clusters.doubtful_rows, "doubt"),
        ("outlying", clusters.outlying_rows, "noise"),
    ):
        if len(rows):
            places = np.searchsorted(shown_rows, rows[np.isin(rows, shown_rows)])
            groups[key] = Group(f"Most {key}", places, len(rows), columns=[score, "cluster"])
    return groups
