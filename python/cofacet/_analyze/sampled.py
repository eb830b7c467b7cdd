"""The analysis of a sample, in which rows have the numbers that they have in the whole table."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .parts import Barcode

if TYPE_CHECKING:
    from .._read.result import Sample
    from .result import TableAnalysis

Rows = NDArray[np.int64]


def in_whole_table(result: "TableAnalysis", sample: "Sample") -> "TableAnalysis":
    """From the analysis of the sample as a table of its own."""
    source = replace(result.source, n_rows=sample.n_all, sampled_rows=sample.rows)
    return replace(_renumbered(result, sample.rows.__getitem__), source=source)


def sample_labels(result: "TableAnalysis", sampled_rows: Rows) -> NDArray[np.void]:
    """They have a line for each row of the sample only."""
    source = replace(result.source, n_rows=len(sampled_rows), sampled_rows=None)
    table = replace(_renumbered(result, sampled_rows.searchsorted), source=source)._labels()
    table["row"] = sampled_rows
    return table


def _renumbered(result: "TableAnalysis", number: Callable[[Rows], Rows]) -> "TableAnalysis":
    def changed(part: Any, *fields: str, **others: Any) -> Any:
        return replace(part, **{name: number(getattr(part, name)) for name in fields}, **others)

    return changed(  # type: ignore[no-any-return]
        result,
        "rows",
        "shown_rows",
        persistence=Barcode(tuple(changed(s, "set_aside") for s in result.persistence.searches)),
        features=tuple(
            changed(feature, "simplices", parts=tuple(map(number, feature.parts)))
            for feature in result.features
        ),
        clusters=result.clusters and changed(result.clusters, "doubtful_rows", "outlying_rows"),
    )
