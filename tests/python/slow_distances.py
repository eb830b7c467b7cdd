"""Slow, plain versions of the distances between diagrams of finite bars, and diagrams to try."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import logsumexp

KINDS = ["uniform", "short", "equal births", "integers", "shifted", "alike", "heavy tail"]


def random_pair(kind, rng, n, m):
    def one(size):
        match kind:
            case "short":
                births, lengths = rng.random(size), rng.exponential(0.03, size)
            case "equal births":
                births, lengths = np.zeros(size), rng.rayleigh(size=size)
            case "integers":
                births, lengths = rng.integers(0, 7, (2, size))
            case "heavy tail":
                births, lengths = rng.pareto(1.5, (2, size))
            case _:
                births, lengths = rng.random((2, size))
        return np.column_stack([births, births + lengths]).astype(float)

    a, b = one(n), one(m)
    if kind == "shifted":
        b[:, 1] += 0.3
    if kind == "alike":
        b = rng.permutation(np.sort(a + rng.normal(0, 1e-3, a.shape)))[:m]
    return a, b


def move_table(a, b, ground):
    """Rows are the bars of a and then copies of the diagonal; columns likewise for b."""
    table = np.zeros((len(a) + len(b),) * 2)
    table[: len(a), : len(b)] = np.linalg.norm(a[:, None] - b, ground, axis=2)
    table[: len(a), len(b) :] = heights(a, ground)[:, None]
    table[len(a) :, : len(b)] = heights(b, ground)
    return table


def heights(bars, ground):
    return (bars[:, 1] - bars[:, 0]) * 2 ** (1 / ground - 1)


def wasserstein(a, b, order, ground):
    costs = move_table(a, b, ground) ** order
    return costs[linear_sum_assignment(costs)].sum() ** (1 / order)


def bottleneck(a, b):
    table = move_table(a, b, np.inf)
    values = np.unique(np.append(table, 0))
    while len(values) > 1:
        half = len(values) // 2
        too_long = table > values[half - 1]
        values = values[half:] if too_long[linear_sum_assignment(too_long)].any() else values[:half]
    return values[0]


def moves(a, b, pairs, ground):
    """The length of each move, once it is clear that the pairs name every bar once."""
    i, j = pairs.T
    assert i[i >= 0].tolist() == list(range(len(a)))
    assert sorted(j[j >= 0]) == list(range(len(b)))
    between = np.linalg.norm(a[i[(i >= 0) & (j >= 0)]] - b[j[(i >= 0) & (j >= 0)]], ground, axis=1)
    return np.concatenate([between, heights(a[i[j < 0]], ground), heights(b[j[i < 0]], ground)])


def sliced_wasserstein(a, b, directions):
    angles = -np.pi / 2 + np.pi * np.arange(directions) / directions
    lines = np.array([np.cos(angles), np.sin(angles)])
    first, second = (
        np.sort(np.vstack([own, other @ np.full((2, 2), 0.5)]) @ lines, axis=0)
        for own, other in ((a, b), (b, a))
    )
    return np.abs(first - second).sum(axis=0).mean()


def sinkhorn(a, b, epsilon):
    def cost(x, y):
        p, q = heights(x, 2) ** 2, heights(y, 2) ** 2
        kernel = np.log(np.outer(p, q) / (epsilon * np.sqrt(p.sum() * q.sum())))
        kernel -= ((x[:, None] - y) ** 2).sum(axis=2) / epsilon
        f, g = np.zeros(len(x)), np.full(len(y), np.inf)
        while True:
            last, g = g, np.minimum(q, -epsilon * logsumexp(kernel.T + f / epsilon, axis=1))
            balanced = np.minimum(p, -epsilon * logsumexp(kernel + g / epsilon, axis=1))
            if np.abs(g - last).max() < 1e-7 * epsilon:
                plan = np.exp(kernel + (balanced[:, None] + g) / epsilon)
                return balanced.sum() + g.sum() - epsilon * plan.sum()
            f = (f + balanced) / 2 if x is y else balanced

    return cost(a, b) - cost(a, a) / 2 - cost(b, b) / 2
