"""From clouds to diagrams and from diagrams to vectors, against GUDHI, ripser.py and persim."""

import math
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from contest import Contest, Steps, Suite, array_difference

PACKAGES = ("gudhi", "persim", "ripser", "scikit-learn")

Arrays = Sequence[np.ndarray]

# Everyone's images and curves cover births and lengths from 0 to this.
SIDE = 0.4
# The most by which GUDHI's samples of a Gaussian miss its integrals, as a share of the peak.
SAMPLING_ERROR = 2e-3


def clouds(seed: int, count: int, points: tuple[int, int], dimension: int = 2) -> Arrays:
    rng = np.random.default_rng(seed)
    return [rng.random((n, dimension)) for n in rng.integers(*points, size=count, endpoint=True)]


def diagrams(seed: int, count: int, bars: int) -> Arrays:
    rng = np.random.default_rng(seed)
    births = rng.uniform(0, SIDE / 2, size=(count, bars))
    return list(np.stack([births, births + rng.exponential(SIDE / 10, size=births.shape)], axis=2))


def threads() -> int:
    return int(os.environ["OMP_NUM_THREADS"])


def on_all_cores(function: Callable[[Arrays], Any], samples: Arrays) -> Any:
    """Share the samples out among processes, which the warm-up has started."""
    from joblib import Parallel, delayed

    size = math.ceil(len(samples) / threads())
    jobs = (delayed(function)(samples[i : i + size]) for i in range(0, len(samples), size))
    return np.concatenate(Parallel(n_jobs=threads())(jobs))


def finite(bars: np.ndarray) -> np.ndarray:
    return bars[np.isfinite(bars[:, 1])]


def our_images(samples: Arrays, resolution: int = 20) -> np.ndarray:
    import cofacet as cf

    sides = {"birth_range": (0, SIDE), "persistence_range": (0, SIDE)}
    image = cf.PersistenceImage(resolution=resolution, normalize=False, infinite="drop", **sides)
    return image.fit_transform(samples)


def persim_images(samples: Arrays, resolution: int = 20) -> np.ndarray:
    from persim import PersistenceImager

    pixel = SIDE / resolution
    imager = PersistenceImager((0, SIDE), (0, SIDE), pixel, kernel_params={"sigma": pixel**2})
    return np.array([image.T.ravel() for image in imager.transform(samples)])


def gudhi_images(samples: Arrays, resolution: int = 20) -> np.ndarray:
    """GUDHI samples the density. A pixel's own variance added, that is close to the integral."""
    from gudhi.representations import PersistenceImage

    pixel = SIDE / resolution
    centres = [pixel / 2, SIDE - pixel / 2]
    bandwidth = pixel * math.sqrt(1 + 1 / 12)
    image = PersistenceImage(bandwidth, lambda bar: bar[1], [resolution] * 2, centres * 2)
    return image.fit_transform(samples) * pixel**2


def our_rips(samples: Arrays, top: int = 1) -> list[Arrays]:
    import cofacet as cf

    return cf.RipsPersistence(degrees=range(top + 1)).fit_transform(samples)


def gudhi_rips(samples: Arrays, top: int = 1, jobs: int | None = None) -> list[Arrays]:
    from gudhi.sklearn import RipsPersistence

    rips = RipsPersistence(list(range(top + 1)), homology_coeff_field=2, n_jobs=jobs or threads())
    return rips.fit_transform(samples)


def our_pipeline(samples: Arrays) -> np.ndarray:
    return our_images(our_rips(samples))


def ripser_pipeline(samples: Arrays) -> np.ndarray:
    from ripser import ripser
    from scipy.spatial.distance import cdist

    found = [ripser(cdist(X, X), distance_matrix=True)["dgms"] for X in samples]
    return np.hstack([persim_images([finite(bars[k]) for bars in found]) for k in (0, 1)])


def gudhi_pipeline(samples: Arrays, jobs: int | None = None) -> np.ndarray:
    found = gudhi_rips(samples, jobs=jobs)
    return np.hstack([gudhi_images([finite(bars[k]) for bars in found]) for k in (0, 1)])


def barcodes_difference(ours: list[dict[int, np.ndarray]], theirs: list[Arrays]) -> str | None:
    from barcodes import difference

    for i, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        if found := difference(list(a.values()), b):
            return f"cloud {i}, {found}"
    return None


def our_vectors(kind: str, settings: dict[str, Any], samples: Arrays) -> np.ndarray:
    import cofacet as cf

    return getattr(cf, kind)(**settings).fit_transform(samples)


def gudhi_vectors(kind: str, settings: dict[str, Any], samples: Arrays) -> np.ndarray:
    from gudhi import representations

    return getattr(representations, kind)(**settings).fit_transform(samples)


def without_root_two(landscapes: np.ndarray) -> np.ndarray:
    return landscapes / math.sqrt(2)


def pipeline_contest(name: str, peers: dict[str, Any], goal: float, tolerance: float) -> Contest:
    return Contest(
        name=name,
        about="1,000 clouds of 200 points to images of degrees 0 and 1",
        make=partial(clouds, count=1000, points=(200, 200)),
        warm_up=clouds(0, 64, (30, 30)),
        ours=our_pipeline,
        peers=peers,
        difference=partial(array_difference, tolerance=tolerance),
        goal=goal,
    )


def rips_contest(name: str, count: int, points: tuple[int, int], top: int) -> Contest:
    return Contest(
        name=name,
        about=f"{count:,} clouds of {points[0]:,} to {points[1]:,} points in 3-D, degree {top}",
        make=partial(clouds, count=count, points=points, dimension=3),
        warm_up=clouds(0, 4, (12, 12)),
        ours=partial(our_rips, top=top),
        peers={"GUDHI": partial(gudhi_rips, top=top)},
        difference=barcodes_difference,
    )


def vector_contests(size: str, count: int, bars: int, resolution: int) -> list[Contest]:
    contest = partial(
        Contest,
        about=f"{count:,} diagrams of {bars:,} bars",
        make=partial(diagrams, count=count, bars=bars),
        warm_up=diagrams(0, 4, 8),
    )
    grid = {"sample_range": (0, SIDE)}
    return [
        contest(
            name=f"images_{size}",
            ours=partial(our_images, resolution=resolution),
            peers={
                "GUDHI": partial(gudhi_images, resolution=resolution),
                "persim": partial(persim_images, resolution=resolution),
            },
            difference=partial(array_difference, tolerance=SAMPLING_ERROR),
        ),
        contest(
            name=f"landscapes_{size}",
            ours=partial(our_vectors, "Landscape", grid | {"normalize": False}),
            peers={
                "GUDHI": Steps(partial(gudhi_vectors, "Landscape", grid), finish=without_root_two)
            },
            difference=array_difference,
        ),
        contest(
            name=f"betti_curves_{size}",
            ours=partial(our_vectors, "BettiCurve", grid),
            peers={"GUDHI": partial(gudhi_vectors, "BettiCurve", grid)},
            difference=array_difference,
        ),
        contest(
            name=f"entropies_{size}",
            ours=partial(our_vectors, "PersistenceEntropy", {}),
            peers={"GUDHI": partial(gudhi_vectors, "Entropy", {})},
            difference=array_difference,
        ),
    ]


CONTESTS = [
    pipeline_contest(
        "pipeline_ripser",
        {"ripser.py and persim, processes": partial(on_all_cores, ripser_pipeline)},
        goal=20,
        tolerance=1e-5,
    ),
    pipeline_contest(
        "pipeline_gudhi",
        {
            "GUDHI, processes": partial(on_all_cores, partial(gudhi_pipeline, jobs=1)),
            "GUDHI, threads": gudhi_pipeline,
        },
        goal=10,
        tolerance=SAMPLING_ERROR,
    ),
    rips_contest("batch_tiny", 3000, (10, 40), top=1),
    rips_contest("batch_voids", 100, (50, 150), top=2),
    rips_contest("batch_few_large", 3, (1000, 2500), top=1),
    *vector_contests("small", count=2000, bars=50, resolution=20),
    *vector_contests("large", count=20, bars=10_000, resolution=50),
]

SUITE = Suite(
    "Features for machine learning",
    CONTESTS,
    note="Each time is a `fit_transform` on fixed ranges. The peers get all cores for the "
    "pipelines and for Rips; their vectorisers alone run as they come. GUDHI's images sample the "
    "density instead of integrating it, so they are compared to 2e-3.",
)
