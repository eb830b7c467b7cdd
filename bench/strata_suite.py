"""Stratifying complexes. No library does, so the yardstick is GUDHI merely building them."""

from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from complex_suite import porous_solid, shuffled, torus
from contest import Contest, Suite, array_difference

PACKAGES = ("gudhi",)


def block(simplices: int) -> Any:
    """The tetrahedra of a cube of cubes, which with their faces are about so many simplices."""
    m = round((simplices / 26) ** (1 / 3))
    corners = np.arange((m + 1) ** 3).reshape(m + 1, m + 1, m + 1)[:m, :m, :m].ravel()
    paths = np.cumsum([[0, *steps] for steps in permutations([1, m + 1, (m + 1) ** 2])], axis=1)
    return np.add.outer(corners, paths).reshape(-1, 4)


def with_cofacet(simplices: Any) -> int:
    import cofacet as cf

    return sum(cf.stratify(cf.Complex(simplices)).complex.shape)


def with_gudhi(simplices: Any) -> int:
    import gudhi

    tree = gudhi.SimplexTree()
    tree.insert_batch(simplices.T, np.zeros(len(simplices)))
    return tree.num_simplices()


strata = partial(
    Contest,
    warm_up=torus(18),
    ours=with_cofacet,
    peers={"GUDHI, building": with_gudhi},
    difference=array_difference,
)
CONTESTS = [
    strata(name="strata_torus", about="1M triangles", make=lambda _: torus(10**6), goal=3),
    strata(
        name="strata_shuffled",
        about="the same, in random order",
        make=lambda seed: shuffled(torus(10**6), seed),
        goal=3,
    ),
    strata(name="strata_porous", about="120,000 tetrahedra with gaps", make=porous_solid),
    *(
        strata(
            name=f"strata_block_1e{power}",
            about=f"a solid of 10^{power} simplices",
            make=lambda _, power=power: block(10**power),
        )
        for power in (5, 6, 7)
    ),
]
SUITE = Suite(
    "Strata of complexes",
    CONTESTS,
    note="We build and stratify; GUDHI only builds. Only the number of simplices is compared.",
)
