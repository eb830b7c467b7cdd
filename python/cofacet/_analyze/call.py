"""The call of `cf.analyze` that gives a result again."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from .._read import ReadOptions
from .settings import Settings

_DEFAULTS = {f.name: f.default for kind in (ReadOptions, Settings) for f in fields(kind)}
_DEFAULTS["sample"] = None


@dataclass(frozen=True)
class Call:
    path: str | None
    """As it was given. None for data in memory and for the built-in example."""
    arguments: dict[str, Any]
    """Those that are not at their defaults."""

    @classmethod
    def of(cls, path: str | None, given: Mapping[str, Any]) -> Self:
        changed = {
            name: value
            for name, value in given.items()
            if name in _DEFAULTS and value not in (_DEFAULTS[name], None, [], ())
        }
        return cls(path, changed)
