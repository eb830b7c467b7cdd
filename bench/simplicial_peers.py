"""SNN, SCCONV and SCoNe in TopoModelX, and by hand in PyTorch on sparse CSR tensors.

Each starts from cofacet's first weights and returns its losses, so the answers can be compared.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

RATE = 0.003
ORDER = 4


def tensor(values: Any) -> Any:
    import torch

    if not hasattr(values, "tocsr"):
        return torch.tensor(np.ascontiguousarray(values), dtype=torch.float32)
    rows = values.tocsr()
    with warnings.catch_warnings(action="ignore"):
        return torch.sparse_csr_tensor(rows.indptr, rows.indices, tensor(rows.data), rows.shape)


def product(matrix: Any) -> Callable[[Any], Any]:
    """Multiplication by a fixed matrix. PyTorch's own reverse would transpose it at every step."""
    import torch

    forward, backward = tensor(matrix), tensor(matrix.T)

    class Product(torch.autograd.Function):
        @staticmethod
        def forward(_: Any, x: Any) -> Any:
            return (forward @ x.reshape(len(x), -1)).view(-1, *x.shape[1:])

        @staticmethod
        def backward(_: Any, dy: Any) -> Any:
            return (backward @ dy.reshape(len(dy), -1)).view(-1, *dy.shape[1:])

    return Product.apply


def leaves(weights: dict[str, Any]) -> dict[str, Any]:
    return {name: tensor(value).requires_grad_() for name, value in weights.items()}


def descend(loss: Callable[[], Any], parameters: Any, task: Any) -> list[float]:
    import torch

    optimizer, losses = torch.optim.Adam(parameters, RATE, fused=True), []
    for _ in range(task.epochs):
        optimizer.zero_grad()
        (value := loss()).backward()
        optimizer.step()
        losses.append(value.item())
    return losses


def chebyshev_terms(multiply: Callable[[Any], Any], x: Any) -> list[Any]:
    terms = [x, multiply(x)]
    while len(terms) <= ORDER:
        terms.append(2 * multiply(terms[-1]) - terms[-2])
    return terms


def _snn(task: Any, layers: list[Callable[[Any], Any]], parameters: Any) -> list[float]:
    from torch.nn import functional

    x, y = tensor(task.x[0]), tensor(task.y[0])

    def loss() -> Any:
        h = layers[0](x)
        for layer in layers[1:]:
            h = layer(functional.leaky_relu(h))
        return functional.mse_loss(h, y)

    return descend(loss, parameters, task)


def _snn_weights(task: Any, i: int) -> tuple[Any, Any]:
    stacked = np.stack([task.weights[f"snn_{i}.W{t}"] for t in range(ORDER + 1)])
    return stacked, tensor(task.weights[f"snn_{i}.bias"]).requires_grad_()


def snn_by_hand(task: Any) -> list[float]:
    import torch

    L, parameters = product(task.matrices["K.scaled_1"]), []

    def layer(i: int) -> Callable[[Any], Any]:
        stacked, bias = _snn_weights(task, i)
        W = tensor(np.concatenate(stacked)).requires_grad_()
        parameters.extend([W, bias])
        return lambda h: torch.addmm(bias, torch.cat(chebyshev_terms(L, h), 1), W)

    return _snn(task, [layer(i + 1) for i in range(len(task.widths))], parameters)


def snn_in_topomodelx(task: Any) -> list[float]:
    from topomodelx.nn.simplicial.scnn_layer import SCNNLayer

    import torch

    L, parameters = tensor(task.matrices["K.scaled_1"]), []

    def terms(operator: Any, _: int, x: Any) -> Any:
        """Its own are plain powers, which train differently."""
        return torch.stack(chebyshev_terms(lambda h: operator @ h, x)[1:], 2)

    def layer(i: int) -> Callable[[Any], Any]:
        stacked, bias = _snn_weights(task, i)
        module = SCNNLayer(*stacked.shape[1:], ORDER, 0)
        module.weight.data, module.chebyshev_conv = tensor(stacked.transpose(1, 2, 0)), terms
        parameters.extend([module.weight, bias])
        return lambda h: module(h, L, None) + bias

    return _snn(task, [layer(i + 1) for i in range(len(task.widths))], parameters)


def _scconv(task: Any, layer: Callable[[int, Any], Any], parameters: Any) -> list[float]:
    from torch.nn import functional

    x, y = list(map(tensor, task.x)), list(map(tensor, task.y))

    def loss() -> Any:
        h = layer(0, x)
        for i in range(1, len(task.widths)):
            h = layer(i, [part.relu() for part in h])
        return sum(map(functional.mse_loss, h, y))

    return descend(loss, parameters, task)


BLOCKS = [(i, j) for i in range(3) for j in range(3) if abs(i - j) <= 1]


def scconv_by_hand(task: Any) -> list[float]:
    A = {(i, j): product(task.matrices[f"K.scconv[{i},{j}]"]) for i, j in BLOCKS}
    W = leaves(task.weights)

    def layer(n: int, h: Any) -> Any:
        terms = {(i, j): A[i, j](h[j] @ W[f"scconv_{n + 1}.W[{i},{j}]"]) for i, j in BLOCKS}
        rows = [[terms[i, j] for i, j in BLOCKS if i == k] for k in range(3)]
        return [sum(row[1:], row[0]) for row in rows]

    return _scconv(task, layer, W.values())


def scconv_in_topomodelx(task: Any) -> list[float]:
    from topomodelx.nn.simplicial.scconv_layer import SCConvLayer

    A = {(i, j): tensor(task.matrices[f"K.scconv[{i},{j}]"]).to_sparse_coo() for i, j in BLOCKS}
    across = [A[block].T for block in [(0, 1), (1, 0), (1, 2), (2, 1)]]
    modules = [SCConvLayer(width, width, width) for width in task.widths]
    for n, module in enumerate(modules):
        for cells in "nodes", "edges", "faces":
            getattr(module, f"aggr_on_{cells}").update_func = None
        for i, j in BLOCKS:
            first = tensor(task.weights[f"scconv_{n + 1}.W[{i},{j}]"])
            getattr(module, f"conv_{j}_to_{i}").weight.data = first
    nothing = tensor(task.matrices["K.scconv[1,1]"][:, :0] @ task.matrices["K.scconv[1,1]"][:0])
    within = A[0, 0], A[1, 1], nothing.to_sparse_coo(), A[2, 2]
    parameters = [p for module in modules for p in module.parameters()]
    return _scconv(task, lambda n, h: modules[n](*h, *across, *within), parameters)


def _scone(task: Any, scores: Callable[[], Any], parameters: Any) -> list[float]:
    import torch

    barred = tensor(np.where(task.choices, 0, -1e30))
    answers = torch.tensor([path[-1] for path in task.paths])
    return descend(
        lambda: torch.nn.functional.cross_entropy(scores() + barred, answers), parameters, task
    )


def scone_by_hand(task: Any) -> list[float]:
    """All paths at once, as an array of shape (edges, paths, channels)."""
    B1, B2 = task.matrices["B1"], task.matrices["B2"]
    down, up, boundary = product(B1.T @ B1), product(B2 @ B2.T), product(B1)
    W, flows = leaves(task.weights), tensor(task.x[0][:, :, None])

    def scores() -> Any:
        h = flows
        for i in range(len(task.widths)):
            a, b, c = (W[f"scone_{i + 1}.{part}"] for part in ("down", "own", "up"))
            h = (down(h) @ a + h @ b + up(h) @ c).tanh()
        return boundary(h @ W["scores.w"])[:, :, 0].T

    return _scone(task, scores, W.values())


def scone_in_topomodelx(task: Any) -> list[float]:
    """Its layer takes dense boundary matrices, and broadcasts over the paths."""
    from topomodelx.nn.simplicial.scone_layer import SCoNeLayer

    B1, B2 = (tensor(task.matrices[name].toarray()) for name in ("B1", "B2"))
    flows, w = tensor(task.x[0].T[:, :, None]), tensor(task.weights["scores.w"]).requires_grad_()
    modules = [SCoNeLayer(1, width) for width in task.widths]
    for i, module in enumerate(modules):
        for j, part in enumerate(["down", "own", "up"]):
            getattr(module, f"weight_{j}").data = tensor(task.weights[f"scone_{i + 1}.{part}"])

    def scores() -> Any:
        h = flows
        for module in modules:
            h = module(h, B1, B2)
        return (h @ w)[:, :, 0] @ B1.T

    return _scone(task, scores, [w, *(p for module in modules for p in module.parameters())])
