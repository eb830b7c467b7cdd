"""Lenses and parametric lenses: models that compose."""

from collections.abc import Callable
from typing import Any, Self, overload

from cofacet import _core
from cofacet._arguments import as_integer
from cofacet.nn._expr import Expr
from cofacet.nn._morphism import Morphism


class Lens(Morphism):
    """A forward map, and with it the reverse map of gradients.

    ``f >> g`` runs one after the other, and ``f & g`` side by side. Weights that a lens reads are
    shared by all its uses; see `Para` for private ones.

    Parameters
    ----------
    body : callable
        Called once, with an `Expr` for each input. It returns one, or a tuple of them.
    inputs : int, optional
        By default, as many as `body` has arguments.
    name : str, optional
        See `named`.

    Examples
    --------
    >>> from cofacet import nn
    >>> square = nn.Lens.copy() >> nn.Lens(lambda a, b: a * b)
    >>> square([[3.0]]).tolist(), square.reverse([[3.0]]).inputs[0].tolist()
    ([[9.0]], [[6.0]])
    """

    core: _core.Lens

    def __init__(
        self, body: Callable[..., Any], *, inputs: int | None = None, name: str | None = None
    ) -> None:
        self._trace(_core.Lens, body, inputs, name)

    @staticmethod
    def identity(wires: int = 1) -> "Lens":
        """Pass that many wires on unchanged."""
        return Lens.of(_core.Lens.identity(as_integer("wires", wires)))

    @staticmethod
    def copy(copies: int = 2) -> "Lens":
        """One wire to many. Its reverse adds."""
        return Lens.of(_core.Lens.copy(as_integer("copies", copies)))

    @staticmethod
    def discard() -> "Lens":
        """One wire to none. Its reverse is zero."""
        return Lens.of(_core.Lens.discard())

    @staticmethod
    def swap() -> "Lens":
        """Exchange two wires."""
        return Lens.of(_core.Lens.swap())

    @overload
    def __rshift__(self, other: "Lens") -> "Lens": ...
    @overload
    def __rshift__(self, other: "Para") -> "Para": ...
    def __rshift__(self, other: Any) -> Any:
        if isinstance(other, Lens):
            return Lens.of(self.core.then(other.core))
        return as_para("f", self) >> other

    @overload
    def __and__(self, other: "Lens") -> "Lens": ...
    @overload
    def __and__(self, other: "Para") -> "Para": ...
    def __and__(self, other: Any) -> Any:
        if isinstance(other, Lens):
            return Lens.of(self.core.beside(other.core))
        return as_para("f", self) & other

    def _as_para(self) -> _core.Para:
        return _core.Para(self.core, [])

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls.of(cls._parts(state)[0])


class Para(Morphism):
    """A lens with private parameters: each use has its own, so ``layer >> layer`` has two sets.

    The weights that `body` makes are private; those made outside it stay shared. The arguments are
    those of `Lens`.

    Examples
    --------
    >>> from cofacet import nn
    >>> layer = nn.Para(lambda x: nn.tanh(x @ nn.weight(2, 2)), name="layer")
    >>> list((layer >> layer).init([[1, 2]]))
    ['layer.weight', 'layer_2.weight']
    >>> cell = layer.tied()
    >>> list((cell >> cell).init([[1, 2]]))
    ['layer.weight']
    """

    core: _core.Para

    def __init__(
        self, body: Callable[..., Any], *, inputs: int | None = None, name: str | None = None
    ) -> None:
        self._trace(_core.Para, body, inputs, name)

    @property
    def parameters(self) -> tuple[Expr, ...]:
        """The private parameters, in the order that `opened` and `reparametrized` use."""
        return tuple(map(Expr, self.core.parameters()))

    def tied(self) -> Lens:
        """Return a lens with one new set of parameters, which all its uses share."""
        return Lens.of(self.core.tied())

    def opened(self) -> Lens:
        """Return the lens f(p, x), whose first inputs are the parameters."""
        return Lens.of(self.core.opened())

    def reparametrized(self, source: "Lens | Para") -> "Para":
        """Compute the parameters by `source`, which has an output for each.

        The inputs of a `Lens` become the new parameters, so ``Lens.copy()`` ties two weights. A
        `Para` has no inputs, and brings parameters of its own, such as the factors of a product.
        """
        if isinstance(source, Lens):
            return Para.of(self.core.reparametrized(source.core))
        core = as_para("source", source).core
        if source.n_inputs:
            raise ValueError(f"a Para as source must have no inputs, got {source.n_inputs}.")
        return Para.of(self.core.reparametrized(core.outputs(), core.parameters()))

    def __rshift__(self, other: "Lens | Para") -> "Para":
        return Para.of(self.core.then(as_para("in f >> g, g", other).core))

    def __and__(self, other: "Lens | Para") -> "Para":
        return Para.of(self.core.beside(as_para("in f & g, g", other).core))

    def _as_para(self) -> _core.Para:
        return self.core

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls.of(_core.Para(*cls._parts(state)))


def as_para(name: str, model: Any) -> Para:
    """Return a `Lens` or a `Para` as a `Para`."""
    if not isinstance(model, Morphism):
        raise ValueError(
            f"{name} must be a Lens or a Para, such as nn.dense(8) >> nn.relu, got {model!r}. "
            "Call a layer's function to make the layer, and wrap your own in nn.Para."
        )
    return Para.of(model._as_para())
