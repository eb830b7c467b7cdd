"""The primitives that are neither operators of `Expr` nor layers."""

from typing import Any

from cofacet._arguments import as_integer
from cofacet.nn._expr import Expr, apply_op, entrywise


def join_columns(*parts: Any) -> Expr:
    """Put matrices side by side."""
    return entrywise("join_columns", *parts)


def join_rows(*parts: Any) -> Expr:
    """Put matrices one below the other."""
    return apply_op("join_rows", *parts)


def solve(S: Any, x: Any) -> Expr:
    """Return S^-1 x, for a sparse, symmetric, positive definite `S`, which gets no gradient."""
    return apply_op("solve", S, x)


def segment_sum(x: Any, segments: Any) -> Expr:
    """Return a row for each of the `Segments`, with the sum of its rows."""
    return apply_op("segment_sum", x, segments)


def segment_mean(x: Any, segments: Any) -> Expr:
    """Return a row for each segment, with the mean of its rows, or zeros if it has none."""
    return apply_op("segment_mean", x, segments)


def segment_max(x: Any, segments: Any) -> Expr:
    """Return a row for each segment, with the maximum of each column, or zeros if it is empty."""
    return apply_op("segment_max", x, segments)


def segment_softmax(x: Any, segments: Any) -> Expr:
    """Take the softmax down each column of each segment."""
    return apply_op("segment_softmax", x, segments)


def segment_ids(segments: Any) -> Expr:
    """Return the segment of each row, as indices."""
    return apply_op("segment_ids", segments)


def top_k(x: Any, segments: Any, k: int) -> Expr:
    """Return the indices of the `k` rows of each segment that are largest in the last column.

    Ties go by earlier columns, then to the first row. Short segments end in -1s.
    """
    return apply_op("top_k", x, segments, attributes=[as_integer("k", k)])


def entries(A: Any) -> Expr:
    """Return the stored entries of a sparse matrix, row by row, as one column."""
    return apply_op("entries", A)


def with_entries(A: Any, column: Any) -> Expr:
    """Return a sparse matrix with the pattern of `A` and these entries."""
    return apply_op("with_entries", A, column)


def entry_rows(A: Any) -> Expr:
    """Return the row of each stored entry, as indices."""
    return apply_op("entry_rows", A)


def entry_columns(A: Any) -> Expr:
    """Return the column of each stored entry, as indices."""
    return apply_op("entry_columns", A)


def row_segments(A: Any) -> Expr:
    """Return the stored entries of each row, as segments."""
    return apply_op("row_segments", A)
