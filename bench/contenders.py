"""How cofacet and each peer compute a Rips barcode. Everything here is inside the timing.

Each function imports its own library, so that a process holds no other's memory. All three peers
stop at the enclosing radius by themselves.
"""

import math
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from problem import Problem

Barcode = list[np.ndarray]

# Above this many coordinates, a matrix product beats both a k-d tree and a direct loop.
LOW_DIMENSION = 10


def peer_distances(problem: Problem) -> Any:
    """The quickest route we know to a float32 matrix: sparse and triangular, or dense."""
    from scipy import sparse
    from scipy.spatial import KDTree
    from scipy.spatial.distance import cdist
    from sklearn.metrics import pairwise_distances

    data, threshold = problem.data, problem.threshold
    shape = (data.shape[0],) * 2
    if sparse.issparse(data):
        return sparse.triu(data, 1, format="coo").astype(np.float32)

    if problem.metric == "precomputed":
        square = data
    elif problem.metric != "euclidean" or data.shape[1] > LOW_DIMENSION:
        square = pairwise_distances(data, metric=problem.metric)
    elif math.isinf(threshold):
        # By blocks that stay in cache, so that no float64 matrix adds to the peer's memory.
        square = np.empty(shape, np.float32)
        for start in range(0, len(data), 64):
            square[start : start + 64] = cdist(data[start : start + 64], data)
    else:
        rows, columns = KDTree(data).query_pairs(threshold, output_type="ndarray").T
        steps = data.take(rows, axis=0) - data.take(columns, axis=0)
        lengths = np.sqrt(np.einsum("ij,ij->i", steps, steps))
        return sparse.coo_matrix((lengths.astype(np.float32), (rows, columns)), shape)

    if math.isinf(threshold):
        return square.astype(np.float32, copy=False)
    rows, columns = np.nonzero(np.triu(square <= threshold, 1))
    return sparse.coo_matrix((square[rows, columns].astype(np.float32), (rows, columns)), shape)


def with_cofacet(problem: Problem) -> Barcode:
    import cofacet as cf

    result = cf.rips(
        problem.data,
        max_dim=problem.max_dim,
        threshold=problem.threshold,
        field=problem.field,
        metric=problem.metric,
    )
    return [result[k] for k in range(problem.max_dim + 1)]


def with_ripser(problem: Problem) -> Barcode:
    from ripser import ripser

    distances = peer_distances(problem)
    return ripser(distances, problem.max_dim, coeff=problem.field, distance_matrix=True)["dgms"]


def with_giotto(problem: Problem, *, collapse: bool) -> Barcode:
    from gph import ripser_parallel

    return ripser_parallel(
        peer_distances(problem),
        maxdim=problem.max_dim,
        coeff=problem.field,
        metric="precomputed",
        collapse_edges=collapse,
        n_threads=int(os.environ.get("OMP_NUM_THREADS", -1)),
    )["dgms"]


def with_gudhi(problem: Problem, *, collapse: bool) -> Barcode:
    from gudhi.sklearn.rips_persistence import RipsPersistence

    distances = peer_distances(problem)
    dense = isinstance(distances, np.ndarray)
    return RipsPersistence(
        homology_dimensions=list(range(problem.max_dim + 1)),
        input_type="full distance matrix" if dense else "distance coo_matrix",
        # Further rounds pay where the reduction is dear, which is in the higher degrees.
        num_collapses=problem.max_dim if collapse else 0,
        homology_coeff_field=problem.field,
    ).fit_transform([distances])[0]


PEERS: dict[str, Callable[[Problem], Barcode]] = {
    "ripser.py": with_ripser,
    "giotto-ph": partial(with_giotto, collapse=False),
    "giotto-ph collapse": partial(with_giotto, collapse=True),
    "GUDHI": partial(with_gudhi, collapse=False),
    "GUDHI collapse": partial(with_gudhi, collapse=True),
}
