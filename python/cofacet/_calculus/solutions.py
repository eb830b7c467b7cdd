"""The results of solves."""

import warnings
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from cofacet import _core
from cofacet._calculus.cochain import Cochain, Floats, shaped_like
from cofacet._progress import progress_bar
from cofacet._storage import Storable

if TYPE_CHECKING:
    from cofacet._complex import Complex


class Solution(Cochain):
    """A cochain that was solved for.

    Attributes
    ----------
    residual : float
        Relative to the right-hand side, and computed anew from the result. The worst of the
        channels and, for heat, of the linear solves.
    iterations : int
        Of conjugate gradients, or of refinement after a factorisation.
    incompatibility : float
        For a Poisson problem, the norm of the harmonic part of its data over that of the whole.
        No solution can account for that part, so it is left out.
    """

    def __init__(
        self,
        complex: "Complex",
        degree: int,
        values: Floats,
        dual: bool = False,
        *,
        residual: float,
        iterations: int,
        incompatibility: float,
    ) -> None:
        super().__init__(complex, degree, values, dual)
        self.residual, self.iterations, self.incompatibility = residual, iterations, incompatibility

    def __repr__(self) -> str:
        return f"Solution{super().__repr__()[len('Cochain') : -1]}, residual {self.residual:.0e})"


class HodgeDecomposition(Storable):
    """A cochain as the sum of three orthogonal parts. See `Complex.hodge`.

    Attributes
    ----------
    exact : Cochain
        ``d(potential)``. For a flow, the part that runs down a gradient.
    coexact : Cochain
        ``codifferential(copotential)``. For a flow, the part that circles within faces.
    harmonic : Cochain
        The rest, which circles around holes.
    potential : Cochain
        One degree down. In degree 0 it has mean zero on each component; above, it is one of many.
    shares : ndarray of shape (3,) or (channels, 3)
        The parts of the squared norm, in that order. They add up to 1, unless the cochain is zero.
    residual : float
        The worst relative residual of the solves, computed anew from their results.
    """

    def __init__(
        self,
        complex: "Complex",
        degree: int,
        parts: list[Floats],
        shares: Floats,
        residual: float,
    ) -> None:
        self.exact, self.coexact, self.harmonic = (Cochain(complex, degree, x) for x in parts[:3])
        self.potential = Cochain(complex, degree - 1, parts[3])
        self.shares, self.residual = shares, residual

    @cached_property
    def copotential(self) -> Cochain:
        """A cochain one degree up whose codifferential is `coexact`. Solved for on first use."""
        part = self.coexact
        with progress_bar() as progress:
            found = _core.copotential(part.complex._geometry, part._arrays, progress)
        warn_if_inexact(found[1], 1e-10, stacklevel=4)
        return Cochain(part.complex, part.degree + 1, shaped_like(part.values, found[0]))

    def __repr__(self) -> str:
        shares = self.shares.reshape(-1, 3)
        names = ["exact", "coexact", "harmonic"]
        parts = [f"{name} {share:.1%}" for name, share in zip(names, shares[0], strict=True)]
        listed = ", ".join(parts) if len(shares) == 1 else f"{len(shares)} channels"
        return f"HodgeDecomposition(degree {self.exact.degree}, {listed})"

    def _state(self) -> dict[str, Any]:
        return {
            "complex": self.exact.complex,
            "degree": self.exact.degree,
            "parts": [x.values for x in (self.exact, self.coexact, self.harmonic, self.potential)],
            "shares": self.shares,
            "residual": self.residual,
        }

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state)


def warn_if_inexact(residual: float, tol: float, stacklevel: int) -> None:
    """Warn of a residual that rounding alone would hardly explain."""
    if residual > max(1e-6, 10 * tol):
        warnings.warn(
            f"the solve stopped at a relative residual of {residual:.1e}, above tol={tol:g}. Look "
            'for nearly flat cells or weights of very different sizes, or try solver="direct".',
            RuntimeWarning,
            stacklevel=stacklevel,
        )


def decomposition_of(
    complex: "Complex", a: Cochain, found: tuple[list[Floats], Floats, float], tol: float
) -> HodgeDecomposition:
    parts, shares, residual = found
    warn_if_inexact(residual, tol, stacklevel=4)
    parts = [shaped_like(a.values, part) for part in parts]
    shares = shares[0] if a.values.ndim == 1 else shares
    return HodgeDecomposition(complex, a.degree, parts, shares, residual)


def solution_of(
    complex: "Complex",
    f: Cochain,
    found: tuple[Floats, float, int, float],
    tol: float,
    stacklevel: int = 3,
) -> Solution:
    values, residual, iterations, incompatibility = found
    warn_if_inexact(residual, tol, stacklevel + 1)
    if incompatibility > 1e-2:
        warnings.warn(
            f"the problem has no solution, so the harmonic part of its data ({incompatibility:.0%} "
            "of their norm) was left out. In degree 0, balance the sources and the flux of each "
            "component, or give it a Dirichlet vertex.",
            RuntimeWarning,
            stacklevel=stacklevel,
        )
    return Solution(
        complex,
        f.degree,
        shaped_like(f.values, values),
        residual=residual,
        iterations=iterations,
        incompatibility=incompatibility,
    )
