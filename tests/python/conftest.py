import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets; tests that need it are skipped without it."""
    if "COFACET_DATA" not in os.environ:
        pytest.skip("COFACET_DATA is not set")
    return Path(os.environ["COFACET_DATA"])
