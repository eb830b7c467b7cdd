"""The options that commands share, and the reading and writing that those options control.

A command declares them as ``file: File, kind: As = None, sheet: Sheet = None,
missing: Missing = None, encoding: Encoding = "utf-8", header: Header = None,
decimal: Decimal = None, columns: Columns = None, exclude: Exclude = None,
metric: Metric = "euclidean", json: Json = None, threads: Threads = None``.
"""

import errno
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer

from .._escape import printable

if TYPE_CHECKING:
    from .._read import Distances, Kind, Table

STANDARD_STREAM = "-"
_KINDS = ("points", "distances", "lower-distance", "upper-distance", "sparse")
_RIPSER_KINDS = {"point-cloud": "points", "distance": "distances"}
_MARKS = {"point": ".", "comma": ","}
_METRICS = ("euclidean", "cosine", "manhattan", "chebyshev", "correlation")


def _choice(word: str, choices: tuple[str, ...]) -> str:
    if word not in choices:
        raise typer.BadParameter(f"{word!r} is not one of {', '.join(choices)}.")
    return word


def _parse_kind(word: str) -> str:
    return _choice(_RIPSER_KINDS.get(word.lower(), word.lower()), _KINDS)


def _parse_metric(word: str) -> str:
    if word.lower() == "precomputed":
        raise typer.BadParameter("for a file of distances, use --as distances.")
    return _choice(word.lower(), _METRICS)


def _parse_decimal(word: str) -> str:
    return word if word in _MARKS.values() else _MARKS[_choice(word.lower(), tuple(_MARKS))]


def _parse_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, UnicodeError):
        raise typer.BadParameter(
            f"{name!r} is not a text encoding. Common ones are utf-8, cp1252 and utf-16."
        ) from None
    return name


def _set_threads(count: int | None) -> int | None:
    if count is not None:
        import cofacet as cf

        cf.set_threads(count)
    return count


FILE_HELP = (
    "A table (CSV, TSV, spaces, Parquet, Excel, .npy, .npz) or distances, gzipped or not. "
    "- is standard input."
)
File = Annotated[str, typer.Argument(metavar="FILE", help=FILE_HELP, show_default=False)]
As = Annotated[
    str | None,
    typer.Option(
        "--as",
        parser=_parse_kind,
        metavar="KIND",
        help=f"What the file holds, where its extension does not say: {', '.join(_KINDS)}.",
    ),
]
Sheet = Annotated[
    str | None,
    typer.Option("--sheet", metavar="NAME", help="The sheet of a workbook, or array of an .npz."),
]
Missing = Annotated[
    list[str] | None,
    typer.Option("--missing", metavar="VALUE", help="One more spelling of missing. Repeatable."),
]
Encoding = Annotated[
    str,
    typer.Option(
        "--encoding", parser=_parse_encoding, metavar="NAME", help="The encoding of a text file."
    ),
]
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header",
        help="Whether the first row holds column names, where its cells leave doubt.",
        show_default=False,
    ),
]
Decimal = Annotated[
    str | None,
    typer.Option(
        "--decimal",
        parser=_parse_decimal,
        metavar="MARK",
        help="The decimal mark, point or comma, where the numbers leave doubt.",
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--columns", metavar="A,B,...", help="Use only these columns. Repeatable."),
]
Exclude = Annotated[
    list[str] | None,
    typer.Option("--exclude", metavar="A,B,...", help="Leave these columns out. Repeatable."),
]
Metric = Annotated[
    str,
    typer.Option(
        "--metric",
        parser=_parse_metric,
        metavar="NAME",
        help=f"The distance between rows: {', '.join(_METRICS)}.",
    ),
]
Json = Annotated[
    str | None,
    typer.Option(
        "--json",
        metavar="FILE",
        help="Write the result as JSON. With -, it is all that goes to standard output.",
    ),
]
Threads = Annotated[
    int | None,
    typer.Option(
        "--threads",
        min=1,
        max=4096,
        metavar="N",
        callback=_set_threads,
        help="Use at most this many threads; by default, every core.",
    ),
]


def read_input(
    file: str,
    *,
    kind: str | None,
    sheet: str | None,
    missing: list[str] | None,
    encoding: str,
    header: bool | None = None,
    decimal: str | None = None,
) -> "Table | Distances":
    """Read a command's input. The command shows the result's notes."""
    from .._read import ReadOptions, read

    options = ReadOptions(
        kind=cast("Kind | None", kind),
        sheet=sheet,
        missing=tuple(missing or ()),
        encoding=encoding,
        header=header,
        decimal=cast("Literal['.', ','] | None", decimal),
    )
    return read(file, options)


def check_outputs(file: str | None, outputs: Mapping[str, str | os.PathLike[str] | None]) -> None:
    """Fail before the work if an output cannot be written, or would replace the input or another.

    `outputs` maps an option, such as ``"--json"``, to its value. Only ``--json`` may be ``-``.
    """
    owners: dict[object, str] = {}
    if file is not None:
        owners[_input_identity(file)] = "the input"
    for option, value in outputs.items():
        if value is None or (option == "--json" and value == STANDARD_STREAM):
            continue
        name = os.fspath(value)
        if name in ("", STANDARD_STREAM):
            raise typer.BadParameter("it needs the name of a file.", param_hint=option)
        path = Path(name)
        if path.is_dir() or name.endswith(os.sep):
            raise OSError(errno.EISDIR, f"{option} needs a file, and this is a folder", name)
        if path.exists() and not path.is_file():
            continue  # A pipe or a device is written to, not replaced.
        _check_writable(name)
        identity = _identity(path)
        if identity in owners:
            raise typer.BadParameter(
                f"{printable(name)} is also {owners[identity]}. Choose another name.",
                param_hint=option,
            )
        owners[identity] = f"the output of {option}"


def write_json(destination: str, content: Mapping[str, Any]) -> None:
    """Write what ``--json`` asks for."""
    from .._atomic import atomic_write
    from .._json import encode

    if destination == STANDARD_STREAM:
        sys.stdout.buffer.write(encode(content))
        sys.stdout.buffer.flush()
    else:
        with atomic_write(destination) as output:
            output.write(encode(content))


def _check_writable(name: str) -> None:
    target = Path(os.path.realpath(name))
    if not target.parent.is_dir():
        raise OSError(errno.ENOENT, f"there is no folder {target.parent}", name)
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise OSError(errno.EACCES, f"the folder {target.parent} cannot be written to", name)
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "the file is read-only", name)


def _identity(path: Path) -> object:
    """Equal for two names of one file, whether through links or through letter case."""
    if not path.exists():
        return os.path.realpath(path)
    status = path.stat()
    return status.st_dev, status.st_ino


def _input_identity(file: str) -> object:
    # The shell may have connected standard input to a file.
    return _identity(Path("/dev/stdin" if file == STANDARD_STREAM else file))
