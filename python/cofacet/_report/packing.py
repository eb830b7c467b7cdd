"""Data as the report's scripts read it."""

import base64
import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def script_json(value: object) -> bytes:
    """Without "<", so that no text in it can end the script element that holds it."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c").encode("ascii")


def pack_indices(indices: ArrayLike) -> str:
    array = np.asarray(indices)
    return _pack(array, np.min_scalar_type(int(array.max(initial=0))))


def pack_numbers(values: NDArray[Any]) -> str:
    """In single precision, unless that would change a whole number or blur the differences."""
    finite = values[np.isfinite(values)]
    with np.errstate(over="ignore"):
        error = np.abs(finite.astype(np.float32) - finite).max(initial=0)
        is_close = error == 0 or (error < min(1e-5 * np.ptp(finite), 1e-3))
    return _pack(values, np.dtype(np.float32 if is_close else np.float64))


def pack_points(points: NDArray[np.float64]) -> dict[str, str]:
    return {"x": pack_numbers(points[:, 0]), "y": pack_numbers(points[:, 1])}


def _pack(values: NDArray[Any], dtype: np.dtype[Any]) -> str:
    """Two characters for the type, such as "f4", and then base64."""
    raw = values.astype(dtype.newbyteorder("<")).tobytes()
    return dtype.str[1:] + base64.b64encode(raw).decode("ascii")
