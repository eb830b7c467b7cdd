"""Choosing the reader for a file."""

import math
import os
from dataclasses import replace
from pathlib import PurePath

from .delimited import read_delimited
from .distances import from_table
from .numpy_files import read_npy, read_npz
from .options import Kind, ReadOptions
from .parquet import read_parquet
from .result import Distances, Table
from .source import Source, open_source
from .triangle import read_triangle
from .workbook import read_workbook

_KIND_BY_EXTENSION: dict[str, Kind] = {
    ".distance_matrix": "distances",
    ".lower_distance_matrix": "lower-distance",
    ".upper_distance_matrix": "upper-distance",
    ".sparse_distance_matrix": "sparse",
    ".point_cloud": "points",
}
# Several of these are text with rows of numbers, which would pass for a table.
_FOREIGN_FORMATS = {
    *(".cofacet", ".dipha", ".h5", ".h5ad", ".html", ".json", ".jsonl", ".mat", ".mtx", ".pkl"),
    *(".mesh", ".msh", ".obj", ".off", ".ply", ".stl", ".vtk"),
    *(".bz2", ".jpeg", ".jpg", ".pdf", ".png", ".tif", ".tiff", ".xz", ".zst"),
}
_READERS = {
    "text": read_delimited,
    "parquet": read_parquet,
    "npy": read_npy,
    "npz": read_npz,
    "workbook": read_workbook,
}


def read(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Table | Distances:
    """Read a file, or standard input for ``"-"``, in time and memory linear in its size.

    Raises ValueError, naming the file, the line and the cause, for content that is damaged or has
    two readings, and OSError for a file that cannot be opened. docs/files.md has the rules.
    """
    options = options or ReadOptions()
    options = replace(options, kind=options.kind or kind_of(path))
    with open_source(path) as source:
        return replace(_read_source(source, options), sha256=source.sha256)


def kind_of(path: str | os.PathLike[str]) -> Kind | None:
    """What a file's extension says that it holds. Raises ValueError for a foreign format."""
    extensions = PurePath(os.fspath(path).lower().removesuffix(".gz")).suffixes
    if extensions and extensions[-1] in _FOREIGN_FORMATS:
        raise ValueError(
            f"{os.fspath(path)}: {extensions[-1]} files cannot be read. "
            "Save the data as CSV, Parquet, Excel, .npy or .npz."
        )
    return next((_KIND_BY_EXTENSION[e] for e in extensions if e in _KIND_BY_EXTENSION), None)


def _read_source(source: Source, options: ReadOptions) -> Table | Distances:
    if options.sheet is not None and source.format not in ("npz", "workbook"):
        raise ValueError(f"--sheet is for workbooks and .npz files, and {source.name} is neither.")
    if source.format == "text" and options.kind in ("lower-distance", "upper-distance"):
        return read_triangle(source, options)
    result = _READERS[source.format](source, options)
    if isinstance(result, Distances) or options.kind == "points":
        return result
    if options.kind is not None:
        return from_table(result, options.kind)
    return replace(result, notes=(*result.notes, *_hints(result)))


def _hints(table: Table) -> list[str]:
    """What else the numbers might be. Their shape never decides how they are read."""
    columns = [column.values for column in table.columns if column.is_numeric]
    n = table.n_rows
    if table.looks_like_distances():
        return [
            "The rows were read as points, but look like distances. If so, pass --as distances."
        ]
    if len(table.columns) == len(columns) == 1 and n > 100 and (columns[0] >= 0).all():
        points = (1 + math.isqrt(1 + 8 * n)) // 2
        if math.comb(points, 2) == n:
            return [
                "The numbers were read as points on a line. If they are the distances of "
                f"{points:,} points, pass --as lower-distance or, in SciPy's order, "
                "--as upper-distance."
            ]
    return []
