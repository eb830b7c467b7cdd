"""Taking a sample of a table that is held in parts. It does not depend on where the parts end."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .options import Sampling
from .result import Sample, Table

Rows = NDArray[np.int64]

_MOST_ROWS = 1_000_000
_MOST_CELLS = 20_000_000
_FEWEST_ROWS = 1000
_FIRST_ROWS = 1000


def sample_of(
    lengths: Sequence[int],
    n_columns: int,
    sampling: Sampling,
    read: Callable[[dict[int, Rows | None]], Table],
) -> Table:
    """All rows if they are few enough, and otherwise one from each of equal runs of them.

    `read` makes a table of some parts, given for each its rows, or None for all.
    """
    total = sum(lengths)
    by_width = max(_MOST_CELLS // max(n_columns, 1), _FEWEST_ROWS)
    size = sampling.size or min(_MOST_ROWS, by_width)
    if total <= size:
        return read(dict.fromkeys(range(len(lengths))))
    runs = np.arange(size + 1)
    ends = runs * (total // size) + runs * (total % size) // size
    rows = np.random.default_rng(sampling.seed).integers(ends[:-1], ends[1:])
    table = read(_by_part(rows, lengths))
    first = read(_by_part(np.arange(min(_FIRST_ROWS, total)), lengths))
    note = (
        f"This is of a sample: {size:,} of the {total:,} rows, drawn evenly from start to end. "
        "Counts and labels are the sample's, and rows keep their numbers in the whole. "
        "For another size, pass --sample N."
    )
    sample = Sample(rows, total, _counters(table, first, total))
    return replace(table, sample=sample, notes=(*table.notes, note))


def _by_part(rows: Rows, lengths: Sequence[int]) -> dict[int, Rows | None]:
    starts = np.cumsum([0, *lengths])
    groups = np.split(rows, np.searchsorted(rows, starts[1:-1]))
    return {part: group - starts[part] for part, group in enumerate(groups) if len(group)}


def _counters(sampled: Table, first: Table, total: int) -> frozenset[str]:
    """A sample hides that a column counts the rows. Consecutive rows show it, or its range does."""
    numeric = [column for column in first.columns if column.is_numeric]
    if not numeric:
        return frozenset()
    values = [np.ascontiguousarray(column.values) for column in numeric]
    roles, _ = _core.choose_columns([""] * len(numeric), values, required=False, progress=None)
    found = {c.name for c, role in zip(numeric, roles, strict=True) if role == "identifier"}
    found |= {c.name for c in sampled.columns if c.is_numeric and _numbers_rows(c.values, total)}
    return frozenset(found)


def _numbers_rows(values: NDArray[np.float64], total: int) -> bool:
    """Whether they are distinct whole numbers that lie as close as row numbers, in any order."""
    # Among fewer, values drawn at random from that range would be distinct too.
    if len(values) ** 2 < 20 * total or not np.array_equal(values, np.trunc(values)):
        return False
    return bool(values.max() < values.min() + 2 * total) and len(np.unique(values)) == len(values)
