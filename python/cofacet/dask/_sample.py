"""A Dask array or data frame as a table in this process: whole if it is small, else a sample."""

from typing import Any

import dask
from cofacet._read import Table, table_from
from cofacet._read.options import Sampling
from cofacet._read.sampling import Rows, sample_of
from cofacet.dask._tables import block_lengths, is_array, is_frame, joined, row_blocks, take


def sampled_table(X: Any, missing: list[str], sampling: Sampling) -> tuple[Table, Any]:
    """Also returns the index of its rows, if it is a data frame."""
    if not (is_frame(X) or is_array(X)) or X.ndim not in (1, 2):
        raise ValueError(f"data must be a Dask data frame, or an array of rows, got {X!r}.")
    blocks, indices = row_blocks(X), []

    def read(chosen: dict[int, Rows | None]) -> Table:
        taken = (
            blocks[i] if rows is None else dask.delayed(take)(blocks[i], rows)
            for i, rows in chosen.items()
        )
        held = joined(list(dask.compute(*taken)))
        indices.append(getattr(held, "index", None) if held.ndim == 2 else None)
        return table_from(held, missing)

    n_columns = 1 if X.ndim == 1 else X.shape[1]
    with dask.config.set({"scheduler": sampling.client} if sampling.client else {}):
        return sample_of(block_lengths(X), n_columns, sampling, read), indices[0]
