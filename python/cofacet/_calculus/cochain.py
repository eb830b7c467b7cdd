"""Values on the cells of a complex."""

import numbers
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from cofacet import _core
from cofacet._arguments import as_floats
from cofacet._calculus.expressions import Space, expression, is_expression
from cofacet._plural import count
from cofacet._storage import Storable

if TYPE_CHECKING:
    from cofacet._complex import Complex
    from cofacet.nn import Expr

Floats = NDArray[np.float64]


class Cochain(Storable):
    """Values on the cells of one degree, which are integrals over them. See `Complex.cochain`.

    Cochains of one type add and subtract, and numbers scale them.

    Attributes
    ----------
    complex : Complex
    degree : int
    dual : bool
        A dual cochain has a row for each cell of degree ``complex.dim - degree``.
    values : ndarray of shape (cells,) or (cells, channels)
        In the order and orientation of ``complex.cells``. For your own, see `on`.
    """

    # So that `array * cochain` comes here rather than being taken apart by NumPy.
    __array_priority__ = 100

    def __init__(self, complex: "Complex", degree: int, values: Floats, dual: bool = False) -> None:
        self.complex, self.degree, self.dual = complex, degree, dual
        self.values: Floats = np.asarray(values, np.float64)

    @property
    def channels(self) -> int:
        """The number of values on each cell."""
        return int(as_columns(self.values).shape[1])

    def on(self, cells: Any) -> Floats:
        """Return the values on `cells`, lists of vertices, in their order and orientation."""
        found, _ = self.complex._listed(self._type.cell_degree, cells)
        return shaped_like(self.values, _core.values_on_cells(self._arrays, found))

    def __add__(self, other: "Cochain") -> "Cochain":
        return NotImplemented if is_expression(other) else self._combine(np.add, other)

    def __radd__(self, other: Any) -> "Cochain":
        # Python's `sum` starts from 0.
        return self if isinstance(other, int) and other == 0 else self + other

    def __sub__(self, other: "Cochain") -> "Cochain":
        return NotImplemented if is_expression(other) else self._combine(np.subtract, other)

    def __neg__(self) -> "Cochain":
        return self._holding(-self.values)

    def __mul__(self, factor: float) -> "Cochain":
        if is_expression(factor):
            return NotImplemented
        if not isinstance(factor, numbers.Real):
            raise TypeError("Only a number scales a cochain. Two cochains multiply by K.wedge.")
        if not np.isfinite(float(factor)):
            raise ValueError(f"a cochain's factor must be finite, got {factor}.")
        return self._holding(self.values * float(factor))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Cochain":
        return NotImplemented if is_expression(divisor) else self * (1 / divisor)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def __repr__(self) -> str:
        parts = [f"degree {self.degree}", count(len(self.values), "cell")]
        if self.values.ndim == 2:
            parts.append(count(self.channels, "channel"))
        return f"Cochain({'dual' if self.dual else 'primal'}, {', '.join(parts)})"

    @property
    def _type(self) -> "_core.CochainType":
        return self.complex._type(self.degree, self.dual)

    @property
    def _arrays(self) -> tuple["_core.CochainType", Floats]:
        """Its form as an argument of the core."""
        return self._type, as_columns(as_values("values", self.values))

    def _as_expr(self) -> "Expr":
        space = Space(self.complex, self.degree, self.dual)
        return expression(_core.known_cochain(self._arrays), space)

    def _holding(self, values: Floats) -> "Cochain":
        """Return a cochain of the same type."""
        return Cochain(self.complex, self.degree, values, self.dual)

    def _combine(self, operation: np.ufunc, other: "Cochain") -> "Cochain":
        if not isinstance(other, Cochain):
            raise TypeError(
                f"A cochain adds only to a cochain, got a {type(other).__name__}. "
                "Wrap values with K.cochain, or work on .values."
            )
        _core.require_same_type("the left term is", [self._type], "the right is", [other._type])
        if self.channels != other.channels:
            raise ValueError(
                f"the left term has {count(self.channels, 'channel')}, but the right has "
                f"{other.channels}."
            )
        return self._holding(operation(self.values, other.values.reshape(self.values.shape)))

    def _state(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        result = cls(**state)
        _core.require_values(result._arrays)
        return result


def as_cochain(name: str, value: Any) -> Cochain:
    if not isinstance(value, Cochain):
        raise ValueError(
            f"{name} must be a cochain, got a {type(value).__name__}. "
            "Make one with K.cochain(degree, values)."
        )
    return value


def as_values(name: str, values: ArrayLike) -> Floats:
    """Return an array-like of shape (rows,) or (rows, channels) as float64, copied if need be."""
    array = as_floats(name, values).astype(np.float64, copy=False)
    if array.ndim not in (1, 2) or 0 in array.shape[1:]:
        raise ValueError(
            f"{name} must have shape (cells,) or (cells, channels), got shape {array.shape}."
        )
    return array


def as_columns(values: Floats) -> Floats:
    """Return values as the matrix that the core takes."""
    return values[:, np.newaxis] if values.ndim == 1 else values


def shaped_like(given: Floats, columns: Floats) -> Floats:
    """Undo `as_columns` for a result, if the values `given` had no axis of channels."""
    return columns[:, 0] if given.ndim == 1 else columns
