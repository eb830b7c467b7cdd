"""Loops in space that a projection, or a scaling of the distances, crushes or crosses."""

import numpy as np

import cofacet as cf


def _angles(random, count, start=0.0, end=1.0):
    steps = np.arange(count) + random.uniform(0, 1, count)
    return 2 * np.pi * (start + (end - start) * steps / count)


def _on_saddle(t):
    return np.column_stack([np.cos(t), np.sin(t), 1.3 * np.sin(2 * t)])


def saddle(random, n):
    return _on_saddle(_angles(random, n))


def linked(random, n):
    s, t = _angles(random, n // 2), _angles(random, n - n // 2)
    first = np.column_stack([np.cos(s), np.sin(s), 0 * s])
    return np.vstack([first, np.column_stack([1 + np.cos(t), 0 * t, np.sin(t)])])


def thin_arc(random, n):
    return _on_saddle(np.r_[_angles(random, n - n // 30, 0, 0.8), _angles(random, n // 30, 0.8, 1)])


def ring_and_blob(random, n):
    t = _angles(random, 4 * n // 15)
    blob = random.normal([2.5, 0, 0], 0.25, (n - len(t), 3))
    return np.vstack([np.column_stack([0 * t, np.cos(t), np.sin(t)]), blob])


LOOPS = {saddle: 1, linked: 2, thin_arc: 1, ring_and_blob: 1}


def sample(shape, seed, n=150):
    random = np.random.default_rng(seed)
    return shape(random, n) + random.normal(0, 0.02, (n, 3))


def loops_kept(X, Y, loops):
    """Tell whether Y has as many bars above two thirds of the shortest true loop as there are."""
    shortest = np.diff(cf.rips(X)[1])[loops - 1, 0]
    return np.sum(np.diff(cf.rips(Y)[1]) > 2 / 3 * shortest) == loops
