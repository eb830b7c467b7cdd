"""cofacet's work on the processes and machines of a Dask cluster. See docs/dask.md.

Each task calls the same core as work in this process, and gives the same results.
"""

from cofacet._extras import require

require("cofacet.dask", "dask", "dask", "distributed")

from cofacet.dask._blocks import apply, map, predict, transform  # noqa: E402
from cofacet.dask._client import connect  # noqa: E402
from cofacet.dask._pairwise import pairwise  # noqa: E402

__all__ = ["apply", "connect", "map", "pairwise", "predict", "transform"]
