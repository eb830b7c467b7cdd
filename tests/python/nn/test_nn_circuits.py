import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_iris

import cofacet as cf
from cofacet.nn import Circuit


def all_rows(width):
    return np.array(list(itertools.product([0, 1], repeat=width)), np.uint8)


def random_table(rng, inputs, outputs):
    return Circuit.table(inputs, outputs).with_parameters(rng.integers(0, 2, outputs << inputs))


def test_the_gates_and_their_reverses():
    X = all_rows(2)
    ones = np.ones(4)
    assert_array_equal(Circuit.xor()(X).ravel(), [0, 1, 1, 0])
    assert_array_equal(Circuit.and_()(X).ravel(), [0, 0, 0, 1])
    assert_array_equal(Circuit.not_(2)(X), 1 - X)
    assert_array_equal(Circuit.xor().reverse(X, ones)[1], np.ones((4, 2)))
    assert_array_equal(Circuit.and_().reverse(X, ones)[1], X[:, ::-1])
    assert_array_equal(Circuit.not_(2).reverse(X, X[::-1])[1], X[::-1])


def test_a_bit_on_both_sides_of_an_and_has_reverse_zero():
    square = Circuit.wires(1, [0, 0]) >> Circuit.and_()
    assert_array_equal(square([0, 1]).ravel(), [0, 1])
    assert not square.reverse([0, 1], [1, 1])[1].any()


def test_the_reverse_of_a_table_is_the_effect_of_a_flip():
    rng = np.random.default_rng(0)
    table, X = random_table(rng, 4, 3), rng.integers(0, 2, (150, 4))
    dy = rng.integers(0, 2, (150, 3))
    dp, dx = table.reverse(X, dy)

    def effect(changed):
        return ((changed ^ table(X)) & dy).sum(axis=1) % 2

    for i, flip in enumerate(np.eye(4, dtype=int)):
        assert_array_equal(dx[:, i], effect(table(X ^ flip)))
    for i, flip in enumerate(np.eye(48, dtype=int)):
        assert_array_equal(dp[:, i], effect(table.with_parameters(table.parameters ^ flip)(X)))


def test_composition_follows_the_chain_rule_and_interchanges():
    rng = np.random.default_rng(1)
    f, g, h, k = (random_table(rng, *shape) for shape in [(3, 2), (2, 3), (2, 2), (3, 1)])
    X, dz = rng.integers(0, 2, (70, 5)), rng.integers(0, 2, (70, 3))
    dq, dy = h.reverse(f(X[:, :3]), dz[:, :2])
    dp, dx = f.reverse(X[:, :3], dy)
    found = (f >> h).reverse(X[:, :3], dz[:, :2])
    assert_array_equal(found[0], np.hstack([dp, dq]))
    assert_array_equal(found[1], dx)
    one, other = (f & g) >> (h & k), (f >> h) & (g >> k)
    assert_array_equal(one(X), other(X))
    assert_array_equal(one.reverse(X, dz)[1], other.reverse(X, dz)[1])


def test_a_table_learns_any_function_in_one_pass():
    rng = np.random.default_rng(2)
    X, y = rng.permutation(all_rows(7)), rng.integers(0, 2, (128, 2))
    trained = Circuit.table(7, 2).fit(X, y, max_iter=9)
    assert_array_equal(trained(X), y)
    assert trained.mistakes == (y.any(axis=1).sum(), 0)


def test_a_composed_circuit_learns_its_mask():
    masked = (Circuit.weights(5) & Circuit.wires(5)) >> Circuit.xor(5)
    X = all_rows(5)
    assert masked.fit(X, X ^ [1, 0, 1, 1, 0]).parameters.tolist() == [1, 0, 1, 1, 0]


def test_iris():
    X, y = (part[:100] for part in load_iris(return_X_y=True))
    bits = (X - X.min(axis=0)) / np.ptp(X, axis=0) > 0.5
    train = np.arange(100) % 50 < 25
    trained = Circuit.table(4).fit(bits[train], y[train])
    assert (trained(bits[~train]).ravel() == y[~train]).sum() == 49


def test_it_is_saved_and_damage_is_seen(tmp_path):
    circuit = random_table(np.random.default_rng(3), 3, 2) >> Circuit.and_()
    cf.save(circuit, tmp_path / "circuit")
    for copy in cf.load(tmp_path / "circuit"), pickle.loads(pickle.dumps(circuit)):
        assert_array_equal(copy(all_rows(3)), circuit(all_rows(3)))
    for place, value in [(-1, 10**6), (-2, -1), (-3, 258)]:
        state = circuit._state()
        state["gates"][place] = value
        with pytest.raises(ValueError, match="gate"):
            Circuit._from_state(state)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Circuit.table(2)([[0, 2]]), "only 0 and 1, got 2.0 in row 0"),
        (lambda: Circuit.table(2)([[0, 1, 1]]), r"shape \(n, 2\)"),
        (lambda: Circuit.table(2).fit([[0, 1]], [1, 0]), "y must have 1 x 1 bits"),
        (lambda: Circuit.table(40), "inputs must be from 1 to 24"),
        (lambda: Circuit.table(2) >> Circuit.xor(), "1 outputs, but g has 2"),
        (lambda: Circuit.wires(2, [2]), "reads wire 2"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
