"""Seeded samples of shapes whose homology is known."""

import numpy as np


def circle(n, seed=0, noise=0.05):
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, 2 * np.pi, n)
    return np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, noise, (n, 2))


def sphere(n, seed=0):
    directions = np.random.default_rng(seed).normal(size=(n, 3))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


def torus(n, seed=0):
    u, v = np.random.default_rng(seed).uniform(0, 2 * np.pi, (2, n))
    return np.column_stack([(2 + np.cos(v)) * np.cos(u), (2 + np.cos(v)) * np.sin(u), np.sin(v)])


def turns(points):
    """How often a closed path in the plane winds around the origin."""
    places = points[:, 0] + 1j * points[:, 1]
    return round(abs(np.angle(np.roll(places, -1) / places).sum()) / (2 * np.pi))


def quad_surface(side, gluing="torus"):
    """The faces and positions of a square grid with its sides glued; a Klein bottle has none."""
    i, j = np.divmod(np.arange(side**2), side)

    def vertex(i, j):
        flipped = (gluing == "klein") & (i == side)
        return i % side * side + np.where(flipped, -j, j) % side

    faces = np.column_stack(
        [vertex(i, j), vertex(i + 1, j), vertex(i + 1, j + 1), vertex(i, j + 1)]
    )
    u, v = 2 * np.pi * i / side, 2 * np.pi * j / side
    points = np.column_stack([(2 + np.cos(v)) * np.cos(u), (2 + np.cos(v)) * np.sin(u), np.sin(v)])
    return faces, points if gluing == "torus" else None


def distances_from(centre, shape):
    """For each pixel."""
    return np.linalg.norm(np.moveaxis(np.indices(shape), 0, -1) - centre, axis=-1)


def spots_and_ring(seed=0):
    """Dark spots at (20, 25) and (70, 20), a bright one at (20, 90), a bright ring at (65, 85)."""
    image = 100 + np.random.default_rng(seed).normal(0, 3, (100, 120))
    for centre, height in (((20, 25), -70), ((70, 20), -50), ((20, 90), 80)):
        image += height * (distances_from(centre, image.shape) < 7)
    return image + 60 * (abs(distances_from((65, 85), image.shape) - 18) < 3)
