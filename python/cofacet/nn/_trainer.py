"""Training step by step, with several optimisers."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from cofacet import _core
from cofacet._arguments import as_choice, as_seed
from cofacet.nn._data import Weights, as_feed, as_precision, as_weights, index_names
from cofacet.nn._expr import Expr
from cofacet.nn._model import Model, as_core
from cofacet.nn._net import check_names, fed_names
from cofacet.nn._optimizers import Optimizer, as_optimizer
from cofacet.nn._typed import feed_for


class Objective(NamedTuple):
    """A loss, its optimiser, and the names of the layers or weights it may change; None is all."""

    loss: Expr
    optimizer: Optimizer
    trains: str | Sequence[str] | None = None


class Trainer:
    """Several optimisers that take turns on one set of weights, in a loop that you write.

    Parameters
    ----------
    objectives : dict of str to Objective
    data : dict, optional
        The inputs and contexts that are the same in every step.
    weights, seed, dtype
        As in `train`.

    Examples
    --------
    >>> from cofacet import nn
    >>> centre = nn.weight(1, 1, name="centre", init="zeros")
    >>> loss = ((nn.input("x") - centre) ** 2).mean()
    >>> trainer = nn.Trainer({"fit": nn.Objective(loss, nn.descent(0.5))})
    >>> trainer.step("fit", x=[2.0, 4.0]), trainer.weights["centre"].tolist()
    (10.0, [[3.0]])
    """

    def __init__(
        self,
        objectives: Mapping[str, Objective],
        data: Mapping[str, Any] | None = None,
        *,
        weights: Mapping[str, ArrayLike] | None = None,
        seed: int | None = 0,
        dtype: Any = "float32",
    ) -> None:
        if not (isinstance(objectives, Mapping) and objectives) or not all(
            isinstance(objective, Objective) for objective in objectives.values()
        ):
            raise ValueError(f"objectives must be a dict of nn.Objective, got {objectives!r}.")
        self._names = list(objectives)
        self._losses = [as_core("loss", objective.loss) for objective in objectives.values()]
        net = _core.Net(self._losses)
        self._handles = net.handles()
        self._fed, self._indices = fed_names(net), index_names(net)
        feed, start = feed_for(net, {} if data is None else data), as_weights(weights)
        check_names("input or context", feed, self._fed)
        check_names("parameter", start, net.names("parameter"))
        players = [
            _core.Player(place, as_optimizer(optimizer).core, _chosen(trains, net))
            for place, (_, optimizer, trains) in enumerate(objectives.values())
        ]
        options = _core.PlanOptions()
        options.seed, options.precision = as_seed("seed", seed), as_precision(dtype)
        self._dtype = dtype
        self._core = _core.JointTrainer(net, players, feed, options, start)
        self._lock = threading.Lock()

    def step(self, objective: str, /, **batch: Any) -> float:
        """Take one step on these inputs, and return the loss before it."""
        player = self._names.index(as_choice("objective", objective, self._names))
        check_names("input or context", batch, self._fed)
        feed = as_feed(batch, self._indices)
        with self._lock:
            return self._core.step(player, feed)

    @property
    def weights(self) -> Weights:
        """A copy of the weights that the steps so far have read."""
        with self._lock:
            return self._core.weights()

    def model(self, output: Expr) -> Model:
        """Return an expression in the same weights, with their present values."""
        # Behind the losses, its parameters get the names that they have here.
        named = _core.Net([*self._losses, as_core("output", output)]).expressions()[-1]
        return Model(Expr(named), self.weights, dtype=self._dtype)

    def __repr__(self) -> str:
        return f"Trainer({', '.join(self._names)})"


def _chosen(trains: str | Sequence[str] | None, net: _core.Net) -> list[str]:
    if trains is None:
        return []
    names = [trains] if isinstance(trains, str) else list(trains)
    if not names:
        raise ValueError("trains must name at least one layer or weight, or be None for all.")
    known = [
        name[:end]
        for name in net.names("parameter")
        for end, letter in enumerate(name + ".")
        if letter in "./"
    ]
    check_names("layer or weight", names, dict.fromkeys(known))
    return names
