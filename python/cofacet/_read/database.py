"""Running DuckDB on one local file."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@contextmanager
def connect(name: str) -> Iterator["DuckDBPyConnection"]:
    """Yield a connection that downloads, writes and prints nothing; its errors name the file."""
    import duckdb

    settings: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "temp_directory": "",
    }
    try:
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield connection
    except duckdb.OutOfMemoryException:
        raise MemoryError(f"{name} does not fit in memory.") from None
    except (duckdb.Error, RuntimeError) as error:
        if str(error) == "Query interrupted":  # DuckDB's only trace of Ctrl-C.
            raise KeyboardInterrupt from None
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{name} cannot be read: {cause}") from None


def literal_path(path: Path) -> str:
    """DuckDB takes a path for a pattern or a URL: a[1].csv would read a1.csv."""
    return glob.escape(str(path.resolve()))
