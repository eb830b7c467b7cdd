"""Running calls of the core as Dask tasks."""

import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from typing import Any

import distributed

import dask
from cofacet._progress import progress_bar
from cofacet._threads import get_threads, set_threads
from cofacet.dask._client import count_threads

# Enough to even out tasks of unequal cost, and few enough that scheduling them costs little.
TASKS_PER_THREAD = 8


class _Turns:
    """Keeps the busy threads of a process within those of its worker.

    Either any number of tasks run on one thread each, or a single one runs on all. So the size of
    the core's pool never changes under a running task.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running = 0
        self._threads_before = 0

    @contextmanager
    def take(self, threads: int) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._running or threads == get_threads() == 1)
            if not self._running:
                self._threads_before = get_threads()
                set_threads(threads)
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                if not self._running:
                    set_threads(self._threads_before)
                    self._changed.notify_all()

    def threads_of_process(self) -> int:
        with self._changed:
            return self._threads_before if self._running else get_threads()


_TURNS = _Turns()


class Task:
    """A function to run on a worker: on one thread, or if `is_wide` alone and on all of them.

    Dask does not look into it, so data bound to the function is neither searched nor hashed.
    """

    def __init__(self, name: str, function: Callable[..., Any], is_wide: bool) -> None:
        self.__name__ = f"cofacet-{name}"
        self._function, self._is_wide = function, is_wide
        self._token = uuid.uuid4().hex

    def __call__(self, *arguments: Any) -> Any:
        with _TURNS.take(_threads_here() if self._is_wide else 1):
            return self._function(*arguments)

    def __dask_tokenize__(self) -> str:
        return self._token


def _threads_here() -> int:
    try:
        return int(distributed.get_worker().state.nthreads)
    except ValueError:  # One of Dask's local schedulers.
        return _TURNS.threads_of_process()


def even_slices(count: int, most: int) -> list[slice]:
    """Cut that many items into at most `most` runs, none of them empty."""
    parts = max(min(count, most), 1)
    return [slice(*ends) for ends in pairwise(count * i // parts for i in range(parts + 1))]


def submit(client: distributed.Client, function: Any, *arguments: Any) -> distributed.Future:
    # Scattered data would be lost with its worker, so it travels in the task, however large.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": 2**62}):
        return client.submit(function, *arguments, pure=False)


class _Constant:
    __name__ = "cofacet-input"

    def __init__(self, value: Any) -> None:
        self._value = value

    def __call__(self) -> Any:
        return self._value


def share(client: distributed.Client, value: Any) -> distributed.Future:
    """An input of many tasks, which is sent once to each worker that needs it."""
    return submit(client, _Constant(value))


def finished(
    client: distributed.Client, name: str, calls: Sequence[Sequence[Any]], stage: str | None = None
) -> Iterator[tuple[int, Any]]:
    """Yield the place and result of each call, a function and its arguments, as it ends.

    With a `stage`, it shows their progress. An error or Ctrl-C withdraws those that remain.
    """
    is_wide = len(calls) < count_threads(client)
    places: dict[distributed.Future, int] = {}
    with ExitStack() as stack:
        progress = stack.enter_context(progress_bar()) if stage else None
        for place, (function, *arguments) in enumerate(calls):
            future = submit(client, Task(name, function, is_wide), *arguments)
            stack.callback(future.release)
            places[future] = place
        ended = distributed.as_completed(places, loop=client.loop, with_results=True)
        for count, (future, result) in enumerate(ended, start=1):
            if future.cancelled():
                raise result
            future.release()
            if progress and stage:
                progress(stage, count / len(calls))
            yield places[future], result


def run_all(
    client: distributed.Client, name: str, calls: Sequence[Sequence[Any]], stage: str | None = None
) -> list[Any]:
    """The results of `finished`, in the order of the calls."""
    results = dict(finished(client, name, calls, stage))
    return [results[place] for place in range(len(calls))]
