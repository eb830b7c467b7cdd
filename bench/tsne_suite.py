"""t-SNE beside openTSNE and scikit-learn, and fidelity beside scikit-learn's trustworthiness."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from contest import Contest, Steps, Suite, array_difference, public_file

PACKAGES = ("openTSNE", "scikit-learn")

JUDGED_ROWS = 10_000


class Labelled(NamedTuple):
    points: Any
    labels: Any


class Quality(NamedTuple):
    divergence: float
    accuracy: float


def mnist(seed: int, rows: int = 10_000) -> Labelled:
    """Some of the test digits, on their first 50 principal components."""
    file = np.load(public_file("tables/mnist_test.npz"))
    chosen = np.random.default_rng(seed).permutation(10_000)[:rows]
    pixels = file["X"].reshape(10_000, -1)[chosen].astype(np.float64)
    pixels -= pixels.mean(axis=0)
    axes = np.linalg.eigh(pixels.T @ pixels)[1][:, :-51:-1]
    return Labelled(pixels @ axes, file["y"][chosen])


def clusters(seed: int, rows: int) -> Labelled:
    """Thirty noisy clusters of unequal size, each along 12 of 50 dimensions."""
    random = np.random.default_rng(seed)
    labels = random.choice(30, rows, p=random.dirichlet(np.full(30, 3.0)))
    points = 0.3 * random.standard_normal((rows, 50))
    for label in range(30):
        members = labels == label
        spread = random.standard_normal((members.sum(), 12)) @ random.normal(0, 0.5, (12, 50))
        points[members] += random.normal(0, 1.2, 50) + spread
    return Labelled(points, labels)


def quality(data: Labelled, embedding: Any) -> Quality:
    """The KL divergence at perplexity 30, and the accuracy of a vote among 10 neighbours.

    It uses no contender's t-SNE. Both are means over rows, so for a large input a fixed sample of
    rows stands for all, each against every other row. The divergence is that of p(j|i) / n.
    """
    from scipy.spatial import KDTree
    from scipy.spatial.distance import cdist
    from sklearn.neighbors import NearestNeighbors

    n, embedding = len(data.points), np.asarray(embedding, dtype=np.float64)
    rows = np.random.default_rng(0).permutation(n)[:JUDGED_ROWS]
    search = NearestNeighbors(algorithm="brute").fit(data.points)
    distances, near = (found[:, 1:] for found in search.kneighbors(data.points[rows], 91))
    z = distances**2 - distances[:, :1] ** 2
    z /= z.mean(axis=1, keepdims=True)
    log_beta = np.zeros((len(rows), 1))
    for step in 8 * 0.5 ** np.arange(30):
        p = np.exp(-np.exp(log_beta) * z) + 1e-300
        p /= p.sum(axis=1, keepdims=True)
        log_beta += step * np.sign(-(p * np.log(p)).sum(axis=1, keepdims=True) - np.log(30))
    apart = ((embedding[rows, None] - embedding[near]) ** 2).sum(axis=2)
    parts = np.array_split(embedding[rows], max(1, len(rows) * n // 1_000_000))
    total = sum((1 / (1 + cdist(part, embedding, "sqeuclidean"))).sum() for part in parts)
    if len(rows) == n:  # All rows are known, so this is t-SNE's own, symmetric loss.
        from scipy.sparse import coo_array

        given = coo_array((p.ravel(), (np.repeat(rows, 90), near.ravel())), shape=(n, n))
        joint = ((given + given.T) / 2).tocoo()
        p, apart = joint.data, ((embedding[joint.row] - embedding[joint.col]) ** 2).sum(axis=1)
    divergence = (p * np.log(p * (1 + apart))).sum() / len(rows) + np.log(total / len(rows) - 1)

    votes = data.labels[KDTree(embedding).query(embedding, 11)[1][:, 1:]]
    tallies = np.stack([(votes == label).sum(axis=1) for label in range(data.labels.max() + 1)])
    return Quality(float(divergence), float((tallies.argmax(axis=0) == data.labels).mean()))


def with_cofacet(data: Labelled, seed: int, dimensions: int = 2) -> Any:
    import cofacet as cf

    return cf.TSNE(dimensions, random_state=seed).fit_transform(data.points)


def with_opentsne(data: Labelled, seed: int, method: str, dimensions: int = 2) -> Any:
    from openTSNE import TSNE

    # Its approximate search is the slower one for few rows.
    search = "exact" if len(data.points) <= 20_000 else "auto"
    model = TSNE(
        dimensions, negative_gradient_method=method, neighbors=search, n_jobs=-1, random_state=seed
    )
    return model.fit(data.points)


def with_sklearn(data: Labelled, seed: int) -> Any:
    from sklearn.manifold import TSNE

    return TSNE(max_iter=750, n_jobs=-1, random_state=seed).fit_transform(data.points)


def draw_inputs(make: Any, count: int, seed: int) -> list[Labelled]:
    return [make(seed + i) for i in range(count)]


def embed_each(embed: Any, inputs: list[Labelled], **options: Any) -> Any:
    return [(data, embed(data, seed, **options)) for seed, data in enumerate(inputs)]


def judge(maps: Any) -> Quality:
    return Quality(*np.mean([quality(*pair) for pair in maps], axis=0).tolist())


def worse(ours: Quality, theirs: Quality) -> str | None:
    if ours.divergence > theirs.divergence * (1 + MARGINS.divergence):
        return f"KL {ours.divergence:.4f} against {theirs.divergence:.4f}"
    if ours.accuracy < theirs.accuracy - MARGINS.accuracy:
        return f"accuracy {ours.accuracy:.2%} against {theirs.accuracy:.2%}"
    return None


def trust_with_cofacet(pair: Any) -> list[float]:
    import cofacet as cf

    found = cf.fidelity(*pair, divergence=False, topology=False)
    return [found.trustworthiness, found.continuity]


def trust_with_sklearn(pair: Any) -> list[float]:
    from sklearn.manifold import trustworthiness

    return [trustworthiness(*pair), trustworthiness(*pair[::-1])]


def projection(seed: int, rows: int) -> Any:
    points = clusters(seed, rows).points
    return points, points[:, :2].copy()


MARGINS = Quality(divergence=0.01, accuracy=0.005)  # How much worse we may be.

PEERS = {
    "openTSNE BH": partial(with_opentsne, method="bh"),
    "scikit-learn": with_sklearn,
    "openTSNE FFT": partial(with_opentsne, method="fft"),
}


def contest(
    name: str, about: str, make: Any, goal: float, peers: Any, inputs: int = 1, **options: Any
) -> Contest:
    def steps(embed: Any) -> Steps:
        return Steps(partial(embed_each, embed, **options), finish=judge)

    return Contest(
        name=name,
        about=about,
        make=partial(draw_inputs, make, inputs),
        warm_up=[clusters(0, 100)],
        ours=steps(with_cofacet),
        peers={peer: steps(PEERS[peer]) for peer in peers},
        difference=worse,
        goal=goal,
    )


CONTESTS = [
    contest(
        "tsne_mnist_1000", "5 times 1,000 digits, PCA-50", partial(mnist, rows=1000), 4, PEERS, 5
    ),
    contest(
        "tsne_clusters_3d",
        "3 times 1,500 x 50, into 3-D",
        partial(clusters, rows=1500),
        4,
        ["openTSNE BH"],
        inputs=3,
        dimensions=3,
    ),
    contest("tsne_mnist_large", "10,000 digits, PCA-50", mnist, 10, PEERS),
    contest(
        "tsne_200k_large", "200,000 x 50", partial(clusters, rows=200_000), 4, ["openTSNE FFT"]
    ),
    contest("tsne_million_large", "1,000,000 x 50", partial(clusters, rows=1_000_000), 4, []),
    Contest(
        name="fidelity_ranks",
        about="trustworthiness and continuity of 4,000 x 50",
        make=partial(projection, rows=4000),
        warm_up=projection(0, 100),
        ours=trust_with_cofacet,
        peers={"scikit-learn": trust_with_sklearn},
        difference=partial(array_difference, tolerance=1e-6),
        goal=4,
    ),
]
SUITE = Suite(
    "t-SNE",
    CONTESTS,
    note="All take 750 steps at perplexity 30, the search for neighbours included. One routine "
    "judges every map: our KL divergence must be within 1% and our 10-neighbour accuracy within "
    "half a point. Small runs vary by more than that, so their means over several inputs and seeds "
    "are compared. At 200,000 rows only the FFT method runs. A million rows should take "
    "under 4 GB.",
)
