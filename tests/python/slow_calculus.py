"""Small meshes, and exterior calculus on them straight from the geometry."""

import math
from itertools import combinations, permutations

import numpy as np
from scipy.spatial import Delaunay

import cofacet as cf

TRIANGLE = [[0, 0], [1, 0], [0, 1]]
TORUS = [[i, (i + j) % 7, (i + 3) % 7] for i in range(7) for j in (1, 2)]
MOEBIUS = [[i, (i + 1) % 5, (i + 2) % 5] for i in range(5)]
PROJECTIVE_PLANE = [[0, 1 + i, 1 + (i + 1) % 5] for i in range(5)]
PROJECTIVE_PLANE += [[1 + i, 1 + (i + 1) % 5, 1 + (i + 3) % 5] for i in range(5)]


def solid(n, seed=0, geometry=None):
    """A triangulation of a few random points in R^n, without its slivers."""
    points = np.random.default_rng(seed).random((n + 7, n))
    cells = Delaunay(points).simplices
    volumes = np.array([volume(points[cell]) for cell in cells])
    used, cells = np.unique(cells[volumes > volumes.max() / 20], return_inverse=True)
    return cf.Complex(cells.reshape(-1, n + 1), points[used], geometry)


def grid(m, jitter=0.0):
    """The triangles and points of the unit square, as m * m squares that are cut in two."""
    at = np.arange((m + 1) ** 2).reshape(m + 1, m + 1)
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    points = np.stack(np.divmod(at, m + 1), -1) / m
    points[1:-1, 1:-1] += np.random.default_rng(m).uniform(-1, 1, (m - 1, m - 1, 2)) * jitter / m
    return np.stack([a, b, c, a, c, d], -1).reshape(-1, 3), points.reshape(-1, 2)


def noise(K, k, seed=0, channels=(), dual=False):
    rows = len(K.cochain(k, dual=dual).values)
    return K.cochain(k, np.random.default_rng([seed, k]).normal(size=(rows, *channels)), dual=dual)


def assert_close(actual, expected, tolerance=1e-10):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    scale = max(np.abs(expected).max(initial=0), 1)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale)


def volume(corners):
    edges = corners[1:] - corners[0]
    return np.sqrt(abs(np.linalg.det(edges @ edges.T))) / math.factorial(len(edges))


def constant_form(K, covectors):
    """The integrals of the wedge of some constant covectors over the cells."""
    k = len(covectors)
    corners = K.points[K.cells(k)]
    edges = corners[:, 1:] - corners[:, :1]
    return K.cochain(k, np.linalg.det(edges @ covectors.T) / math.factorial(k))


def whitney_mass(K, k):
    """Integrate the products of Whitney forms by a rule that is exact for quadratics."""
    n = K.dim
    low = (1 - 1 / np.sqrt(n + 2)) / (n + 1)
    nodes = low + np.eye(n + 1) * (1 - (n + 1) * low)
    mass = np.zeros((K.shape[k], K.shape[k]))
    faces = np.array(list(combinations(range(n + 1), k + 1)))
    for cell in K.cells(n):
        corners = K.points[cell]
        gradients = np.linalg.inv(np.column_stack([np.ones(n + 1), corners]))[1:].T
        rows, _ = K.locate(k, cell[faces])
        for node in nodes:
            forms = math.factorial(k) * np.column_stack(
                [
                    np.linalg.det(np.column_stack([node, gradients[:, axes]])[faces])
                    for axes in map(list, combinations(range(n), k))
                ]
            )
            mass[np.ix_(rows, rows)] += forms @ forms.T * volume(corners) / (n + 1)
    return mass


def circumcentre(corners):
    edges = corners[1:] - corners[0]
    return corners[0] + np.linalg.solve(edges @ edges.T, (edges**2).sum(1) / 2) @ edges


def circumcentric_mass(K, k):
    """Add up the signed simplices of circumcentres, one for each chain of faces."""
    duals = np.zeros(K.shape[k])
    for cell in K.cells(K.dim):
        for face in combinations(cell, k + 1):
            for rest in permutations(set(cell) - set(face)):
                chain, size = list(face), 1 / math.factorial(len(rest))
                for vertex in rest:
                    start = circumcentre(K.points[chain])
                    chain.append(vertex)
                    step = circumcentre(K.points[chain]) - start
                    size *= np.linalg.norm(step) * np.sign(step @ (K.points[vertex] - start))
                duals[K.locate(k, [face])[0]] += size
    return duals / [volume(K.points[face]) for face in K.cells(k)]


def cotangent_matrix(triangles, points):
    matrix = np.zeros((len(points), len(points)))
    for triangle in triangles:
        for apex, i, j in (np.roll(triangle, shift) for shift in range(3)):
            u, v = points[i] - points[apex], points[j] - points[apex]
            angle = np.arccos(u @ v / np.linalg.norm(u) / np.linalg.norm(v))
            matrix[np.ix_([i, j], [i, j])] += np.array([[1, -1], [-1, 1]]) / np.tan(angle) / 2
    return matrix


def polygon_mass(corners):
    """The mass of the sides of one polygon in R^3, along its cycle."""
    following = np.roll(corners, -1, 0)
    vector = np.cross(corners, following).sum(0) / 2
    area = np.linalg.norm(vector)
    normal = vector / area
    flat = (following - corners) @ (np.eye(3) - np.outer(normal, normal))
    sharp = np.cross(normal, (corners + following) / 2 - corners.mean(0)).T / area
    rest = np.eye(len(corners)) - flat @ sharp
    return area * sharp.T @ sharp + rest.T @ rest


def nullity(matrix):
    values = np.abs(np.linalg.eigvals(matrix))
    return int((values < 1e-9 * max(values.max(initial=0), 1)).sum())
