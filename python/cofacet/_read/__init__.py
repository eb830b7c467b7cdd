"""The reader behind every command.

`read_any` takes a file, `read` one of points or distances, and `table_from` an array or a data
frame. The steps that commands share after that are in `cofacet._select` (columns by name, complete
rows), `cofacet._json` (the JSON output) and `cofacet._escape` (users' text in a terminal or a CSV
file).
"""

from .dispatch import read, read_any
from .memory import table_from
from .options import Kind, ReadOptions
from .result import CellData, Column, Data, Distances, EdgeList, Pixels, Table

__all__ = [
    "CellData",
    "Column",
    "Data",
    "Distances",
    "EdgeList",
    "Kind",
    "Pixels",
    "ReadOptions",
    "Table",
    "read",
    "read_any",
    "table_from",
]
