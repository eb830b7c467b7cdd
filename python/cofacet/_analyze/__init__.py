"""The main job. Its decisions and numerics are in the C++ module `analysis`."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from .._read import ReadOptions, read, table_from
from .._read.dispatch import kind_of
from .._read.memory import index_names
from .result import Analysis
from .run import Settings, analyze_distances, analyze_read, analyze_table, as_texts

__all__ = ["Analysis", "analyze"]


def analyze(
    data: Any,
    *,
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    missing: object = (),
    scale: Literal["auto", "none", "standard"] = "auto",
    metric: str = "euclidean",
    max_dim: int | None = None,
    landmarks: int | None = None,
    seed: int = 0,
) -> Analysis:
    """Find the pieces, loops and voids of a data set, and the rows that form them.

    It chooses columns, rows and a scale, says what it chose, and prefers "nothing stands out" to
    an invented finding. docs/analyze.md has the rules.

    Parameters
    ----------
    data : array of shape (n, d), data frame, mapping from names to columns, or path
        Missing values and text columns are allowed. With ``metric="precomputed"``, square,
        condensed or sparse distances. A file is read as ``cofacet analyze`` reads it.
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
        The most rows that bars are computed on. By default it follows from the data's size.
    seed : int, default=0
        For samples and shuffles.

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
    settings = Settings(
        as_texts(columns), as_texts(exclude), scale, metric, max_dim, landmarks, seed
    )
    spellings = as_texts(missing) or []
    are_distances = metric == "precomputed"
    if are_distances and spellings:
        raise ValueError("analyze: missing applies to a table, not to distances.")
    if isinstance(data, str | os.PathLike):
        path = os.fspath(data)
        kind = kind_of(path) or ("distances" if are_distances else None)
        reading = ReadOptions(kind, missing=tuple(spellings))
        result = analyze_read(read(path, reading), settings, Path(path).name)
    elif are_distances:
        result = analyze_distances(data, settings, index_names(data))
    else:
        table = table_from(data, spellings)
        if table.looks_like_distances():
            warnings.warn(
                "data looks like a distance matrix, but its rows are taken as points. "
                "Pass metric='precomputed' if it holds distances.",
                stacklevel=2,
            )
        result = analyze_table(table, settings)
    is_frame = hasattr(data, "iloc")
    return replace(
        result,
        options=result.options | {"missing": spellings},
        index=data.index if is_frame and len(data) == result.source.n_rows else None,
    )
