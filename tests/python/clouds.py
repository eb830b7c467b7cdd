"""Noisy samples of stratified shapes, with the strata that each should have."""

import numpy as np


def sphere(rng, count, dim=2):
    points = rng.normal(size=(count, dim + 1))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def figure_eight(rng, count):
    t = rng.uniform(0, 2 * np.pi, count)
    return np.c_[np.sin(t), np.sin(t) * np.cos(t)]


def crossing_squares(rng, count):
    points = rng.uniform(-1, 1, (count, 3))
    points[np.arange(count), rng.integers(1, 3, count)] = 0
    return points


def pierced_sphere(rng, count):
    on_axis = count * 2 // 17
    return np.r_[sphere(rng, count - on_axis), np.outer(rng.uniform(-2, 2, on_axis), [0, 0, 1])]


def disc(rng, count):
    return np.c_[sphere(rng, count, 1) * np.sqrt(rng.random((count, 1))), np.zeros(count)]


def three_branches(rng, count, columns=30):
    angles = rng.integers(3, size=count) * 2 * np.pi / 3
    flat = np.c_[np.cos(angles), np.sin(angles)] * rng.random((count, 1))
    return flat @ np.linalg.qr(rng.normal(size=(columns, 2)))[0].T


#: The sampler, the number of points, the noise, and the strata: Regular, Singular or Boundary, and
#: their dimension.
SHAPES = {
    "eight": (figure_eight, 1000, 0.01, "R1 R1 S0"),
    "squares": (crossing_squares, 4000, 0.01, "B1 R2 R2 R2 R2 S1"),
    "pierced": (pierced_sphere, 3400, 0.01, "B0 B0 R1 R1 R1 R2 S0 S0"),
    "circle": (lambda rng, count: sphere(rng, count, 1), 500, 0.05, "R1"),
    "sphere": (sphere, 2000, 0.03, "R2"),
    "disc": (disc, 2000, 0.01, "B1 R2"),
    "3-sphere": (lambda rng, count: sphere(rng, count, 3), 3000, 0.01, "R3"),
    "branches": (three_branches, 1500, 0.03, "B0 B0 B0 R1 R1 R1 S0"),
}


def sample(name, seed=0, count=None):
    sampler, usual, noise, _ = SHAPES[name]
    rng = np.random.default_rng(seed)
    points = sampler(rng, count or usual)
    return points + rng.normal(0, noise, points.shape)


def strata_of(model):
    pairs = zip(model.kinds_, model.dims_, strict=True)
    return " ".join(sorted(f"{kind[0].upper()}{dim}" for kind, dim in pairs))
