"""Reverse maps against finite differences, and the laws of composition."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import cofacet as cf
from cofacet import nn

A = nn.context("A")
CHILDREN = [nn.context("left"), nn.context("right")]
JOIN = nn.Lens(nn.join_columns, inputs=2)
RNG = np.random.default_rng(0)
X = RNG.normal(size=(6, 12))
GRAPH = scipy.sparse.csr_array(RNG.normal(size=(6, 6)) * (RNG.random((6, 6)) + np.eye(6) > 0.6))
TREE = {"left": np.array([1, 3, 5, -1, -1, -1]), "right": np.array([2, 4, -1, -1, -1, -1])}
SCALE = nn.primitive(np.multiply, lambda a, b, dy: (dy * b, dy * a))
CRITIC = (nn.dense(4) >> nn.tanh >> nn.dense(1)).named("D")


def adversarial(x):
    D, fake = CRITIC.tied(), (nn.dense(12) >> nn.tanh)(x)
    return nn.binary_cross_entropy(D(x), 1) + nn.binary_cross_entropy(D(fake), 0)


def pooled(x):
    graphs = nn.context("graphs")
    top = x[nn.top_k(x, graphs, 3)].reshape(2, -1)
    shares = nn.segment_softmax(x, graphs) * nn.segment_mean(x, graphs)[nn.segment_ids(graphs)]
    return nn.join_columns(top, nn.segment_max(x, graphs), nn.segment_sum(shares, graphs))


def arithmetic(x):
    W = nn.weight(12, 3)
    y = nn.join_rows(abs(x[1:4] @ W) ** 1.5, 2 - x[:2, 3:6] / (1 + x.mean(1)[:2] ** 2))
    return nn.log_softmax(y - y.mean(0)) * y.sum(1) + (x.T @ x).mean() - y.sum(0) / y.sum()


CASES = {
    "dense": (nn.dense(5) >> nn.relu >> nn.dense(3) >> nn.softmax, {}),
    "residual": (nn.residual(nn.dense(12) >> nn.softplus) >> nn.batch_norm(), {}),
    "conv2d": (
        nn.images(3, 2) >> nn.conv2d(3, 2, padding="same") >> nn.max_pool(2) >> nn.flatten,
        {},
    ),
    "autoregressive": (
        nn.sequences(6) >> nn.conv1d(3, padding="causal") >> nn.mean_pool((1, 2)) >> nn.flatten,
        {},
    ),
    "rnn": (nn.sequences(4) >> nn.rnn(3, steps=4), {}),
    "stacked": (nn.sequences(4) >> nn.gru(3, steps=4, all_steps=True) >> nn.lstm(2, steps=4), {}),
    "cell": (
        nn.sequences(4) >> nn.recurrent(JOIN >> nn.dense(2) >> nn.tanh, 2, steps=4, channels=3),
        {},
    ),
    "recursive": (
        nn.recursive(nn.Lens(nn.join_columns, inputs=3) >> nn.dense(3), CHILDREN, 3, depth=3),
        TREE,
    ),
    "gan": (nn.Para(adversarial), {}),
    "autoencoder": (
        nn.Para(lambda x: nn.mse((nn.dense(2) >> nn.sigmoid >> nn.dense(12))(x), x)),
        {},
    ),
    "gcn": (nn.dropout(0.3) >> nn.propagate(A, 4) >> nn.relu >> nn.propagate(A, 2), {"A": GRAPH}),
    "dense_context": (nn.propagate(A, 4) >> nn.tanh >> nn.propagate(A, 2), {"A": GRAPH.toarray()}),
    "attention": (
        nn.attention(A, 3, heads=2, dropout=0.2) >> nn.elu >> nn.propagate(A, 2),
        {"A": GRAPH},
    ),
    "pooled": (nn.dense(3) >> nn.Lens(pooled), {"graphs": nn.Segments([2, 4])}),
    "arithmetic": (nn.Para(arithmetic), {}),
    "primitive": (nn.Lens.copy() >> (nn.dense(3) & nn.dense(3)) >> SCALE, {}),
}


def direction(value, rng):
    if scipy.sparse.issparse(value):
        return scipy.sparse.csr_array(
            (rng.normal(size=value.nnz), value.indices, value.indptr), value.shape
        )
    return rng.normal(size=value.shape)


@pytest.mark.parametrize("case", CASES)
def test_the_reverse_is_the_transposed_derivative(case):
    net, contexts = CASES[case]
    rng = np.random.default_rng(1)
    weights = {k: w + 0.1 * rng.normal(size=w.shape) for k, w in net.init(X, **contexts).items()}
    point = {"X": X, **weights, **contexts}

    def run(values):
        chosen = {name: values[name] for name in weights}
        given = {name: values[name] for name in contexts}
        return net(values["X"], weights=chosen, training=True, **given)

    dy = rng.normal(size=run(point).shape)
    found = net.reverse(X, dy=dy, weights=weights, training=True, **contexts)
    gradients = {"X": found.inputs[0], **found.weights, **found.contexts}
    assert found.weights
    assert ("A" in contexts) == (gradients.get("A") is not None)
    for name, gradient in gradients.items():
        if gradient is not None:
            v = direction(point[name], rng)
            up, down = (run(point | {name: point[name] + h * v}) for h in (1e-6, -1e-6))
            expected = (dy * (up - down)).sum() / 2e-6
            assert (gradient * v).sum() == pytest.approx(expected, rel=1e-6, abs=1e-7), name


@pytest.mark.parametrize("case", [case for case in CASES if case != "primitive"])
def test_a_saved_lens_is_the_same_lens(case, tmp_path):
    net, contexts = CASES[case]
    weights = net.init(X, seed=5, **contexts)
    cf.save(net, tmp_path / "net")
    for copy in cf.load(tmp_path / "net"), pickle.loads(pickle.dumps(net)):
        assert (type(copy), str(copy)) == (type(net), str(net))
        assert len(copy.parameters) == len(net.parameters)
        assert_allclose(copy(X, weights=weights, **contexts), net(X, weights=weights, **contexts))


def layer(name, width):
    return (nn.propagate(A, width, bias=True) >> nn.tanh).named(name)


def assert_same(f, g, *inputs):
    """Both ways, and for every kind of gradient."""
    weights = f.init(*inputs, A=GRAPH)
    outputs = [h(*inputs, weights=weights, A=GRAPH) for h in (f, g)]
    assert_allclose(*outputs)
    one, other = (h.reverse(*inputs, dy=outputs[0], weights=weights, A=GRAPH) for h in (f, g))
    assert_allclose(one.inputs, other.inputs)
    assert_allclose(one.contexts["A"].data, other.contexts["A"].data)
    assert one.weights.keys() == other.weights.keys()
    for name in weights:
        assert_allclose(one.weights[name], other.weights[name])


def test_composition_is_associative_with_identities():
    f, g, h = layer("f", 4), layer("g", 3), layer("h", 2)
    assert_same((f >> g) >> h, f >> (g >> h), X)
    assert_same(nn.Lens.identity() >> f, f >> nn.Lens.identity(), X)
    assert_same(f, f >> nn.Lens.identity(), X)


def test_interchange_and_symmetry():
    f, g, h, k = layer("f", 4), layer("g", 3), layer("h", 2), layer("k", 2)
    assert_same((f & g) >> (h & k), (f >> h) & (g >> k), X, -X[::-1])
    assert_same(nn.Lens.swap() >> (h & k), (k & h) >> nn.Lens.swap(), X, -X[::-1])


def test_a_composite_pairs_parameters_and_sums_the_contexts_gradients():
    f, g = layer("f", 4), layer("g", 3)
    p = f.init(X, A=GRAPH)
    y = f(X, weights=p, A=GRAPH)
    q, dz = g.init(y, A=GRAPH), X[:, :3]
    (dy,), dq, da2 = g.reverse(y, dy=dz, weights=q, A=GRAPH)
    (dx,), dp, da1 = f.reverse(X, dy=dy, weights=p, A=GRAPH)
    found = (f >> g).reverse(X, dy=dz, weights=p | q, A=GRAPH)
    assert_allclose(found.inputs[0], dx)
    assert_allclose(found.contexts["A"].toarray(), (da1["A"] + da2["A"]).toarray())
    for name, gradient in (dp | dq).items():
        assert_allclose(found.weights[name], gradient)


def test_copying_adds_and_discarding_gives_zero():
    assert_allclose(nn.Lens.copy().reverse(X, dy=(X, 2 * X)).inputs[0], 3 * X)
    first, second = (nn.tanh & nn.Lens.discard()).reverse(X, X).inputs
    assert_allclose(first, 1 - np.tanh(X) ** 2)
    assert second.shape == X.shape
    assert not second.any()


def test_a_tied_weight_has_the_summed_gradient():
    cell = nn.dense(12, bias=False) >> nn.tanh
    (W,) = cell.init(X).values()
    apart = (cell >> cell).reverse(X, weights={"dense.weight": W, "dense_2.weight": W}).weights
    shared = cell.tied()
    for tied in shared >> shared, (cell >> cell).reparametrized(nn.Lens.copy()):
        found = tied.reverse(X, weights={"dense.weight": W}).weights
        assert list(found) == ["dense.weight"]
        assert_allclose(found["dense.weight"], sum(apart.values()))


def test_opening_and_reparametrising():
    linear, U, V = nn.dense(3, bias=False), X[:2].T, X[2:4, :3]
    assert_allclose(linear.opened()(U @ V, X), X @ U @ V)
    factors = nn.Para(lambda: nn.weight(12, 2, name="U") @ nn.weight(2, 3, name="V"))
    low_rank = linear.reparametrized(factors)
    assert_allclose(low_rank(X, weights={"U": U, "V": V}), X @ U @ V)
    dW = linear.reverse(X).weights["dense.weight"]
    assert_allclose(low_rank.reverse(X, weights={"U": U, "V": V}).weights["U"], dW @ V.T)
    assert len((low_rank & low_rank).init(X, X)) == 4


def test_relabelling_permutes_and_the_identity_graph_is_dense():
    order = np.array([3, 0, 5, 1, 4, 2])
    for net in CASES["gcn"][0], CASES["attention"][0]:
        assert_allclose(net(X[order], A=GRAPH[order][:, order]), net(X, A=GRAPH)[order])
    gcn, plain = nn.propagate(A, 3), nn.dense(3, bias=False)
    (W,) = plain.init(X).values()
    assert_allclose(
        gcn(X, weights={"propagate.weight": W}, A=scipy.sparse.identity(6)),
        plain(X, weights={"dense.weight": W}),
    )


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (nn.descent, 0.512),
        (nn.momentum, 0.062),
        (nn.nesterov, -0.108352),
        (nn.adagrad, 0.7804561814),
        (nn.adam, 0.7015862729),
    ],
)
def test_an_optimiser_is_the_lens_that_training_uses(rule, expected):
    run = rule(0.1).start([[1.0]])
    for _ in range(3):
        run.reverse(2 * run.forward())
    loss = nn.weight(1, 1, init="constant") ** 2
    trained = nn.train(loss, optimizer=rule(0.1), max_iter=3, dtype="float64")
    assert_allclose([run.forward(), trained.weights["weight"]], expected, rtol=1e-9)


def test_losses():
    z, y, labels = X[:, :3], 1 / (1 + X[:, 3:6] ** 2), np.array([0, 2, -1, 1, 1, -1])
    assert_allclose(nn.mse(z, y), np.mean((z - y) ** 2))
    assert_allclose(nn.mse.reverse(z, y).inputs[0], (z - y) / 9)
    assert_allclose(nn.mae(z, y, sample_weight=[1, 0, 0, 0, 0, 0]), np.mean(abs(z - y)[0]))
    assert_allclose(nn.binary_cross_entropy(z, y), np.mean(np.logaddexp(0, z) - z * y))
    picked = (np.logaddexp.reduce(z, axis=1) - z[np.arange(6), labels])[labels >= 0]
    assert_allclose(nn.cross_entropy(z + 1000, labels), picked.mean())
