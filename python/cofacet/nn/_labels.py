"""Class labels, some of which may be missing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import multiclass, validation  # type: ignore[import-untyped]


def find_classes(y: Any) -> NDArray[Any]:
    """Return the labels that occur. None is no label, nor is -1 unless one other number is left."""
    given = validation.column_or_1d(y, warn=True)
    present = given[_has_label(given)]
    if given.dtype == object:
        present = np.array(present.tolist())
    if present.dtype.kind not in "biuU":
        validation.assert_all_finite(present, input_name="y")
        multiclass.check_classification_targets(present)
    classes = np.unique(present)
    if len(classes) == 1 and given.dtype.kind in "if":
        return np.unique(given)
    return classes.astype(given.dtype) if present.dtype.kind == "U" else classes


def class_places(name: str, y: Any, classes: NDArray[Any]) -> NDArray[np.int64]:
    """Return each label's place among `classes`, or -1 for a row without one."""
    given, known = _read(y, classes)
    if len(new := given[known][~np.isin(given[known], classes)]):
        raise ValueError(f"{name} has the label {new.tolist()[0]!r}, which y has not.")
    places = np.full(len(given), -1, np.int64)
    places[known] = np.searchsorted(classes, given[known])
    return places


def accuracy(
    predicted: NDArray[Any], y: Any, classes: NDArray[Any], weights: NDArray[np.floating]
) -> float:
    """Return the weighted share of the labelled rows that are predicted right."""
    given, known = _read(y, classes)
    if len(given) != len(predicted) or not (weights * known).any():
        raise ValueError(f"y must have {len(predicted)} entries, some of them labels.")
    return float(np.average(predicted[known] == given[known], weights=weights[known]))


def _read(y: Any, classes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    given = validation.column_or_1d(y)
    if given.dtype != object:
        validation.assert_all_finite(given, input_name="y")
    return given, np.ones(len(given), bool) if -1 in classes.tolist() else _has_label(given)


def _has_label(given: NDArray[Any]) -> NDArray[np.bool_]:
    # NumPy turns the -1 in a list of words into a word.
    known = np.asarray(given != ("-1" if given.dtype.kind == "U" else -1))
    if given.dtype == object:
        known &= np.array([label is not None and label == label for label in given], bool)
    return known
