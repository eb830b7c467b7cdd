"""A `Persistence` whose vertices have other names than those it was computed with."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cofacet import _core
from cofacet._persistence import Persistence
from cofacet._source import Source, source_in


@dataclass
class RenamedSource(Source):
    key = "renamed"
    inner: Source
    #: For each vertex a whole number or text.
    names: NDArray[Any]

    def representatives(self, result: Persistence, progress: object) -> _core.Representatives:
        return self.inner.representatives(result, progress)

    def named(self, cells: NDArray[Any]) -> NDArray[Any]:
        return np.where(cells < 0, -1, self.names[cells])

    def state(self) -> dict[str, Any]:
        names = self.names.tolist() if self.names.dtype == object else self.names
        return {"names": names, self.inner.key: self.inner.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any], result: dict[str, Any]) -> Self:
        key, kind = source_in(state)
        names = state["names"]
        names = np.array(names, dtype=object) if isinstance(names, list) else names
        return cls(kind.from_state(state[key], result), names)


def renamed(result: Persistence, names: NDArray[Any]) -> Persistence:
    """The result of `rips` without landmarks or of `alpha`, with row i called ``names[i]``."""
    state = result._state()
    inner = {result._source.key: state.pop(result._source.key)}
    return Persistence._from_state(state | {RenamedSource.key: {"names": names} | inner})
