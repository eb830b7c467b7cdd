"""Cochains that are yet to be computed: the calculus on the expressions of `cofacet.nn`."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard

from cofacet import _core

if TYPE_CHECKING:
    from cofacet._calculus.operator import Operator
    from cofacet._complex import Complex
    from cofacet.nn import Expr


class Space(NamedTuple):
    """What the rows of an expression belong to."""

    complex: "Complex"
    degree: int
    dual: bool = False

    @property
    def core(self) -> _core.CochainType:
        return self.complex._type(self.degree, self.dual)


def is_expression(value: Any) -> "TypeGuard[Expr]":
    # Whoever holds one has imported its module; the others need not wait for that.
    module = sys.modules.get("cofacet.nn._expr")
    return module is not None and isinstance(value, module.Expr)


def expression(core: _core.Expr, space: Space | None) -> "Expr":
    from cofacet.nn._expr import Expr

    return Expr(core, space)


def space_of(x: "Expr") -> Space:
    if x.space is None:
        raise ValueError(
            "this expression has no known degree. Apply the operator of a degree, as in K.d(0)(x)."
        )
    space: Space = x.space
    return space


def applied(operator: "Operator", operands: Sequence[Any]) -> Any:
    """Apply an operator to an expression or a cochain for each type that it takes."""
    from cofacet.nn._expr import as_expr

    terms = list(map(as_expr, operands))
    if all(x.space is not None for x in terms):
        given = [x.space.core for x in terms]
        _core.require_same_type("the operator takes", operator._core.source, "got", given)
    found = _core.apply_blocks(operator._core, [x.core for x in terms])
    spaces = [Space(operator.complex, *kind) for kind in operator.target]
    results = tuple(map(expression, found, spaces))
    return results[0] if len(results) == 1 else results
