"""The arguments of `cf.analyze`."""

from collections.abc import Iterable
from dataclasses import dataclass

from .._arguments import as_integer

IN_MEMORY = "the data"
"""The name of what came from no file."""


@dataclass(frozen=True)
class Settings:
    columns: list[str] | None = None
    exclude: list[str] | None = None
    scale: str = "auto"
    metric: str = "euclidean"
    max_dim: int | None = None
    landmarks: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("max_dim", "landmarks", "seed"):
            if (value := getattr(self, name)) is not None or name == "seed":
                object.__setattr__(self, name, as_integer(name, value))
        if self.seed < 0:
            raise ValueError(f"analyze: seed must be 0 or more, got {self.seed}.")

    def refuse(self, names: Iterable[str], reason: str) -> None:
        """Raise ValueError if one of these arguments was given."""
        for name in names:
            if getattr(self, name) not in (getattr(Settings, name), []):
                raise ValueError(f"analyze: {name}= applies to {reason}.")
