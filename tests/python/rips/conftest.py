import numpy as np
import pytest


@pytest.fixture
def rectangle():
    return np.array([[0.0, 0], [3, 0], [3, 4], [0, 4]])


@pytest.fixture
def sides_and_diagonals():
    """The rectangle's distances."""
    return np.array([[0.0, 3, 5, 4], [3, 0, 4, 5], [5, 4, 0, 3], [4, 5, 3, 0]])
