"""``cofacet analyze``: the main job."""

from pathlib import Path
from typing import Annotated

import typer

from . import options
from .messages import naming_options, say, tell

_SCALES = ("auto", "none", "standard")


def _parse_scale(word: str) -> str:
    if word not in _SCALES:
        raise typer.BadParameter(f"{word!r} is not one of {', '.join(_SCALES)}.")
    return word


File = Annotated[
    str | None,
    typer.Argument(
        metavar="FILE",
        help=f"{options.FILE_HELP} Without it, a built-in example.",
        show_default=False,
    ),
]
Output = Annotated[str, typer.Option("--output", "-o", metavar="FILE", help="The HTML report.")]
Json = Annotated[
    str | None,
    typer.Option(
        "--json",
        metavar="FILE",
        help="The JSON; by default beside the report, with its name. "
        "With -, it is all that goes to standard output.",
    ),
]
Labels = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Write a CSV file with a line for every input row."),
]
Scale = Annotated[
    str,
    typer.Option(
        parser=_parse_scale,
        metavar="|".join(_SCALES),
        help="auto looks at the columns as given, standardised, and on principal components.",
    ),
]
MaxDim = Annotated[
    int | None,
    typer.Option(
        min=0,
        metavar="K",
        help="1 looks for loops, 2 also for voids. "
        "By default 2, or 1 for under three columns or sparse distances.",
    ),
]
Landmarks = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Use at most N rows; by default set by the data's size."),
]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="For samples and shuffles.")]


def analyze(
    file: File = None,
    output: Output = "report.html",
    json: Json = None,
    labels: Labels = None,
    columns: options.Columns = None,
    exclude: options.Exclude = None,
    scale: Scale = "auto",
    metric: options.Metric = "euclidean",
    max_dim: MaxDim = None,
    landmarks: Landmarks = None,
    seed: Seed = 0,
    kind: options.As = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    header: options.Header = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Say what shape the data has, and write a report.

    It finds pieces, loops and voids and the rows that form them, chooses columns and a scale by
    itself, and says what it chose. Rows are named by their place among the file's data rows,
    counted from 0.
    """
    from dataclasses import replace

    from .._analyze import example, export, words
    from .._analyze.run import Settings, analyze_read
    from .._atomic import atomic_write
    from .._read import Distances, Table, table_from

    if json is None:
        json = _json_beside(output)
    options.check_outputs(file, {"--output": output, "--json": json, "--labels": labels})
    data: Table | Distances
    if file is None:
        name, data = example.NAME, table_from(example.machine_readings(), missing or ())
    else:
        name = "standard input" if file == options.STANDARD_STREAM else Path(file).name
        data = options.read_input(
            file,
            kind=kind,
            sheet=sheet,
            missing=missing,
            encoding=encoding,
            header=header,
            decimal=decimal,
        )
    settings = Settings(columns, exclude, scale, metric, max_dim, landmarks, seed)
    with naming_options():
        result = analyze_read(data, settings, name)
    reading: dict[str, object] = {"as": kind, "sheet": sheet, "missing": missing}
    reading |= {"header": header, "decimal": decimal, "encoding": encoding}
    result = replace(result, options=result.options | reading)

    result.to_html(output)
    if labels is not None:
        with atomic_write(labels) as table:
            export.write_labels(result, table)
    if json is not None:
        options.write_json(json, result.to_dict())
    written = [path for path in (output, json, labels) if path not in (None, "-")]
    show = tell if json == options.STANDARD_STREAM else say
    show(*words.summary(result), "", f"Wrote {words.series(written)}.")


def _json_beside(report: str) -> str | None:
    """None where the report goes to a device or a pipe, which has no place beside it."""
    path = Path(report)
    if not path.name or (path.exists() and not path.is_file()):
        return None
    return f"{report}.json" if path.suffix.lower() == ".json" else str(path.with_suffix(".json"))
