"""The networks of `nets_suite.py` in PyTorch. Each `train_` returns a function that predicts."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse

Predictor = Callable[[], Any]


def as_csr(matrix: Any, values: Any = None) -> Any:
    import torch

    values = torch.from_numpy(matrix.data) if values is None else values
    starts, columns = torch.from_numpy(matrix.indptr), torch.from_numpy(matrix.indices)
    return torch.sparse_csr_tensor(starts, columns, values, matrix.shape, check_invariants=False)


def row_normalised(x: Any) -> Any:
    sums = np.maximum(np.asarray(x.sum(axis=1)).ravel(), 1e-12)
    return (scipy.sparse.diags_array(1 / sums) @ x).astype(np.float32).tocsr().sorted_indices()


def descend(scores: Callable[[bool], Any], first: Any, second: Any, task: Any) -> Predictor:
    import torch

    groups = [{"params": first, "weight_decay": 5e-4}, {"params": second}]
    optimizer = torch.optim.Adam(groups, lr=0.01, fused=True)
    rows = torch.from_numpy(np.flatnonzero(task.y >= 0))
    labels = torch.from_numpy(task.y)[rows]
    for _ in range(task.epochs):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(scores(True)[rows], labels).backward()
        optimizer.step()
    return lambda: scores(False).argmax(1).numpy()


def dropped(x: Any, training: bool) -> Any:
    """Dropout at the rate 1/2. On a processor this is faster than PyTorch's own."""
    import torch

    return x * (torch.rand_like(x) < 0.5) * 2 if training else x


def train_geometric(sparse_features: bool, task: Any) -> Predictor:
    from torch_geometric.nn import GCNConv

    import torch

    torch.manual_seed(0)
    x = row_normalised(task.x)
    values = torch.from_numpy(x.data if sparse_features else x.toarray())
    edges = torch.from_numpy(np.array(task.graph.nonzero(), np.int64))
    first = GCNConv(x.shape[1], 16, cached=True, bias=False)
    second = GCNConv(16, task.classes, cached=True, bias=False)

    def scores(training: bool) -> Any:
        features = dropped(values, training)
        hidden = first(as_csr(x, features) if sparse_features else features, edges).relu()
        return second(dropped(hidden, training), edges)

    return descend(scores, first.parameters(), second.parameters(), task)


def train_csr(task: Any) -> Predictor:
    """With the transposes made once, which autograd would make at each step."""
    import torch

    class Product(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, matrix: Any, transposed: Any, dense: Any) -> Any:
            context.transposed = transposed
            return matrix @ dense

        @staticmethod
        def backward(context: Any, gradient: Any) -> Any:
            return None, None, context.transposed @ gradient

    torch.manual_seed(0)
    x = row_normalised(task.x)
    flipped = scipy.sparse.csr_array((np.arange(x.nnz), x.indices, x.indptr), x.shape).T.tocsr()
    values, places = torch.from_numpy(x.data), torch.from_numpy(flipped.data)
    looped = task.graph + scipy.sparse.eye_array(x.shape[0])
    scale = scipy.sparse.diags_array(looped.sum(axis=1) ** -0.5)
    a = as_csr((scale @ looped @ scale).astype(np.float32).tocsr().sorted_indices())
    first, second = (
        torch.nn.init.xavier_uniform_(torch.empty(shape)).requires_grad_()
        for shape in [(x.shape[1], 16), (16, task.classes)]
    )

    def scores(training: bool) -> Any:
        kept = dropped(values, training)
        mixed = Product.apply(as_csr(x, kept), as_csr(flipped, kept.index_select(0, places)), first)
        return Product.apply(a, a, dropped(Product.apply(a, a, mixed).relu(), training) @ second)

    return descend(scores, [first], [second], task)


def train_layers(task: Any) -> Predictor:
    """3 x 3 convolutions with pooling, on channels-last images, and then dense layers."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    x, y = torch.from_numpy(task.x), torch.from_numpy(task.y)
    layers: list[Any] = []
    if task.channels:
        x = x.reshape(-1, 28, 28, 1).permute(0, 3, 1, 2)
    for channels in task.channels:
        layers += [nn.LazyConv2d(channels, 3), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
    layers.append(nn.Flatten())
    for width in task.widths:
        layers += [nn.LazyLinear(width), nn.ReLU(inplace=True)]
    net = nn.Sequential(*layers, nn.LazyLinear(task.classes))
    net(x[:1])
    for weight in net.parameters():
        nn.init.xavier_uniform_(weight) if weight.ndim > 1 else nn.init.zeros_(weight)
    net = net.to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(net.parameters(), fused=True)
    for _ in range(task.epochs):
        for rows in torch.randperm(len(x)).split(task.batch_size):
            optimizer.zero_grad()
            nn.functional.cross_entropy(net(x[rows]), y[rows]).backward()
            optimizer.step()
    return lambda: np.concatenate([net(part).argmax(1).numpy() for part in x.split(256)])
