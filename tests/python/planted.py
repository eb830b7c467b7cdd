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
