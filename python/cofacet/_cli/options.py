"""The options that commands share, and the reading and writing that those options control.

A command declares them as ``file: File, kind: As = None, sheet: Sheet = None,
missing: Missing = None, encoding: Encoding = "utf-8", header: Header = None,
decimal: Decimal = None, columns: Columns = None, exclude: Exclude = None,
metric: Metric = "euclidean", json: Json = None, threads: Threads = None``.
"""

import errno
import glob
import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, NamedTuple

import typer

from .._atomic import atomic_write
from .._escape import printable
from .messages import naming_options

if TYPE_CHECKING:
    from .._read import Data, Distances, ReadOptions, Table

STANDARD_STREAM = "-"
_KINDS = (
    *("points", "distances", "lower-distance", "upper-distance", "sparse"),
    *("graph", "facets", "mesh", "image"),
)
_RIPSER_KINDS = {"point-cloud": "points", "distance": "distances"}
_MARKS = {"point": ".", "comma": ","}
SCALES = ("auto", "none", "standard")
_DATA_EXTENSIONS = (
    *(".csv", ".tsv", ".parquet", ".xlsx", ".xls", ".ods", ".npy", ".npz", ".gz", ".zip"),
    *(".obj", ".off", ".ply", ".stl", ".msh", ".mesh", ".vtk", ".vtu", ".edges", ".facets"),
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff"),
)
_METRICS = ("euclidean", "cosine", "manhattan", "chebyshev", "correlation")


def choice(word: str, choices: tuple[str, ...]) -> str:
    if word not in choices:
        raise typer.BadParameter(f"{word!r} is not one of {', '.join(choices)}.")
    return word


def parse_kind(word: str) -> str:
    return choice(_RIPSER_KINDS.get(word.lower(), word.lower()), _KINDS)


def parse_metric(word: str) -> str:
    if word.lower() == "precomputed":
        raise typer.BadParameter("for a file of distances, use --as distances.")
    return choice(word.lower(), _METRICS)


def parse_scale(word: str) -> str:
    return choice(word.lower(), SCALES)


def _parse_decimal(word: str) -> str:
    return word if word in _MARKS.values() else _MARKS[choice(word.lower(), tuple(_MARKS))]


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
    "A table (CSV, TSV, spaces, Parquet, Excel, .npy, .npz), distances, a mesh, a graph or an "
    "image, gzipped or not. - is standard input."
)
File = Annotated[str, typer.Argument(metavar="FILE", help=FILE_HELP, show_default=False)]
As = Annotated[
    str | None,
    typer.Option(
        "--as",
        parser=parse_kind,
        metavar="KIND",
        help=f"What the file holds, where its extension does not say: {', '.join(_KINDS)}.",
    ),
]
Sheet = Annotated[
    str | None,
    typer.Option("--sheet", metavar="NAME", help="The sheet of a workbook, or array of an .npz."),
]
Weld = Annotated[
    bool, typer.Option("--weld", help="Merge the vertices of a mesh that lie at equal positions.")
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
        parser=parse_metric,
        metavar="NAME",
        help=f"The distance between rows: {', '.join(_METRICS)}.",
    ),
]
Scale = Annotated[
    str,
    typer.Option(
        parser=parse_scale,
        metavar="|".join(SCALES),
        help="For a table. auto standardises only if one column would drown out all others.",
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
Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Work on the Dask cluster with this scheduler, such as tcp://10.0.0.5:8786.",
    ),
]
Sample = Annotated[
    int | None,
    typer.Option(
        "--sample",
        min=1,
        max=2**31,
        metavar="N",
        help="Take at most N rows of Parquet data. By default a million of a folder, or fewer "
        "if it is wide.",
    ),
]


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[Any]:
    """Yield a client of the cluster that ``--scheduler`` names, or None without one."""
    if scheduler is None:
        yield None
        return
    from .._extras import require

    require("--scheduler", "dask", "dask", "distributed")
    from ..dask._client import connect, explaining_losses

    try:
        client = connect(scheduler)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--scheduler") from None
    with client, explaining_losses():
        yield client


class Reading(NamedTuple):
    """The options that say how to read a command's input."""

    kind: str | None = None
    sheet: str | None = None
    missing: list[str] | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    weld: bool = False

    def read(self, file: str, **further: Any) -> "Table | Distances":
        """The command shows the result's notes."""
        from .._read import read

        return read(file, self._options(**further))

    def read_any(
        self, file: str, columns: list[str] | None, max_dim: int | None, **further: Any
    ) -> "Data":
        """Also a graph, an image, or a complex with the cells that degree `max_dim` needs."""
        from .._read import read_any

        cells = None if max_dim is None else min(max_dim + 1, sys.maxsize)
        try:
            return read_any(
                file, self._options(columns=tuple(columns or ()), max_dim=cells, **further)
            )
        except MemoryError:
            with naming_options():
                raise

    def _options(self, **further: Any) -> "ReadOptions":
        from .._read import ReadOptions

        given: dict[str, Any] = self._asdict() | {"missing": tuple(self.missing or ())}
        return ReadOptions(**given | further)

    def by_option(self) -> dict[str, object]:
        """For the JSON."""
        return {"as" if name == "kind" else name: value for name, value in self._asdict().items()}


def refuse(given: Mapping[str, object], held: str) -> None:
    """Fail if one of these options has a value, since none applies to what the file holds."""
    for name, value in given.items():
        if value not in (None, []):
            raise typer.BadParameter(f"it does not apply to {held}.", param_hint=f"--{name}")


def check_outputs(
    file: str | None,
    outputs: Mapping[str, str | None],
    tables: Collection[str] = (),
    meshes: Collection[str] = (),
    pictures: Collection[str] = (),
) -> None:
    """Fail before the work if an output cannot be written, or would replace the input or another.

    `outputs` maps an option, such as ``"--json"``, to its value. Only ``--json`` may be ``-``, and
    only the options in `tables` write CSV, those in `meshes` PLY, and those in `pictures` PNG.
    """
    owners: dict[object, str] = {}
    if file is not None:
        owners = dict.fromkeys(map(_identity, _input_files(file)), "the input")
    for option, name in outputs.items():
        if name is None or (option == "--json" and name == STANDARD_STREAM):
            continue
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
        # In `analyze --json data.csv` the user took --json for a flag, and would lose the data.
        extension = path.suffix.lower()
        writers = {".csv": tables, ".ply": meshes, ".png": pictures}.get(extension, ())
        if extension in _DATA_EXTENSIONS and option not in writers:
            raise typer.BadParameter(
                f"{printable(name)} would be written, but not as {extension}. Choose another name.",
                param_hint=option,
            )


def write_outputs(*outputs: tuple[str | None, Callable[[BinaryIO], object]]) -> None:
    """Call each writer whose destination is given. If one fails, no file is replaced."""
    with ExitStack() as drafts:
        for name, write in outputs:
            if name is None:
                continue
            try:
                is_stream = name == STANDARD_STREAM
                stream = (
                    _standard_output() if is_stream else drafts.enter_context(atomic_write(name))
                )
                write(stream)
                stream.flush()
            except OSError as error:
                # Unwinding closes the stream, which fails in the same way and hides the name.
                with suppress(OSError), drafts:
                    raise
                raise OSError(error.errno, error.strerror, name) from None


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


def _input_files(file: str) -> list[Path]:
    # The shell may have connected standard input to a file.
    path = Path("/dev/stdin" if file == STANDARD_STREAM else file)
    # A set of graphs is several files, and is named by their folder or by one of them.
    if path.is_dir():
        return [part for below in ("", "*/", "*/raw/") for part in path.glob(f"{below}*_*.txt")]
    if path.name.endswith("_A.txt"):
        return [path, *path.parent.glob(f"{glob.escape(path.name.removesuffix('A.txt'))}*.txt")]
    return [path]


def _standard_output() -> BinaryIO:
    if sys.stdout is None:
        raise ValueError("Standard output is closed. Name a file to write.")
    return sys.stdout.buffer
