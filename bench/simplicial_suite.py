"""Training networks on complexes: the same epochs from the same first weights."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

import simplicial_peers as peers
from contest import Contest, Suite, array_difference, public_file

PACKAGES = ("torch", "topomodelx")


@dataclass
class Task:
    cells: Any
    widths: list[int]
    epochs: int
    x: list[Any]
    y: list[Any] = field(default_factory=list)
    paths: list[list[int]] = field(default_factory=list)
    #: The rest is made beforehand for the peers; cofacet starts from the cells.
    weights: dict[str, Any] = field(default_factory=dict)
    matrices: dict[str, Any] = field(default_factory=dict)
    choices: Any = None


def mesh(points: int, seed: int) -> tuple[Any, Any]:
    """Random points in the unit square, less two discs, and their Delaunay triangles."""
    from scipy.spatial import Delaunay

    xy = np.random.default_rng(seed).random((points, 2))
    triangles = Delaunay(xy).simplices
    outside = np.linalg.norm(xy[:, None] - [[0.25, 0.75], [0.75, 0.25]], axis=2).min(1) > 1 / 8
    used, triangles = np.unique(triangles[outside[triangles].all(1)], return_inverse=True)
    return xy[used], triangles.reshape(-1, 3)


def coauthors(_: int) -> Any:
    return np.load(public_file("complexes/coauthorship.npz"))["simplices_2"]


def triangles(points: int, seed: int) -> Any:
    return mesh(points, seed)[1]


def signals(name: str, cells: Callable[[int], Any], epochs: int, seed: int) -> Task:
    """Random cochains, and as targets their smoothed first channels."""
    import cofacet as cf
    from cofacet import nn
    from cofacet.nn._data import on_pattern
    from cofacet.nn._typed import expanded

    K, rng = cf.Complex(listed := cells(seed)), np.random.default_rng(seed)
    degrees, channels, widths = (
        ([1], 1, [30, 30, 1]) if name == "snn" else ([0, 1, 2], 16, [16] * 3)
    )
    x = [rng.normal(size=(K.shape[k], channels)).astype(np.float32) for k in degrees]
    y = [
        np.tanh(K.laplacian(k) @ h / 8).astype(np.float32) for k, h in zip(degrees, x, strict=True)
    ]
    net = nn.snn(1, widths) if name == "snn" else nn.scconv(widths)
    feed = expanded(net._net(), {"K": K})
    matrices = {key: on_pattern(datum, datum.values()) for key, datum in feed.items()}
    return Task(listed, widths, epochs, x, y, [], net.init(*x, K=K, seed=seed), matrices)


def walks(points: int, count: int, epochs: int, seed: int) -> Task:
    """Shortest paths from one corner to the other by way of a random vertex, cut at random."""
    from scipy.sparse.csgraph import shortest_path

    import cofacet as cf

    xy, cells = mesh(points, seed)
    K, rng = cf.Complex(cells), np.random.default_rng(seed)
    near = K.laplacian(0).matrix < 0
    before = shortest_path(near, return_predecessors=True)[1]
    corners, paths = np.argsort(xy.sum(1)), list[list[int]]()
    while len(paths) < count:
        path = [int(rng.choice(corners[:20]))]
        for goal in rng.choice(corners), rng.choice(corners[-20:]):
            while before[goal, path[-1]] >= 0:
                path.append(int(before[goal, path[-1]]))
        if len(path) > 4:
            paths.append(path[: rng.integers(4, len(path) + 1)])
    flows = np.column_stack([K.cochain(1, 1, list(pairwise(path[:-1]))) for path in paths])
    first = cf.PathPredictor(learning_rate=1e-30, max_iter=1, random_state=0).fit(paths[:1], K)
    matrices = {"B1": K.boundary(1), "B2": K.boundary(2)}
    choices = near[[path[-2] for path in paths]].toarray()
    return Task(cells, [16] * 3, epochs, [flows], [], paths, first.weights_, matrices, choices)


def with_cofacet(name: str, task: Task) -> Any:
    import cofacet as cf
    from cofacet import nn

    K = cf.Complex(task.cells)
    if name == "scone":
        options = {"learning_rate": peers.RATE, "weight_decay": 0, "random_state": 0}
        model = cf.PathPredictor(max_iter=task.epochs, batch_size=len(task.paths), **options)
        return model.fit(task.paths, K).loss_curve_
    x = [nn.constant(values) for values in task.x]
    outputs = [nn.snn(1, task.widths)(*x)] if name == "snn" else nn.scconv(task.widths)(*x)
    loss = sum(map(nn.mse, outputs, task.y))
    settings = {"optimizer": nn.adam(peers.RATE), "max_iter": task.epochs, "weights": task.weights}
    return nn.train(loss, {"K": K}, **settings).losses


@dataclass
class WarmUp:
    """Becomes a tiny task when it is sent to a contender, whose process then need not make one."""

    net: str

    def __reduce__(self) -> Any:
        is_walk = self.net == "scone"
        tiny = walks(60, 2, 2, 0) if is_walk else signals(self.net, partial(triangles, 30), 2, 0)
        return Task, tuple(vars(tiny).values())


def contests(net: str, name: str, about: str, make: Callable[[int], Task]) -> list[Contest]:
    rivals = [
        ("topomodelx", "TopoModelX", "in_topomodelx", 20),
        ("torch", "PyTorch", "by_hand", 10),
    ]
    return [
        Contest(
            name=f"{net}_{key}_{name}",
            about=about,
            make=make,
            warm_up=WarmUp(net),
            ours=partial(with_cofacet, net),
            peers={title: getattr(peers, f"{net}_{way}")},
            difference=partial(array_difference, tolerance=0.02),
            goal=goal,
        )
        for key, title, way, goal in rivals
    ]


def on_mesh(net: str, name: str, points: int, epochs: int) -> list[Contest]:
    make = partial(signals, net, partial(triangles, points), epochs)
    return contests(net, name, f"mesh of {points:,} points, {epochs} epochs", make)


SUITE = Suite(
    "Networks on complexes",
    [
        *contests(
            "snn",
            "coauthors",
            "1,474 pairs of coauthors, 200 epochs",
            partial(signals, "snn", coauthors, 200),
        ),
        *on_mesh("snn", "small", 400, 200),
        *on_mesh("snn", "large", 5000, 100),
        *on_mesh("scconv", "small", 400, 200),
        *on_mesh("scconv", "large", 20000, 100),
        *contests(
            "scone", "small", "200 paths on 150 points, 30 epochs", partial(walks, 150, 200, 30)
        ),
        *contests(
            "scone", "large", "800 paths on 400 points, 30 epochs", partial(walks, 400, 800, 30)
        ),
    ],
    note="Full-batch Adam in float32. cofacet's time includes building the complex and its "
    "operators, which the peers are given. The losses of all epochs must agree to 2%. "
    "Each net should meet one of its two goals.",
)
