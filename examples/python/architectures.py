"""Each architecture as a short composition, trained on a small task beside a simple baseline.

Every function returns the net's error and the baseline's, on data that neither has seen.
"""

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.datasets import load_digits, load_iris
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, RidgeClassifier

from cofacet import nn

Errors = tuple[float, float]


def against_linear(model: nn.Classifier, X: NDArray, y: NDArray) -> Errors:
    """The shares of the last quarter of the rows that the model and a linear one get wrong."""
    cut = 3 * len(X) // 4
    net, linear = (
        1 - rival.fit(X[:cut], y[:cut]).score(X[cut:], y[cut:])
        for rival in (model, RidgeClassifier())
    )
    return net, linear


def dense() -> Errors:
    """Tell the two arms of a spiral apart."""
    rng = np.random.default_rng(0)
    turn, arm = rng.uniform(1, 9, 800), rng.integers(0, 2, 800)
    X = (turn * (2 * arm - 1) / 3 * [np.cos(turn), np.sin(turn)]).T
    net = nn.dense(32) >> nn.tanh >> nn.dense(32) >> nn.tanh >> nn.dense(2)
    return against_linear(nn.Classifier(net, optimizer=nn.adam(0.01), max_iter=100), X, arm)


def convolutional() -> Errors:
    """Read digits that lie anywhere on a larger page."""
    rng = np.random.default_rng(0)
    digits = load_digits()
    pages = np.zeros((len(digits.images), 12, 12))
    for page, image in zip(pages, digits.images / 16, strict=True):
        top, left = rng.integers(0, 5, 2)
        page[top : top + 8, left : left + 8] = image
    net = (
        nn.images(12, 12)
        >> nn.conv2d(16, 3)
        >> nn.relu
        >> nn.max_pool(2)
        >> nn.conv2d(32, 3)
        >> nn.relu
        >> nn.max_pool(3)
        >> nn.flatten
        >> nn.dense(10)
    )
    model = nn.Classifier(net, optimizer=nn.adam(0.01), batch_size=32, max_iter=12)
    return against_linear(model, pages.reshape(len(pages), -1), digits.target)


def recurrent() -> Errors:
    """Recall the sign of the one marked number in a sequence."""
    rng = np.random.default_rng(0)
    numbers, marked = rng.normal(size=(1200, 10)), rng.integers(0, 10, 1200)
    X = np.stack([numbers, np.eye(10)[marked]], axis=2).reshape(1200, -1)
    net = nn.sequences(10) >> nn.gru(8, steps=10) >> nn.dense(2)
    model = nn.Classifier(net, optimizer=nn.adam(0.02), batch_size=50, max_iter=20)
    return against_linear(model, X, numbers[np.arange(1200), marked] > 0)


def autoregressive() -> Errors:
    """Continue orbits of the Hénon map by three steps, feeding each prediction back."""
    orbit = [0.1, 0.1]
    for _ in range(1500):
        orbit.append(1 - 1.4 * orbit[-1] ** 2 + 0.3 * orbit[-2])
    windows = np.lib.stride_tricks.sliding_window_view(orbit[50:], 11)
    seen, start, truth = windows[:1000], windows[1000:, :8], windows[1000:, 8:]
    net = (
        nn.sequences(8)
        >> nn.conv1d(16, 2, padding="causal")
        >> nn.tanh
        >> nn.dense(1)
        >> nn.flatten
    )
    model = nn.Regressor(net, optimizer=nn.adam(0.01), batch_size=32, max_iter=40)
    model.fit(seen[:, :8], seen[:, 1:9])  # The targets are the inputs, a step later.
    linear = LinearRegression().fit(seen[:, :8], seen[:, 8:]).predict(start)
    return np.mean((model.sample(start, 3) - truth) ** 2), np.mean((linear - truth) ** 2)


def formulas(seed: int, count: int) -> tuple[NDArray, NDArray, dict[str, NDArray]]:
    """Trees of AND and XOR over constants: the symbols, the roots' values, and the children."""
    rng = np.random.default_rng(seed)
    nodes = []  # Symbol, left child, right child, value.

    def grow(levels: int) -> int:
        symbol = rng.integers(0, 2) + 2 * (levels > 1 and rng.random() < 0.85)
        if symbol < 2:
            nodes.append((symbol, -1, -1, symbol))
        else:
            left, right = grow(levels - 1), grow(levels - 1)
            a, b = nodes[left][3], nodes[right][3]
            nodes.append((symbol, left, right, a & b if symbol == 2 else a ^ b))
        return len(nodes) - 1

    roots = [grow(4) for _ in range(count)]
    symbols, left, right, values = np.array(nodes).T
    labels = np.full(len(nodes), -1)
    labels[roots] = values[roots]
    return np.eye(4)[symbols], labels, {"left": left, "right": right}


def recursive() -> Errors:
    """Evaluate Boolean formulas, having seen only the values of whole ones."""
    joined = nn.Lens(nn.join_columns, inputs=3)
    cell = joined >> nn.dense(32) >> nn.relu >> nn.dense(8) >> nn.tanh
    net = nn.recursive(cell, [nn.context("left"), nn.context("right")], 8, depth=4) >> nn.dense(2)
    X, y, children = formulas(0, 600)
    model = nn.Classifier(net, optimizer=nn.adam(0.01), max_iter=200).fit(X, y, **children)
    X, y, children = formulas(1, 300)
    commonest = np.bincount(y[y >= 0]).max() / 300
    return 1 - model.score(X, y, **children), 1 - commonest


def autoencoder() -> Errors:
    """Squeeze points of a helix through one number."""
    turn = np.random.default_rng(0).uniform(-3, 3, 800)
    X = np.column_stack([np.cos(turn), np.sin(turn), turn / 4])
    encoder = nn.dense(16) >> nn.tanh >> nn.dense(1)
    decoder = nn.dense(16) >> nn.tanh >> nn.dense(3)
    model = nn.Regressor(encoder >> decoder, optimizer=nn.adam(0.01), batch_size=50, max_iter=100)
    model.fit(X[:600], X[:600])
    pca, new = PCA(1).fit(X[:600]), X[600:]
    flat = pca.inverse_transform(pca.transform(new))
    return np.mean((model.predict(new) - new) ** 2), np.mean((flat - new) ** 2)


def gan() -> Errors:
    """Turn noise into skewed numbers. The error is the Wasserstein distance to real ones."""
    rng = np.random.default_rng(0)
    G = (nn.dense(16) >> nn.relu >> nn.dense(1)).named("G").tied()
    D = (nn.dense(32) >> nn.relu >> nn.dense(32) >> nn.relu >> nn.dense(1)).named("D").tied()
    real, fake, bce = nn.input("real"), G(nn.input("noise")), nn.binary_cross_entropy
    trainer = nn.Trainer(
        {
            "D": nn.Objective(bce(D(real), 1) + bce(D(fake), 0), nn.adam(0.004, 0.5), trains="D"),
            "G": nn.Objective(bce(D(fake), 1), nn.adam(0.001, 0.5), trains="G"),
        }
    )
    for _ in range(1500):
        trainer.step("D", real=rng.exponential(size=128), noise=rng.normal(size=128))
        trainer.step("G", noise=rng.normal(size=128))
    truth, noise = np.sort(rng.exponential(size=5000)), np.sort(rng.normal(size=5000))
    made, gaussian = np.sort(trainer.model(fake)(noise).ravel()), truth.mean() + truth.std() * noise
    return np.mean(abs(made - truth)), np.mean(abs(gaussian - truth))


def on_communities(net: nn.Para) -> Errors:
    """Name the community of each node from noisy features, given the labels of a tenth."""
    rng = np.random.default_rng(0)
    y = np.arange(600) % 3
    X = np.eye(3, 8)[y] + rng.normal(size=(600, 8))
    edges = np.triu(rng.random((600, 600)) < np.where(y[:, None] == y, 0.04, 0.003), 1)
    A = nn.gcn_operator(scipy.sparse.csr_array(edges | edges.T))
    known = np.arange(600) < 60
    model = nn.Classifier(net, optimizer=nn.adam(0.01, decay=5e-3), max_iter=100)
    model.fit(X, np.where(known, y, -1), A=A)
    linear = RidgeClassifier().fit(X[known], y[known])
    return 1 - model.score(X, np.where(known, -1, y), A=A), 1 - linear.score(X[~known], y[~known])


def gcn() -> Errors:
    A = nn.context("A")
    return on_communities(nn.propagate(A, 16) >> nn.relu >> nn.dropout(0.5) >> nn.propagate(A, 3))


def graph_attention() -> Errors:
    A = nn.context("A")
    return on_communities(nn.attention(A, 4, heads=4, dropout=0.3) >> nn.elu >> nn.attention(A, 3))


def boolean() -> Errors:
    """Tell two species of iris apart by a look-up table of four bits, learnt in one pass."""
    X, y = (part[:100] for part in load_iris(return_X_y=True))
    bits, seen = (X - X.min(axis=0)) / np.ptp(X, axis=0) > 0.5, np.arange(100) % 50 < 25
    circuit = nn.Circuit.table(4).fit(bits[seen], y[seen])
    return np.mean(circuit(bits[~seen]).ravel() != y[~seen]), np.mean(y[~seen] != 0)


EXAMPLES = [
    dense,
    convolutional,
    recurrent,
    autoregressive,
    recursive,
    autoencoder,
    gan,
    gcn,
    graph_attention,
    boolean,
]

if __name__ == "__main__":
    for example in EXAMPLES:
        error, baseline = example()
        print(f"{example.__name__:16} error {error:.3f}, baseline {baseline:.3f}")
