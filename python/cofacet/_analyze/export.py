"""An analysis as JSON, and as a table with a line for every input row."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .. import _json
from .._csv import write_table
from .._json import finite_or_none
from . import forests, plain, words
from .parts import Barcode, Clusters, Cycle, Picture, Strata
from .story import field_name

if TYPE_CHECKING:
    from .result import Analysis, TableAnalysis

_MAX_BARS = 1000
_MAX_CELLS = 50_000


def document(result: "TableAnalysis") -> dict[str, Any]:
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
        "incomplete_rows": result.incomplete_rows.tolist(),
        "column_roles": dict(source.roles),
        "sentinels": [asdict(sentinel) for sentinel in source.sentinels],
        "view": result.view,
        "views_tried": list(result.views_tried),
        "pieces": {
            "sizes": list(result.pieces.sizes),
            "gap": finite_or_none(result.pieces.gap),
        },
        "strata": result.strata and _strata_entry(result.strata),
        "features": [
            cycle_entry(feature)
            | {"has_angles": feature.angles is not None, "swings": plain.flatten(feature.swings)}
            for feature in result.features
        ],
        "clusters": result.clusters and _clusters_entry(result.clusters),
        "forest": forests.entry(result.forest),
        "picture": _picture_entry(result.picture),
    }


def _clusters_entry(clusters: Clusters) -> dict[str, Any]:
    return {
        "sizes": list(clusters.sizes),
        "noise": clusters.n_noise,
        "contrasts": plain.flatten(clusters.contrasts),
        "agreements": plain.flatten(clusters.agreements),
        "components": plain.flatten(clusters.components),
        "doubtful_rows": clusters.doubtful_rows.tolist(),
        "outlying_rows": clusters.outlying_rows.tolist(),
        "joined": clusters.n_joined,
        "standardized": clusters.standardized,
        "principal_components": clusters.principal_components,
        "fitted_rows": clusters.n_fitted,
    }


def _picture_entry(picture: Picture) -> dict[str, Any]:
    fidelity = plain.flatten(picture.fidelity)
    if fidelity:
        del fidelity["distortion"]
    return {
        "method": picture.method,
        "share": picture.share,
        "methods_tried": list(picture.methods_tried),
        "fidelity": fidelity,
    }


def _strata_entry(strata: Strata) -> dict[str, Any]:
    described = zip(strata.kinds, strata.dims, strata.sizes, strict=True)
    return {
        "score": strata.score,
        "clear": strata.clear,
        "radius": strata.radius,
        "tested": strata.n_tested,
        "smoothing": strata.smoothing,
        "junctions": list(strata.junctions),
        "strata": [{"dim": dim, "kind": kind, "rows": size} for kind, dim, size in described],
        "order": strata.order.tolist(),
    }


def cycle_entry(feature: Cycle) -> dict[str, Any]:
    is_listed = len(feature.simplices) <= _MAX_CELLS
    return {
        "degree": feature.degree,
        "bar": feature.bar,
        "birth": feature.birth,
        "death": finite_or_none(feature.death),
        "piece": feature.piece,
        "size": len(feature.simplices),
        "rows": feature.rows.tolist() if is_listed else None,
        "simplices": feature.simplices.tolist() if is_listed else None,
    }


def short_document(result: "Analysis", barcode: Barcode, rows: int) -> dict[str, Any]:
    """The fields that all commands share, with only the longest bars and the count of all."""
    longest = (
        replace(s, bars=s.bars[:_MAX_BARS], significant=s.significant[s.significant < _MAX_BARS])
        for s in barcode.searches
    )
    content = _json.document(
        Barcode(tuple(longest)),
        options=result.options,
        sha256=result.source.sha256,
        rows=rows,
        columns=(),
    )
    for entry, search in zip(content["persistence"], barcode.searches, strict=True):
        entry["count"], entry["count_significant"] = len(search.bars), len(search.significant)
    return content


def labels(result: "TableAnalysis") -> NDArray[np.void]:
    n_rows = result.source.n_rows
    cycles = {field_name(words.feature_title(result, f)): f for f in result.features}
    angles = {
        name.replace("loop", "angle"): f.angles for name, f in cycles.items() if f.degree == 1
    }
    by_cluster = _cluster_columns(result.clusters)
    table = np.zeros(
        n_rows,
        dtype=[
            ("row", np.int64),
            ("left_out", "U13"),
            ("piece", np.int64),
            ("stratum", np.int64),
            ("junction", np.bool_),
            *((name, np.bool_) for name in cycles),
            *((name, np.float64) for name in angles),
            ("x", np.float64),
            ("y", np.float64),
            *((name, values.dtype) for name, values in by_cluster.items()),
        ],
    )
    table["row"] = np.arange(n_rows)
    table["left_out"] = "missing value"
    table["left_out"][result.rows] = ""
    table["left_out"][result.set_aside] = "outlier"
    table["piece"] = -1
    table["piece"][result.rows] = result.pieces.labels
    table["stratum"] = -1
    if result.strata:
        table["stratum"][result.rows] = result.strata.labels
        table["junction"] = np.isin(table["stratum"], result.strata.junctions)
    for name, feature in cycles.items():
        table[name][feature.rows] = True
    for name, values in (
        angles | dict(zip("xy", result.picture.coordinates.T, strict=True))
    ).items():
        table[name] = np.nan
        if values is not None:
            table[name][result.rows] = values
    for name, column in by_cluster.items():
        table[name] = np.nan if column.dtype == np.float64 else -1
        table[name][result.rows] = column
    return table


def _cluster_columns(clusters: Clusters | None) -> dict[str, NDArray[Any]]:
    if clusters is None:
        return {}
    return {
        "cluster": clusters.labels,
        "component": clusters.component_labels,
        "doubt": clusters.doubts,
        "noise_score": clusters.noise_scores,
    }


def write_labels(result: "Analysis", output: BinaryIO) -> None:
    table = result._labels()
    write_table(output, {name: table[name] for name in table.dtype.names or ()})
