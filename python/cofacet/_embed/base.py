"""What the estimators that embed rows have in common."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import (  # type: ignore[import-untyped]
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags  # type: ignore[import-untyped]

from cofacet._arguments import as_floats, is_sparse
from cofacet._estimator import Estimator

Floats = NDArray[np.float64]


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    """An estimator whose `_fit` sets `embedding_`."""

    embedding_: Floats
    random_state: Any

    def fit(self, X: Any, y: object = None) -> Self:
        """Embed the rows of `X`: points of shape (n, d), or their distances."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        """Fit, and return `embedding_`."""
        self._fit(X)
        return self.embedding_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        distances = self._takes_distances()
        tags.input_tags.pairwise = tags.input_tags.positive_only = distances
        return tags

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])

    def _fit(self, X: Any) -> None:
        raise NotImplementedError

    def _takes_distances(self) -> bool:
        return getattr(self, "metric", None) == "precomputed"

    def _rows_to_fit(self, X: Any) -> Any:
        """Check the shape of the input, which may also be a condensed matrix of distances."""
        if not (self._takes_distances() and not is_sparse(X) and np.asarray(X).ndim == 1):
            return self._validate(X, reset=True)
        condensed = as_floats("X", X)
        self.n_features_in_ = round((1 + (1 + 8 * len(condensed)) ** 0.5) / 2)
        self.__dict__.pop("feature_names_in_", None)
        return condensed


def anchor_columns(distances: Any, anchors: NDArray[np.int64] | None) -> NDArray[np.floating]:
    """Return the distances to the anchors, or to all rows. Absent ones become infinite."""
    if not is_sparse(distances):
        return as_floats("X", distances if anchors is None else distances[:, anchors])
    entries = (distances if anchors is None else distances.tocsc()[:, anchors]).tocoo()
    dense = np.full(entries.shape, np.inf)
    dense[entries.row, entries.col] = entries.data
    return dense


def as_points(X: Any) -> NDArray[np.floating]:
    """Return new points for the core."""
    if is_sparse(X):
        raise ValueError("X is sparse, but the fit was to points. Pass X.toarray().")
    return as_floats("X", X)
