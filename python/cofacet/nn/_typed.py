"""Cochains, operators and complexes as the values of a net's inputs and contexts."""

from collections.abc import Mapping
from typing import Any

from cofacet import _core
from cofacet._calculus.cochain import Cochain
from cofacet._calculus.measured import Measured
from cofacet._calculus.operator import Operator
from cofacet._progress import progress_bar
from cofacet.nn._data import Feed, as_feed, index_names
from cofacet.nn._net import fed_names


def feed_for(net: _core.Net, values: Mapping[str, Any]) -> Feed:
    """Return callers' values as the net reads them."""
    return as_feed(expanded(net, values), index_names(net))


def expanded(net: _core.Net, values: Mapping[str, Any]) -> dict[str, Any]:
    """Replace each operator and complex by the contexts that the net reads from it.

    Raises ValueError if a cochain or an operator is of another degree than the net takes.
    """
    if not isinstance(values, Mapping):
        raise ValueError(f"data must be a dict from names to arrays, got {type(values).__name__}.")
    result: dict[str, Any] = {}
    types: dict[str, tuple[str, str]] = {}
    for name, value in values.items():
        if isinstance(value, Operator):
            with progress_bar() as progress:
                result |= _core.feed_operator(net, name, value._core, progress)
            types[name] = _core.row_type(value._core.target), _core.row_type(value._core.source)
        elif isinstance(value, Measured) and name == "K":
            with progress_bar() as progress:
                operators = _core.feed_complex(net, value._geometry, progress)
            result |= operators
            if not operators:
                result[name] = value
        else:
            result[name] = value
            if isinstance(value, Cochain):
                types[name] = _core.row_type([value._type]), ""
    if types and result.keys() >= set(fed_names(net)):
        nodes = net.nodes()
        for node in nodes:
            if node.op in ("input", "context") and node.name in types:
                node.row_type, node.column_type = types[node.name]
        _core.Net(nodes, net.outputs()).shapes(as_feed(result, index_names(net)))
    return result
