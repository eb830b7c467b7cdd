"""Forests of graphs against NetworkX, and DGCNN against PyTorch Geometric."""

from functools import partial
from typing import Any

import numpy as np

import graph_data
import graph_peers
from contest import Contest, Steps, Suite, array_difference

PACKAGES = ("networkx", "torch", "torch_geometric")


def random_graphs(count: int, nodes: int, seed: int) -> tuple[list[Any], Any]:
    """Three edges a node. In class 1 their ends follow a heavy-tailed law, in class 0 none."""
    import cofacet as cf

    rng = np.random.default_rng(seed)
    y = np.arange(count) % 2
    graphs = []
    for label in y:
        n = int(rng.integers(nodes // 2, 3 * nodes // 2))
        ends = np.sort((n * rng.random((3 * n, 2)) ** (1 + label)).astype(int), axis=1)
        graphs.append(cf.Graph(np.unique(ends[ends[:, 0] < ends[:, 1]], axis=0), n))
    return graphs, y


def our_forests(graphs: list[Any]) -> list[Any]:
    import cofacet as cf

    return cf.ForestTransformer().fit_transform(graphs)


def our_parents(forests: list[Any]) -> Any:
    parents = [np.full(forest.n_nodes, -1) for forest in forests]
    for parent, forest in zip(parents, forests, strict=True):
        parent[forest.edges[:, 0]] = forest.edges[:, 1]
    return np.concatenate(parents)


def forests(name: str, about: str, make: Any, goal: float) -> Contest:
    return Contest(
        name=f"graph_forests_{name}",
        about=about,
        make=make,
        warm_up=random_graphs(2, 10, 0)[0],
        ours=Steps(our_forests, finish=our_parents),
        peers={"NetworkX": Steps(graph_peers.forests, graph_peers.as_networkx, np.concatenate)},
        difference=partial(array_difference, tolerance=0),
        goal=goal,
    )


def task(data: tuple[list[Any], Any], folds: int, epochs: int, seed: int) -> graph_peers.Task:
    """The first of ten folds. A node without a label gets log(1 + degree), standardised."""
    from sklearn.model_selection import StratifiedKFold

    import cofacet as cf

    graphs, y = data
    if graphs[0].x is None:
        logs = [np.log1p(np.bincount(g.edges.ravel(), minlength=g.n_nodes)) for g in graphs]
        mean, deviation = np.concatenate(logs).mean(), np.concatenate(logs).std()
        graphs = [
            cf.Graph(g.edges, g.n_nodes, ((x[:, None] - mean) / deviation).astype(np.float32))
            for g, x in zip(graphs, logs, strict=True)
        ]
    splits = list(StratifiedKFold(10, shuffle=True, random_state=seed).split(y, y))[:folds]
    k = max(10, int(np.quantile([g.n_nodes for g in graphs], 0.6)))
    return graph_peers.Task(graphs, np.unique(y, return_inverse=True)[1], splits, k, epochs)


def our_dgcnn(job: graph_peers.Task) -> list[Any]:
    import cofacet as cf

    right = []
    for train, test in job.splits:
        model = cf.GraphClassifier(
            k=job.k, max_iter=job.epochs, early_stopping=False, random_state=0
        )
        model.fit([job.graphs[i] for i in train], job.y[train])
        right.append(model.predict([job.graphs[i] for i in test]) == job.y[test])
    return right


def accuracy_difference(ours: list[Any], theirs: list[Any]) -> str | None:
    """Over ten folds allow their standard deviation; in one, three standard errors."""
    our_mean, their_mean = np.concatenate(ours).mean(), np.concatenate(theirs).mean()
    allowed = 3 * np.sqrt(0.25 / len(theirs[0]))
    if len(theirs) > 1:
        allowed = np.std([fold.mean() for fold in theirs], ddof=1)
    if our_mean >= their_mean - allowed:
        return None
    return f"accuracy {our_mean:.3f} against {their_mean:.3f} +- {allowed:.3f}"


def dgcnn(name: str, about: str, load: Any, epochs: int, folds: int = 1) -> Contest:
    peer = partial(Steps, prepare=graph_peers.as_geometric)
    return Contest(
        name=f"dgcnn_{name}",
        about=f"{about}; {epochs} epochs" + (f" in each of {folds} folds" if folds > 1 else ""),
        make=lambda seed: task(load(seed), folds, epochs, seed),
        warm_up=task(random_graphs(20, 10, 0), 1, 1, 0),
        ours=our_dgcnn,
        peers={
            "PyG, CSR": peer(partial(graph_peers.dgcnn, compressed=True)),
            "PyG": peer(partial(graph_peers.dgcnn, compressed=False)),
        },
        difference=accuracy_difference,
        goal=10,
    )


def public(name: str) -> Any:
    return lambda _: graph_data.load(name)


CONTESTS = [
    forests("nci1", "NCI1: 4,110 molecules", lambda _: graph_data.load("NCI1")[0], 20),
    forests("random", "20 graphs of 5,000 nodes", lambda s: random_graphs(20, 5000, s)[0], 20),
    forests("collab_tenth", "500 of COLLAB", lambda _: graph_data.load("COLLAB")[0][::10], 50),
    forests("collab_large", "COLLAB: 12.3M edges", lambda _: graph_data.load("COLLAB")[0], 50),
    dgcnn("mutag", "MUTAG", public("MUTAG"), epochs=20, folds=10),
    dgcnn("proteins", "PROTEINS", public("PROTEINS"), epochs=10),
    dgcnn("imdb", "IMDB-BINARY", public("IMDB-BINARY"), epochs=10, folds=10),
    dgcnn("nci1", "NCI1", public("NCI1"), epochs=4),
    dgcnn("random", "300 graphs of 200 nodes", partial(random_graphs, 300, 200), epochs=10),
    dgcnn("proteins_folds_large", "PROTEINS", public("PROTEINS"), epochs=20, folds=10),
    dgcnn("reddit_large", "REDDIT-BINARY", public("REDDIT-BINARY"), epochs=3),
    dgcnn("collab_large", "COLLAB", public("COLLAB"), epochs=3),
]
SUITE = Suite(
    "Learning from whole graphs",
    CONTESTS,
    note="Forests weigh an edge by the larger degree, and must agree node for node. DGCNN trains "
    "on nine tenths of a set in batches of 32 and classifies the rest; our accuracy must be within "
    "a deviation of the peer's, or above it. The peers' conversion of the graphs and PyG's "
    "normalisation are off the clock, and ours are on it.",
)
