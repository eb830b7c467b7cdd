"""Telling whether work belongs on Dask, without importing it."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def is_lazy(value: Any) -> bool:
    """Tell whether it is a Dask collection."""
    return type(value).__module__.startswith("dask.") and hasattr(value, "compute")


def by_block(method: Method) -> Method:
    """Let a method that answers for each row of `X` take a Dask collection, and return one."""

    @functools.wraps(method)
    def answer(self: Any, X: Any) -> Any:
        if not is_lazy(X):
            return method(self, X)
        from cofacet.dask import apply

        return apply(getattr(self, method.__name__), X)

    return cast(Method, answer)
