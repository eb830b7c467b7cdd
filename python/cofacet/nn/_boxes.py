"""A net as boxes and wires, for printing and drawing: a box for each layer or bare primitive."""

import graphlib
import heapq
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cofacet import _core
from cofacet._plural import count

_LEAVES = ("input", "context", "parameter", "constant")
# Views of a context, which are shown as that context.
_PATTERNS = ("entry_rows", "entry_columns", "row_segments", "segment_ids")
_MOST_IN_A_LINE = 24


@dataclass
class Box:
    """Its wires are numbers of nodes."""

    name: str
    nodes: list[int] = field(default_factory=list)
    inputs: list[int] = field(default_factory=list)
    contexts: list[int] = field(default_factory=list)
    parameters: list[int] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)


class Boxes:
    """The boxes of a net, each after those that feed it.

    `ports` names the inputs in order, unused ones too. Layers open down to `depth` names.
    """

    def __init__(
        self,
        net: _core.Net,
        ports: Sequence[str] | None = None,
        shapes: Sequence[_core.ValueShape] | None = None,
        weights: Mapping[str, Any] | None = None,
        depth: int = 1,
    ) -> None:
        self.weights = weights or {}
        self.nodes, self.outputs, self.shapes = net.nodes(), net.outputs(), shapes
        self.ports = list(net.names("input") if ports is None else ports)
        self.ports += [name for name in net.names("input") if name not in self.ports]
        try:
            self.boxes = self._group(depth)
        except graphlib.CycleError:  # Layers from two files that share a name.
            self.boxes = self._group(0)
        self.source = {node: box for box in self.boxes for node in box.outputs}

    def _group(self, depth: int) -> list[Box]:
        owner: dict[int, int] = {}
        boxes: dict[int, Box] = {}
        first: dict[str, int] = {}
        paths = [node.layer.split("/")[:depth] for node in self.nodes]
        opened = {"/".join(path[:end]) for path in paths for end in range(len(path))}
        viewed: dict[int, int] = {}
        for number, node in enumerate(self.nodes):
            if node.op in _PATTERNS and self.nodes[node.inputs[0]].op in ("context", "constant"):
                viewed[number] = node.inputs[0]
            elif node.op not in _LEAVES:
                layer = "/".join(paths[number])
                layer = "" if layer in opened else layer
                owner[number] = first.setdefault(layer, number) if layer else number
                box = boxes.setdefault(owner[number], Box(layer or node.name or node.op))
                box.nodes.append(number)

        feeders: dict[int, set[int]] = {key: set() for key in boxes}
        crossing = set(self.outputs)
        for key, box in boxes.items():
            wires = {"context": box.contexts, "parameter": box.parameters, "constant": []}
            reads = [viewed.get(i, i) for number in box.nodes for i in self.nodes[number].inputs]
            for read in dict.fromkeys(reads):
                if owner.get(read) != key:
                    wires.get(self.nodes[read].op, box.inputs).append(read)
                    crossing.add(read)
                    feeders[key].update([owner[read]] if read in owner else [])
        for box in boxes.values():
            box.outputs = [number for number in box.nodes if number in crossing]
        return [boxes[key] for key in _in_order(feeders)]

    def label(self, box: Box) -> str:
        """Its name, and the numbers of a lone primitive, such as "dropout(0.5)"."""
        numbers = self.nodes[box.nodes[0]].attributes if len(box.nodes) == 1 else []
        numbers = numbers[1:] if box.name.startswith("sequences") else numbers  # No height.
        shown = 0 < len(numbers) <= 2
        return box.name + f"({', '.join(f'{number:g}' for number in numbers)})" * shown

    def shape(self, number: int) -> str:
        """Of a node, with ? for a size of a parameter that the data will decide."""
        if self.shapes is not None:
            return str(self.shapes[number])
        node = self.nodes[number]
        sizes = node.attributes[:2] if node.op == "parameter" else []
        if node.op == "parameter" and node.name in self.weights:
            sizes = self.weights[node.name].shape
        return " x ".join("?" if size < 0 else f"{size:.0f}" for size in sizes)

    def parameter(self, number: int, box: Box | None = None) -> str:
        """Such as "weight ? x 16", without the name of the box where that is its layer."""
        name = self.nodes[number].name
        if box is not None:
            name = re.sub(f"^{re.escape(box.name)}[./]", "", name)
        return f"{name} {self.shape(number)}"

    def wire(self, number: int) -> str:
        box, node = self.source.get(number), self.nodes[number]
        if box is None:
            return node.name or node.op
        return box.name + f"[{box.outputs.index(number)}]" * (len(box.outputs) > 1)

    def line(self) -> str:
        """A short chain as its composition, and anything else by its counts."""
        boxes = self.boxes
        reads = [box.inputs for box in boxes[1:]] + [self.outputs]
        in_series = [box.outputs for box in boxes] == reads
        if in_series and len(boxes) <= _MOST_IN_A_LINE:
            return " >> ".join(map(self._call, boxes))
        if not boxes and len(self.outputs) == 1 and self.nodes[self.outputs[0]].op != "input":
            return f"{self.wire(self.outputs[0])} {self.shape(self.outputs[0])}".strip()
        sizes = len(self.ports), len(self.outputs), len(boxes)
        return ", ".join(map(count, sizes, ["input", "output", "layer"]))

    def _call(self, box: Box) -> str:
        stem = re.sub(r"_\d+$", "", box.name)
        arguments = [self.nodes[number].name for number in box.contexts]
        if stem in ("dense", "propagate", "conv") and box.parameters:
            arguments.append(self.shape(box.parameters[0]).rpartition(" ")[2])
        if arguments:
            return f"{stem}({', '.join(arguments)})"
        return stem + self.label(box).removeprefix(box.name)

    def table(self) -> str:
        """A line for each box."""
        rows = [["layer", "reads", "gives" * (self.shapes is not None), "parameters"]]
        for box in self.boxes:
            rows.append(
                [
                    self.label(box),
                    ", ".join(map(self.wire, box.inputs + box.contexts)),
                    ", ".join(filter(None, map(self.shape, box.outputs))),
                    ", ".join(self.parameter(number, box) for number in box.parameters),
                ]
            )
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True) if width)
            for row in rows
        ]
        lines.append(f"returns {', '.join(map(self.wire, self.outputs)) or 'nothing'}")
        if self.shapes is not None:
            pairs = zip(self.nodes, self.shapes, strict=True)
            total = sum(shape.rows * shape.cols for node, shape in pairs if node.op == "parameter")
            lines[-1] += f"; {count(total, 'number')} in its parameters"
        return "\n".join(line.rstrip() for line in lines)


def _in_order(feeders: dict[int, set[int]]) -> list[int]:
    """Sort topologically, and as far as that allows by key."""
    sorter = graphlib.TopologicalSorter(feeders)
    sorter.prepare()
    ready: list[int] = []
    order = []
    while sorter.is_active():
        for key in sorter.get_ready():
            heapq.heappush(ready, key)
        order.append(heapq.heappop(ready))
        sorter.done(order[-1])
    return order
