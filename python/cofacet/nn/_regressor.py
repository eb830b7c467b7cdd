"""A net as a scikit-learn regressor."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin  # type: ignore[import-untyped]
from sklearn.utils import validation as checks  # type: ignore[import-untyped]

from cofacet.nn._data import Floats
from cofacet.nn._lens import Lens
from cofacet.nn._losses import mse
from cofacet.nn._network import Network


class Regressor(RegressorMixin, Network):  # type: ignore[misc]
    """A net that learns numbers: one for each row, or several.

    Its parameters and attributes are those of `Classifier`, with `mse` as the default loss. To
    leave rows of a graph without a target, give them a `sample_weight` of 0. Neither `X` nor `y`
    is scaled for you.

    Examples
    --------
    >>> from cofacet import nn
    >>> model = nn.Regressor(nn.dense(1), optimizer=nn.lbfgs()).fit([[0], [1], [2]], [1, 3, 5])
    >>> model.predict([[10]]).round(2).tolist()
    [21.0]
    """

    def predict(self, X: ArrayLike, **contexts: Any) -> Floats:
        """Return the predictions: a vector if the net gives one column."""
        predicted = self._evaluate(X, contexts)
        return predicted[:, 0] if predicted.shape[1] == 1 else predicted

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, **contexts: Any
    ) -> float:
        """Return the coefficient of determination."""
        from sklearn.metrics import r2_score  # type: ignore[import-untyped]

        return float(r2_score(y, self.predict(X, **contexts), sample_weight=sample_weight))

    def sample(self, start: ArrayLike, steps: int, **options: Any) -> Floats:
        """Continue sequences by feeding the predictions back; see `Model.sample`."""
        checks.check_is_fitted(self)
        return self.model_.sample(start, steps, **options)

    def _learn_targets(self, y: Any) -> int:
        self.n_outputs_ = int(checks.check_array(y, ensure_2d=False, input_name="y")[0].size)
        return self.n_outputs_

    def _targets(self, y: Any) -> NDArray[Any]:
        targets = checks.check_array(
            y, ensure_2d=False, dtype=[np.float64, np.float32], input_name="y"
        )
        if targets[0].size != self.n_outputs_:
            raise ValueError(
                f"validation has {targets[0].size} targets a row, but y has {self.n_outputs_}."
            )
        return np.reshape(targets, (len(targets), -1))

    def _default_loss(self) -> Lens:
        return mse

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
