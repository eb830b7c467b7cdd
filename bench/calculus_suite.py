"""Assembling masses, stiffnesses and Laplacians."""

from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from contest import Contest, MissingDataError, Steps, Suite, array_difference, public_file

PACKAGES = ("libigl", "toponetx", "pydec")
SIZES = {"10k": 10**4, "100k": 10**5, "1m": 10**6}


def terrain(triangles: int, seed: int) -> Any:
    """The cells and points of a grid of about so many triangles, jittered in three dimensions."""
    m = round((triangles / 2) ** 0.5)
    at = np.arange((m + 1) ** 2).reshape(m + 1, m + 1)
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    points = np.stack([*np.divmod(at, m + 1), 0 * at], -1).reshape(-1, 3)
    jitter = np.random.default_rng(seed).uniform(-0.24, 0.24, points.shape)
    return np.stack([a, b, c, a, c, d], -1).reshape(-1, 3), (points + jitter) / m


def delaunay(count: int, dimension: int, seed: int) -> Any:
    from scipy.spatial import Delaunay

    points = np.random.default_rng(seed).normal(size=(count, dimension))
    return Delaunay(points).simplices.astype(np.int64), points


def scan(name: str, _seed: int) -> Any:
    import igl

    points, triangles = igl.read_triangle_mesh(public_file(f"meshes/{name}"))
    return triangles, points


def probed(matrices: Any) -> Any:
    """Small stand-ins for sparse matrices: their products with one random vector."""
    return [matrix @ np.random.default_rng(0).normal(size=matrix.shape[1]) for matrix in matrices]


def first_difference(ours: Any, theirs: Any) -> str | None:
    # libigl starts from edge lengths, which costs a sliver some digits.
    found = (array_difference(a, b, 1e-6) for a, b in zip(ours, theirs, strict=True))
    return next(filter(None, found), None)


def elements_with_cofacet(mesh: Any) -> Any:
    import cofacet as cf

    K = cf.Complex(*mesh)
    return K.stiffness(0), K.mass(0)


def elements_with_libigl(mesh: Any) -> Any:
    import igl

    cells, points = mesh
    mass = igl.massmatrix(points, cells, igl.MASSMATRIX_TYPE_BARYCENTRIC)
    return igl.cotmatrix(points, cells), mass


def probed_with_our_sign(matrices: Any) -> Any:
    return probed([-matrices[0], matrices[1]])


def edges_with_cofacet(mesh: Any) -> Any:
    import cofacet as cf

    return [cf.Complex(mesh[0]).laplacian(1).matrix]


def edges_with_toponetx(mesh: Any) -> Any:
    import toponetx

    return [toponetx.SimplicialComplex(mesh[0].tolist()).hodge_laplacian_matrix(1)]


def stars_with_cofacet(mesh: Any) -> Any:
    import cofacet as cf

    K = cf.Complex(*mesh, geometry="circumcentric")
    return [K.mass(k) for k in range(3)]


def stars_with_libigl(mesh: Any) -> Any:
    """The edges' stars are the cotangent weights, and the vertices' follow from those."""
    import igl
    from scipy.sparse import tril

    cells, points = mesh
    edges = tril(igl.cotmatrix(points, cells), -1)
    squares = ((points[edges.row] - points[edges.col]) ** 2).sum(axis=1)
    halves = edges.data * squares / 4
    areas = sum(np.bincount(ends, halves, len(points)) for ends in (edges.row, edges.col))
    return areas, edges.data, 2 / igl.doublearea(points, cells)


def terrain_for_pydec(triangles: int, seed: int) -> Any:
    if find_spec("pydec") is None:
        raise MissingDataError(
            "PyDEC is not installed: pip install git+https://github.com/hirani/pydec"
        )
    return terrain(triangles, seed)


def stars_with_pydec(mesh: Any) -> Any:
    from pydec import simplicial_complex

    cells, points = mesh
    return [level.star for level in simplicial_complex((points, cells))]


def sorted_entries(stars: Any) -> Any:
    return [np.sort(star if star.ndim == 1 else star.diagonal()) for star in stars]


contest = partial(Contest, warm_up=terrain(8, 0), difference=first_difference)
elements = partial(
    contest,
    ours=Steps(elements_with_cofacet, finish=probed),
    peers={"libigl": Steps(elements_with_libigl, finish=probed_with_our_sign)},
)
edges = partial(
    contest,
    ours=Steps(edges_with_cofacet, finish=probed),
    peers={"TopoNetX": Steps(edges_with_toponetx, finish=probed)},
    goal=100,
)
stars = partial(
    contest,
    ours=Steps(stars_with_cofacet, finish=sorted_entries),
    peers={"libigl": Steps(stars_with_libigl, finish=sorted_entries)},
)
pydec_stars = partial(
    stars, peers={"PyDEC": Steps(stars_with_pydec, finish=sorted_entries)}, goal=100
)
CONTESTS = [
    entry(name=f"{kind}_{label}", about=f"{size:,} triangles", make=partial(make, size))
    for kind, entry, make in [
        ("cotangent", partial(elements, goal=4), terrain),
        ("edge_laplacian", edges, terrain),
        ("stars", stars, terrain),
        ("pydec_stars", pydec_stars, terrain_for_pydec),
    ]
    for label, size in SIZES.items()
] + [
    elements(
        name="cotangent_delaunay",
        about="400,000 triangles on points in random order",
        make=partial(delaunay, 200_000, 2),
    ),
    elements(name="cotangent_scan", about="fertility.off", make=partial(scan, "fertility.off")),
    elements(name="cotangent_solid", about="130,000 tetrahedra", make=partial(delaunay, 20_000, 3)),
]
SUITE = Suite(
    "Exterior calculus",
    CONTESTS,
    note="From raw arrays to SciPy matrices: the cotangent matrix with the lumped mass, the "
    "combinatorial Hodge 1-Laplacian, and the three circumcentric stars. Times include building "
    "the complex. PyDEC installs only from git, and its contests are skipped without it.",
)
