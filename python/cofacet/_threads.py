"""The number of threads."""

from cofacet import _core
from cofacet._arguments import as_integer


def set_threads(n: int | None) -> None:
    """Limit later calls to `n` threads. Results do not depend on it.

    ``None`` restores the default: ``OMP_NUM_THREADS`` if it is set, and otherwise all cores.
    """
    _core.set_threads(0 if n is None else as_integer("n", n))


def get_threads() -> int:
    """Return the most threads that a call uses."""
    return _core.get_threads()
