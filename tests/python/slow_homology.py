"""Slow, plain homology of simplicial complexes that shares nothing with the library."""

from itertools import combinations, pairwise

import numpy as np


def closure(simplices, max_dim=99):
    """The faces of each degree, as sorted lists of sorted tuples."""
    faces = {
        face
        for simplex in simplices
        for size in range(1, min(len(simplex), max_dim + 1) + 1)
        for face in combinations(sorted(simplex), size)
    }
    top = max(map(len, faces), default=0)
    return [sorted(face for face in faces if len(face) == k + 1) for k in range(top)]


def boundary_matrix(below, cells):
    row = {face: i for i, face in enumerate(below)}
    matrix = np.zeros((len(below), len(cells)), object)
    for j, cell in enumerate(cells):
        for i in range(len(cell)):
            if (face := cell[:i] + cell[i + 1 :]) in row:
                matrix[row[face], j] = (-1) ** i
    return matrix


def smith(matrix):
    """The non-zero invariant factors, by the textbook steps on Python's integers."""
    A, factors = np.array(matrix, object), []
    while A.size and (A != 0).any():
        i, j = min(np.argwhere(A != 0), key=lambda at: abs(A[tuple(at)]))
        A[[0, i]] = A[[i, 0]]
        A[:, [0, j]] = A[:, [j, 0]]
        A[1:] -= np.outer(A[1:, 0] // A[0, 0], A[0])
        A[:, 1:] -= np.outer(A[:, 0], A[0, 1:] // A[0, 0])
        if (A[1:, 0] != 0).any() or (A[0, 1:] != 0).any():
            continue
        if len(rest := np.argwhere(A % A[0, 0] != 0)):
            A[0] += A[rest[0][0]]
            continue
        factors.append(abs(A[0, 0]))
        A = A[1:, 1:]
    return factors


def homology(faces):
    """Of lists of simplices by degree. Facets that are not listed count as zero."""
    forms = [[]] + [smith(boundary_matrix(*pair)) for pair in pairwise(faces)]
    forms.append([])
    return [
        (len(cells) - len(forms[k]) - len(forms[k + 1]), [f for f in forms[k + 1] if f > 1])
        for k, cells in enumerate(faces)
    ]


def betti_modulo(groups, prime):
    """By the universal coefficient theorem."""
    hit = [sum(order % prime == 0 for order in torsion) for _, torsion in groups]
    return tuple(rank + hit[k] + (hit[k - 1] if k else 0) for k, (rank, _) in enumerate(groups))


def random_simplices(rng, vertices=9, count=14, widest=5):
    sizes = rng.integers(1, widest + 1, count)
    return [rng.choice(vertices, size, replace=False).tolist() for size in sizes]


def torus(m):
    """The triangles of an m by m grid with its sides glued."""
    a = np.arange(m * m).reshape(m, m)
    b, c, d = np.roll(a, -1, 0), np.roll(a, -1, 1), np.roll(a, -1, (0, 1))
    return np.concatenate([np.stack(t, -1).reshape(-1, 3) for t in ((a, b, d), (a, d, c))])


PROJECTIVE_PLANE = [[0, i, i % 5 + 1] for i in range(1, 6)]
PROJECTIVE_PLANE += [[1, 2, 4], [2, 3, 5], [1, 3, 4], [2, 4, 5], [1, 3, 5]]
