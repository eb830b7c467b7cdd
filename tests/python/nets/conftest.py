import numpy as np
import pytest
from scipy.spatial import Delaunay

import cofacet as cf


@pytest.fixture
def torus():
    steps = [(0, 1, 3), (0, 2, 3)]
    return cf.Complex([[(i + s) % 7 for s in step] for i in range(7) for step in steps])


@pytest.fixture
def mesh():
    """A flat mesh in the Whitney metric."""
    points = np.random.default_rng(0).random((30, 2))
    return cf.Complex(Delaunay(points).simplices, points)


@pytest.fixture
def cells():
    """Triangles with holes between them, a loose edge and a loose vertex."""
    triangles = Delaunay(np.random.default_rng(1).random((16, 2))).simplices.tolist()
    return [*triangles[::2], *triangles[1::6], [0, 16], *([v] for v in range(18))]
