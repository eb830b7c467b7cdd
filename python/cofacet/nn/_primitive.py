"""Primitives that users write in Python."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cofacet import _core
from cofacet._arguments import as_floats, as_integer
from cofacet.nn._data import Floats, as_name
from cofacet.nn._expr import Expr
from cofacet.nn._lens import Lens
from cofacet.nn._morphism import count_arguments

Shape = tuple[int, int]


def primitive(
    forward: Callable[..., Any],
    reverse: Callable[..., Any],
    *,
    shape: Callable[..., Shape] | None = None,
    name: str | None = None,
    inputs: int | None = None,
) -> Lens:
    """Make a lens from two functions on float64 matrices.

    A model with one pickles if the functions do, but `cf.save` refuses it: a file holds no code.

    Parameters
    ----------
    forward : callable
        ``forward(*xs)`` returns the output.
    reverse : callable
        ``reverse(*xs, dy)`` returns the gradient of each input, shaped like it: one array, or a
        tuple with None for zero.
    shape : callable, optional
        ``shape(*shapes)`` returns the (rows, cols) of the output, or raises a ValueError. By
        default `forward` is tried on random numbers in (0, 1).
    name : str, optional
        For errors and drawings; by default that of `forward`.
    inputs : int, optional
        By default, as many as `forward` has arguments.

    Examples
    --------
    >>> from cofacet import nn
    >>> cube = nn.primitive(lambda x: x**3, lambda x, dy: 3 * x**2 * dy, name="cube")
    >>> (cube >> cube).reverse([[1.0]], dy=[[1.0]]).inputs[0].tolist()
    [[9.0]]
    """
    if not (callable(forward) and callable(reverse)):
        raise ValueError(f"forward and reverse must be functions, got {forward!r}, {reverse!r}.")
    if name is None:
        name = getattr(forward, "__name__", "primitive").replace("<lambda>", "primitive")
    owner = Primitive(as_name(name), forward, reverse, shape)
    node = _core.NetNode("custom", [], name, primitive=owner)

    def body(*xs: Expr) -> Expr:
        return Expr(_core.Expr(node, [x.core for x in xs]))

    return Lens(body, inputs=count_arguments(forward) if inputs is None else inputs, name=name)


class Primitive:
    """The functions of a primitive, as the core calls them."""

    def __init__(
        self,
        name: str,
        forward: Callable[..., Any],
        reverse: Callable[..., Any],
        shape: Callable[..., Shape] | None,
    ) -> None:
        self.name, self.forward, self.reverse, self.shape = name, forward, reverse, shape

    def __reduce__(self) -> tuple[Any, ...]:
        return Primitive, (self.name, self.forward, self.reverse, self.shape)

    def _shape(self, shapes: list[Shape]) -> Shape:
        found = self._try_forward(shapes) if self.shape is None else self.shape(*shapes)
        if np.shape(found) != (2,) or min(found) < 0:
            raise ValueError(f"{self.name} must give a matrix, got shape {found}.")
        return as_integer("rows", found[0]), as_integer("cols", found[1])

    def _try_forward(self, shapes: list[Shape]) -> tuple[int, ...]:
        try:
            with np.errstate(all="ignore"):
                return tuple(np.shape(self.forward(*map(np.random.default_rng(0).random, shapes))))
        except ValueError as error:
            raise ValueError(
                f"{error} (on random numbers of the shapes {shapes}, to find that of the result; "
                "pass shape= to avoid this)"
            ) from error

    def _forward(self, xs: list[Floats]) -> Floats:
        shapes = [(x.shape[0], x.shape[1]) for x in xs]
        result = as_floats(f"the result of {self.name}", self.forward(*xs))
        due = result.shape if self.shape is None else self._shape(shapes)
        if result.shape != due:
            raise ValueError(f"{self.name} must give the shape {due}, got {result.shape}.")
        return result.astype(float).ravel()

    def _reverse(self, xs: list[Floats], dy: Floats) -> list[Floats]:
        found = self.reverse(*xs, dy)
        found = found if isinstance(found, tuple) else (found,)
        if len(found) != len(xs):
            raise ValueError(
                f"the reverse of {self.name} must return a tuple with a gradient for each of its "
                f"{len(xs)} inputs, got {len(found)}."
            )
        return [self._gradient(x, dx) for x, dx in zip(xs, found, strict=True)]

    def _gradient(self, x: Floats, dx: Any) -> Floats:
        dx = np.zeros_like(x) if dx is None else as_floats(f"the reverse of {self.name}", dx)
        if dx.shape != x.shape:
            raise ValueError(
                f"the reverse of {self.name} must give the shape of its input, {x.shape}, "
                f"got {dx.shape}."
            )
        return np.asarray(dx, np.float64).ravel()
