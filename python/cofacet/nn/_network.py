"""What the classifier and the regressor share."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import validation as checks  # type: ignore[import-untyped]

from cofacet import _core
from cofacet._arguments import as_real, as_seed
from cofacet._calculus.cochain import Cochain, as_columns
from cofacet._estimator import Estimator
from cofacet.nn._boxes import Boxes
from cofacet.nn._data import Floats, Weights, as_row_weights
from cofacet.nn._expr import Expr, input
from cofacet.nn._layers import dense, relu
from cofacet.nn._lens import Lens, Para, as_para
from cofacet.nn._losses import weighted
from cofacet.nn._model import as_count, train
from cofacet.nn._net import check_names, fed_names
from cofacet.nn._optimizers import Optimizer, adam, as_optimizer
from cofacet.nn._typed import expanded, feed_for

Data = dict[str, Any]

_BATCH_SIZE = 200
_HIDDEN_WIDTH = 100
_FEW_NUMBERS = 5000


class Network(Estimator):
    """A net as a scikit-learn estimator. Its subclasses say what the targets are."""

    def __init__(
        self,
        net: Lens | Para | None = None,
        *,
        loss: Lens | None = None,
        optimizer: Optimizer | None = None,
        max_iter: int = 200,
        batch_size: int | str | None = "auto",
        shuffle: bool = True,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 10,
        tol: float = 1e-4,
        warm_start: bool = False,
        dtype: Any = "auto",
        random_state: Any = 0,
    ) -> None:
        self.net = net
        self.loss = loss
        self.optimizer = optimizer
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.shuffle = shuffle
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.tol = tol
        self.warm_start = warm_start
        self.dtype = dtype
        self.random_state = random_state

    @abstractmethod
    def _learn_targets(self, y: Any) -> int:
        """Note what they are, and return the columns that the net must give."""

    @abstractmethod
    def _targets(self, y: Any) -> NDArray[Any]:
        """Return them as the loss takes them."""

    @abstractmethod
    def _default_loss(self) -> Lens: ...

    def _scores(self, output: Expr, found: int, needed: int) -> Expr:
        if found != needed:
            raise ValueError(
                f"net gives {found} columns, but y calls for {needed}. "
                f"End it with a layer of width {needed}."
            )
        return output

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        validation: Any = None,
        **contexts: Any,
    ) -> Self:
        """Train on `X`, dense or sparse, with each context of the net as a keyword.

        `validation` is ``(X, y)``, ``(X, y, contexts)``, or on a graph just other labels for the
        same rows. Its loss is recorded after each epoch, and decides `early_stopping`.
        """
        previous = getattr(self, "model_", None) if self.warm_start else None
        self.__dict__.pop("model_", None)  # A fit that fails leaves it unfitted.
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        given = X
        X, needed = self._features(X, reset=True), self._learn_targets(y)
        data = {"X": X, "y": self._targets(y)}
        checks.check_consistent_length(X, data["y"])
        if sample_weight is not None:
            data["sample_weight"] = as_row_weights(sample_weight, X.shape[0])

        output, contexts, by_rows = self._output(X, _if_cochain(given, X), contexts, needed)
        seed = as_seed("random_state", self.random_state)
        held = None if validation is None else self._validation(validation, data)
        if self.early_stopping and held is None:
            data, held = self._split(data, by_rows, seed)
        batch_size = self._batch_size(data["X"].shape[0], by_rows)
        default = adam(0.01 if batch_size is None else 0.001)
        patience = as_count("n_iter_no_change", self.n_iter_no_change)
        self.model_ = train(
            self._loss_of(output, "sample_weight" in data),
            data | contexts,
            output=output,
            optimizer=default if self.optimizer is None else self.optimizer,
            max_iter=self.max_iter,
            batch_size=batch_size,
            shuffle=self.shuffle,
            validation=held,
            patience=patience if self.early_stopping else None,
            tol=self.tol,
            weights=None if previous is None else previous.weights,
            seed=seed,
            dtype=self._dtype(X),
        )
        self.batch_size_ = batch_size
        self.n_iter_ = len(self.model_.losses)
        return self

    @property
    def weights_(self) -> Weights:
        """The fitted weights, by name."""
        return self.model_.weights

    @property
    def loss_curve_(self) -> Floats:
        """The training loss of each epoch."""
        return self.model_.losses

    @property
    def validation_losses_(self) -> Floats:
        """The loss on the validation rows after each epoch."""
        return self.model_.validation_losses

    def _features(self, X: Any, reset: bool) -> Any:
        X = self._validate(as_columns(X.values) if isinstance(X, Cochain) else X, reset)
        X = X.tocsr() if hasattr(X, "tocsr") else X
        checks.assert_all_finite(X, input_name="X")
        return X

    def _output(self, X: Any, typed: Any, contexts: Data, needed: int) -> tuple[Expr, Data, bool]:
        """Return the net applied to the input, its contexts, and whether it takes any rows."""
        default = dense(_HIDDEN_WIDTH) >> relu >> dense(needed)
        model = as_para("net", default if self.net is None else self.net)
        if (model.n_inputs, model.n_outputs) != (1, 1):
            raise ValueError(f"net must have one input and one output, got {model!r}.")
        output = model(input("X"))
        net = _core.Net([output.core])
        contexts = expanded(net, {"X": typed} | contexts)
        del contexts["X"]
        check_names("context", contexts, [name for name in fed_names(net) if name != "X"])
        shape = net.shapes(feed_for(net, {"X": X} | contexts))[net.outputs()[0]]
        if shape.rows != X.shape[0]:
            raise ValueError(
                f"net must give a row for each of the {X.shape[0]} rows of X, got {shape.rows}. "
                "After images or sequences, use nn.flatten."
            )
        try:
            net.shapes(feed_for(net, {"X": X[: min(2, X.shape[0] - 1) or 1]} | contexts))
            by_rows = not contexts
        except ValueError:
            if isinstance(self.batch_size, int) and 0 < self.batch_size < X.shape[0]:
                raise ValueError(
                    f"batch_size is {self.batch_size}, but this net needs all {X.shape[0]} rows at "
                    "once, as one on a graph does. Use batch_size=None."
                ) from None
            by_rows = False
        return self._scores(output, shape.cols, needed), contexts, by_rows

    def _loss_of(self, output: Expr, has_weights: bool) -> Expr:
        loss = self._default_loss() if self.loss is None else self.loss
        if not isinstance(loss, Lens) or (loss.n_inputs, loss.n_outputs) != (2, 1):
            raise ValueError(f"loss must be a Lens from (prediction, y) to a number, got {loss!r}.")
        inputs = [output, input("y")] + [input("sample_weight")] * has_weights
        total: Expr = (weighted(loss) if has_weights else loss)(*inputs)
        return total

    def _dtype(self, X: Any) -> Any:
        if not (isinstance(self.dtype, str) and self.dtype == "auto"):
            return self.dtype
        return "float64" if X.shape[0] * X.shape[1] < _FEW_NUMBERS else "float32"

    def _batch_size(self, rows: int, by_rows: bool) -> int | None:
        if self.batch_size != "auto":
            return None if self.batch_size is None else as_count("batch_size", self.batch_size)
        whole = self.optimizer is not None and as_optimizer(self.optimizer).rule == "lbfgs"
        return _BATCH_SIZE if by_rows and not whole and rows > _BATCH_SIZE else None

    def _validation(self, validation: Any, data: Data) -> Data:
        # A list of labels holds no matrix.
        if isinstance(validation, list) and validation and np.ndim(validation[0]) == 2:
            validation = tuple(validation)
        if not isinstance(validation, tuple):
            held = {"y": self._targets(validation)}
        elif len(validation) in (2, 3):
            X, y, *contexts = validation
            held = {"X": self._features(X, reset=False), "y": self._targets(y), **dict(*contexts)}
        else:
            raise ValueError(
                "validation must be (X, y), (X, y, contexts) or an array of labels, "
                f"got a tuple of {len(validation)}."
            )
        checks.check_consistent_length(held.get("X", data["X"]), held["y"])
        if not self._labelled(held["y"]).any():
            raise ValueError("validation has no labelled row.")
        if "sample_weight" in data:
            held["sample_weight"] = np.ones(len(held["y"]))
        return held

    def _split(self, data: Data, by_rows: bool, seed: int) -> tuple[Data, Data]:
        """Hold out some labelled rows. Where rows depend on each other, only their labels go."""
        fraction = as_real("validation_fraction", self.validation_fraction)
        weights = data.get("sample_weight", np.ones(len(data["y"])))
        rows = np.flatnonzero(self._labelled(data["y"]) & (weights > 0))
        if not 0 < fraction < 1 or len(rows) < 2:
            raise ValueError(
                "early_stopping needs a validation_fraction between 0 and 1 and 2 labelled "
                f"samples, got {fraction} and n_samples={len(rows)}."
            )
        size = np.clip(round(fraction * len(rows)), 1, len(rows) - 1)
        held = np.zeros(len(weights), bool)
        held[np.random.default_rng(seed).choice(rows, size, replace=False)] = True
        if by_rows:
            kept = {name: value[~held] for name, value in data.items()}
            return kept, {name: value[held] for name, value in data.items()}
        return data | {"sample_weight": weights * ~held}, {"sample_weight": weights * held}

    def _labelled(self, targets: NDArray[Any]) -> NDArray[np.bool_]:
        return np.ones(len(targets), bool)

    def _evaluate(self, X: Any, contexts: Data) -> Floats:
        checks.check_is_fitted(self)
        feed = self.model_._feed([_if_cochain(X, self._features(X, reset=False))], contexts)
        output = self.model_._evaluate(feed, max(self.batch_size_, 256) if self.batch_size_ else 0)
        if len(rows := np.flatnonzero(~np.isfinite(output).all(axis=1))):
            raise ValueError(
                f"the net's output is not finite in row {rows[0]}. "
                "Check X and the contexts for NaN or huge values."
            )
        return output

    def _boxes(self, depth: int = 1) -> Boxes:
        if self.__sklearn_is_fitted__():
            return self.model_._boxes(depth)
        return as_para("net", self.net)._boxes(depth)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _if_cochain(given: Any, checked: Any) -> Any:
    """A cochain stays one, so that its degree is checked too."""
    return given if isinstance(given, Cochain) else checked
