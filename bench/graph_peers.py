"""The forests of graphs in NetworkX, and DGCNN in PyTorch Geometric."""

from itertools import groupby
from typing import Any, NamedTuple

import numpy as np


class Task(NamedTuple):
    graphs: list[Any]
    y: Any
    splits: list[tuple[Any, Any]]
    k: int
    epochs: int


def as_networkx(graphs: list[Any]) -> list[Any]:
    import networkx as nx

    converted = [nx.empty_graph(graph.n_nodes) for graph in graphs]
    no_data: dict[str, Any] = {}  # Shared, or 12 million edges would take gigabytes.
    for graph, result in zip(graphs, converted, strict=True):
        result.edge_attr_dict_factory = lambda: no_data
        names = np.array(list(result), dtype=object)
        result.add_edges_from(names[graph.edges].tolist())
    return converted


def forests(graphs: list[Any]) -> list[list[int]]:
    return [parents(graph) for graph in graphs]


def parents(graph: Any) -> list[int]:
    """Kruskal's sweep, a batch for each weight, which ends once the graph is connected."""
    from networkx.utils import UnionFind

    degree = dict(graph.degree)
    edges = [(max(degree[u], degree[v]), u, v) for u, v in graph.edges]
    edges.sort(key=lambda edge: edge[0])
    sets, parent = UnionFind(graph), [-1] * len(graph)
    top = {vertex: (vertex, vertex) for vertex in graph}  # Each set's least vertex, and its node.
    for _, batch in groupby(edges, key=lambda edge: edge[0]):
        touched = set()
        for _, u, v in batch:
            if (a := sets[u]) != (b := sets[v]):
                touched.update((a, b))
                sets.union(a, b)
        merges: dict[int, list[tuple[int, int]]] = {}
        for old in touched:
            merges.setdefault(sets[old], []).append(top.pop(old))
        for name, children in sorted(merges.items(), key=lambda merge: min(merge[1])):
            for _, child in children:
                parent[child] = len(parent)
            top[name] = (min(children)[0], len(parent))
            parent.append(-1)
        if len(top) == 1:
            break
    return parent


def as_geometric(job: Task) -> Task:
    """With the entries of D^-1 (A + I) as the weights of the edges, by rising row."""
    from torch_geometric.data import Data

    import torch

    converted = []
    for graph, label in zip(job.graphs, job.y, strict=True):
        loops = np.arange(graph.n_nodes).repeat(2).reshape(-1, 2)
        ends = np.concatenate([graph.edges, graph.edges[:, ::-1], loops])
        source, target = ends[np.lexsort(ends.T)].T
        converted.append(
            Data(
                x=torch.tensor(graph.x),
                edge_index=torch.from_numpy(np.stack([source, target])),
                edge_weight=torch.from_numpy(1 / np.bincount(target)[target]).float(),
                y=torch.tensor([label]),
            )
        )
    return job._replace(graphs=converted)


def _network(features: int, classes: int, k: int) -> Any:
    from torch_geometric.nn import GCNConv, SortAggregation

    from torch import nn

    widths = [(features, 32), (32, 32), (32, 32), (32, 1)]
    head = nn.Sequential(
        *(nn.Conv1d(1, 16, 97, 97), nn.ReLU(), nn.MaxPool1d(2), nn.Conv1d(16, 32, 5), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(32 * (k // 2 - 4), 128), nn.ReLU(), nn.Dropout(0.5)),
        nn.Linear(128, classes),
    )
    layers = nn.ModuleList(GCNConv(*sizes, normalize=False) for sizes in widths)
    return nn.ModuleDict({"layers": layers, "pool": SortAggregation(k), "head": head})


def _scores(net: Any, batch: Any, compressed: bool) -> Any:
    import torch

    edges = (batch.edge_index, batch.edge_weight)
    if compressed:
        source, target = batch.edge_index
        starts = torch.searchsorted(target, torch.arange(batch.num_nodes + 1))
        shape = (batch.num_nodes, batch.num_nodes)
        edges = (torch.sparse_csr_tensor(starts, source, batch.edge_weight, shape),)
    outputs = [batch.x]
    for layer in net["layers"]:
        outputs.append(layer(outputs[-1], *edges).tanh())
    return net["head"](net["pool"](torch.cat(outputs[1:], 1), batch.batch).unsqueeze(1))


def dgcnn(job: Task, compressed: bool) -> list[Any]:
    """For each fold, whether each of its graphs was classified rightly."""
    from torch_geometric.loader import DataLoader

    import torch

    torch.manual_seed(0)
    right = []
    for train, test in job.splits:
        net = _network(job.graphs[0].x.shape[1], int(job.y.max()) + 1, job.k)
        adam = torch.optim.Adam(net.parameters(), 1e-3, fused=True)
        loader = DataLoader([job.graphs[i] for i in train], 32, shuffle=True)
        for _ in range(job.epochs):
            for batch in loader:
                adam.zero_grad()
                torch.nn.functional.cross_entropy(
                    _scores(net, batch, compressed), batch.y
                ).backward()
                adam.step()
        net.eval()
        with torch.no_grad():
            batches = DataLoader([job.graphs[i] for i in test], 64)
            found = [_scores(net, batch, compressed).argmax(1) == batch.y for batch in batches]
        right.append(torch.cat(found).numpy())
    return right
