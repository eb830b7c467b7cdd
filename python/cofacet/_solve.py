"""Equations in unknown cochains and weights."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cofacet import _core
from cofacet._arguments import as_integer, as_real, as_seed
from cofacet._calculus.cochain import as_columns, as_values
from cofacet._escape import listing
from cofacet._progress import progress_bar
from cofacet._storage import Storable
from cofacet.nn._expr import Expr, as_expr

_WARNINGS = {
    "no_solution": "the equation has no solution. The best fit leaves a residual of {:.3g}.",
    "not_converged": "no solution was found, and the least residual is {:.3g}. One may still "
    "exist: try more starts, more channels or initial values.",
}


class Fit(Storable):
    """What `solve` found. ``fit[x]`` is the value of an unknown, or of any expression in them.

    That is a `Cochain` if `x` has a degree, and else an array. A name in place of `x` gives the
    array of an unknown, and is the only way once the fit has been saved or pickled.

    Attributes
    ----------
    status : {"solved", "no_solution", "not_converged"}
        Only affine equations can be shown to have no solution.
    residual : float
        The norm of ``lhs - rhs`` over that of ``rhs``, computed anew from the values.
    method : {"direct", "lsqr", "gauss_newton", "lbfgs"}
    iterations : int
    values : dict
        The array of each unknown, by name.
    """

    def __init__(
        self, status: str, residual: float, method: str, iterations: int, values: dict[str, Any]
    ) -> None:
        self.status, self.residual, self.values = status, residual, values
        self.method, self.iterations = method, iterations
        self._core: _core.EquationFit | None = None

    def __getitem__(self, x: Expr | str) -> Any:
        if isinstance(x, str) and x in self.values:
            return self.values[x]
        if self._core is None or not isinstance(x, Expr):
            also = "" if self._core is None else "an expression, or "
            raise KeyError(f"give {also}the name of an unknown: {listing(self.values)}.")
        values = self._core.value(x.core)
        if x.space is None:
            return values
        complex, degree, dual = x.space
        return complex._cochain(degree, values[:, 0] if values.shape[1] == 1 else values, dual)

    def __repr__(self) -> str:
        unknowns = listing(self.values, 5)
        return f"Fit({self.status}, residual {self.residual:.2g}, {self.method} for {unknowns})"

    def _state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_core"}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state)


def solve(
    lhs: Any,
    rhs: Any = 0,
    *,
    initial: Mapping[Expr, ArrayLike] | None = None,
    tolerance: float = 1e-8,
    starts: int = 5,
    max_iter: int | None = None,
    seed: int = 0,
) -> Fit:
    """Find unknown cochains and weights that make ``lhs - rhs`` zero, or as small as can be found.

    It warns unless the status is "solved". Norms are in the metric of the complex.

    Parameters
    ----------
    lhs, rhs : expression, Cochain, array or number
        Expressions come from `Complex.unknown` and `nn.weight`. For a system, `lhs` is a list of
        pairs ``(lhs, rhs)``.
    initial : dict, optional
        From unknowns to their values at the first start. Affine equations need none.
    tolerance : float, default=1e-8
        The largest residual that counts as solved.
    starts : int, default=5
        The most random starts, for equations that are not affine.
    max_iter : int, optional
        For each start.
    seed : int, default=0

    Examples
    --------
    >>> import cofacet as cf
    >>> K = cf.Complex([[0, 1], [1, 2]])
    >>> f = K.unknown(0)
    >>> fit = cf.solve(K.d(f), K.cochain(1, [1, 4]))
    >>> fit.status, fit[f].values.round(9).tolist()
    ('solved', [-2.0, -1.0, 3.0])
    """
    equations = [_sides(*pair) for pair in _pairs(lhs, rhs)]
    spaces = [side.space for sides in equations for side in sides if side.space is not None]
    for space in spaces[1:]:
        own, other = spaces[0].complex._type(0), space.complex._type(0)
        _core.require_same_type("one side's complex holds", [own], "another's", [other])
    with progress_bar() as progress:
        found = _core.solve_equations(
            [(left.core, right.core) for left, right in equations],
            spaces[0].complex._geometry if spaces else None,
            as_real("tolerance", tolerance),
            as_integer("starts", starts),
            [(as_expr(x).core, _as_start(values)) for x, values in (initial or {}).items()],
            0 if max_iter is None else as_integer("max_iter", max_iter),
            as_seed("seed", seed),
            progress,
        )
    values = dict(zip(found.names, map(found.value, found.unknowns), strict=True))
    fit = Fit(found.status.name, found.residual, found.method.name, found.iterations, values)
    fit._core = found
    if fit.status in _WARNINGS:
        warnings.warn(_WARNINGS[fit.status].format(fit.residual), stacklevel=2)
    return fit


def _pairs(lhs: Any, rhs: Any) -> Iterable[tuple[Any, Any]]:
    if not (isinstance(lhs, list) and any(isinstance(item, tuple | Expr) for item in lhs)):
        return [(lhs, rhs)]
    if not all(isinstance(item, tuple) and len(item) == 2 for item in lhs) or np.any(rhs != 0):
        raise ValueError("a system is one list of pairs, as in solve([(a, b), (c, d)]).")
    return lhs


def _sides(lhs: Any, rhs: Any) -> tuple[Expr, Expr]:
    left, right = (
        as_expr(as_columns(as_values(name, side)) if _is_array(side) else side)
        for name, side in [("lhs", lhs), ("rhs", rhs)]
    )
    if left.space is not None and right.space is not None:
        _core.require_same_type("lhs is", [left.space.core], "rhs is", [right.space.core])
    return left, right


def _is_array(value: Any) -> bool:
    return isinstance(value, list | np.ndarray) and np.ndim(value) > 0


def _as_start(values: ArrayLike) -> NDArray[np.float64]:
    return as_columns(as_values("initial", values))
