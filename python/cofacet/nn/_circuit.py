"""Boolean circuits: parametric lenses over Z2."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cofacet import _core
from cofacet._arguments import as_floats, as_integer
from cofacet._plural import count
from cofacet._progress import progress_bar
from cofacet._storage import Storable

Bits = NDArray[np.uint8]


class Circuit(Storable):
    """A Boolean circuit with parameter bits, which learns by its reverse derivative over Z2.

    Build one from the static methods with ``f >> g`` (in series) and ``f & g`` (side by side).
    A circuit never changes: `fit` returns another.

    Attributes
    ----------
    parameters : ndarray of uint8
        The parameter bits, those of `f` before those of `g`. They start at 0.
    mistakes : tuple of int
        For each epoch of the `fit` that made it, the rows that were wrong when it met them.

    Examples
    --------
    >>> from cofacet import nn
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> nn.Circuit.table(2).fit(X, [0, 1, 1, 0])(X).ravel().tolist()
    [0, 1, 1, 0]
    """

    def __init__(
        self, core: _core.Circuit, parameters: Any = None, mistakes: tuple[int, ...] = ()
    ) -> None:
        size = core.n_parameters
        self._core = core
        bits = np.zeros(size) if parameters is None else parameters
        self.parameters = _as_bits("parameters", np.reshape(bits, (1, -1)), size)[0]
        self.parameters.flags.writeable = False
        self.mistakes = mistakes

    @staticmethod
    def table(inputs: int, outputs: int = 1) -> "Circuit":
        """A look-up table with a parameter for each entry. It learns any function in one pass."""
        return Circuit(
            _core.Circuit.table(as_integer("inputs", inputs), as_integer("outputs", outputs))
        )

    @staticmethod
    def wires(inputs: int, sources: ArrayLike | None = None) -> "Circuit":
        """Output i is input ``sources[i]``, which copies, drops and permutes; by default, i."""
        inputs = as_integer("inputs", inputs)
        chosen = np.arange(inputs) if sources is None else np.ravel(sources)
        numbers = np.array([as_integer("each of sources", i) for i in chosen], np.int64)
        return Circuit(_core.Circuit.wires(inputs, numbers))

    @staticmethod
    def weights(width: int = 1) -> "Circuit":
        """No inputs; the outputs are `width` new parameters."""
        return Circuit(_core.Circuit.weights(as_integer("width", width)))

    @staticmethod
    def xor(width: int = 1) -> "Circuit":
        """Output i is input i XOR input ``width + i``."""
        return Circuit(_core.Circuit.gates_of(_core.GateKind.XOR, as_integer("width", width)))

    @staticmethod
    def and_(width: int = 1) -> "Circuit":
        """Output i is input i AND input ``width + i``."""
        return Circuit(_core.Circuit.gates_of(_core.GateKind.AND, as_integer("width", width)))

    @staticmethod
    def not_(width: int = 1) -> "Circuit":
        """Output i is NOT input i."""
        return Circuit(_core.Circuit.gates_of(_core.GateKind.NOT, as_integer("width", width)))

    @property
    def n_inputs(self) -> int:
        """The number of bits that go in."""
        return self._core.n_inputs

    @property
    def n_outputs(self) -> int:
        """The number of bits that come out."""
        return self._core.n_outputs

    def __rshift__(self, other: "Circuit") -> "Circuit":
        if not isinstance(other, Circuit):
            return NotImplemented
        return Circuit(self._core.then(other._core), np.append(self.parameters, other.parameters))

    def __and__(self, other: "Circuit") -> "Circuit":
        if not isinstance(other, Circuit):
            return NotImplemented
        return Circuit(self._core.beside(other._core), np.append(self.parameters, other.parameters))

    def with_parameters(self, parameters: ArrayLike) -> "Circuit":
        """Return the same gates with other parameter bits."""
        return Circuit(self._core, parameters)

    def forward(self, X: ArrayLike) -> Bits:
        """Return the (n, n_outputs) bits for the (n, n_inputs) bits `X`."""
        X = _as_bits("X", X, self.n_inputs)
        bits = self._core.forward(self.parameters, X.ravel(), len(X))
        return bits.reshape(len(X), self.n_outputs)

    __call__ = forward

    def reverse(self, X: ArrayLike, dy: ArrayLike) -> tuple[Bits, Bits]:
        """Carry changes of the outputs back, to the parameters and to the inputs, row by row."""
        X, dy = _as_bits("X", X, self.n_inputs), _as_bits("dy", dy, self.n_outputs)
        dp, dx = self._core.reverse(self.parameters, X.ravel(), dy.ravel(), len(X))
        return dp.reshape(len(X), len(self.parameters)), dx.reshape(X.shape)

    def fit(self, X: ArrayLike, y: ArrayLike, *, max_iter: int = 1) -> "Circuit":
        """Learn from the rows in order, one at a time, and return the trained circuit.

        It stops after `max_iter` passes, or after one without a mistake.
        """
        X, y = _as_bits("X", X, self.n_inputs), _as_bits("y", y, self.n_outputs)
        epochs = as_integer("max_iter", max_iter)
        with progress_bar() as progress:
            bits, mistakes = self._core.train(
                self.parameters, X.ravel(), y.ravel(), len(X), epochs, progress
            )
        return Circuit(self._core, bits, tuple(mistakes.tolist()))

    def __repr__(self) -> str:
        sizes = self.n_inputs, self.n_outputs, len(self.parameters)
        return f"Circuit({', '.join(map(count, sizes, ['input', 'output', 'parameter']))})"

    def _state(self) -> dict[str, Any]:
        return {
            "inputs": self.n_inputs,
            "gates": self._core.gates(),
            "outputs": self._core.outputs(),
            "parameters": self.parameters,
            "mistakes": self.mistakes,
        }

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        bits = state["parameters"]
        core = _core.Circuit(state["inputs"], len(bits), state["gates"], state["outputs"])
        return cls(core, bits, tuple(state["mistakes"]))


def _as_bits(name: str, values: Any, width: int) -> Bits:
    array = as_floats(name, values)
    if array.ndim == 1 and width == 1:
        array = array[:, None]
    if array.ndim != 2 or array.shape[1] != width:
        raise ValueError(f"{name} must have shape (n, {width}), got {array.shape}.")
    if len(wrong := np.argwhere((array != 0) & (array != 1))):
        row, column = wrong[0]
        raise ValueError(
            f"{name} must hold only 0 and 1, got {array[row, column]} in row {row}. "
            "Threshold it first."
        )
    return array.astype(np.uint8)
