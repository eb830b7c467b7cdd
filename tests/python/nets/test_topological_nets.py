import pickle
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cofacet as cf
from cofacet import nn


def signals(K, degrees, channels=2):
    rng = np.random.default_rng(0)
    return [rng.normal(size=(K.shape[k], channels)) for k in degrees]


def boundaries(K):
    return K.boundary(1).toarray(), K.boundary(2).toarray()


def inverse(diagonal):
    return np.diag(np.divide(1, diagonal, out=np.zeros(len(diagonal)), where=diagonal != 0))


def by_name(weights):
    return {name.split(".")[-1]: value for name, value in weights.items()}


def test_snn_is_a_chebyshev_filter_on_either_side(cells):
    K, net = cf.Complex(cells), nn.snn(1, [5, 2])
    (x,), L = signals(K, [1]), K.laplacian(1).toarray()
    values, vectors = np.linalg.eigh(L)
    angles = np.arccos(np.clip(values / values[-1], -1, 1))
    T = [vectors * np.cos(t * angles) @ vectors.T for t in range(5)]
    w = {name: value + 0.1 for name, value in net.init(x, K=K).items()}

    def layer(h, name):
        return sum(T[t] @ h @ w[f"{name}.W{t}"] for t in range(5)) + w[f"{name}.bias"]

    hidden = layer(x, "snn_1")
    expected = layer(np.maximum(hidden, 0.01 * hidden), "snn_2")
    assert_allclose(net(x, weights=w, K=K), expected, atol=1e-5)


def test_scconv_has_the_published_blocks(cells):
    K, net = cf.Complex(cells), nn.scconv([3])
    B1, B2 = boundaries(K)
    I0, I1, I2 = map(np.eye, K.shape)
    faces = abs(B2).sum(1)
    D2 = np.diag(np.maximum(faces, 1))
    over_D1, over_D2 = inverse(2 * abs(B1) @ np.diag(D2)), inverse(np.diag(D2))
    A = {(0, 1): over_D1 @ B1, (1, 0): D2 @ B1.T @ over_D1}
    A |= {(1, 2): B2 / 3, (2, 1): B2.T @ inverse(faces)}
    A[0, 0] = I0 - B1 @ B1.T @ inverse(abs(B1).sum(1) + 1)
    A[2, 2] = 4 * I2 - 2 * A[2, 1] @ B2
    A[1, 1] = 3 * I1 + D2 + over_D2 - A[1, 0] @ B1 @ D2 @ inverse(np.diag(D2) + 1)
    A[1, 1] -= (I1 + over_D2) @ B2 @ B2.T @ over_D2 / 3
    x = signals(K, range(3))
    w = by_name(net.init(*x, K=K))
    for k, found in enumerate(net(*x, K=K)):
        expected = sum(A[i, j] @ x[j] @ w[f"W[{i},{j}]"] for i, j in A if i == k)
        assert_allclose(found, expected, atol=1e-12)


def test_cxn_shares_one_weight(cells):
    K, net = cf.Complex(cells), nn.cxn(2, [3])
    x = signals(K, range(2))
    (W,) = net.init(*x, K=K).values()
    for B, own, found in zip(boundaries(K), x, net(*x, K=K), strict=True):
        N = abs(B) @ abs(B).T
        np.fill_diagonal(N, 1)
        assert_allclose(found, N / np.sqrt(np.outer(N.sum(1), N.sum(1))) @ own @ W, atol=1e-12)


def test_scone_and_hodgenet(cells):
    K = cf.Complex(cells)
    (f,), (B1, B2) = signals(K, [1], 1), boundaries(K)
    w = by_name(nn.scone([4]).init(f, K=K))
    h = np.tanh(B1.T @ B1 @ f @ w["down"] + f @ w["own"] + B2 @ B2.T @ f @ w["up"])
    assert_allclose(nn.scone([4])(f, K=K), B1 @ h @ w["w"], atol=1e-12)

    def shrink(x):
        return np.sign(x) * np.maximum(abs(x) - 0.1, 0)

    net = nn.hodgenet(4, 2, 0.1)
    w, A, h = (
        by_name(net.init(f, K=K)),
        B1.T @ B1 / np.linalg.norm(B1, 2) ** 2,
        np.zeros((len(f), 4)),
    )
    for _ in range(3):
        h = shrink(f @ w["U"] + A @ h @ w["V"])
    assert_allclose(net(f, K=K), shrink(h @ w["w"]), atol=1e-6)


@pytest.mark.parametrize(
    ("net", "sources", "targets", "signed"),
    [
        (nn.scone([4, 4], scores=False), [1], [1], True),
        (nn.scone([4, 4]), [1], [0], True),
        (nn.hodgenet(), [1], [1], True),
        (nn.scconv([4]), [0, 1, 2], [0, 1, 2], True),
        (nn.snn(0, [4, 2]), [0], [0], True),
        (nn.cxn(2, [4, 4]), [0, 1], [0, 1], False),
    ],
)
def test_relabelling_permutes_and_reorients_the_outputs(cells, net, sources, targets, signed):
    K, names = cf.Complex(cells), np.random.default_rng(2).permutation(18)
    other = cf.Complex([names[cell] for cell in cells])

    def moved(k, values):
        rows, signs = other.locate(k, names[K.cells(k)])
        assert k == 0 or (signs < 0).any()
        return (values * (signs[:, None] if signed else 1))[np.argsort(rows)]

    x = signals(K, sources)
    outputs = net(*x, K=K), net(*map(moved, sources, x), K=other)
    here, there = ([y] if len(targets) == 1 else y for y in outputs)
    for k, a, b in zip(targets, here, there, strict=True):
        assert_allclose(moved(k, a), b, atol=1e-6)


def test_messages_cross_degrees_through_operators_without_a_matrix(mesh):
    D = mesh.dirac()
    assert not D.is_sparse
    net, x = nn.message_passing(D, 3), signals(mesh, range(3))
    w = by_name(net.init(*x, A=D))
    expected = mesh.d(0) @ x[0] @ w["W[1,0]"] + mesh.codifferential(2) @ x[2] @ w["W[1,2]"]
    assert_allclose(net(*x, A=D)[1], expected, rtol=1e-7)
    dy, v = signals(mesh, range(3), 3), signals(mesh, range(3))
    forward = sum(map(np.vdot, dy, net(*v, A=D)))
    assert_allclose(sum(map(np.vdot, net.reverse(*x, dy=dy, A=D).inputs, v)), forward, rtol=1e-7)


def test_weights_learnt_on_one_complex_run_on_another(cells, torus):
    def task(K):
        (flow,) = signals(K, [1])
        return flow, K.laplacian(1, "down") @ flow[:, 0] - K.laplacian(1, "up") @ flow[:, 1]

    def parts(K):
        return cf.Operator.blocks([[K.laplacian(1, "down"), K.laplacian(1, "up")]])

    K = cf.Complex(cells)
    net = nn.Lens.copy() >> nn.message_passing(parts(K), 1)
    model = nn.Regressor(net, optimizer=nn.lbfgs()).fit(*task(K), A=parts(K))
    flow, expected = task(torus)
    assert_allclose(
        pickle.loads(pickle.dumps(model)).predict(flow, A=parts(torus)), expected, atol=1e-3
    )


def test_a_wrong_degree_is_an_error_even_where_the_sizes_agree():
    K = cf.Complex([[0, 1], [1, 2], [0, 2]])
    on_vertices, on_edges = nn.message_passing(K.laplacian(0), 2), nn.snn(1, [2])
    x = np.ones((3, 1))
    for attempt in (
        lambda: (on_vertices >> nn.tanh >> on_edges)(x, A=K.laplacian(0), K=K),
        lambda: on_vertices(x, A=K.laplacian(1)),
        lambda: on_edges(K.cochain(0, x), K=K),
        lambda: nn.propagate(nn.context("A"), 2)(K.cochain(0, x), A=K.laplacian(1)),
        lambda: nn.Regressor(nn.snn(1, [1])).fit(K.cochain(0, x), x[:, 0], K=K),
    ):
        with pytest.raises(ValueError, match=r"(?s)0-cochain.*1-cochain|1-cochain.*0-cochain"):
            attempt()


def test_blocks_and_weights_are_never_ignored(torus):
    D, x = torus.dirac(), signals(torus, range(3))
    with pytest.raises(ValueError, match=r"block \(0, 0\) of A is not zero"):
        nn.message_passing(D, 2)(*x, A=D + D @ D)
    heavy = torus.with_geometry(weights={1: np.arange(1, 22)})
    with pytest.raises(ValueError, match="sets its own weights"):
        nn.scconv([2])(*x, K=heavy)
    assert not np.allclose(nn.snn(0, [2])(x[0], K=heavy), nn.snn(0, [2])(x[0], K=torus))


def test_a_missing_complex_or_a_bare_matrix_says_what_to_pass(torus):
    x, L = np.ones((7, 1)), torus.laplacian(0)
    for contexts in {}, {"complex": torus}:
        with pytest.raises(ValueError, match="as K="):
            nn.snn(0, [1])(x, **contexts)
    with pytest.raises(ValueError, match="must be an operator"):
        nn.message_passing(L, 1)(x, A=L.matrix)


def test_a_complex_without_faces():
    K = cf.Complex([[0, 1], [1, 2]])
    outputs = nn.scconv([2, 2])(np.ones((3, 1)), np.ones((2, 1)), np.ones((0, 1)), K=K)
    assert [y.shape for y in outputs] == [(3, 2), (2, 2), (0, 2)]


def walks(K, count):
    rng, A = np.random.default_rng(0), K.laplacian(0).toarray() < 0
    paths = [[rng.choice(np.flatnonzero(A.any(1)))] for _ in range(count)]
    for path in paths:
        for _ in range(rng.integers(2, 9)):
            path.append(rng.choice(np.flatnonzero(A[path[-1]])))
    return paths


@pytest.mark.parametrize("widths", [[4], [4, 3]])
def test_paths_get_the_scores_of_the_whole_complex(widths):
    K = cf.Complex([[i, i + 1, i + 2] for i in range(40) if i % 5 != 2])
    paths = walks(K, 12)
    model = cf.PathPredictor(widths, max_iter=10, random_state=0).fit(paths, K)
    assert model.loss_curve_[-1] < model.loss_curve_[0]
    near = K.laplacian(0).toarray() < 0
    for path, found in zip(paths, model.predict_proba(paths, K).toarray(), strict=True):
        flow = K.cochain(1, 1, cells=list(pairwise(path)))
        odds = np.exp(nn.scone(widths)(flow, weights=model.weights_, K=K)[:, 0]) * near[path[-1]]
        assert_allclose(found, odds / odds.sum(), atol=1e-5)


def test_paths_of_names_and_bad_paths():
    ring = cf.Complex(list(pairwise("abcdea")))
    model = cf.PathPredictor(random_state=0).fit([list("abc")], ring)
    assert model.score([list("dcba"), list("eab"), list("aba")], ring) == 2 / 3
    for paths, message in [(["abc", "abd"], r"paths\[1\] has a step"), (["abz"], "no edge")]:
        with pytest.raises(ValueError, match=message):
            model.fit(list(map(list, paths)), ring)
    with pytest.raises(ValueError, match="needs 3 or more"):
        model.fit([list("ab")], ring)
