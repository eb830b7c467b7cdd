"""Linear maps between cochains."""

import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from cofacet import _core as core
from cofacet._calculus.cochain import (
    Cochain,
    Floats,
    as_cochain,
    as_columns,
    as_values,
    shaped_like,
)
from cofacet._calculus.expressions import applied, expression, is_expression
from cofacet._labelled import as_degree
from cofacet._progress import progress_bar
from cofacet._storage import Storable

if TYPE_CHECKING:
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator

    from cofacet._complex import Complex
    from cofacet.nn import Expr


class CochainType(NamedTuple):
    """What an operator takes or gives."""

    degree: int
    dual: bool = False


class Operator(Storable):
    """A linear map between the cochains of a complex, such as ``K.d(0)`` or ``K.laplacian(1)``.

    ``A(a)`` applies it to each channel. ``A + B``, ``2 * A``, ``A @ B``, ``A.T`` and `blocks` make
    others, and raise a ValueError that names both sides if the types do not fit.

    Attributes
    ----------
    complex : Complex

    Examples
    --------
    >>> import cofacet as cf
    >>> K = cf.Complex([[0, 1], [1, 2]])
    >>> A = K.codifferential(1) @ K.d(0) + 2 * K.identity(0)
    >>> A(K.cochain(0, [1, 0, 0])).values.tolist()
    [3.0, -1.0, 0.0]
    """

    # So that `numpy.float64(2) * operator` comes here rather than being taken apart by NumPy.
    __array_ufunc__ = None
    dtype = np.dtype(np.float64)

    complex: "Complex"
    _core: core.Operator
    # How to make it again, if it has no matrix to save.
    _recipe: list[Any] | None

    def __init__(self, complex: "Complex", matrix: Any, source: Any, target: Any) -> None:
        """Give a sparse or dense `matrix` types: each a degree, or a list of `(degree, dual)`."""
        from scipy.sparse import coo_array, issparse

        def types(given: Any) -> list[core.CochainType]:
            pairs = given if np.iterable(given) else [(given, False)]
            try:
                made = [complex._type(as_degree(k, -1000), bool(dual)) for k, dual in pairs]
            except (TypeError, ValueError):
                raise ValueError(
                    f"source and target are each a degree or a list of (degree, dual), got {given}."
                ) from None
            for kind in made:
                core.require_type(kind)
            return made

        table: Any = matrix if issparse(matrix) else as_columns(as_values("matrix", matrix))
        entries = coo_array(table)
        values = as_values("matrix", entries.data)
        if entries.ndim != 2 or not np.isfinite(values).all():
            raise ValueError("matrix must have two axes, and finite entries.")
        rows, cols = (np.ascontiguousarray(at, np.int32) for at in (entries.row, entries.col))
        self.complex, self._recipe = complex, None
        self._core = core.Operator.from_coordinates(
            types(source), types(target), entries.shape, rows, cols, values
        )

    @classmethod
    def blocks(cls, rows: Sequence[Sequence["Operator | None"]]) -> Self:
        """Join rows of operators on one complex into an operator on stacked cochains.

        None is a block of zeros. It takes a cochain for each column, and gives one for each row.
        """
        try:
            grid = [list(row) for row in rows]
        except TypeError:
            grid = []
        given = [block for row in grid for block in row if block is not None]
        if not given or not all(isinstance(block, Operator) for block in given):
            raise ValueError(
                "rows must be lists of operators and None, such as [[A, None], [B, C]]."
            )
        first = given[0].complex
        for block in given:
            own, other = [first._type(0)], [block.complex._type(0)]
            core.require_same_type("one block's vertices hold", own, "another's", other)
        return cls._make(first, "blocks", grid)

    @property
    def source(self) -> tuple[CochainType, ...]:
        """The `(degree, dual)` of each cochain that it takes: just one, except for blocks."""
        return tuple(CochainType(kind.degree, kind.dual) for kind in self._core.source)

    @property
    def target(self) -> tuple[CochainType, ...]:
        """The same for what it gives."""
        return tuple(CochainType(kind.degree, kind.dual) for kind in self._core.target)

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of its matrix."""
        return _rows(self._core.target), _rows(self._core.source)

    @property
    def is_sparse(self) -> bool:
        """Whether it has a `matrix`. It has none if it inverts a mass that is not diagonal."""
        return self._core.is_sparse

    @property
    def matrix(self) -> "csr_array[np.float64]":
        """A copy of its sparse matrix. Unless it `is_sparse`, use `as_linear_operator`."""
        return to_scipy(self._core.matrix())

    @property
    def T(self) -> Self:
        """The transpose, from the target to the source."""
        return self._make(self.complex, "transpose", self)

    def adjoint(self) -> Self:
        """Return the adjoint in the metric of its complex: ``<A a, b> = <a, A.adjoint() b>``."""
        return self._make(self.complex, "adjoint", self.complex, self)

    def matvec(self, values: ArrayLike) -> Floats:
        """Apply it to bare values of shape (columns,) or (columns, channels)."""
        return self._apply(values, transposed=False)

    def rmatvec(self, values: ArrayLike) -> Floats:
        """Apply the transpose to bare values."""
        return self._apply(values, transposed=True)

    def as_linear_operator(self) -> "LinearOperator[np.float64]":
        """Return it in the form that SciPy's iterative solvers take."""
        from scipy.sparse.linalg import LinearOperator

        maps: dict[str, Any] = {"matvec": self.matvec, "matmat": self.matvec}
        maps |= {"rmatvec": self.rmatvec, "rmatmat": self.rmatvec}
        return LinearOperator(self.shape, dtype=np.float64, **maps)

    def toarray(self) -> Floats:
        """Return its dense matrix. Unless it `is_sparse`, that takes a solve for each column."""
        if self.is_sparse:
            return self.matrix.toarray()
        return self.matvec(np.eye(self.shape[1])) if self.shape[1] else np.zeros(self.shape)

    def __call__(self, *cochains: "Cochain | Expr") -> Any:
        """Apply it to a cochain for each type of `source`; several results come as a tuple.

        Applied to expressions, such as `Complex.unknown` gives, it returns others.
        """
        if any(map(is_expression, cochains)):
            return applied(self, cochains)
        given = [as_cochain("the argument of an operator", a) for a in cochains]
        types = [a._type for a in given]
        core.require_same_type("the operator takes", self._core.source, "got", types)
        if len(shapes := {a.values.shape[1:] for a in given}) > 1:
            raise ValueError(f"the cochains must have the same channels, got {sorted(shapes)}.")
        stacked = given[0].values if len(given) == 1 else np.concatenate([a.values for a in given])
        targets = self._core.target
        parts = np.split(
            self.matvec(stacked), np.cumsum([kind.rows for kind in targets[:-1]], dtype=int)
        )
        results = tuple(
            self.complex._cochain(kind.degree, part, kind.dual)
            for kind, part in zip(targets, parts, strict=True)
        )
        return results[0] if len(results) == 1 else results

    @overload
    def __matmul__(self, other: "Operator") -> Self: ...
    @overload
    def __matmul__(self, other: Cochain) -> Cochain: ...
    @overload
    def __matmul__(self, other: "Expr") -> "Expr": ...
    @overload
    def __matmul__(self, other: ArrayLike) -> Floats: ...
    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, Operator):
            return self._make(self.complex, "product", self, other)
        if hasattr(other, "tocsr"):
            raise ValueError(
                "a sparse matrix has no degrees, so an operator cannot compose with it. Multiply "
                "A.matrix by it, or wrap it as cf.Operator(K, matrix, source, target)."
            )
        is_typed = isinstance(other, Cochain) or is_expression(other)
        return self(other) if is_typed else self.matvec(other)

    def __add__(self, other: "Operator") -> Self:
        if not isinstance(other, Operator):
            raise TypeError(
                "Only an operator adds to an operator. To shift, add c * K.identity(k)."
            )
        return self._make(self.complex, "sum", self, other)

    def __radd__(self, other: Any) -> Self:
        # Python's `sum` starts from 0.
        return self if isinstance(other, int) and other == 0 else self + other

    def __sub__(self, other: "Operator") -> Self:
        return self + -other

    def __neg__(self) -> Self:
        return self * -1

    def __mul__(self, factor: float) -> Self:
        if not isinstance(factor, numbers.Real):
            raise TypeError("Only a number scales an operator. Compose and apply with @.")
        return self._make(self.complex, "multiple", self, float(factor))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Self:
        return self * (1 / divisor)

    def __repr__(self) -> str:
        return repr(self._core)

    def _as_datum(self) -> core.Datum:
        return core.operator_datum(self._core)

    def _as_expr(self) -> "Expr":
        return expression(core.operator_constant(self._core), None)

    def _apply(self, values: ArrayLike, transposed: bool) -> Floats:
        given = as_values("values", values)
        with progress_bar() as progress:
            return shaped_like(given, self._core.apply(as_columns(given), transposed, progress))

    @classmethod
    def _make(cls, complex: Any, name: str, *arguments: Any) -> Self:
        """Call the core's ``make_<name>``. A complex among the arguments stands for its metric."""
        with progress_bar() as progress:
            made = getattr(core, f"make_{name}")(progress, *map(_for_core, arguments))
        return cls._wrap(complex, made, [name, *arguments])

    @classmethod
    def _wrap(cls, complex: Any, made: core.Operator, recipe: list[Any]) -> Self:
        result = cls.__new__(cls)
        result.complex, result._core = complex, made
        result._recipe = None if made.is_sparse else recipe
        return result

    def _state(self) -> dict[str, Any]:
        if self._recipe is not None:
            return {"complex": self.complex, "recipe": self._recipe}
        types = [list(map(tuple, side)) for side in (self.source, self.target)]
        return {"complex": self.complex, "matrix": self._core.matrix(), "types": types}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        if "recipe" in state:
            return cls._make(state["complex"], *state["recipe"])
        matrix = to_scipy(state["matrix"])
        matrix.check_format()
        return cls(state["complex"], matrix, *state["types"])


def to_scipy(sparse: Any) -> "csr_array[np.float64]":
    """Wrap the core's sparse matrix without a copy."""
    from scipy.sparse import csr_array

    arrays, shape = sparse
    return csr_array(tuple(arrays), tuple(shape))


def _rows(types: list[core.CochainType]) -> int:
    return sum(kind.rows for kind in types)


def _for_core(argument: Any) -> Any:
    if isinstance(argument, Operator):
        return argument._core
    if isinstance(argument, list):
        return list(map(_for_core, argument))
    return getattr(argument, "_geometry", argument)
