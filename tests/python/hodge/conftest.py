import pytest
import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="module", autouse=True)
def serial_references():
    """On a busy machine, the threads of BLAS slow small dense problems down many times."""
    with threadpool_limits(1):
        yield
