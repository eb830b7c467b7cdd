"""What a user can tell the reader."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["points", "distances", "lower-distance", "upper-distance", "sparse"]


@dataclass(frozen=True)
class ReadOptions:
    """The command line's ``--as``, ``--sheet``, ``--missing`` and ``--encoding``."""

    kind: Kind | None = None
    """What the file holds. By default its extension decides, and a table is points."""
    sheet: str | None = None
    """The sheet of a workbook, or the array of an .npz file."""
    missing: tuple[str, ...] = ()
    """Further spellings of a missing value. A number matches however it is written."""
    encoding: str = "utf-8"
