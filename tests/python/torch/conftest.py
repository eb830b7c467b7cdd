import pytest


@pytest.fixture(autouse=True)
def one_torch_thread():
    """On tensors this small, PyTorch's threads only wait for each other."""
    pytest.importorskip("torch").set_num_threads(1)
