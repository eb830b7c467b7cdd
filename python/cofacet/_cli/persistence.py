"""``cofacet persistence``: the Rips barcode of a file's numbers as they are."""

import math
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import typer

from .._escape import listing
from .._plural import count
from . import options
from .messages import naming_options, say, tell

if TYPE_CHECKING:
    from .._read import Table
    from .._select import Points

_OUTPUT_EXTENSIONS = (".csv", ".cofacet")


def _check_extension(name: str | None) -> str | None:
    if name is not None and Path(name).suffix.lower() not in _OUTPUT_EXTENSIONS:
        raise typer.BadParameter("the name must end in .csv or .cofacet. For JSON, use --json.")
    return name


def _check_threshold(threshold: float) -> float:
    if not threshold >= 0:  # Negated so that NaN fails too.
        raise typer.BadParameter(f"{threshold} is not a distance. It must be 0 or more.")
    return threshold


MaxDim = Annotated[
    int,
    typer.Option(min=0, metavar="K", help="The highest degree: 0 is pieces, 1 loops, 2 voids."),
]
Threshold = Annotated[
    float,
    typer.Option(
        metavar="DISTANCE",
        callback=_check_threshold,
        help="Join only rows at most this far apart, which saves time and memory.",
    ),
]
Field = Annotated[int, typer.Option(metavar="PRIME", help="Compute modulo this prime.")]
Landmarks = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Use N well-spread rows, and state the error bound."),
]
Output = Annotated[
    str | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        callback=_check_extension,
        help="Write every bar with its rows (.csv), or the result for cofacet.load (.cofacet).",
    ),
]


def persistence(
    file: options.File,
    max_dim: MaxDim = 1,
    threshold: Threshold = math.inf,
    field: Field = 2,
    metric: options.Metric = "euclidean",
    landmarks: Landmarks = None,
    columns: options.Columns = None,
    exclude: options.Exclude = None,
    output: Output = None,
    json: options.Json = None,
    kind: options.As = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    header: options.Header = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Compute the Vietoris-Rips barcode of points or distances.

    Every column of numbers is used as it is, without scaling. Rows are named by their place among
    the file's data rows, counted from 0.
    """
    import cofacet as cf

    from .._json import document, encode
    from .._read import Distances
    from . import bars

    options.check_outputs(file, {"--output": output, "--json": json}, tables=["--output"])
    reading = options.Reading(kind, sheet, missing, header, decimal, encoding)
    data = reading.read(file)
    notes = list(data.notes)
    tell(*(f"Note: {note}" for note in notes))
    values: Any
    if isinstance(data, Distances):
        _refuse_for_distances(
            {"--columns": columns, "--exclude": exclude, "--metric": metric != "euclidean"}
        )
        values, metric = data.values, "precomputed"
        points, n_rows, names, incomplete_rows = None, data.n_rows, [], []
        subject = f"Distances between {count(data.n_rows, 'point')}"
    else:
        points, omissions = _points(data, columns, exclude)
        tell(*(f"Note: {note}" for note in omissions))
        notes += omissions
        values, n_rows, names = points.values, len(points.rows), list(points.columns)
        incomplete_rows = points.incomplete_rows.tolist()
        subject = (
            f"{count(n_rows, 'row')} in {count(len(names), 'column')} "
            f"({listing(names, 6)}), {metric} distance"
        )

    settings: dict[str, Any] = {
        "max_dim": max_dim,
        "threshold": threshold,
        "field": field,
        "landmarks": landmarks,
        "metric": metric,
    }
    with naming_options(), warnings.catch_warnings():
        # The reader has said so already, unless the user stated that these are points.
        warnings.filterwarnings("ignore", "X looks like a distance matrix")
        if points is None:
            result = cf.rips(values, **settings)
        else:
            with points.naming_table_rows():
                result = points.in_table_rows(cf.rips(values, **settings))

    def write_json(stream: BinaryIO) -> None:
        chosen = settings | {"columns": columns, "exclude": exclude} | reading.by_option()
        content = document(result, options=chosen, sha256=data.sha256, rows=n_rows, columns=names)
        stream.write(encode(content | {"incomplete_rows": incomplete_rows, "notes": notes}))

    table = output if output is not None and Path(output).suffix.lower() == ".csv" else None
    if output is not None and table is None:
        cf.save(result, output)
    options.write_outputs(
        (table, lambda stream: bars.write_csv(stream, result, data.row_names)), (json, write_json)
    )
    if json != options.STANDARD_STREAM:
        say(f"{subject}.", *bars.summary(result))


def _refuse_for_distances(given: dict[str, object]) -> None:
    for option, value in given.items():
        if value:
            raise typer.BadParameter(
                "it applies to points, and this file holds distances.", param_hint=option
            )


def _points(
    table: "Table", columns: list[str] | None, exclude: list[str] | None
) -> tuple["Points", list[str]]:
    """The numbers to use, and sentences on what was left out without being asked for."""
    import numpy as np

    from .._select import complete_rows, select_columns

    chosen = select_columns(table, columns, exclude)
    text = [column for column in chosen if not column.is_numeric]
    empty = [c for c in chosen if c.is_numeric and not columns and np.isnan(c.values).all()]
    unusable = {*text, *empty}
    used = [column for column in chosen if column not in unusable]
    points = complete_rows(used)
    omissions = [
        f"Left out {count(len(group), noun)}: {listing([column.name for column in group])}."
        for noun, group in (("text column", text), ("empty column", empty))
        if group
    ]
    if incomplete := points.incomplete_rows.tolist():
        omissions.append(
            f"Left out {count(len(incomplete), 'row')} of {table.n_rows:,} for missing values: "
            f"{listing(incomplete)} (counted from 0)."
        )
    return points, omissions
