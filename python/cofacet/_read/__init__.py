"""The reader behind every command.

`read` takes a file and `table_from` an array or a data frame. The steps that commands share after
that are in `cofacet._select` (columns by name, complete rows), `cofacet._json` (the JSON output)
and `cofacet._escape` (users' text in a terminal or a CSV file).
"""

from .dispatch import read
from .memory import table_from
from .options import Kind, ReadOptions
from .result import Column, Distances, Table

__all__ = ["Column", "Distances", "Kind", "ReadOptions", "Table", "read", "table_from"]
