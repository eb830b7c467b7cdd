import os
import signal
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_works():
    """A shell starts background jobs with Ctrl-C ignored, and Python keeps it so."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets; tests that need it are skipped without it."""
    if "COFACET_DATA" not in os.environ:
        pytest.skip("COFACET_DATA is not set")
    return Path(os.environ["COFACET_DATA"])
