"""A net as plain data, which the core checks when it rebuilds it."""

from collections.abc import Iterable
from typing import Any

from cofacet import _core
from cofacet._plural import series


def net_state(net: _core.Net) -> dict[str, Any]:
    return {"nodes": [_node_state(node) for node in net.nodes()], "outputs": net.outputs()}


def net_from_state(state: dict[str, Any]) -> _core.Net:
    return _core.Net([_node_from_state(node) for node in state["nodes"]], state["outputs"])


def check_names(kind: str, given: Iterable[str], known: Iterable[str]) -> None:
    """Refuse a name that nothing reads, which is usually misspelt."""
    names = list(known)
    for name in given:
        if name not in names:
            others = f"It has {series(names)}." if names else "It has none."
            raise ValueError(f"the model has no {kind} named {name!r}. {others}")


def fed_names(net: _core.Net) -> list[str]:
    return net.names("input") + net.names("context")


_TEXTS = ("layer", "row_type", "column_type")


def _node_state(node: _core.NetNode) -> dict[str, Any]:
    state: dict[str, Any] = {"op": node.op}
    for field in ("inputs", "attributes", "name", *_TEXTS):
        if value := getattr(node, field):
            state[field] = value
    if node.op == "constant":
        state["constant"] = _datum_state(node.constant)
    if node.op == "custom":
        if node.primitive is None:
            raise ValueError(f"the primitive {node.name!r} is C++ code, which cannot be saved.")
        state["primitive"] = node.primitive
    return state


def _node_from_state(state: dict[str, Any]) -> _core.NetNode:
    from cofacet.nn._primitive import Primitive

    primitive = state.get("primitive")
    if not isinstance(primitive, Primitive | None):
        raise ValueError(f"a node's primitive is a {type(primitive).__name__}")
    datum = _datum_from_state(*state["constant"]) if "constant" in state else None
    attributes, name = state.get("attributes", []), state.get("name", "")
    node = _core.NetNode(state["op"], attributes, name, datum, primitive)
    node.inputs = state.get("inputs", [])
    for field in _TEXTS:
        setattr(node, field, state.get(field, ""))
    return node


def _datum_state(datum: _core.Datum) -> list[Any]:
    match kind := datum.shape.kind.name:
        case "dense":
            return [kind, datum.values()]
        case "sparse":
            return [kind, datum.shape.cols, datum.starts(), datum.columns(), datum.values()]
        case "indices" | "segments":
            return [kind, datum.integers()]
    raise ValueError(
        "the model holds an operator that has no sparse matrix, which cannot be saved. "
        "Pass it as a context."
    )


def _datum_from_state(kind: str, *parts: Any) -> _core.Datum:
    if kind not in ("dense", "sparse", "indices", "segments"):
        raise ValueError(f"a constant is of the unknown kind {kind!r}")
    datum: _core.Datum = getattr(_core.Datum, kind)(*parts)
    return datum
