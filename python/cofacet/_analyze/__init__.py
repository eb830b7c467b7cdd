"""The main job. Its decisions and numerics are in the C++ module `analysis`."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from .._complex import Complex
from .._graph import Graph
from .._read import (
    CellData,
    Data,
    Distances,
    EdgeList,
    Pixels,
    ReadOptions,
    Table,
    read_any,
    table_from,
)
from .._read.dispatch import kind_of
from .._read.images import pixels_in_memory
from .._read.labels import graph_complex
from .._read.memory import index_names
from .._read.options import Kind, Sampling
from .._remote import is_lazy
from . import example
from .call import Call
from .of_complex import analyze_cells
from .of_image import analyze_pixels
from .result import Analysis
from .run import analyze_distances, analyze_table, as_texts
from .sampled import in_whole_table
from .settings import Settings

__all__ = ["Analysis", "analyze"]

_KINDS = [kind for group in get_args(Kind) for kind in get_args(group)]
_KINDS_IN_MEMORY = (None, "points", "graph", "facets", "image")


def analyze(
    data: Any = ...,
    *,
    kind: Kind | None = None,
    weld: bool = False,
    sheet: str | None = None,
    header: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str = "utf-8",
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    missing: object = (),
    scale: Literal["auto", "none", "standard"] = "auto",
    metric: str = "euclidean",
    max_dim: int | None = None,
    landmarks: int | None = None,
    seed: int = 0,
    sample: int | None = None,
    client: Any = None,
) -> Analysis:
    """Find the pieces, loops, junctions and clusters of a data set, and the rows that form them.

    For a mesh or another complex it says what it is, and for an image what stands out in it.

    It chooses columns, rows and a scale, says what it chose, and prefers "nothing stands out" to
    an invented finding. docs/analyze.md has the rules.

    Parameters
    ----------
    data : array of shape (n, d), data frame, mapping to columns, `Complex`, graph, image or path
        Missing values and text columns are allowed. With ``metric="precomputed"``, square,
        condensed or sparse distances. A file is read as ``cofacet analyze`` reads it. Without
        `data` it analyses the built-in example.
    kind : {"points", "graph", "facets", "image"}, optional
        What `data` holds, where its type or name does not say. An array with one or two axes is
        points by default, and one with three a volume. For a file, any value of ``--as``.
    weld : bool, default=False
        Merge the vertices of a mesh file that lie at exactly equal positions.
    sheet, header, decimal, encoding : optional
        How to read a file, as the options of these names in docs/files.md.
    columns, exclude : sequence of str, optional
        Use exactly these columns; leave these out. Those of an array are "0", "1", ...
    missing : value or sequence, optional
        Further values that stand for a missing one.
    scale : {"auto", "none", "standard"}, default="auto"
        "auto" looks at the columns as given, then standardised, then on principal components.
    metric : str, default="euclidean"
        Or "cosine", "manhattan", "chebyshev", "correlation" or "precomputed".
    max_dim : int, optional
        1 looks for loops, and 2 also for voids. By default 2, or 1 for under three columns or
        sparse distances.
    landmarks : int, optional
        The most rows, or pixels, that bars are computed on. By default it follows from the
        data's size.
    seed : int, default=0
        For samples and shuffles.
    sample : int, optional
        The most rows to take from Parquet data, or from a Dask array or data frame. By default a
        million, or fewer of a wide table; a single file is read whole. See docs/dask.md.
    client : distributed.Client, optional
        Its workers read the Parquet data.

    Raises
    ------
    ValueError
        If no column of numbers or no complete row remains, a value is infinite, or an argument
        is wrong.

    Examples
    --------
    >>> import numpy as np, cofacet as cf
    >>> angles = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    >>> result = cf.analyze({"x": np.cos(angles), "y": np.sin(angles)})
    >>> len(result.loops), len(result.loops[0].rows)
    (1, 100)
    """
    if kind not in (None, *_KINDS):
        raise ValueError(f"analyze: kind must be one of {', '.join(_KINDS)}, got {kind!r}.")
    settings = Settings(
        as_texts(columns), as_texts(exclude), scale, metric, max_dim, landmarks, seed
    )
    spellings = as_texts(missing) or []
    are_distances = metric == "precomputed"
    if are_distances and spellings:
        raise ValueError("analyze: missing applies to a table, not to distances.")
    for_files = _reading_arguments(weld, sheet, header, decimal, encoding)
    sampling = Sampling(sample, settings.seed, client)
    index = data.index if hasattr(data, "iloc") and kind in (None, "points") else None
    path = os.fsdecode(data) if isinstance(data, str | os.PathLike) else None
    if path is None:
        _refuse_in_memory(kind, for_files)
    if path is not None:
        reading = ReadOptions(
            kind or kind_of(path) or ("distances" if are_distances else None),
            missing=tuple(spellings),
            columns=tuple(settings.columns or ()),
            max_dim=None if settings.max_dim is None else max(settings.max_dim, 0) + 1,
            sampling=sampling,
            **for_files,
        )
        result = analyze_read(read_any(path, reading), settings, Path(path).name)
    elif is_lazy(data) and kind in (None, "points") and not are_distances:
        from ..dask._sample import sampled_table

        table, index = sampled_table(data, spellings, sampling)
        result = analyze_read(table, settings)
    elif (sample, client) != (None, None):
        raise ValueError("analyze: sample and client apply to Parquet data, and to Dask tables.")
    elif data is ...:
        result = analyze_read(
            table_from(example.machine_readings(), spellings), settings, example.NAME
        )
    elif (shape := _as_shape(data, kind)) is not None:
        result = analyze_read(shape, settings)
    elif are_distances:
        result = analyze_distances(data, settings, index_names(data))
    else:
        table = table_from(data, spellings)
        if table.looks_like_distances() and kind is None:
            warnings.warn(
                "data looks like a distance matrix, but its rows are taken as points. "
                "Pass metric='precomputed' if it holds distances.",
                stacklevel=2,
            )
        result = analyze_table(table, settings)
    chosen = vars(settings) | {"sample": sampling.size}
    has_index = index is not None and (is_lazy(data) or len(data) == result.source.n_rows)
    return replace(
        result,
        options=result.options | {"missing": spellings},
        call=Call.of(path, {"kind": kind, **for_files, "missing": spellings, **chosen}),
        index=index if has_index else None,
    )


def analyze_read(data: Data, settings: Settings, name: str | None = None) -> Analysis:
    """Analyse what the reader returned."""
    result: Analysis
    notes = data.notes
    match data:
        case Table():
            with data.naming_rows():
                result = analyze_table(data, settings)
            result = in_whole_table(result, data.sample) if data.sample else result
        case Distances():
            result = analyze_distances(data.values, settings, data.row_names, data.sha256)
        case Pixels():
            result = analyze_pixels(data, settings)
        case CellData():
            result = analyze_cells(data, settings)
        case EdgeList():
            graph = CellData(graph_complex(data), sha256=data.sha256)
            result = analyze_cells(graph, replace(settings, columns=None), data)
            if data.weights is not None:
                used = (
                    "count only in the forest"
                    if result.forest_weight == "given"
                    else "were not used"
                )
                notes += (f"The weights {used}; cofacet persistence filters by them.",)
    source = replace(result.source, name=name or result.source.name, notes=notes)
    return replace(result, source=source)


def _reading_arguments(
    weld: bool, sheet: str | None, header: bool | None, decimal: str | None, encoding: str
) -> dict[str, Any]:
    if header not in (None, True, False):
        raise ValueError(f"analyze: header must be True, False or None, got {header!r}.")
    if decimal not in (None, ".", ","):
        raise ValueError(f"analyze: decimal must be '.' or ',', got {decimal!r}.")
    try:
        "".encode(encoding)
    except (LookupError, TypeError, UnicodeError):
        raise ValueError(
            f"analyze: encoding must be a text encoding such as 'cp1252', got {encoding!r}."
        ) from None
    return {
        "weld": bool(weld),
        "sheet": None if sheet is None else str(sheet),
        "header": None if header is None else bool(header),
        "decimal": decimal,
        "encoding": encoding,
    }


def _refuse_in_memory(kind: str | None, for_files: dict[str, Any]) -> None:
    if kind not in _KINDS_IN_MEMORY:
        raise ValueError(
            f"analyze: kind={kind!r} applies to the path of a file. Pass distances with "
            "metric='precomputed', and a mesh as a Complex."
        )
    for name in Call.of(None, for_files).arguments:
        file = "mesh file" if name == "weld" else "file"
        raise ValueError(f"analyze: {name} applies to the path of a {file}.")


def _as_shape(data: Any, kind: str | None) -> CellData | Pixels | None:
    """None for a table or distances. NetworkX and Pillow are known by their attributes."""
    if isinstance(data, Complex):
        return CellData(data)
    if kind == "graph" or isinstance(data, Graph) or hasattr(type(data), "adj"):
        return CellData(Complex.from_graph(data))
    if kind == "facets":
        return CellData(Complex(data))
    is_volume = isinstance(data, np.ndarray) and data.ndim == 3
    if kind == "image" or (kind is None and (is_volume or hasattr(type(data), "getexif"))):
        return pixels_in_memory(data)
    return None
