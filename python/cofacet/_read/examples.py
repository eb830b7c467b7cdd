"""Rows to learn from: a table, a table with a graph on its rows, or an .npz that holds both."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._graph import Graph
from .._plural import count
from .._select import find_columns
from .columns import cell_text
from .dispatch import kind_of, read_any, read_source
from .graphs import edges_from_array
from .numpy_files import Arrays, load_arrays, with_labels
from .options import ReadOptions
from .result import Column, EdgeList, Origin, Table
from .source import open_source

MASKS = {"train": "train_mask", "validation": "val_mask", "test": "test_mask"}
_SPARSE_PARTS = ("x_data", "x_indices", "x_indptr")
_ID_NAMES = ("id", "node", "node_id", "node id", "nodeid", "vertex", "name")


@dataclass(frozen=True, eq=False)
class Examples:
    table: Table
    matrix: Any = None
    """Sparse features, which then stand in for the table's."""
    graph: Graph | None = None
    """Node i is row i."""
    key: Column | None = None
    """The column that names the rows."""
    split: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    """The rows of each of `MASKS`, if the file sets them."""


def read_examples(file: str, edges: str | None, key: str | None, options: ReadOptions) -> Examples:
    """Read `file` and, if given, the edge list whose nodes are named in its column `key`."""
    with open_source(file) as source:
        arrays = load_arrays(source) if source.format == "npz" and not options.sheet else {}
        if arrays.keys() & {"edges", "edge_index", *_SPARSE_PARTS}:
            examples = _from_arrays(source.name, arrays)
        else:
            table = read_source(source, replace(options, kind=kind_of(file) or "points"))
            if not isinstance(table, Table):
                raise ValueError(
                    f"{source.name} is no table. Give a table with a row for each node, and its "
                    "edges with --graph."
                )
            table = _with_target(table, arrays)
            examples = Examples(table, split=_masks(source.name, arrays, table.n_rows))
        examples = replace(examples, table=replace(examples.table, sha256=source.sha256()))
    examples = replace(examples, key=_find_key(examples.table, key, edges is not None))
    if edges is None:
        return examples
    listed = read_any(edges, ReadOptions(kind="graph", encoding=options.encoding))
    assert isinstance(listed, EdgeList)
    notes = (*examples.table.notes, *(f"{edges}: {note}" for note in listed.notes))
    graph = _on_rows(edges, listed, examples.table, examples.key)
    return replace(examples, table=replace(examples.table, notes=notes), graph=graph)


def _find_key(table: Table, asked: str | None, has_graph: bool) -> Column | None:
    if asked is not None:
        return next(iter(find_columns(table, [asked])))
    if table.row_names is not None:
        return Column("", np.array(table.row_names, dtype=object))
    names = _ID_NAMES if has_graph else _ID_NAMES[:1]
    by_name = {column.name.casefold(): column for column in table.columns}
    return next((by_name[name] for name in names if name in by_name), None)


def _on_rows(name: str, edges: EdgeList, table: Table, key: Column | None) -> Graph:
    if key is None:
        places = edges.labels
        if places.dtype == object or places[-1] >= table.n_rows:
            raise ValueError(
                f"{name} has the node {places.tolist()[-1]!r}, but the {table.n_rows:,} rows of "
                f"{table.origin.name} count from 0. Name the column of the nodes with --id."
            )
        return Graph(places[edges.ends], table.n_rows, weights=edges.weights)
    rows: dict[str, int] = {}
    for row, node in enumerate(map(cell_text, key.values.tolist())):
        if rows.setdefault(node, row) != row:
            raise ValueError(f"{table.origin.of_row(row)}: the node {node!r} has a row already.")
    places = np.array([_row_of(str(node), rows) for node in edges.labels.tolist()], np.int64)
    if len(absent := np.flatnonzero(places < 0)):
        raise ValueError(
            f"{name} has {count(len(absent), 'node')} that {table.origin.name} lacks, such as "
            f"{edges.labels.tolist()[absent[0]]!r}. Give each a row; --id names their column."
        )
    return Graph(places[edges.ends], table.n_rows, weights=edges.weights)


def _row_of(node: str, rows: dict[str, int]) -> int:
    """An edge list keeps 007 as it is written, and a table reads it as 7."""
    return rows.get(node, rows.get(node.lstrip("0") or "0", -1) if node.isdigit() else -1)


def _from_arrays(name: str, arrays: Arrays) -> Examples:
    matrix = _features(name, arrays)
    y = arrays.get("y")
    n = matrix.shape[0] if matrix is not None else 0 if y is None else y.size
    if n == 0 or (y is not None and y.shape != (n,)):
        raise ValueError(f"{name} needs the features `x` and the labels `y`, a row for each node.")
    table = Table((Column("node", np.arange(n, dtype=np.float64)),), origin=Origin(name))
    table = _with_target(table, arrays)
    if y is not None and not table.columns[-1].is_numeric and len(np.unique(y)) > 2:
        table.columns[-1].values[y == -1] = ""
    graph = None
    if (listed := arrays.get("edges", arrays.get("edge_index"))) is not None:
        if listed.dtype.kind not in "iuf":
            raise ValueError(f"{name}: the edges must be numbers, got {listed.dtype}.")
        edges = edges_from_array(listed if "edges" in arrays else listed.T, name)
        graph = _on_rows(name, edges, table, None)
    return Examples(table, matrix, graph, split=_masks(name, arrays, n))


def _with_target(table: Table, arrays: Arrays) -> Table:
    """Add the array y: as numbers, unless it holds classes."""
    y = arrays.get("y")
    if y is None or y.shape != (table.n_rows,) or y.dtype.kind not in "iuf" or "classes" in arrays:
        return with_labels(table, arrays)
    if y.dtype.kind != "f" and len(np.unique(y)) ** 2 <= 10 * len(y):
        return with_labels(table, arrays)
    others = [column for column in table.columns if column.name != "y"]
    return replace(table, columns=(*others, Column("y", y.astype(np.float64))))


def _features(name: str, arrays: Arrays) -> Any:
    from scipy.sparse import csr_array

    dense = arrays.get("x", arrays.get("X"))
    try:
        if dense is not None:
            matrix = dense.astype(np.float64 if dense.dtype.kind != "f" else dense.dtype)
            return matrix.reshape(len(matrix), -1)
        if "x_data" not in arrays:
            return None
        parts: Any = tuple(arrays[part] for part in _SPARSE_PARTS)
        sparse = csr_array(parts, shape=tuple(arrays["x_shape"].tolist()))
        sparse.check_format(full_check=True)
    except KeyError as error:
        raise ValueError(f"{name} has sparse features, but lacks the array {error}.") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: the features are no matrix of numbers: {error}.") from None
    return sparse


def _masks(name: str, arrays: Arrays, rows: int) -> dict[str, NDArray[np.bool_]]:
    if MASKS["train"] not in arrays:
        return {}
    masks = {part: arrays.get(key, np.zeros(rows, bool)) for part, key in MASKS.items()}
    for part, mask in masks.items():
        if mask.shape != (rows,) or not np.isin(mask, (0, 1)).all():
            raise ValueError(
                f"{name}: {MASKS[part]} must be true or false for each of {rows} rows."
            )
    if len(shared := np.flatnonzero(np.sum(list(masks.values()), axis=0) > 1)):
        raise ValueError(f"{name}: row {shared[0]} is in more than one of the masks.")
    return {part: mask.astype(bool) for part, mask in masks.items()}
