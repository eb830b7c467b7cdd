"""An analysis as JSON, and as a table with a line for every input row."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .. import _json
from .._json import finite_or_none
from . import words

if TYPE_CHECKING:
    from .result import Analysis

_LINES_PER_WRITE = 50_000


def document(result: "Analysis") -> dict[str, Any]:
    source = result.source
    content = _json.document(
        result.persistence,
        options=result.options,
        sha256=source.sha256,
        rows=len(result.rows),
        columns=result.columns,
    )
    for entry, search in zip(content["persistence"], result.persistence.searches, strict=True):
        entry["points"] = search.n_points
        entry["set_aside"] = len(search.set_aside)
        entry["error_bound"] = finite_or_none(search.error_bound)
        entry["discounted"] = search.n_discounted
        entry["shuffled_length"] = finite_or_none(search.shuffled_length)
    return content | {
        "seed": result.options["seed"],
        "input_rows": source.n_rows,
        "incomplete_rows": result.incomplete_rows.tolist(),
        "notes": list(source.notes),
        "column_roles": dict(source.roles),
        "sentinels": [asdict(sentinel) for sentinel in source.sentinels],
        "view": result.view,
        "views_tried": list(result.views_tried),
        "pieces": {
            "sizes": list(result.pieces.sizes),
            "gap": finite_or_none(result.pieces.gap),
        },
        "features": [
            {
                "degree": feature.degree,
                "bar": feature.bar,
                "birth": feature.birth,
                "death": finite_or_none(feature.death),
                "rows": feature.rows.tolist(),
                "simplices": feature.simplices.tolist(),
            }
            for feature in result.features
        ],
        "picture": {"method": result.picture.method, "share": result.picture.share},
        "findings": [finding.claim for finding in words.findings(result)],
    }


def labels(result: "Analysis") -> NDArray[np.void]:
    n_rows = result.source.n_rows
    cycles = {
        words.feature_title(result, feature).lower().replace(" ", "_").replace("-", "_"): feature
        for feature in result.features
    }
    table = np.zeros(
        n_rows,
        dtype=[
            ("row", np.int64),
            ("left_out", "U13"),
            ("piece", np.int64),
            *((name, np.bool_) for name in cycles),
            ("x", np.float64),
            ("y", np.float64),
        ],
    )
    table["row"] = np.arange(n_rows)
    table["left_out"] = "missing value"
    table["left_out"][result.rows] = ""
    table["left_out"][result.set_aside] = "outlier"
    table["piece"] = -1
    table["piece"][result.rows] = result.pieces.labels
    for name, feature in cycles.items():
        table[name][feature.rows] = True
    for name, coordinates in zip("xy", result.picture.coordinates.T, strict=True):
        table[name] = np.nan
        table[name][result.rows] = coordinates
    return table


def write_labels(result: "Analysis", output: BinaryIO) -> None:
    """Write the labels as CSV. They hold none of the user's text, so nothing needs quoting."""
    table = labels(result)
    names = table.dtype.names or ()
    output.write(f"{','.join(names)}\n".encode("ascii"))
    for start in range(0, len(table), _LINES_PER_WRITE):
        columns = (_cells(table[name][start : start + _LINES_PER_WRITE]) for name in names)
        lines = (f"{','.join(cells)}\n" for cells in zip(*columns, strict=True))
        output.write("".join(lines).encode("ascii"))


def _cells(values: NDArray[Any]) -> list[str]:
    if values.dtype.kind == "f":
        return ["" if math.isnan(value) else repr(value) for value in values.tolist()]
    return list(map(str, (values.astype(np.int8) if values.dtype == bool else values).tolist()))
