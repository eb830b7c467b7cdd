"""The same numbers as PyTorch."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

from cofacet import nn

torch = pytest.importorskip("torch")

RNG = np.random.default_rng(0)
X = scipy.sparse.csr_array(RNG.random((30, 9)) * (RNG.random((30, 9)) < 0.4))
GRAPH = scipy.sparse.csr_array(RNG.random((30, 30)) * (RNG.random((30, 30)) < 0.15))
Y = RNG.integers(-1, 3, 30)
A, X_IN, Y_IN = nn.context("A"), nn.input("x"), nn.input("y")
GCN = nn.propagate(A, 5, bias=True) >> nn.relu >> nn.propagate(A, 3)
START = {name: w + 0.01 for name, w in GCN.init(X, A=GRAPH).items()}


def tensors():
    arrays = {"x": X.toarray(), "A": GRAPH.toarray(), **START}
    return {name: torch.tensor(array, requires_grad=True) for name, array in arrays.items()}


def their_gcn(t):
    hidden = torch.relu(t["A"] @ t["x"] @ t["propagate.weight"] + t["propagate.bias"])
    scores = t["A"] @ hidden @ t["propagate_2.weight"]
    return scores, torch.nn.functional.cross_entropy(scores, torch.tensor(Y), ignore_index=-1)


def test_a_gcn_and_its_gradients():
    scores, loss = their_gcn(t := tensors())
    loss.backward()
    assert_allclose(GCN(X, weights=START, A=GRAPH), scores.detach().numpy(), atol=1e-14)
    ours = (GCN & nn.Lens.identity()) >> nn.cross_entropy
    (dx, _), weights, contexts = ours.reverse(X, Y, weights=START, A=GRAPH)
    for name in START:
        assert_allclose(weights[name], t[name].grad.numpy(), atol=1e-14)
    for name, found, value in ("x", dx, X), ("A", contexts["A"], GRAPH):
        assert_allclose(found.toarray(), t[name].grad.numpy() * (value.toarray() != 0), atol=1e-14)


@pytest.mark.parametrize(
    ("ours", "theirs", "settings"),
    [
        (nn.descent, "SGD", {}),
        (nn.momentum, "SGD", {"momentum": 0.9}),
        (nn.nesterov, "SGD", {"momentum": 0.9, "nesterov": True}),
        (nn.adagrad, "Adagrad", {}),
        (nn.adam, "Adam", {}),
    ],
)
def test_twenty_steps_of_each_optimiser(ours, theirs, settings):
    t = tensors()
    rule = getattr(torch.optim, theirs)([t[k] for k in START], 0.05, weight_decay=0.01, **settings)
    for _ in range(20):
        rule.zero_grad()
        their_gcn(t)[1].backward()
        rule.step()
    loss, data = nn.cross_entropy(GCN(X_IN), Y_IN), {"x": X, "y": Y, "A": GRAPH}
    optimizer = ours(0.05, decay=0.01)
    for dtype, tolerance in ("float64", 1e-12), ("float32", 1e-4):
        model = nn.train(loss, data, optimizer=optimizer, max_iter=20, weights=START, dtype=dtype)
        for name in START:
            assert_allclose(model.weights[name], t[name].detach().numpy(), atol=tolerance)
