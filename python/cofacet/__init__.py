"""cofacet finds the shape of data. Use it as ``import cofacet as cf``."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cofacet import plot as plot
    from cofacet._analyze import Analysis as Analysis
    from cofacet._analyze import analyze as analyze
    from cofacet._persistence import Persistence as Persistence
    from cofacet._rips import rips as rips
    from cofacet._storage import load as load
    from cofacet._storage import save as save
    from cofacet._threads import get_threads as get_threads
    from cofacet._threads import set_threads as set_threads

__version__ = "0.1.0"

# Each name loads its module on first use, so that importing the package costs almost nothing.
_HOMES = {
    "Analysis": "_analyze",
    "Persistence": "_persistence",
    "analyze": "_analyze",
    "get_threads": "_threads",
    "load": "_storage",
    "plot": "plot",
    "rips": "_rips",
    "save": "_storage",
    "set_threads": "_threads",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cofacet' has no attribute {name!r}")
    module = import_module(f"cofacet.{_HOMES[name]}")
    value = globals()[name] = module if name == _HOMES[name] else getattr(module, name)
    return value


def __dir__() -> list[str]:
    return __all__
