"""From a table or distances to its analysis: the calls into C++, and the caller's row numbers."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._forest.result import Forest
from .._progress import progress_bar
from .._read import Column, Table
from .._select import complete_rows, select_columns
from .._space import as_space
from .clusters import as_clusters, with_agreements
from .parts import (
    Barcode,
    Coloring,
    Faithfulness,
    Feature,
    Picture,
    Pieces,
    Search,
    Sentinel,
    Source,
    Strata,
    Swing,
)
from .result import TableAnalysis
from .settings import IN_MEMORY, Settings

_MAX_TEXT_LENGTH = 80
_KINDS = ("regular", "singular", "boundary")


def analyze_table(table: Table, settings: Settings) -> TableAnalysis:
    used, roles, sentinels = choose_columns(table, settings)
    points = complete_rows(used)
    rows = points.rows.astype(np.int64, copy=False)
    with points.naming_table_rows():
        space = _core.Space.from_points(points.values, str(settings.metric))
    source = Source(
        name=IN_MEMORY,
        sha256=table.sha256,
        n_rows=table.n_rows,
        kind="points",
        notes=table.notes,
        roles=roles,
        sentinels=sentinels,
    )
    result = _analyze_space(space, settings, source, rows, points.columns)
    colorings = _colorings(table, roles, result.shown_rows)
    unused = [coloring for coloring in colorings if roles[coloring.name] != "measurement"]
    shown = np.searchsorted(rows, result.shown_rows)
    return replace(
        result,
        shown_names=_shown_names(table.row_names, result.shown_rows),
        colorings=colorings,
        clusters=result.clusters and with_agreements(result.clusters, shown, unused),
    )


def analyze_distances(
    distances: Any, settings: Settings, row_names: tuple[str, ...] | None, sha256: str = ""
) -> TableAnalysis:
    if settings.metric == "precomputed":
        settings = replace(settings, metric="euclidean")
    settings.refuse(("columns", "exclude", "metric"), "points, and these are distances")
    with progress_bar() as progress:
        space = as_space(distances, "precomputed", progress)
    source = Source(
        name=IN_MEMORY,
        sha256=sha256 or _digest(distances),
        n_rows=len(space),
        kind="sparse" if hasattr(distances, "tocoo") else "distances",
    )
    settings = replace(settings, metric="precomputed")
    result = _analyze_space(space, settings, source, np.arange(len(space), dtype=np.int64))
    names = row_names if len(row_names or ()) == len(space) else None
    return replace(result, shown_names=_shown_names(names, result.shown_rows))


def choose_columns(
    table: Table, settings: Settings
) -> tuple[list[Column], dict[str, str], tuple[Sentinel, ...]]:
    """The columns to use, the role of every column, and the suspicious values."""
    selected = select_columns(table, settings.columns, settings.exclude)
    numeric = [column for column in selected if column.is_numeric]
    with progress_bar() as progress:
        verdicts, sentinels = _core.choose_columns(
            [column.name.encode(errors="replace").decode() for column in numeric],
            [np.ascontiguousarray(column.values) for column in numeric],
            required=bool(settings.columns),
            progress=progress,
        )
    roles = {column.name: "not_asked" for column in table.columns}
    roles |= {column.name: "text" for column in selected}
    roles |= {column.name: role for column, role in zip(numeric, verdicts, strict=True)}
    if table.sample and not settings.columns:
        measured = {name for name, role in roles.items() if role == "measurement"}
        if measured - table.sample.counters:
            roles |= dict.fromkeys(measured & table.sample.counters, "identifier")
    used = [column for column in numeric if roles[column.name] == "measurement"]
    if not used:
        raise ValueError(
            "analyze: every column of numbers is over half missing. Pass columns=NAMES to use "
            "some anyway."
        )
    suspects = (Sentinel(numeric[place].name, value, count) for place, value, count in sentinels)
    return used, roles, tuple(suspects)


def _analyze_space(
    space: _core.Space,
    settings: Settings,
    source: Source,
    rows: NDArray[np.int64],
    columns: tuple[str, ...] = (),
) -> TableAnalysis:
    """`rows` gives the caller's row for each point of the space."""
    with progress_bar() as progress:
        found = _core.analyze(
            space,
            str(settings.scale),
            settings.max_dim,
            settings.landmarks,
            settings.seed,
            progress,
        )
    searches = tuple(
        Search(**search | {"set_aside": rows[search["set_aside"]]}) for search in found["searches"]
    )
    return TableAnalysis(
        source=source,
        options=vars(settings) | {"max_dim": len(searches) - 1},
        rows=rows,
        columns=columns,
        view=found["view"],
        views_tried=tuple(found["views_tried"]),
        persistence=Barcode(searches),
        pieces=Pieces(**found["pieces"] | {"sizes": tuple(found["pieces"]["sizes"])}),
        features=tuple(_feature(feature, rows, columns) for feature in found["features"]),
        picture=_picture(found["picture"]),
        shown_rows=rows[found["shown_rows"]],
        shown_names=(),
        colorings=(),
        strata=_strata(found["strata"], len(rows)),
        clusters=as_clusters(found["clusters"], rows, columns) if "clusters" in found else None,
        forest=Forest(found["forest"], simplified=True),
    )


def _picture(found: dict[str, Any]) -> Picture:
    fidelity = found.pop("fidelity", None)
    return Picture(**found, fidelity=fidelity and Faithfulness(**fidelity))


def _feature(found: dict[str, Any], rows: NDArray[np.int64], columns: tuple[str, ...]) -> Feature:
    converted = {
        "simplices": rows[found["simplices"]],
        "parts": tuple(rows[part] for part in found["parts"]),
        "near": found["near"].astype(bool),
        "swings": tuple(Swing(columns[column], *rest) for column, *rest in found["swings"]),
    }
    return Feature(**found | converted)


def _strata(found: dict[str, Any], n_rows: int) -> Strata:
    described = found.pop("strata")
    converted: dict[str, Any] = {
        "junctions": tuple(found["junctions"]),
        "kinds": tuple(_KINDS[kind] for kind, _, _ in described),
        "dims": tuple(dim for _, dim, _ in described),
        "sizes": tuple(size for _, _, size in described),
        "order": np.array(found["order"], np.int64).reshape(-1, 2),
        "labels": found["labels"] if described else np.full(n_rows, -1),
    }
    return Strata(**found | converted)


def as_texts(values: object) -> list[str] | None:
    """An argument that takes one value or several, as a list."""
    if values is None:
        return None
    if isinstance(values, Iterable) and not isinstance(values, str):
        return [str(value) for value in values]
    return [str(values)]


def _shown_names(names: tuple[str, ...] | None, shown_rows: NDArray[np.int64]) -> tuple[str, ...]:
    return () if names is None else tuple(names[row] for row in shown_rows)


def _colorings(
    table: Table, roles: dict[str, str], shown_rows: NDArray[np.int64]
) -> tuple[Coloring, ...]:
    """Columns that the distances ignore come first: agreeing with the shape, they explain it."""
    ranks = {"text": 0, "not_asked": 1, "code": 1, "measurement": 2, "identifier": 3}
    columns = [column for column in table.columns if roles[column.name] != "constant"]
    columns.sort(key=lambda column: ranks.get(roles[column.name], len(ranks)))
    colorings = []
    for column in columns:
        values = column.values[shown_rows]
        if column.is_numeric:
            colorings.append(Coloring(column.name, values, roles[column.name] == "code"))
        else:
            texts = np.array([text[:_MAX_TEXT_LENGTH] for text in values], dtype=str)
            colorings.append(Coloring(column.name, texts, is_categorical=True))
    return tuple(colorings)


def _digest(distances: Any) -> str:
    if hasattr(distances, "tocoo"):
        entries = distances.tocoo()
        arrays = [entries.shape, entries.row, entries.col, entries.data]
    else:
        arrays = [distances]
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array, dtype=np.float64).data)
    return digest.hexdigest()
