"""Networks as the maps of embeddings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cofacet import _core
from cofacet._embed.base import Floats
from cofacet._progress import Reporter
from cofacet.nn._lens import as_para
from cofacet.nn._model import Model


def as_network(name: str, network: Any) -> _core.Para | None:
    """Return a network of `cofacet.nn` for the core."""
    return None if network is None else as_para(name, network)._as_para()


def with_model(fit: dict[str, Any]) -> dict[str, Any]:
    """Join the net and the weights of a fit into a model, which can be saved."""
    model = Model(fit.pop("net"), fit.pop("weights"), dtype="float32")
    return fit | {"model": model}


def run_map(
    fitted: dict[str, Any], rows: NDArray[np.floating], progress: Reporter | None, decodes: bool
) -> Floats:
    """Encode points, or decode coordinates."""
    model, units = fitted["model"], (fitted["input_unit"], fitted["output_unit"])
    return _core.run_neural_map(
        rows, decodes, model.net, model.weights, fitted["origin"], *units, progress
    )
