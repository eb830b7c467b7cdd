"""Printing, drawing, files, primitives in Python, and the trainer."""

import copy
import gc
import pickle
import subprocess
import sys
import weakref

import numpy as np
import pytest
import scipy.sparse
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import cofacet as cf
from cofacet import nn

X = np.random.default_rng(0).normal(size=(5, 4))
A = nn.context("A")
GCN = nn.dropout(0.5) >> nn.propagate(A, 16) >> nn.relu >> nn.propagate(A, 7)


def cos_times(x, dy):
    return np.cos(x) * dy


def test_printing():
    assert repr(GCN) == "Para(dropout(0.5) >> propagate(A, 16) >> relu >> propagate(A, 7))"
    assert repr(nn.relu & nn.tanh) == "Lens(2 inputs, 2 outputs, 2 layers)"
    assert "weight ? x 16" in str(GCN)
    assert GCN.summary(X, A=np.eye(5)).endswith("176 numbers in its parameters")
    assert repr(nn.adam(0.01, decay=5e-4)) == "adam(rate=0.01, decay=0.0005)"


def test_names_follow_the_uses_of_a_layer():
    block = (nn.dense(4, bias=False) >> nn.dense(4, bias=False)).named("block")
    stems = ["block/dense", "block/dense_2", "block_2/dense", "block_2/dense_2"]
    assert list((block >> block).init(X)) == [f"{stem}.weight" for stem in stems]
    tied = block.tied()
    assert list((tied >> tied).init(X)) == [f"{stem}.weight" for stem in stems[:2]]
    loaded = pickle.loads(pickle.dumps(block))
    assert (loaded >> loaded).init(X).keys() == (block >> block).init(X).keys()


def test_a_shape_mismatch_names_the_layer():
    wrong = nn.Para(lambda x: x @ nn.weight(3, 2), name="head")
    with pytest.raises(ValueError, match=r"head.*5 x 8.*3 x 2"):
        (nn.dense(8) >> wrong)(X)


@pytest.mark.parametrize(
    ("model", "depth", "boxes"),
    [
        (GCN, 1, 4),
        (GCN.named("gcn") >> nn.softmax, 1, 2),
        (GCN.named("gcn") >> nn.softmax, 2, 5),
        (nn.residual(nn.dense(4)).named("$x^$"), 2, 2),
        (nn.Lens.swap() & nn.Lens.discard(), 1, 0),
        (nn.tanh(nn.weight(2, 2) @ nn.input("x")), 1, 2),
        (nn.weight(2, 2), 1, 0),
        (nn.attention(A, 2, heads=2), 1, 1),
    ],
)
def test_drawing(model, depth, boxes):
    ax = cf.plot.string_diagram(model, depth=depth, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert len(ax.patches) == boxes
    spans = sorted((box.get_x(), box.get_x() + box.get_width()) for box in ax.patches)
    assert (np.diff(np.ravel(spans)) > 0).all()


def test_a_constant_is_a_copy():
    values, matrix = np.ones((4, 1)), scipy.sparse.csr_array(np.eye(5))
    lens = nn.Lens(lambda x: matrix @ x @ values)
    values[:], matrix.data[:] = 0, 0
    assert_allclose(lens(X).ravel(), X.sum(axis=1))


def test_whole_numbers_are_indices_only_where_indices_are_read():
    x, rows = nn.input("x"), nn.input("rows")
    assert nn.Model(2 * x[rows])(x=[5, 7], rows=[1, -1]).tolist() == [[14], [0]]
    assert nn.Model(nn.mse(x, [1, 2]))([1, 4]).item() == nn.mse([1, 4], [1, 2]).item() == 2
    assert nn.Model(nn.cross_entropy(x, [1]))([[0, 0]]).item() == pytest.approx(np.log(2))


def test_a_primitive_trains_and_pickles_but_is_not_saved(tmp_path):
    sine = nn.primitive(np.sin, cos_times)
    model = nn.Regressor(nn.dense(1) >> sine, optimizer=nn.lbfgs())
    model.fit(X[:, :1], np.sin(0.7 * X[:, 0]))
    assert_allclose(pickle.loads(pickle.dumps(model)).predict([[2]]), np.sin(1.4), atol=1e-3)
    with pytest.raises(ValueError, match="holds no code"):
        cf.save(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_the_faults_of_a_primitive_reach_the_caller():
    with pytest.raises(ZeroDivisionError):
        nn.primitive(np.sin, lambda x, dy: 1 / 0).reverse(X)
    with pytest.raises(ValueError, match=r"reverse of sin must give .* \(5, 4\), got \(4, 5\)"):
        nn.primitive(np.sin, lambda x, dy: dy.T).reverse(X)
    with pytest.raises(ValueError, match=r"sin must give the shape \(1, 2\), got \(5, 4\)"):
        nn.primitive(np.sin, cos_times, shape=lambda shape: (1, 2))(X)
    with pytest.raises(ValueError, match="must give a matrix"):
        nn.primitive(lambda x: x.sum(), cos_times)(X)


def test_it_imports_lightly_and_exits_quietly():
    code = (
        "import sys; from cofacet import nn\n"
        "cube = nn.primitive(lambda x: x**3, lambda x, dy: 3 * x**2 * dy); cube([[1.0]])\n"
        "print('sklearn' in sys.modules, 'scipy' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("False False\n", "")


def test_a_damaged_graph_is_an_error_or_another_graph():
    net = nn.images(2, 2) >> nn.conv2d(2, 2) >> nn.flatten >> nn.propagate(scipy.sparse.eye(5), 2)
    state = nn.Model(net(nn.input("x"))[[0, 2]], net.init(X))._state()
    faults = [
        ("op", "eval"),
        ("op", "custom"),
        ("op", "constant"),
        ("op", "matmul"),
        ("inputs", [99]),
        ("inputs", [-1, 0]),
        ("inputs", [0, 0]),
        ("attributes", []),
        ("attributes", [np.nan] * 8),
        ("attributes", [-3.0, 1e30]),
        ("primitive", "print"),
        ("constant", ["map"]),
        ("constant", ["indices", np.array([7])]),
        ("constant", ["sparse", 5, np.int32([0, 1, 1, 1, 1, 1]), np.int32([9]), np.ones((1, 1))]),
        ("constant", ["sparse", 5, np.int32([0, 9, 1, 1, 1, 1]), np.int32([0]), np.ones((1, 1))]),
    ]
    refused = 0
    for place in range(len(state["net"]["nodes"])):
        for field, value in faults:
            damaged = copy.deepcopy(state)
            damaged["net"]["nodes"][place][field] = value
            try:
                assert np.isfinite(nn.Model._from_state(damaged)(X)).all()
            except ValueError:
                refused += 1
    assert refused > 10 * len(state["net"]["nodes"])


@pytest.mark.parametrize(("starts", "column"), [([0, 1, 1], 9), ([0, 9, 1], 0), ([], 0)])
def test_a_damaged_sparse_constant_is_refused(starts, column):
    state = nn.Model(scipy.sparse.eye(2) @ nn.input("x"))._state()
    state["net"]["nodes"][0]["constant"][2:] = np.int32(starts), np.int32([column]), np.ones((1, 1))
    with pytest.raises(ValueError, match="sparse"):
        nn.Model._from_state(state)(X[:2])


def test_each_objective_changes_only_its_own_weights_and_sees_the_others():
    a, b = nn.weight(1, 1, init="constant"), nn.weight(1, 1, init="constant", scale=5)
    gap = (a - b * nn.input("x")) ** 2
    trainer = nn.Trainer(
        {
            "first": nn.Objective(gap, nn.descent(0.25), trains="weight"),
            "second": nn.Objective(gap, nn.descent(0.25), trains="weight_2"),
        }
    )
    losses = [trainer.step(name, x=1.0) for name in ["first", "second", "second", "first"]]
    assert losses == [16, 4, 1, 0.25]
    assert_array_equal([trainer.model(w)().item() for w in (a, b)], [3.25, 3.5])
    assert trainer.step("first", x=2.0) == 3.75**2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.dense(0), "dense: width must be from 1"),
        (lambda: nn.dense(2.5), "width must be a whole number"),
        (lambda: nn.dropout(1), "rate"),
        (lambda: nn.conv2d(2, stride=0), "stride"),
        (lambda: nn.conv2d(2, padding=1), "padding must be one of"),
        (lambda: nn.adam(-1), "rate"),
        (lambda: nn.adam(clip=0), "clip must be positive"),
        (lambda: nn.dense(2) >> nn.dropout, "g must be a Lens or a Para"),
        (lambda: nn.Lens.copy() >> nn.relu, "wire"),
        (lambda: nn.Lens(lambda x: 3), "body must return an Expr"),
        (lambda: nn.context("weights"), "name must not be"),
        (lambda: nn.dense(2)(X, weights={"W": X}), "no parameter named 'W'"),
        (lambda: nn.dense(2)(X, weights={"dense.weight": X}), "dense.weight"),
        (lambda: nn.relu(np.ones((2, 2, 2))), "at most 2 axes"),
        (lambda: nn.relu.reverse(X, dy=X.T), "4 x 5"),
        (lambda: nn.input("x")[:, 1:], "needs a stop"),
        (lambda: nn.input("x")[:, -1], "count from its start"),
        (lambda: nn.input("x")[0, 0, 0], "got 3 indices"),
        (lambda: GCN(X, A=None), "A must be a matrix, got None"),
        (lambda: nn.dense(2)(X, weights={"dense.weight": X[None]}), "at most 2 axes"),
        (lambda: nn.Optimizer("adam", lr=1), "a setting must be one of"),
        (lambda: nn.binary_cross_entropy([0.5, 2], [1, -1]), "from 0 to 1, got -1"),
        (lambda: nn.primitive(np.transpose, cos_times, shape=lambda s: s)(X), r"got \(4, 5\)"),
        (lambda: nn.primitive(np.sin, cos_times, shape=lambda s: 3)(X), "must give a matrix"),
        (lambda: nn.primitive(np.linalg.inv, cos_times)(X), "pass shape="),
        (lambda: nn.Classifier(nn.dense(2) >> nn.softmax).fit(X, X[:, 0] > 0), "raw scores"),
        (
            lambda: nn.Classifier(GCN, batch_size=2).fit(X, X[:, 0] > 0, A=np.eye(5)),
            "needs all 5 rows",
        ),
        (lambda: nn.Model(nn.weight(1, 1)), "weights lacks weight"),
        (lambda: nn.train(nn.dense(1)), "must be an Expr"),
        (lambda: nn.train(nn.weight(2, 2)), "2 x 2"),
        (lambda: nn.recurrent(nn.relu, 2, steps=3), "cell must take"),
        (lambda: nn.Trainer({"a": nn.Objective(nn.weight(1, 1), nn.adam(), "G")}), "named 'G'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_what_cannot_fit_is_a_memory_error():
    with pytest.raises(MemoryError):
        (nn.dense(10**6) >> nn.dense(10**6))(X)


class Sine:
    """Its primitive refers back to it."""

    def __init__(self):
        self.lens = nn.primitive(self.forward, cos_times)

    def forward(self, x):
        return np.sin(x)


def trainer_with(lens):
    loss = lens(nn.input("x") * nn.weight(1, 1, init="constant")).sum()
    return nn.Trainer({"fit": nn.Objective(loss, nn.descent(0))})


@pytest.mark.parametrize(
    ("make", "run"),
    [
        (lambda lens: lens >> nn.Lens.identity(), lambda net: net(X)),
        (lambda lens: nn.Para(lambda x: lens(x), name="own"), lambda net: net(X)),
        (lambda lens: lens(nn.input("x")) * 1, lambda y: nn.Model(y)(X)),
        (lambda lens: nn.Model(lens(nn.input("x"))), lambda model: model(X)),
        (trainer_with, lambda trainer: trainer.step("fit", x=X)),
    ],
)
def test_a_primitive_in_a_cycle_lives_just_as_long_as_its_models(make, run):
    owner = Sine()
    owner.model = model = make(owner.lens)
    alive = weakref.ref(owner)
    del owner.lens, owner
    gc.collect()
    assert np.sum(run(model)) == pytest.approx(np.sin(X).sum(), rel=1e-5)
    del model
    gc.collect()
    assert alive() is None


def test_the_shape_of_a_primitive_is_found_on_a_regular_matrix():
    assert_allclose(nn.primitive(np.linalg.inv, cos_times)(2 * np.eye(3)), np.eye(3) / 2)


def test_a_maximum_keeps_nan():
    top = nn.segment_max(nn.input("x"), nn.context("runs"))
    found = nn.Model(top)([1, np.nan, 2, 3], runs=nn.Segments([3, 1]))
    assert_array_equal(found, [[np.nan], [3]])


def test_batch_norm_keeps_a_batch_of_one_row():
    assert_allclose(nn.batch_norm()(X[:1], training=True), X[:1], rtol=1e-4)


def test_masked_targets_need_not_be_probabilities():
    loss = nn.binary_cross_entropy([0.0, 2], [1, -1], sample_weight=[1, 0])
    assert loss.item() == pytest.approx(np.log(2))


@pytest.mark.parametrize("missing", [None, -1])
def test_rows_without_a_label_and_validation_as_a_list(missing):
    y = ["a", missing, "b", "a", missing]
    model = nn.Classifier().fit(X, y, validation=[X, y])
    assert model.classes_.tolist() == ["a", "b"]
    assert model.score(X, y) == 1
    assert model.validation_losses_[-1] < 0.01
