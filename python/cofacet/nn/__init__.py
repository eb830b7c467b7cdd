"""Neural networks as lenses that compose. Use it as ``from cofacet import nn``."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cofacet.nn._circuit import Circuit
from cofacet.nn._convolution import gcn_operator
from cofacet.nn._data import Segments
from cofacet.nn._expr import Expr, constant, context, input, weight
from cofacet.nn._layers import (
    attention,
    batch_norm,
    conv1d,
    conv2d,
    dense,
    dropout,
    elu,
    exp,
    flatten,
    gru,
    images,
    leaky_relu,
    log,
    log_softmax,
    lstm,
    max_pool,
    mean_pool,
    propagate,
    recurrent,
    recursive,
    relu,
    residual,
    rnn,
    sequences,
    sigmoid,
    soft_threshold,
    softmax,
    softplus,
    stop_gradient,
    tanh,
)
from cofacet.nn._lens import Lens, Para
from cofacet.nn._losses import binary_cross_entropy, cross_entropy, mae, mse
from cofacet.nn._model import Model, train
from cofacet.nn._morphism import Gradients
from cofacet.nn._ops import (
    entries,
    entry_columns,
    entry_rows,
    join_columns,
    join_rows,
    row_segments,
    segment_ids,
    segment_max,
    segment_mean,
    segment_softmax,
    segment_sum,
    solve,
    top_k,
    with_entries,
)
from cofacet.nn._optimizers import Optimizer, adagrad, adam, descent, lbfgs, momentum, nesterov
from cofacet.nn._primitive import primitive
from cofacet.nn._topology import chebyshev, cxn, hodgenet, message_passing, scconv, scone, snn
from cofacet.nn._trainer import Objective, Trainer

if TYPE_CHECKING:
    from cofacet.nn._classifier import Classifier
    from cofacet.nn._regressor import Regressor

# These load on first use, since they import scikit-learn.
_HOMES = {"Classifier": "_classifier", "Regressor": "_regressor"}

__all__ = [
    "Circuit",
    "Classifier",
    "Expr",
    "Gradients",
    "Lens",
    "Model",
    "Objective",
    "Optimizer",
    "Para",
    "Regressor",
    "Segments",
    "Trainer",
    "adagrad",
    "adam",
    "attention",
    "batch_norm",
    "binary_cross_entropy",
    "chebyshev",
    "constant",
    "context",
    "conv1d",
    "conv2d",
    "cross_entropy",
    "cxn",
    "dense",
    "descent",
    "dropout",
    "elu",
    "entries",
    "entry_columns",
    "entry_rows",
    "exp",
    "flatten",
    "gcn_operator",
    "gru",
    "hodgenet",
    "images",
    "input",
    "join_columns",
    "join_rows",
    "lbfgs",
    "leaky_relu",
    "log",
    "log_softmax",
    "lstm",
    "mae",
    "max_pool",
    "mean_pool",
    "message_passing",
    "momentum",
    "mse",
    "nesterov",
    "primitive",
    "propagate",
    "recurrent",
    "recursive",
    "relu",
    "residual",
    "rnn",
    "row_segments",
    "scconv",
    "scone",
    "segment_ids",
    "segment_max",
    "segment_mean",
    "segment_softmax",
    "segment_sum",
    "sequences",
    "sigmoid",
    "snn",
    "soft_threshold",
    "softmax",
    "softplus",
    "solve",
    "stop_gradient",
    "tanh",
    "top_k",
    "train",
    "weight",
    "with_entries",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cofacet.nn' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"cofacet.nn.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
