"""Graphs from columns of edges, and from adjacency matrices."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._escape import listing
from .._plural import count
from .columns import cell_text
from .distances import check_sparse_size
from .labels import are_whole, near_twins, number_labels
from .options import ReadOptions
from .result import Column, EdgeList, Origin, Table

_END_NAMES = (
    *(("source", "target"), ("source", "destination"), ("src", "dst"), ("src", "dest")),
    *(("src", "tgt"), ("from", "to"), ("tail", "head"), ("origin", "destination")),
    *(("parent", "child"), ("init", "term")),
)
_NUMBERED_END = re.compile(r"(?:node|vertex|id|name|gene|protein|character|user)_?[12ab]")
_WEIGHT_NAMES = ("weight", "weights", "w", "distance", "length", "cost", "value")


def _key(name: str) -> str:
    """ "FromNodeId" and "source_id" as "from" and "source"."""
    return re.sub(r"(?<=[a-z]{2})[ _]?(node)?[ _]?(id)?$", "", name.casefold()).replace(" ", "")


def names_the_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """The places of two columns that are called what the ends of edges usually are."""
    keys = [_key(name) for name in names]
    for first, second in _END_NAMES:
        if first in keys and second in keys:
            return keys.index(first), keys.index(second)
    numbered = [place for place, key in enumerate(keys) if _NUMBERED_END.fullmatch(key)]
    return (numbered[0], numbered[1]) if len(numbered) == 2 else None


def names_a_weight(names: Sequence[str]) -> int | None:
    keys = [name.casefold() for name in names]
    return next((keys.index(name) for name in _WEIGHT_NAMES if name in keys), None)


def choose_columns(table: Table, options: ReadOptions) -> list[Column]:
    """The two ends, and the weight if there is one."""
    from .._select import find_columns

    if options.columns:
        chosen = list(find_columns(table, options.columns))
        if len(chosen) not in (2, 3):
            raise ValueError("--columns names the two ends of the edges, and perhaps their weight.")
        return chosen
    names = [column.name for column in table.columns]
    if len(names) < 2:
        raise ValueError(f"{table.origin.name} has one column, but an edge has two ends.")
    ends = names_the_ends(names)
    if ends is None and len(names) > 2 and names[0].casefold() in ("id", "index", "edge"):
        ends = 1, 2
    ends = ends or (0, 1)
    weight = names_a_weight(names)
    if weight is not None and weight in ends and names[weight].casefold().startswith("weight"):
        raise ValueError(
            f"{table.origin.name}: column {names[weight]!r} is no end of an edge. "
            "--columns picks the ends."
        )
    if weight is None or weight in ends:
        # Further columns without a telling name are as often times or kinds.
        is_next = len(names) == max(ends) + 2 or names[-1] == f"column {len(names) - 1}"
        weight = max(ends) + 1 if is_next and max(ends) + 1 < len(names) else None
        if weight is not None and not (
            table.columns[weight].is_numeric or table.columns[weight].flaw
        ):
            weight = None
    return [table.columns[place] for place in (*ends, weight) if place is not None]


def edges_from_table(table: Table, options: ReadOptions) -> EdgeList:
    if not options.columns and table.n_rows == len(table.columns) > 3:
        matrix = np.column_stack([column.values for column in table.columns])
        if _is_adjacency(matrix):
            graph = edges_from_adjacency(matrix, table.origin.name)
            return replace(graph, notes=(*table.notes, *graph.notes))
    chosen = choose_columns(table, options)
    notes = list(table.notes)
    if len(table.columns) > 2:
        used = f"The edges join {chosen[0].name!r} and {chosen[1].name!r}"
        used += f", with the weight {chosen[2].name!r}" if chosen[2:] else ", without weights"
        notes.append(f"{used}." + ("" if options.columns else " --columns picks others."))
    for column in chosen[:2]:
        _check_filled(column, table.origin)
    ends = [column.values for column in chosen[:2]]
    if all(column.is_numeric for column in chosen[:2]):
        _check_whole(chosen[:2], table.origin)
    else:
        ends = [np.array(list(map(cell_text, e)), object) if e.dtype != object else e for e in ends]
    weights = _weights(chosen[2], table.origin) if chosen[2:] else None
    return _edge_list(np.column_stack(ends), weights, notes)


def edges_from_array(array: NDArray[Any], name: str) -> EdgeList:
    if array.ndim == 2 and _is_adjacency(array):
        return edges_from_adjacency(array, name)
    if array.ndim == 2 and len(array) == 2 and array.shape[1] > 3:  # As PyTorch Geometric has it.
        array = array.T
    if array.ndim != 2 or array.shape[1] not in (2, 3) or not len(array):
        raise ValueError(
            f"{name} has shape {array.shape}, but a graph is rows of two ends and perhaps a "
            "weight, or a symmetric adjacency matrix."
        )
    origin = Origin(name)
    if array.dtype.kind == "f":
        _check_whole([Column(f"column {i}", array[:, i]) for i in (0, 1)], origin)
    weights = [_weights(Column("column 2", w.astype(np.float64)), origin) for w in array.T[2:]]
    return _edge_list(array[:, :2].astype(np.int64), weights[0] if weights else None, [])


def edges_from_adjacency(matrix: Any, name: str) -> EdgeList:
    import scipy.sparse

    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind == "c":
        raise ValueError(
            f"{name} has shape {matrix.shape}, but an adjacency matrix is square and real."
        )
    check_sparse_size(name, matrix.shape[0])
    entries = scipy.sparse.coo_array(matrix, dtype=np.float64)
    entries.sum_duplicates()
    if np.isnan(entries.data).any():
        raise ValueError(f"{name} has an entry that is not a number. Use 0 for no edge.")
    kept = (entries.row != entries.col) & (entries.data != 0)
    ends = np.column_stack([entries.row[kept], entries.col[kept]]).astype(np.int64)
    weights = None if (entries.data[kept] == 1).all() else entries.data[kept]
    note = "The square matrix was read as adjacency, with 0 for no edge."
    return EdgeList(np.arange(matrix.shape[0]), ends, weights, (note,))


def _is_adjacency(matrix: NDArray[Any]) -> bool:
    return len(matrix) > 3 and matrix.dtype != object and np.array_equal(matrix, matrix.T)


def _edge_list(
    cells: NDArray[Any], weights: NDArray[np.float64] | None, notes: list[str]
) -> EdgeList:
    labels, places = number_labels(cells.ravel())
    ends = places.reshape(-1, 2)
    notes += near_twins(labels)
    could_count = len(ends) > 2 and cell_text(cells[0, 1]) == str(len(ends) - 1)
    if could_count and (ends == ends[0, 1]).sum() == 1:
        notes.append(
            f"The first row, {listing(labels[ends[0]].tolist())}, was read as an edge. "
            "If it counts the nodes and edges, pass --header."
        )
    is_loop = ends[:, 0] == ends[:, 1]
    if is_loop.any():
        notes.append(f"Left out {count(int(is_loop.sum()), 'edge')} from a node to itself.")
        ends, weights = ends[~is_loop], None if weights is None else weights[~is_loop]
    return EdgeList(labels, ends, weights, tuple(notes))


def _check_filled(column: Column, origin: Origin) -> None:
    is_missing = np.isnan(column.values) if column.is_numeric else column.values == ""
    if is_missing.any():
        raise ValueError(
            f"{origin.of_row(int(is_missing.argmax()))}: column {column.name!r} is missing a "
            "value, but every edge needs one."
        )


def _check_whole(ends: Sequence[Column], origin: Origin) -> None:
    for column in ends:
        if not are_whole(column.values):
            row = next(i for i in range(len(column.values)) if not are_whole(column.values[i]))
            raise ValueError(
                f"{origin.of_row(row)}: {cell_text(column.values[row])} in column {column.name!r} "
                "is no node. Nodes are whole numbers or text; --columns picks the ends."
            )


def _weights(column: Column, origin: Origin) -> NDArray[np.float64]:
    if not column.is_numeric:
        raise ValueError(column.flaw or f"Column {column.name!r} holds text, not weights.")
    _check_filled(column, origin)
    return column.values
