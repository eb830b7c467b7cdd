"""Decides whether two barcodes are equal up to float32 rounding.

By stability, distances that each move a little give bars that pair up with ends as close, but for
bars so short that they may vanish. So we look for such a pairing: sorting alone cannot find it,
because rounding reorders near ties.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial import KDTree

# Four times the relative error of rounding to float32.
TOLERANCE = 2.0**-22


def unpaired(bars: np.ndarray, others: np.ndarray) -> int:
    """The fewest of `bars`, too long to vanish, that a pairing with `others` leaves over."""
    bars = bars[bars[:, 1] - bars[:, 0] > 2 * TOLERANCE]
    if len(bars) == 0 or len(others) == 0:
        return len(bars)
    # A flow between distinct bars, as a matching would need an edge for each two equal copies.
    left, supply = np.unique(bars, axis=0, return_counts=True)
    right, demand = np.unique(others, axis=0, return_counts=True)
    close = KDTree(left).sparse_distance_matrix(
        KDTree(right), TOLERANCE, p=math.inf, output_type="ndarray"
    )
    source, sink = len(left) + len(right), len(left) + len(right) + 1
    tails = np.r_[np.full(len(left), source), close["i"], np.arange(len(left), source)]
    heads = np.r_[np.arange(len(left)), len(left) + close["j"], np.full(len(right), sink)]
    capacities = np.r_[supply, supply[close["i"]], demand].astype(np.int32)
    network = sparse.csr_matrix((capacities, (tails, heads)), shape=(sink + 1, sink + 1))
    return len(bars) - int(maximum_flow(network, source, sink).flow_value)


def difference(
    first: Sequence[np.ndarray], second: Sequence[np.ndarray], threshold: float = math.inf
) -> str | None:
    """Say how two barcodes, each an (m, 2) array a degree, differ; None if they agree."""
    if len(first) != len(second):
        return f"{len(first)} degrees against {len(second)}"
    for degree, pair in enumerate(zip(first, second, strict=True)):
        a, b = (np.asarray(bars, dtype=np.float64).reshape(-1, 2) for bars in pair)
        both = np.concatenate([a, b])
        if not np.all(both[:, 0] <= both[:, 1]):
            return f"degree {degree} has a bar that ends before it starts, or a NaN"
        values = both[np.isfinite(both) & (both > 0)]
        typical, largest = (np.median(values), values.max()) if values.size else (1.0, 1.0)
        # An edge at the threshold may round to either side, so an infinite bar ends there.
        end = threshold if math.isfinite(threshold) else 2 * largest
        # On this scale the tolerance is relative, except near zero, where cancellation rules.
        a, b = (np.arcsinh(np.where(np.isposinf(bars), end, bars) / typical) for bars in (a, b))
        # If each side can be paired off, both can at once (Mendelsohn and Dulmage 1958).
        extra, missing = unpaired(a, b), unpaired(b, a)
        if extra or missing:
            return f"degree {degree}: {extra} of {len(a)} and {missing} of {len(b)} bars unpaired"
    return None
