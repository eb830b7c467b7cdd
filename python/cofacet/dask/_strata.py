"""The local tests of `Stratifier`, on workers that each hold all the points."""

from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cofacet import _core
from cofacet._remote import is_lazy
from cofacet._space import space_from_contents
from cofacet.dask._client import as_client, count_threads, current_client
from cofacet.dask._tasks import TASKS_PER_THREAD, even_slices, run_all, share

Integers = NDArray[np.int64]

_FEWEST_ROWS = 200


def points_and_tests(X: Any, client: Any) -> tuple[Any, "_LocalTests | None"]:
    """`X` in this process, and what tests it on that client or the current one, if there is one."""
    client = current_client() if client is None else as_client(client)
    held = X.compute(scheduler=client) if is_lazy(X) else X
    return held, None if client is None else _LocalTests(client)


class _Points:
    """Each worker builds the search tree once."""

    def __init__(self, contents: dict[str, Any], max_dim: int) -> None:
        self._contents, self._max_dim = contents, max_dim

    @cached_property
    def test(self) -> _core.LocalTest:
        return _core.LocalTest(space_from_contents(self._contents), self._max_dim)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Points, (self._contents, self._max_dim)


class _LocalTests:
    """The `run_tests` of one call of `_core.stratify_cloud`."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._points: Any = None

    def __call__(self, space: _core.Space, max_dim: int, rows: Integers, *shell: Any) -> Integers:
        if self._points is None:
            self._points = share(self._client, _Points(space.contents(), max_dim))
        most = min(TASKS_PER_THREAD * count_threads(self._client), len(rows) // _FEWEST_ROWS)
        parts = even_slices(len(rows), most)
        calls = [(partial(_test, rows[part], shell), self._points) for part in parts]
        return np.concatenate(run_all(self._client, "local-tests", calls))


def _test(rows: Integers, shell: tuple[Any, ...], points: _Points) -> Integers:
    return points.test.packed_signatures(rows, *shell)
