"""The clusters that C++ found, in the caller's rows and columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._read.columns import cell_text
from .parts import Agreement, Clusters, Coloring, Component, Contrast

_MOST_AGREEMENTS = 3
_LEAST_INDEX = 0.2
_MOST_CODES = 100


def as_clusters(found: dict[str, Any], rows: NDArray[np.int64], columns: Sequence[str]) -> Clusters:
    converted: dict[str, Any] = {
        "sizes": tuple(found["sizes"]),
        "contrasts": tuple(
            tuple(Contrast(columns[column], *rest) for column, *rest in own)
            for own in found["contrasts"]
        ),
        "agreements": (),
        "components": tuple(Component(*fields) for fields in found["components"]),
        "doubtful_rows": rows[found["doubtful_rows"]],
        "outlying_rows": rows[found["outlying_rows"]],
    }
    return Clusters(**found | converted)


def with_agreements(
    clusters: Clusters, shown: NDArray[np.intp], unused: Sequence[Coloring]
) -> Clusters:
    """`shown` has the places, among the rows used, of the values of the `unused` columns."""
    if len(clusters.sizes) < 2:
        return clusters
    labels, found = clusters.labels[shown], []
    for column in unused:
        values, codes = np.unique(column.values, return_inverse=True)
        if len(values) > _MOST_CODES:
            continue
        names = [cell_text(value) for value in values]
        if "" in names:
            codes[codes == names.index("")] = -1
        index, commonest, shares = _core.agreement(labels, len(clusters.sizes), codes)
        if index >= _LEAST_INDEX:
            named = tuple(names[code] if code >= 0 else "" for code in commonest)
            found.append(Agreement(column.name, index, named, tuple(shares)))
    found.sort(key=lambda agreement: -agreement.index)
    return replace(clusters, agreements=tuple(found[:_MOST_AGREEMENTS]))
