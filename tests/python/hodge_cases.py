"""Complexes for the solvers, and dense references built from masses and boundaries alone."""

from functools import cache
from itertools import combinations

import numpy as np
import scipy.linalg
from scipy.spatial import ConvexHull, Delaunay

import cofacet as cf

SEVEN_VERTEX_TORUS = [[i, (i + s) % 7, (i + 3) % 7] for i in range(7) for s in (1, 2)]
MOEBIUS = [[i, (i + 1) % 5, (i + 2) % 5] for i in range(5)]
PROJECTIVE_PLANE = [list(map(int, t)) for t in "012 023 034 045 015 124 235 134 245 135".split()]  # noqa: SIM905


def square(m, jitter=0.0):
    """Points and triangles of the unit square, cut into m by m squares and those in two."""
    points = np.stack(np.mgrid[: m + 1, : m + 1], -1).reshape(-1, 2) / m
    inside = ((points > 0) & (points < 1)).all(axis=1, keepdims=True)
    points += inside * np.random.default_rng(0).uniform(-jitter, jitter, points.shape) / m
    i = np.arange((m + 1) ** 2).reshape(m + 1, m + 1)[:-1, :-1].ravel()
    return points, np.r_[np.c_[i, i + m + 1, i + m + 2], np.c_[i, i + m + 2, i + 1]]


def square_mesh(m, jitter=0.0, geometry=None):
    points, faces = square(m, jitter)
    return cf.Complex(faces, points, geometry=geometry), *points.T


def sphere(splits):
    golden = (1 + 5**0.5) / 2
    corners = [np.roll([0, a, b * golden], i) for a in (-1, 1) for b in (-1, 1) for i in range(3)]
    points = np.array(corners) / np.hypot(1, golden)
    for _ in range(splits):
        points = np.r_[points, points[cf.Complex(ConvexHull(points).simplices).cells(1)].sum(1)]
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    return cf.Complex(ConvexHull(points).simplices, points)


def sieve(m, share, geometry=None):
    """A square that has lost a share of its triangles."""
    points, faces = square(m, 0.2)
    kept = np.random.default_rng(1).random(len(faces)) > share
    return cf.Complex(faces[kept], points, geometry=geometry)


def hollow_solid():
    rng = np.random.default_rng(2)
    points = np.stack(np.mgrid[:4, :4, :4], -1).reshape(-1, 3) + rng.uniform(-0.2, 0.2, (64, 3))
    cells = Delaunay(points).simplices
    volumes = abs(np.linalg.det(points[cells[:, 1:]] - points[cells[:, :1]]))
    return cf.Complex(cells[(volumes > 0.2) & (rng.random(len(cells)) > 0.05)], points)


def mixed():
    """A tetrahedron, fins, a loop of edges, a far triangle and an unused vertex."""
    cells = [[0, 1, 2, 3], [0, 1, 4], [0, 1, 5], [4, 6], [6, 7], [7, 4], [8, 9, 10]]
    return cf.Complex(cells, np.random.default_rng(3).normal(size=(12, 3)))


def quads():
    points, _ = square(12, 0.2)
    i = np.delete(np.arange(169).reshape(13, 13)[:-1, :-1].ravel(), [30, 100])
    lifted = np.c_[points, np.sin(3 * points.prod(axis=1))]
    return cf.Complex.from_polygons(np.c_[i, i + 13, i + 14, i + 1], lifted)


def cliques(n, density, weighted=False):
    rng = np.random.default_rng(4)
    joined = np.triu(rng.random((n, n)) < density, 1)
    triangles = [t for t in combinations(range(n), 3) if all(joined[e] for e in combinations(t, 2))]
    K = cf.Complex([*np.argwhere(joined).tolist(), *triangles])
    weights = {k: np.exp(rng.normal(size=size)) for k, size in enumerate(K.shape)}
    return K.with_geometry(weights=weights) if weighted else K


def acute():
    """Nearly equilateral triangles, on which circumcentric masses are positive."""
    points, faces = square(10, 0.05)
    return cf.Complex(faces, points @ [[1, 0], [-0.5, 0.75**0.5]], geometry="circumcentric")


CASES = {
    "disc": lambda: square_mesh(15, 0.24)[0],
    "few holes": lambda: sieve(15, 0.01),
    "many holes": lambda: sieve(15, 0.3),
    "many holes, combinatorial": lambda: sieve(12, 0.3, "combinatorial"),
    "solid": hollow_solid,
    "mixed": mixed,
    "quads": quads,
    "acute": acute,
    "sparse cliques": lambda: cliques(60, 0.15, weighted=True),
    "dense cliques": lambda: cliques(18, 0.7),
    "graph": lambda: cf.Complex([[i, (i * 7 + s) % 230] for i in range(230) for s in (1, 3)]),
    "projective plane": lambda: cf.Complex(PROJECTIVE_PLANE),
    "Moebius band": lambda: cf.Complex(MOEBIUS),
    "points": lambda: cf.Complex([[0], [1], [2]]),
}


@cache
def case(name):
    return CASES[name]()


def derivative(K, k):
    sizes = [0, *K.shape, 0]
    if 0 <= k < K.dim:
        return K.boundary(k + 1).T.toarray().astype(float)
    return np.zeros((sizes[k + 2], sizes[k + 1]))


def mass(K, k):
    return K.mass(k).toarray() if 0 <= k <= K.dim else np.zeros((0, 0))


def stiffness(K, k, fixed=()):
    """With the facets of the fixed cells left out."""
    up, down, M = derivative(K, k), derivative(K, k - 1), mass(K, k)
    free = ~down[list(fixed)].any(axis=0)
    weighted = M @ down[:, free]
    below = mass(K, k - 1)[np.ix_(free, free)]
    return up.T @ mass(K, k + 1) @ up + weighted @ np.linalg.solve(below, weighted.T)


@cache
def eigenpairs(name, k):
    return scipy.linalg.eigh(stiffness(case(name), k), mass(case(name), k))


def random_cochain(K, k, *channels):
    return K.cochain(k, np.random.default_rng(k).normal(size=(K.shape[k], *channels)))


def assert_close(actual, expected, tolerance=1e-7, scale=None):
    scale = np.abs(expected).max(initial=0) if scale is None else scale
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale + 1e-300)
