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


def feed_for(net: _core.Net, values: Mapping[str, Any], whole: bool = True) -> Feed:
    """Return callers' values as the net reads them."""
    return as_feed(expanded(net, values, whole), index_names(net))


def expanded(net: _core.Net, values: Mapping[str, Any], whole: bool = True) -> dict[str, Any]:
    """Replace each operator and complex by the contexts that the net reads from it.

    Raises ValueError if a cochain or an operator is of another degree than the net takes, or if
    `values` should be `whole` and lacks the complex.
    """
    if not isinstance(values, Mapping):
        raise ValueError(f"data must be a dict from names to arrays, got {type(values).__name__}.")
    needed = fed_names(net)
    result: dict[str, Any] = {}
    types: dict[str, tuple[str, str]] = {}
    for name, value in values.items():
        if isinstance(value, Operator):
            with progress_bar() as progress:
                result |= _core.feed_operator(net, name, value._core, progress)
            types[name] = _core.row_type(value._core.target), _core.row_type(value._core.source)
        elif isinstance(value, Measured):
            if name != "K":
                raise ValueError(f"{name} is a complex. Pass one of its operators, or it as K=.")
            with progress_bar() as progress:
                operators = _core.feed_complex(net, value._geometry, progress)
            result |= operators
            if not operators:
                result[name] = value
        elif f"{name}[0,0]" in needed and name not in needed:
            raise ValueError(
                f"{name} must be an operator, got a {type(value).__name__}. Give a matrix its "
                "degrees with cf.Operator(K, matrix, source, target)."
            )
        else:
            result[name] = value
            if isinstance(value, Cochain):
                types[name] = _core.row_type([value._type]), ""
    if whole and any(name.startswith("K.") and name not in result for name in needed):
        raise ValueError("the net runs on a complex. Pass one as K=.")
    if types and result.keys() >= set(needed):
        nodes = net.nodes()
        for node in nodes:
            if node.op in ("input", "context") and node.name in types:
                node.row_type, node.column_type = types[node.name]
        _core.Net(nodes, net.outputs()).shapes(as_feed(result, index_names(net)))
    return result
