"""Binary PLY. meshio misreads it where faces have colours or other properties, as MeshLab's do."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_ORDERS = {"binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {"char": "int8", "uchar": "uint8", "short": "int16", "ushort": "uint16"}
_TYPES |= {"int": "int32", "uint": "uint32", "float": "float32", "double": "float64"}
_CORNERS = ("vertex_indices", "vertex_index")


class _Property(NamedTuple):
    name: str
    kind: np.dtype[Any]
    size_kind: np.dtype[Any] | None
    """Of a list's length."""


def is_binary(start: bytes) -> bool:
    return re.search(rb"(?m)^format\s+binary_", start.partition(b"end_header")[0]) is not None


def read_binary_ply(content: bytes) -> tuple[NDArray[Any], list[tuple[str, NDArray[Any]]]]:
    """The points, and blocks of faces. Damage shows as any error."""
    end = re.search(rb"(?m)^end_header[ \t\r]*\n", content)
    if end is None or not content.startswith(b"ply"):
        raise ValueError("its header is damaged")
    offset = end.end()
    points, blocks = np.empty((0, 3)), []
    for name, count, properties in _elements(content[: end.start()].decode("latin-1")):
        runs, offset = _records(content, offset, count, properties)
        if name == "vertex":
            points = np.concatenate([np.column_stack([run[c] for c in "xyz"]) for run in runs])
        elif name == "face" and runs:
            corners = next(p.name for p in properties if p.name in _CORNERS)
            blocks += [("polygon", run[corners]) for run in runs]
        elif name == "edge":
            blocks += [("line", np.column_stack([r["vertex1"], r["vertex2"]])) for r in runs]
    return points.astype(points.dtype.newbyteorder("=")), blocks


def _elements(header: str) -> list[tuple[str, int, list[_Property]]]:
    elements: list[tuple[str, int, list[_Property]]] = []
    order = "<"

    def kind(name: str) -> np.dtype[Any]:
        if name not in (*_TYPES, *_TYPES.values(), "int64", "uint64"):
            raise ValueError(f"{name!r} is no type of PLY")
        return np.dtype(_TYPES.get(name, name)).newbyteorder(order)  # type: ignore[arg-type]

    for line in header.split("\n"):
        match line.split():
            case ["format", form, *_]:
                order = _ORDERS[form]
            case ["element", name, count]:
                elements.append((name, int(count), []))
            case ["property", "list", size, item, name]:
                elements[-1][2].append(_Property(name, kind(item), kind(size)))
            case ["property", item, name]:
                elements[-1][2].append(_Property(name, kind(item), None))
    return elements


def _records(
    content: bytes, offset: int, count: int, properties: list[_Property]
) -> tuple[list[NDArray[np.void]], int]:
    """Runs of records whose lists have equal lengths, and the offset after them."""
    runs = []
    sizes = [f"{p.name} size" for p in properties if p.size_kind is not None]
    window = count
    while count > 0 and properties:
        layout = _layout(content, offset, properties)
        most = min(count, window, (len(content) - offset) // layout.itemsize)
        if most == 0:
            raise ValueError("it is cut short")
        run = np.frombuffer(content, layout, most, offset)
        for size in sizes:
            differs = np.flatnonzero(run[size] != run[size][0])
            run = run[: differs[0]] if len(differs) else run
        runs.append(run)
        offset, count = offset + run.nbytes, count - len(run)
        window = 2 * len(run) + 8  # Where sizes alternate, looking far ahead would be quadratic.
    return runs, offset


def _layout(content: bytes, offset: int, properties: list[_Property]) -> np.dtype[np.void]:
    """That of the record at `offset`."""
    fields: list[Any] = []
    for name, kind, size_kind in properties:
        if size_kind is None:
            fields.append((name, kind))
            offset += kind.itemsize
            continue
        if offset + size_kind.itemsize > len(content):
            raise ValueError("it is cut short")
        size = int(np.frombuffer(content, size_kind, 1, offset)[0])
        fields += [(f"{name} size", size_kind), (name, kind, (size,))]
        offset += size_kind.itemsize + size * kind.itemsize
    return np.dtype(fields)
