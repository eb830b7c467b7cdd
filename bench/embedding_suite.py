"""Multidimensional scaling and the loop-preserving embedding, against scikit-learn."""

from functools import partial
from typing import Any

import numpy as np

from contest import Contest, Steps, Suite, public_file

PACKAGES = ("scikit-learn",)


def blobs(rows: int, columns: int, seed: int) -> Any:
    random = np.random.default_rng(seed)
    centres = random.normal(0, 2, (8, columns))
    return centres[random.integers(8, size=rows)] + random.normal(size=(rows, columns))


def table(name: str, rows: int, seed: int) -> Any:
    points = np.load(public_file(f"tables/{name}.npz"))["X"]
    return np.random.default_rng(seed).permutation(points)[:rows].astype(np.float64)


def linked_rings(rows: int, seed: int) -> Any:
    random = np.random.default_rng(seed)
    t = random.uniform(0, 2 * np.pi, rows)
    rings = np.column_stack([np.cos(t), np.sin(t), np.zeros(rows)])
    rings[::2] = rings[::2][:, [0, 2, 1]] + np.array([1, 0, 0])
    return rings + random.normal(0, 0.02, rings.shape)


def our_scaling(points: Any, **options: Any) -> Any:
    import cofacet as cf

    return points, cf.MDS(random_state=0, **options).fit_transform(points)


def their_scaling(points: Any, **options: Any) -> Any:
    from sklearn.manifold import MDS, ClassicalMDS

    is_classical = options.get("method") == "classical"
    model = ClassicalMDS() if is_classical else MDS(init="classical_mds", **options)
    return points, model.fit_transform(points)


def stress(answer: Any, metric_mds: bool = True) -> float:
    """Computed here, so that neither library's own figure is trusted."""
    from scipy.optimize import isotonic_regression
    from scipy.spatial.distance import pdist

    given, found = (pdist(points[:5000]) for points in answer)
    if not metric_mds:
        found = found[np.argsort(given, kind="stable")]
        given = isotonic_regression(found).x
    return float(np.sum((found - given) ** 2) / np.sum(given**2))


def higher_stress(ours: float, theirs: float) -> str | None:
    return f"stress {ours:.7g} against {theirs:.7g}" if ours > theirs * (1 + 1e-6) else None


def scaling(name: str, about: str, make: Any, goal: float, **options: Any) -> Contest:
    finish = partial(stress, metric_mds=options.get("metric_mds", True))
    return Contest(
        name=name,
        about=about,
        make=make,
        warm_up=blobs(20, 3, 0),
        ours=Steps(partial(our_scaling, **options), finish=finish),
        peers={"scikit-learn": Steps(partial(their_scaling, **options), finish=finish)},
        difference=higher_stress,
        goal=goal,
    )


def our_embedding(points: Any) -> Any:
    import cofacet as cf

    return cf.Embedding().fit_transform(points)


def their_tsne(points: Any) -> Any:
    from sklearn.manifold import TSNE

    return TSNE(n_jobs=-1, random_state=0).fit_transform(points)


def lost_rings(ours: Any, _: Any) -> str | None:
    """The rings' bars are about 0.85 long. t-SNE is only the yardstick for time."""
    import cofacet as cf

    loops = int(np.sum(np.diff(cf.rips(ours)[1]) > 0.55))
    return None if loops == 2 else f"{loops} loops of 2"


CONTESTS = [
    scaling("mds_small", "200 points in 10-D", partial(blobs, 200, 10), 10),
    scaling("mds_blobs", "1,000 points in 20-D", partial(blobs, 1000, 20), 30),
    scaling("mds_images", "1,000 MNIST images", partial(table, "mnist_test", 1000), 30),
    scaling("mds_ordinal", "400 points, non-metric", partial(blobs, 400, 6), 10, metric_mds=False),
    scaling(
        "mds_classical",
        "2,000 MNIST images, classical",
        partial(table, "mnist_test", 2000),
        2,
        method="classical",
    ),
    scaling("mds_pendigits_large", "3,000 pen strokes", partial(table, "pendigits", 3000), 30),
    scaling("mds_images_large", "3,000 MNIST images", partial(table, "mnist_test", 3000), 30),
    Contest(
        name="mds_landmarks_large",
        about="100,000 points in 50-D, to fit in 1 GB",
        make=partial(blobs, 100_000, 50),
        warm_up=blobs(20, 3, 0),
        ours=Steps(our_scaling, finish=stress),
        peers={},
        difference=higher_stress,
    ),
    Contest(
        name="embedding_loops",
        about="2,000 points on linked rings",
        make=partial(linked_rings, 2000),
        warm_up=linked_rings(40, 0),
        ours=our_embedding,
        peers={"scikit-learn's t-SNE": their_tsne},
        difference=lost_rings,
        goal=1,
    ),
]
SUITE = Suite(
    "Scaling and embedding",
    CONTESTS,
    note="scikit-learn starts from classical scaling, its quickest setting. Answers agree if our "
    "stress is no higher, and for the rings if our picture has both loops.",
)
