"""A topological loss inside PyTorch, forward and backward."""

from functools import partial
from typing import Any

import numpy as np

from contest import Contest, Suite, array_difference

PACKAGES = ("torch", "torch-topological", "gudhi")


def loss_and_gradient(loops_of: Any, batch: Any) -> Any:
    import torch

    X = torch.tensor(batch, requires_grad=True)
    loss = torch.cat(loops_of(X)).diff().square().sum()
    loss.backward()
    return np.asarray(X.grad)


def with_cofacet(X: Any) -> Any:
    import cofacet.torch as ct

    return ct.rips(X)[1]


def with_torch_topological(X: Any) -> Any:
    from torch_topological.nn import VietorisRipsComplex

    return [degrees[1].diagram for degrees in VietorisRipsComplex(dim=1)(X)]


def with_gudhi(X: Any) -> Any:
    """Only edges up to the enclosing radius matter, and collapses keep the lengths of the rest."""
    import gudhi

    import torch

    diagrams = []
    for points in X:
        distances = torch.cdist(points, points, compute_mode="donot_use_mm_for_euclid_dist")
        lengths = distances.detach().numpy()
        tree = gudhi.SimplexTree.create_from_array(lengths, lengths.max(axis=1).min())
        tree.collapse_edges()
        tree.expansion(2)
        tree.compute_persistence(2)
        flat = lengths.ravel()
        order = np.argsort(flat)
        bars = tree.persistence_intervals_in_dimension(1)
        diagrams.append(distances.flatten()[order[np.searchsorted(flat[order], bars)]])
    return diagrams


def clouds(count: int, n: int, d: int, seed: int) -> Any:
    return np.random.default_rng(seed).normal(size=(count, n, d))


def gradient_difference(ours: Any, theirs: Any) -> str | None:
    """torch-topological orders edges in float32, which can break a near tie the other way."""
    differing = ~np.isclose(ours, theirs, rtol=0, atol=1e-5)
    return array_difference(ours, theirs, 1e-5) if differing.mean() > 1e-3 else None


PEERS = {"torch-topological": with_torch_topological, "GUDHI": with_gudhi}
CONTESTS = [
    Contest(
        name=f"torch_{count}x{n}x{d}",
        about=f"{count} clouds of {n:,} points in {d}-D",
        make=partial(clouds, count, n, d),
        warm_up=clouds(2, 30, d, 0),
        ours=partial(loss_and_gradient, with_cofacet),
        peers={name: partial(loss_and_gradient, peer) for name, peer in PEERS.items()},
        difference=gradient_difference,
        goal=goal,
    )
    for count, n, d, goal in [(64, 256, 3, 20), (64, 256, 16, 20), (256, 32, 2, 2), (2, 1500, 3, 2)]
]
SUITE = Suite(
    "PyTorch", CONTESTS, note="The sum of the squared lengths of all loops, and its gradient."
)
