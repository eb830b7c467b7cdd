"""The parts of an analysis as plain lists, dicts and arrays, for `cf.save` and `cf.load`."""

import dataclasses
import types
import typing
from typing import Any

import numpy as np


def flatten(value: Any) -> Any:
    """Turn dataclasses, and tuples of them, into dicts and lists."""
    if dataclasses.is_dataclass(value):
        return {f.name: flatten(getattr(value, f.name)) for f in dataclasses.fields(value)}
    return [flatten(item) for item in value] if isinstance(value, tuple) else value


def rebuild(kind: Any, value: Any) -> Any:
    """Undo `flatten`, for a value of the type `kind`."""
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        kinds = typing.get_type_hints(kind)
        return kind(**{name: rebuild(kinds[name], item) for name, item in value.items()})
    if isinstance(kind, types.UnionType) and value is not None:
        return rebuild(typing.get_args(kind)[0], value)
    if typing.get_origin(kind) is tuple:
        return tuple(rebuild(typing.get_args(kind)[0], item) for item in value)
    return value


def plain_index(index: Any) -> Any:
    """A data frame's index as an array: of its numbers or plain dates, or else of text."""
    if index is None:
        return None
    values = np.asarray(index)
    return np.array([str(label) for label in values]) if values.dtype == object else values
