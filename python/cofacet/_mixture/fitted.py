"""Between a mixture's fitted attributes and the core."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError  # type: ignore[import-untyped]
from sklearn.utils.validation import validate_data  # type: ignore[import-untyped]

from .. import _core
from .._arguments import as_floats
from .._estimator import Estimator
from .settings import choice_number, covariance_shape

_SELECTION = ("n_components", "score", "bic", "aic", "admissible")
_PARAMETERS = ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_")
_SOMETIMES_KEPT = (
    "_unrounded",
    *("labels_", "noise_score_", "outliers_", "visits_", "selection_"),
    *("expressiveness_", "expressiveness_mean_", "expressiveness_std_"),
)


def has_rows(chunk: Any) -> bool:
    return bool(np.shape(chunk)[:1] != (0,))


class FittedMixture(Estimator):
    """The attributes are the state, so those that a caller sets by hand take effect."""

    covariance_type: str

    def _rows(self, X: Any, reset: bool = False) -> NDArray[np.floating]:
        # For a thousand rows, scikit-learn's checks would take longer than the work.
        is_plain = type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype.kind == "f"
        if is_plain and not hasattr(self, "feature_names_in_"):
            if reset:
                self.n_features_in_ = X.shape[1]
            if X.shape[1] == getattr(self, "n_features_in_", X.shape[1]):
                return as_floats("X", X)
        given = as_floats("X", X) if np.ma.isMaskedArray(X) else X
        checks = {"dtype": [np.float64, np.float32], "order": "C", "ensure_all_finite": False}
        return as_floats("X", validate_data(self, given, reset=reset, **checks))

    def _mixture(self, from_covariances: bool = False, whole: bool = False) -> _core.Mixture:
        known = vars(self) | {
            name: values
            for name, values in vars(self).get("_unrounded", {}).items()
            if np.array_equal(_rounded(values), vars(self).get(name, ()))
        }
        cholesky, covariances = known.get("precisions_cholesky_"), known.get("covariances_")
        if not ("means_" in known and "weights_" in known) or cholesky is covariances is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        if from_covariances and covariances is not None:
            cholesky = None
        elif cholesky is not None and not whole:
            covariances = None
        return _core.Mixture(
            choice_number(self, "covariance_type"),
            _flat(known["weights_"]),
            np.ascontiguousarray(known["means_"], np.float64),
            _flat(covariances),
            _flat(cholesky),
            known.get("noise_weight_", 0.0),
            known.get("noise_widths_"),
            known.get("noise_centre_"),
        )

    def _in_precision(self, values: NDArray[np.float64], *given: Any) -> NDArray[np.floating]:
        """Round the values if the mixture and all that is given are float32."""
        are_single = (np.asarray(array).dtype == np.float32 for array in (self.means_, *given))
        return _rounded(values) if all(are_single) else values

    def _keep(self, fit: dict[str, Any], dtype: Any) -> None:
        self.weights_, self.means_ = fit["weights"], fit["means"]
        self.n_components_ = len(self.weights_)
        shape = covariance_shape(self.covariance_type, *self.means_.shape)
        self.covariances_ = fit["covariances"].reshape(shape)
        self.precisions_ = fit["precisions"].reshape(shape)
        self.precisions_cholesky_ = fit["precisions_cholesky"].reshape(shape)
        self.converged_, self.n_iter_ = fit["converged"], fit["n_iter"]
        self.lower_bound_, self.lower_bounds_ = fit["lower_bound"], fit["lower_bounds"].tolist()
        self.noise_weight_ = fit["noise_weight"]
        self.noise_widths_, self.noise_centre_ = fit["noise_widths"], fit["noise_centre"]
        self.noise_threshold_: float = -fit["outlier_density"]
        for name in _SOMETIMES_KEPT:
            self.__dict__.pop(name, None)
        if dtype == np.float32:
            # Rounded, a thin covariance may give other labels than the fit did, or not be positive.
            self._unrounded = {name: getattr(self, name) for name in _PARAMETERS}
            for name, values in self._unrounded.items():
                setattr(self, name, _rounded(values))
            del self._unrounded["precisions_"]
        if fit["trials"]:
            columns = map(np.array, zip(*fit["trials"], strict=True))
            self.selection_ = dict(zip(_SELECTION, columns, strict=True))
        if not len(fit["labels"]):
            return
        self.labels_: NDArray[np.int64] = fit["labels"]
        self.visits_ = fit["visits"]
        self.noise_score_ = np.negative(fit["log_densities"], out=fit["log_densities"])
        self.outliers_ = self.noise_score_ > self.noise_threshold_
        self.expressiveness_ = self.expressiveness_mean_ = fit["expressiveness"]
        self.expressiveness_std_ = np.zeros(len(self.labels_))
        if len(fit["expressiveness_std"]):
            self.expressiveness_mean_ = fit["expressiveness_mean"]
            self.expressiveness_std_ = fit["expressiveness_std"]


def _rounded(values: NDArray[np.floating]) -> NDArray[np.float32]:
    with np.errstate(over="ignore", under="ignore"):
        return values.astype(np.float32)


def _flat(values: Any) -> Any:
    return None if values is None else np.asarray(values, np.float64).ravel()
