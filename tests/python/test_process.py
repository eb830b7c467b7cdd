"""What holds for every long call: Ctrl-C, threads, forks and work that cannot fit.

Rips, alpha, filtrations, distances and `Stratifier` have such tests of their own.
"""

import hashlib
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest

import cofacet as cf
from cofacet import nn
from planted import circle

ENDLESS = 10**7


@cache
def cloud(rows, columns):
    return np.random.default_rng(0).normal(size=(rows, columns))


def classes(rows):
    return np.arange(rows) % 3


@cache
def graph(nodes, edges, seed=0):
    ends = np.random.default_rng(seed).integers(nodes, size=(edges, 2))
    return cf.Graph(ends[ends[:, 0] != ends[:, 1]], nodes)


@cache
def sheet(side):
    """A square of triangles."""
    corners = np.arange(side**2).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    triangles = np.vstack([np.add(corners, [0, step, side + 1]) for step in (1, side)])
    return cf.Complex(triangles, np.indices((side, side)).reshape(2, -1).T / side)


def random_triangles(vertices, count):
    corners = np.sort(np.random.default_rng(0).integers(vertices, size=(count, 3)))
    return cf.Complex(corners[np.diff(corners).all(axis=1)])


def wave(K, k):
    return K.cochain(k, np.sin(np.arange(K.shape[k])))


def embed(kind, rows, **options):
    return kind(random_state=0, **options).fit_transform(cloud(rows, 8))


def classify_nodes(name, steps):
    X, edges = cloud(3000, 32), graph(3000, 9000)
    model = cf.NodeClassifier(name, max_iter=steps, random_state=0)
    return model.fit(X, classes(3000), graph=edges).predict_proba(X, graph=edges)


def classify_graphs(name, epochs):
    graphs = [graph(60, 150, seed) for seed in range(33)]
    model = cf.GraphClassifier(name, max_iter=epochs, random_state=0)
    return model.fit(graphs, classes(33)).predict_proba(graphs)


def classify_rows(epochs):
    X, net = cloud(2000, 64), nn.dense(128) >> nn.relu >> nn.dropout(0.1) >> nn.dense(3)
    return (
        nn.Classifier(net, max_iter=epochs, batch_size=1000).fit(X, classes(2000)).predict_proba(X)
    )


def follow_paths(epochs):
    paths = [[start, start + 1, start + 2, start + 22] for start in range(0, 380, 20)]
    return cf.PathPredictor(max_iter=epochs, random_state=0).fit(paths, sheet(20)).loss_curve_


def solve_reaction(side):
    K = sheet(side)
    u = K.unknown(0)
    return cf.solve(K.laplacian(u) + u + u**3, wave(K, 0))[u].values


def fit_mixture(rows, components, **options):
    model = cf.GaussianMixture(components, random_state=0, **options)
    return model.fit(cloud(rows, 8)).noise_score_


def cluster(rows, columns):
    model = cf.HierarchicalClustering(3, linkage="density").fit(cloud(rows, columns))
    return model.forest_.linkage()


def judge(rows, **options):
    X = cloud(rows, 8)
    found = cf.fidelity(X, X[:, :2], **options)
    return [found.stress, found.trustworthiness, found.kl_divergence, *found.distortion]


def rank(items, games):
    return cf.hodge_rank(graph(items, games).edges).scores


def forest_of_graphs(count, nodes, edges):
    forests = cf.ForestTransformer().fit_transform([graph(nodes, edges)] * count)
    return np.vstack([forest.edges for forest in forests])


# Each is large enough to be shared among threads.
SHORT_CALLS = {
    "analyze": lambda: cf.analyze(circle(300)).persistence[1],
    "circular": lambda: cf.CircularCoordinates(landmarks=100).fit_transform(circle(5000)),
    "hodge": lambda: sheet(70).hodge(wave(sheet(70), 1)).exact.values,
    "heat": lambda: sheet(70).heat(wave(sheet(70), 0), 0.01).values,
    "spectrum": lambda: sheet(40).spectrum(0, 6)[1],
    "hodge_rank": partial(rank, 2000, 20_000),
    "stratify": lambda: cf.stratify(sheet(100)).labels(1),
    "rips_forest": lambda: cf.rips_forest(cloud(500, 3)).betti,
    "image_forest": lambda: cf.forest(cloud(150, 150)).betti,
    "graph_forests": partial(forest_of_graphs, 40, 200, 1000),
    "hierarchy": partial(cluster, 5000, 3),
    "mixture": partial(fit_mixture, 10_000, 3, tol=0.1),
    "mds": partial(embed, cf.MDS, 800, max_iter=5),
    "tsne": partial(embed, cf.TSNE, 1000, max_iter=10, perplexity=5),
    "embedding": partial(embed, cf.Embedding, 800, max_iter=3, landmarks=40),
    "neural_map": partial(embed, cf.Embedding, 40, max_iter=3, map="neural"),
    "autoencoder": partial(embed, cf.TopologicalAutoencoder, 600, max_iter=1, batch_size=300),
    "fidelity": partial(judge, 500, landmarks=100),
    "net": partial(classify_rows, 2),
    "gcn": partial(classify_nodes, "gcn", 2),
    "gat": partial(classify_nodes, "gat", 2),
    "dgcnn": partial(classify_graphs, "dgcnn", 1),
    "diffpool": partial(classify_graphs, "diffpool", 1),
    "paths": partial(follow_paths, 2),
    "solve": partial(solve_reaction, 10),
}

# Each would go on for seconds or far longer.
LONG_CALLS = {
    "analyze": lambda: cf.analyze(cloud(20_000, 30), max_dim=3),
    "circular": lambda: cf.CircularCoordinates(landmarks=8000).fit(cloud(8000, 30)),
    "heat": lambda: sheet(100).heat(wave(sheet(100), 0), 1, steps=ENDLESS),
    "spectrum": lambda: sheet(100).spectrum(1, 1000),
    "betti": lambda: random_triangles(300, 45_000).homology(),
    "hodge_rank": partial(rank, 3000, 300_000),
    "rips_forest": lambda: cf.rips_forest(cloud(2000, 30), max_dim=3),
    "graph_forests": partial(forest_of_graphs, 2000, 3000, 100_000),
    "hierarchy": partial(cluster, 40_000, 30),
    "mixture": partial(fit_mixture, 10_000, 20, tol=0, max_iter=ENDLESS),
    "mixture_choice": partial(fit_mixture, 10_000, "auto", n_init=10_000),
    "non_metric_mds": partial(embed, cf.MDS, 3000, metric_mds=False, eps=0),
    "placing_rows": lambda: cf.MDS(max_iter=1).fit(cloud(2000, 3)).transform(cloud(10**6, 3)),
    "tsne": partial(embed, cf.TSNE, 100_000),
    "embedding": partial(embed, cf.Embedding, 3000, landmarks=3000),
    "neural_map": partial(embed, cf.Embedding, 40, max_iter=ENDLESS, map="neural"),
    "autoencoder": partial(embed, cf.TopologicalAutoencoder, 600, max_iter=ENDLESS),
    "fidelity": partial(judge, 40_000, sample=40_000),
    "gat": partial(classify_nodes, "gat", ENDLESS),
    "diffpool": partial(classify_graphs, "diffpool", ENDLESS),
    "paths": partial(follow_paths, ENDLESS),
    "solve": partial(solve_reaction, 200),
}


def digest(name):
    return hashlib.sha256(np.ascontiguousarray(SHORT_CALLS[name]())).hexdigest()


@pytest.fixture(autouse=True)
def default_threads_afterwards():
    yield
    cf.set_threads(None)


@pytest.mark.parametrize("name", SHORT_CALLS)
def test_one_thread_four_threads_and_concurrent_calls_give_the_same_bits(name):
    cf.set_threads(1)
    expected = digest(name)
    cf.set_threads(4)
    assert digest(name) == expected
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(digest, [name] * 2)) == [expected] * 2


def fork_and_repeat():
    cf.set_threads(4)
    expected = {name: digest(name) for name in SHORT_CALLS}
    with warnings.catch_warnings(action="ignore"):  # Python warns of any fork beside threads.
        child = os.fork()
    if child == 0:
        signal.alarm(200)  # A child that hangs must not outlive the test.
        sys.exit(", ".join(name for name in SHORT_CALLS if digest(name) != expected[name]) or 0)
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def test_a_forked_child_repeats_every_call():
    command = [sys.executable, "-c", "import test_process; test_process.fork_and_repeat()"]
    paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, check=True, timeout=400)


def clocks():
    return np.array([time.monotonic(), time.process_time()])


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_stops_the_work_within_a_second(name):
    # A busy machine stretches the time on the wall, and many cores the processor's, so the lesser
    # counts. A Python thread sends the signal, which it can do only if the call lets it run.
    def interrupt():
        while not ended.wait(0.01):
            if min(clocks() - start) > 0.2:
                return os.kill(os.getpid(), signal.SIGINT)

    start, ended = clocks(), threading.Event()
    sender = threading.Thread(target=interrupt)
    sender.start()
    try:
        with suppress(KeyboardInterrupt):
            while True:
                LONG_CALLS[name]()
        assert min(clocks() - start) < 1.2
    finally:
        ended.set()
        sender.join()
    assert cf.rips([[0], [2]])[0][1, 1] == 2


@pytest.mark.parametrize(
    "call",
    [
        cf.rips_forest,
        cf.MDS(landmarks=None).fit,
        cf.Embedding(landmarks=10**6).fit,
        cf.TSNE(method="exact").fit,
        cf.TopologicalAutoencoder(hidden_layer_sizes=[10**6] * 2).fit,
        lambda X: cf.fidelity(X, X[:, :2], landmarks=len(X), sample=50, divergence=False),
        lambda X: cf.NodeClassifier(hidden=10**9).fit(X, classes(len(X)), graph=graph(len(X), 9)),
    ],
)
def test_work_that_cannot_fit_is_refused_with_its_size(call):
    with pytest.raises(MemoryError, match=r"needs [\d.]+ GB"):
        call(cloud(10**6, 3))


@pytest.mark.parametrize("linkage", ["single", "density"])
def test_clustering_needs_no_table_of_distances(linkage):
    labels = cf.HierarchicalClustering(2, linkage=linkage).fit_predict(cloud(300_000, 2))
    assert labels.max() == 1
