"""Training graph, dense and convolutional networks: the same epochs, to the same accuracy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse

import nets_peers as peers
from contest import Contest, Steps, Suite, public_file

PACKAGES = ("torch", "torch_geometric")


@dataclass(kw_only=True)
class Task:
    x: Any
    #: The labels to train on, and those to be scored on, with -1 for the other rows.
    y: Any
    answers: Any
    classes: int
    epochs: int
    graph: Any = None
    channels: tuple[int, ...] = ()
    widths: tuple[int, ...] = ()
    batch_size: int = 64


def graph_task(x: Any, edges: Any, y: Any, known: Any, asked: Any, epochs: int = 200) -> Task:
    half = scipy.sparse.csr_array((np.ones(len(edges), np.float32), edges.T), (len(y), len(y)))
    y = y.astype(np.int64)
    return Task(
        x=x,
        graph=(half + half.T).sign(),
        y=np.where(known, y, -1),
        answers=np.where(asked, y, -1),
        classes=int(y.max()) + 1,
        epochs=epochs,
    )


def citations(name: str, seed: int) -> Task:
    """On the standard split, or else with a tenth of the nodes labelled."""
    data = np.load(public_file(f"graphs/{name}.npz"))
    x = scipy.sparse.csr_array(
        (data["x_data"], data["x_indices"], data["x_indptr"]), tuple(data["x_shape"])
    )
    known = data.get("train_mask", np.random.default_rng(seed).random(x.shape[0]) < 0.1)
    return graph_task(x, data["edges"], data["y"], known, data.get("test_mask", ~known))


def communities(nodes: int, epochs: int, seed: int) -> Task:
    """Five classes, with ten edges and ten words a node, each more likely within its class."""
    rng = np.random.default_rng(seed)
    owners = np.repeat(np.arange(nodes, dtype=np.int32), 10)

    def partners(count: int, loyalty: float) -> Any:
        classes = np.where(
            rng.random(len(owners)) < loyalty, owners, rng.integers(5, size=len(owners))
        )
        return (5 * rng.integers(count // 5, size=len(owners)) + classes % 5).astype(np.int32)

    words = (np.ones(len(owners), np.float32), (owners, partners(200, 0.3)))
    edges = np.column_stack([owners, partners(nodes, 0.5)])
    known = rng.random(nodes) < 0.2
    x = scipy.sparse.csr_array(words, (nodes, 200))
    return graph_task(
        x, edges[edges[:, 0] != edges[:, 1]], np.arange(nodes) % 5, known, ~known, epochs
    )


def digits(_: int, **settings: Any) -> Task:
    data = np.load(public_file("tables/mnist_test.npz"))
    y = data["y"].astype(np.int64)
    return Task(x=data["X"].astype(np.float32) / 255, y=y, answers=y, classes=10, **settings)


def rings(seed: int) -> Task:
    x = np.random.default_rng(seed).normal(size=(2000, 4)).astype(np.float32)
    y = np.digitize(np.linalg.norm(x, axis=1), [1.5, 2.2])
    return Task(x=x, y=y, answers=y, classes=3, epochs=40, widths=(32, 32), batch_size=32)


def blanks(**settings: Any) -> Task:
    y = np.arange(8) % 2
    return Task(x=np.eye(8, 784, dtype=np.float32), y=y, answers=y, classes=2, epochs=2, **settings)


def train_gcn(prune: bool, task: Task) -> peers.Predictor:
    import cofacet as cf

    model = cf.NodeClassifier(max_iter=task.epochs, counts=True, prune=prune, random_state=0)
    return partial(model.fit(task.x, task.y, graph=task.graph).predict, task.x, graph=task.graph)


def train_layers(task: Task) -> peers.Predictor:
    from cofacet import nn

    net = nn.dense(task.classes)
    for width in reversed(task.widths):
        net = nn.dense(width) >> nn.relu >> net
    if task.channels:
        net = nn.flatten >> net
        for channels in reversed(task.channels):
            net = nn.conv2d(channels, 3) >> nn.relu >> nn.max_pool(2) >> net
        net = nn.images(28, 28) >> net
    model = nn.Classifier(
        net, optimizer=nn.adam(0.001), max_iter=task.epochs, batch_size=task.batch_size
    )
    return partial(model.fit(task.x, task.y).predict, task.x)


def trained(train: Callable[[Task], peers.Predictor], task: Task) -> tuple[peers.Predictor, Any]:
    return train(task), task.answers


def accuracy(outcome: tuple[peers.Predictor, Any]) -> float:
    predict, answers = outcome
    return float((predict() == answers)[answers >= 0].mean())


def scored(train: Callable[[Task], peers.Predictor]) -> Steps:
    return Steps(partial(trained, train), finish=accuracy)


def accuracy_difference(ours: float, theirs: float) -> str | None:
    """The first weights and the dropout masks differ, and so by a little does the accuracy."""
    return None if abs(ours - theirs) < 0.03 else f"accuracy {ours:.3f} against {theirs:.3f}"


def gcn(name: str, about: str, make: Callable[[int], Task], prune: bool) -> Contest:
    csr = {
        "PyTorch on CSR": scored(peers.train_csr),
        "PyG on CSR features": scored(partial(peers.train_geometric, True)),
    }
    return Contest(
        name=f"gcn_{name}",
        about=about if prune else f"{about}, without pruning",
        make=make,
        warm_up=communities(50, 2, 0),
        ours=scored(partial(train_gcn, prune)),
        peers={"PyG": scored(partial(peers.train_geometric, False))} if prune else csr,
        difference=accuracy_difference,
        goal=100 if prune else 10,
    )


def layered(name: str, about: str, make: Callable[[int], Task]) -> Contest:
    return Contest(
        name=f"net_{name}",
        about=about,
        make=make,
        warm_up=blanks(channels=(2,), widths=(4,)),
        ours=scored(train_layers),
        peers={"PyTorch": scored(peers.train_layers)},
        difference=accuracy_difference,
    )


CONTESTS = [
    gcn("cora", "Cora", partial(citations, "cora"), True),
    gcn("citeseer_large", "Citeseer", partial(citations, "citeseer"), True),
    gcn("dblp_large", "dblp", partial(citations, "dblp"), True),
    gcn("cora_unpruned", "Cora", partial(citations, "cora"), False),
    gcn("citeseer_unpruned", "Citeseer", partial(citations, "citeseer"), False),
    gcn("dblp_unpruned", "dblp", partial(citations, "dblp"), False),
    gcn("communities", "1,000 nodes in communities", partial(communities, 1000, 200), False),
    gcn(
        "million_large",
        "a million nodes, ten million edges, 20 epochs",
        partial(communities, 10**6, 20),
        False,
    ),
    layered("small", "2,000 points, 4-32-32-3, batches of 32", rings),
    layered(
        "dense",
        "10,000 digits, 784-128-10, batches of 64",
        partial(digits, widths=(128,), epochs=5),
    ),
    layered(
        "wide",
        "10,000 digits, 784-1024-1024-10, batches of 256",
        partial(digits, widths=(1024, 1024), batch_size=256, epochs=2),
    ),
    layered(
        "convolutional",
        "10,000 digits, 16 and 32 channels, batches of 64",
        partial(digits, channels=(16, 32), epochs=2),
    ),
]
SUITE = Suite(
    "Graph, dense and convolutional networks",
    CONTESTS,
    note="The time to train with Adam in float32, from arrays. The GCN has 16 hidden units and "
    "dropout, and runs 200 epochs. `PyG` has dense features, as in its own examples, and a cached "
    "normalisation. `PyTorch on CSR` keeps the transposes. Accuracies must agree to 3 points.",
)
