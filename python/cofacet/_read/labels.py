"""What edge lists and facet lists share: their lines, and the labels of their vertices."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._cells import Cells, number_integers
from .._complex import Complex
from .._progress import progress_bar
from .columns import cell_text
from .delimited import Line, Opening, open_text
from .options import ReadOptions
from .result import EdgeList
from .source import Source

# Below this, a float is a whole number exactly as it was written.
_EXACT_FLOATS = 2**53
_WHOLE_NUMBER = re.compile(r"[-+]?\d+(?:\.0*)?")
_OTHER_COMMENT = re.compile(r"%|//|#(?![^\s,;|]*[\s,;|]+#)")
_NETWORKX_DATA = re.compile(r"(.*?)([\s,;])\{(?:.*?'weight': (?:np\.\w+\()?([^,)}]+))?.*\}")


def open_labels(source: Source, options: ReadOptions) -> Opening:
    lines = source.lines(options.encoding)
    return open_text(source.name, _plain(_tntp(lines) if source.extension == ".tntp" else lines))


def _tntp(lines: Iterator[Line]) -> Iterator[Line]:
    """Drop the metadata of a transportation network, and the marks around its rows."""
    for number, line in lines:
        if not line.startswith("<"):
            yield number, line.strip("~; \t")


def _plain(lines: Iterator[Line]) -> Iterator[Line]:
    """Spell other programs' comments as ours, and NetworkX's ``{'weight': 2}`` as a column."""
    for number, line in lines:
        if not line[:1].isalnum() and _OTHER_COMMENT.match(line):
            line = f"# {line.lstrip('#%/')}"
        elif line.endswith("}") and (match := _NETWORKX_DATA.fullmatch(line)):
            line = match[1] + (f"{match[2]}{_as_weight(match[3])}" if match[3] else "")
        yield number, line


def _as_weight(number: str) -> str:
    """With a decimal point, which marks it as a weight and no vertex."""
    return f"{number}.0" if number.isdigit() else number


def is_whole(cell: str) -> bool:
    return _WHOLE_NUMBER.fullmatch(cell) is not None


def are_whole(values: NDArray[Any]) -> bool:
    """Whether numbers can be labels."""
    return bool(((np.abs(values) < _EXACT_FLOATS) & (values == np.floor(values))).all())


def number_labels(cells: Sequence[Any] | NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The distinct labels in rising order, and each cell's place among them.

    They are numbers if all are whole, none is negative and no two are equal, as 7 and 007 are.
    Otherwise they are text.
    """
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
        if cells.min() >= 0:
            return number_integers(cells.astype(np.int64, copy=False))
        cells = cells.tolist()
    texts = {cell: unicodedata.normalize("NFC", cell_text(cell)) for cell in set(cells)}
    meanings: dict[Any, Any] = texts
    if all(map(is_whole, texts.values())):
        digits = {cell: text.partition(".")[0] for cell, text in texts.items()}
        numbers = {cell: int(text) for cell, text in digits.items() if len(text) < 20}
        fits = len(numbers) == len(texts) and all(0 <= n < 2**63 for n in numbers.values())
        if fits and len(set(numbers.values())) == len(set(digits.values())):
            meanings = numbers
    labels = sorted(set(meanings.values()))
    place_of = {label: place for place, label in enumerate(labels)}
    places = {cell: place_of[meaning] for cell, meaning in meanings.items()}
    return (
        np.array(labels, dtype=object if meanings is texts else np.int64),
        np.fromiter(map(places.__getitem__, cells), np.int64, len(cells)),
    )


def near_twins(labels: NDArray[Any], things: str = "vertices") -> list[str]:
    """A note on the first two labels that may be one, typed in two ways."""
    seen: dict[str, str] = {}
    for label in labels if labels.dtype == object else ():
        plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if (twin := seen.setdefault(plain, label)) != label:
            return [f"Labels are read as written, so {twin!r} and {label!r} are two {things}."]
    return []


def labelled_complex(
    labels: NDArray[Any],
    places: NDArray[np.int64],
    layout: int | NDArray[np.int64],
    max_dim: int | None,
) -> Complex:
    """The complex on all `labels` of simplices of one width, or that start where `layout` says."""
    with progress_bar() as progress:
        core = _core.Complex.from_simplices(
            Cells(places, layout), None, len(labels), max_dim, progress
        )
    if labels.dtype == object:
        return Complex._wrap(core, labels)
    return Complex._wrap(core.with_labels(labels))


def graph_complex(graph: EdgeList, max_dim: int | None = None) -> Complex:
    return labelled_complex(graph.labels, graph.ends.ravel(), 2, max_dim)
