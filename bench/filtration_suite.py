"""Persistence of images and of filtered complexes, against GUDHI and cripser."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from contest import Contest, Steps, Suite, array_difference, public_file

PACKAGES = ("gudhi", "cripser", "scikit-learn")

Array = NDArray[Any]
#: The cells of each degree, their values, and the highest degree wanted.
Filtered = tuple[list[Array], list[Array], int]


def field(shape: tuple[int, ...], sigma: float, seed: int) -> Array:
    from scipy.ndimage import gaussian_filter

    return gaussian_filter(np.random.default_rng(seed).normal(size=shape), sigma, mode="wrap")


def photograph(seed: int) -> Array:
    smooth = field((2048, 2048), 16, seed)
    levels = 128 + 25 * smooth / smooth.std() + field(smooth.shape, 0, seed + 1)
    return np.asarray(levels.clip(0, 255), np.uint8)


def protein(_seed: int) -> Array:
    return np.asarray(np.load(public_file("clouds/iron_protein_68.npy")))


def our_images(images: Array) -> list[Array]:
    import cofacet as cf

    return [bars for image in images for bars in cf.cubical(image)]


def gudhi_images(images: Array) -> list[Array]:
    from gudhi.sklearn.cubical_persistence import CubicalPersistence

    method = CubicalPersistence(list(range(images.ndim - 1)), homology_coeff_field=2)
    return [bars for diagrams in method.fit_transform(images) for bars in diagrams]


def cripser_images(images: Array) -> list[Array]:
    import cripser

    degrees = range(images.ndim - 1)
    options = {"filtration": "T", "maxdim": degrees[-1], "n_threads": 0 if len(images) == 1 else 1}
    tables = [cripser.compute_ph(image, **options) for image in images]
    return [table[table[:, 0] == k, 1:3] for table in tables for k in degrees]


def torus(n: int, sigma: float, seed: int) -> Filtered:
    v = np.arange(n * n).reshape(n, n)
    a, b, c, d = (np.roll(v, shift, (0, 1)).ravel() for shift in [(0, 0), (1, 0), (0, 1), (1, 1)])
    triangles = np.r_[np.c_[a, b, d], np.c_[a, c, d]]
    return [a[:, None], triangles], [field((n, n), sigma, seed).ravel()], 2


def rips_complex(n: int, scale: float, dim: int, seed: int) -> Filtered:
    import cofacet as cf

    X = np.random.default_rng(seed).random((n, 3))
    K, D = cf.Complex.from_rips(X, scale, dim), np.linalg.norm(X[:, None] - X, axis=2)
    cells = [K.cells(k) for k in range(dim + 1)]
    values = [np.max([D[u, v] for u, v in combinations(c.T, 2)], axis=0) for c in cells[1:]]
    return cells, [np.zeros(n), *values], dim - 1


def our_complex(filtered: Filtered) -> tuple[Any, ...]:
    import cofacet as cf

    cells, values, max_dim = filtered
    if len(values) == 1:
        return cf.Complex(cells[-1]), values[0], max_dim
    return cf.Complex([row for array in cells for row in array.tolist()]), values, max_dim


def our_bars(arguments: tuple[Any, ...]) -> list[Array]:
    import cofacet as cf

    return list(cf.persistence(*arguments))


def gudhi_complex(filtered: Filtered) -> tuple[Any, int]:
    from gudhi import SimplexTree

    cells, values, max_dim = filtered
    lower_star = len(values) == 1
    tree = SimplexTree()
    for k, array in enumerate(cells):
        tree.insert_batch(array.T, np.full(len(array), -np.inf) if lower_star else values[k])
    if lower_star:
        for vertex, value in enumerate(values[0]):
            tree.assign_filtration([vertex], value)
        tree.make_filtration_non_decreasing()
    return tree, max_dim


def gudhi_bars(arguments: tuple[Any, int]) -> list[Array]:
    tree, max_dim = arguments
    tree.compute_persistence(2, persistence_dim_max=max_dim == tree.dimension())
    return [tree.persistence_intervals_in_dimension(k) for k in range(max_dim + 1)]


def difference(ours: list[Array], theirs: list[Array]) -> str | None:
    def in_order(bars: Array) -> Array:
        bars = np.where(bars > 1e300, np.inf, bars).reshape(-1, 2)
        return bars[np.lexsort(bars.T)]

    pairs = zip(ours, theirs, strict=True)
    return next(
        filter(None, (array_difference(in_order(a), in_order(b), 0) for a, b in pairs)), None
    )


def of_images(name: str, about: str, make: Callable[[int], Array], axes: int) -> Contest:
    def stack(seed: int) -> Array:
        images = make(seed)
        return images.reshape(-1, *images.shape[-axes:])

    peers = {"GUDHI": gudhi_images, "cripser": cripser_images}
    return Contest(
        name=f"cubical-{name}",
        about=about,
        make=stack,
        warm_up=np.arange(3.0**axes).reshape(1, *[3] * axes),
        ours=our_images,
        peers=peers if axes < 3 else dict(reversed(peers.items())),
        difference=difference,
    )


def of_complex(name: str, about: str, make: Callable[[int], Filtered]) -> Contest:
    return Contest(
        name=f"filtration-{name}",
        about=about,
        make=make,
        warm_up=([np.c_[:3], np.array([[0, 1, 2]])], [np.arange(3.0)], 2),
        ours=Steps(our_bars, prepare=our_complex),
        peers={"GUDHI": Steps(gudhi_bars, prepare=gudhi_complex)},
        difference=difference,
    )


SUITE = Suite(
    "Images and filtered complexes",
    [
        of_images("noise-2d", "2048² white noise", partial(field, (2048, 2048), 0), 2),
        of_images("smooth-2d", "2048² smooth field", partial(field, (2048, 2048), 16), 2),
        of_images("bytes-2d", "2048² uint8, smooth with grain", photograph, 2),
        of_images("small-2d", "1,000 images of 28²", partial(field, (1000, 28, 28), 1), 2),
        of_images("series", "a million samples of noise", partial(field, (10**6,), 0), 1),
        of_images("noise-3d", "128³ white noise", partial(field, (128,) * 3, 0), 3),
        of_images("smooth-3d", "128³ smooth field", partial(field, (128,) * 3, 4), 3),
        of_images("protein", "68³ uint8, an iron protein", protein, 3),
        of_complex("noise", "a million triangles, noise on the vertices", partial(torus, 708, 0)),
        of_complex("smooth", "a million triangles, a smooth field", partial(torus, 708, 10)),
        of_complex("rips", "2.4 million Rips simplices", partial(rips_complex, 1500, 0.22, 3)),
    ],
    note="All degrees, modulo 2, with pixels as top cells. GUDHI runs its special code for series "
    "and 2-D images, which gives neither pairs nor sorted bars; cripser runs on all cores. "
    "Complexes are built off the clock.",
)
