"""The result of `cf.analyze`."""

import os
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from .._atomic import atomic_write
from .._escape import printable
from .._storage import Storable
from . import export, plain, words
from .parts import Barcode, Coloring, Feature, Picture, Pieces, Source


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Storable):
    """The shape of a data set. Row numbers are the caller's data rows, counted from 0."""

    source: Source
    options: dict[str, Any]
    rows: NDArray[np.int64]
    """The rows used: all but those with a missing value."""
    columns: tuple[str, ...]
    """The columns used."""
    view: str
    """What the distances were measured on: "as_given", "standardized", "components" (principal
    ones) or "standardized_components"."""
    views_tried: tuple[str, ...]
    persistence: Barcode
    pieces: Pieces
    features: tuple[Feature, ...]
    """By degree and longest first, at most 20 a degree."""
    picture: Picture
    shown_rows: NDArray[np.int64]
    """The rows that the report draws, ascending: a sample, and those of every feature."""
    shown_names: tuple[str, ...]
    """Their names, if the input has any."""
    colorings: tuple[Coloring, ...]
    index: Any = None
    """The index of a pandas data frame that was analysed."""

    @property
    def incomplete_rows(self) -> NDArray[np.int64]:
        """The rows left out for a missing value."""
        return np.delete(np.arange(self.source.n_rows), self.rows)

    @property
    def set_aside(self) -> NDArray[np.int64]:
        """The outlying rows that the landmarks for pieces and loops do not cover."""
        return self.persistence.searches[0].set_aside

    @property
    def loops(self) -> tuple[Feature, ...]:
        return tuple(feature for feature in self.features if feature.degree == 1)

    @property
    def voids(self) -> tuple[Feature, ...]:
        return tuple(feature for feature in self.features if feature.degree > 1)

    @property
    def labels(self) -> Any:
        """A table with a line for every input row, as ``--labels`` writes it.

        It is a data frame with the input's index if the input was a pandas data frame, and
        otherwise a structured array. The fields are `row`; `left_out` ("", "missing value" or
        "outlier"); `piece` (-1 for none); `loop_1`, ..., `void_1`, ... (whether the row is on that
        cycle); and `x` and `y`, its place in the picture.
        """
        table = export.labels(self)
        if self.index is None:
            return table
        import pandas as pd  # type: ignore[import-untyped]

        return pd.DataFrame(table, index=self.index)

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` writes, in plain Python types."""
        return export.document(self)

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write the report: one file, which needs no network."""
        from .._report import render

        page = render(self)
        with atomic_write(path) as output:
            output.write(page)

    def __repr__(self) -> str:
        return "\n".join(map(printable, words.summary(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        # Unlike a file, a pickle can hold any index as it is.
        return self._from_state, (plain.flatten(self),)

    def _state(self) -> dict[str, Any]:
        return {**plain.flatten(self), "index": plain.plain_index(self.index)}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cast(Self, plain.rebuild(cls, state))
