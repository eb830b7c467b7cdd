"""One Rips computation, as every contender receives it."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self


@dataclass(frozen=True)
class Problem:
    """The arguments of `cf.rips`. `data` is points, or a square matrix, dense or sparse."""

    data: Any
    max_dim: int = 1
    threshold: float = math.inf
    field: int = 2
    metric: str = "euclidean"

    def miniature(self) -> Self:
        """The first few points, on which a call finishes its lazy imports in no time."""
        size = 12
        data = self.data[:size, :size] if self.metric == "precomputed" else self.data[:size]
        return replace(self, data=data.copy())
