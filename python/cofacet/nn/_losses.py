"""Losses: lenses from a prediction and its label to one number."""

from typing import Any

from cofacet import _core
from cofacet.nn._expr import apply_op
from cofacet.nn._lens import Lens


class Loss(Lens):
    """A built-in loss. As an expression it also takes a `sample_weight`, where 0 masks a row."""

    def __init__(self, op: str, description: str) -> None:
        self._hold(_core.Lens.loss(op))
        self.__doc__ = f"{description} It takes a `sample_weight`, where 0 masks a row."

    def __call__(self, *inputs: Any, sample_weight: Any = None, **keywords: Any) -> Any:
        if sample_weight is None:
            return super().__call__(*inputs, **keywords)
        return weighted(self)(*inputs, sample_weight, **keywords)

    def named(self, name: str) -> Any:
        return Lens.of(self.core).named(name)


def weighted(loss: Lens) -> Lens:
    """Return a built-in loss with the weights as a third input. It may have come from a file."""
    nodes = loss._net().nodes()
    op = nodes[-1].op
    if len(nodes) != 3 or op not in ("mse", "mae", "cross_entropy", "binary_cross_entropy"):
        raise ValueError(
            "loss must be a built-in one for sample_weight, or to hold out rows of a graph. "
            "Write a weighted loss of your own as an expression, and use nn.train."
        )
    return Lens(lambda z, y, weights: apply_op(op, z, y, weights))


mse = Loss("mse", "The mean squared error of (prediction, target).")
mae = Loss("mae", "The mean absolute error of (prediction, target).")
cross_entropy = Loss(
    "cross_entropy", "The mean cross-entropy of (scores before softmax, labels); -1 is no label."
)
binary_cross_entropy = Loss(
    "binary_cross_entropy",
    "The mean cross-entropy of (scores before sigmoid, targets from 0 to 1).",
)
