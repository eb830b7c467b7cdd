"""The Markdown tables of forest_study.py."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graph_data import BIOCHEMICAL, SOCIAL

Record = dict[str, Any]
#: The fits of one set: for each variant, by fold and repeat.
Runs = dict[str, dict[tuple[int, int], Record]]

FOLDS = 10
WEIGHTS = ("max", "min", "sum", "squares", "difference")
VARIANTS = ("graph", "unlabelled", *WEIGHTS, "loops", "diffpool")


def arrange(records: list[Record]) -> Runs:
    """Of fits with several settings the latest count. "forest" is the weighting that was chosen."""
    latest = {record["variant"]: record["settings"] for record in records}
    runs: Runs = {variant: {} for variant in (*VARIANTS, "forest")}
    for record in records:
        if record["settings"] == latest[record["variant"]]:
            runs[record["variant"]][record["fold"], record["repeat"]] = record
    tried = [runs[weight] for weight in WEIGHTS if runs[weight]]
    for key in set.intersection(*map(set, tried)) if tried else ():
        fits = (run[key] for run in tried)
        runs["forest"][key] = min(fits, key=lambda fit: min(fit["validation_losses"]))
    return runs


def accuracy(record: Record) -> float:
    return 100 * record["accuracy"]


def epochs_to_converge(record: Record) -> float:
    """Until the validation loss has made nine tenths of its way from guessing to its least."""
    losses = np.array(record["validation_losses"])
    near = losses.min() + 0.1 * max(record["chance_loss"] - losses.min(), 0)
    return 1 + int(np.argmax(losses <= near))


def epoch_milliseconds(record: Record) -> float:
    return 1000 * record["seconds"] / len(record["validation_losses"])


def by_fold(runs: Runs, variant: str, measure: Callable[[Record], float]) -> dict[int, float]:
    """The mean over the repeats."""
    values: dict[int, list[float]] = {}
    for (fold, _), record in runs[variant].items():
        values.setdefault(fold, []).append(measure(record))
    return {fold: float(np.mean(repeats)) for fold, repeats in values.items()}


def spread(values: list[float], sign: str = "") -> str:
    if len(values) < 2:
        return "-"
    unfinished = f" ({len(values)} folds)" if len(values) < FOLDS else ""
    return f"{np.mean(values):{sign}.1f} ± {np.std(values, ddof=1):.1f}{unfinished}"


def level(variant: str, measure: Callable[[Record], float] = accuracy) -> Callable[[Runs], str]:
    return lambda runs: spread(list(by_fold(runs, variant, measure).values()))


def gain(a: str, b: str, measure: Callable[[Record], float] = accuracy) -> Callable[[Runs], str]:
    def cell(runs: Runs) -> str:
        first, second = by_fold(runs, a, measure), by_fold(runs, b, measure)
        return spread([first[fold] - second[fold] for fold in first if fold in second], "+")

    return cell


def mean(variant: str, measure: Callable[[Record], float], form: str) -> Callable[[Runs], str]:
    def cell(runs: Runs) -> str:
        values = [measure(record) for record in runs[variant].values()]
        return format(np.mean(values), form) if values else "-"

    return cell


def range_of_weightings(runs: Runs) -> str:
    means = [np.mean(list(by_fold(runs, w, accuracy).values())) for w in WEIGHTS if runs[w]]
    return f"{max(means) - min(means):.1f}" if len(means) > 1 else "-"


COLUMNS: dict[str, dict[str, Callable[[Runs], str]]] = {
    "Accuracy in %, as the mean and standard deviation over the folds:": {
        "Graph": level("graph"),
        "Graph, no labels": level("unlabelled"),
        "Forest": level("forest"),
        "DiffPool on the graph": level("diffpool"),
    },
    "Differences in the same fold, in points:": {
        "Forest - graph": gain("forest", "graph"),
        "Forest - graph without labels": gain("forest", "unlabelled"),
        "Loop counts - none, with max": gain("loops", "max"),
        "DiffPool - DGCNN": gain("diffpool", "graph"),
    },
    "The accuracy of each weighting:": {
        **{weight: level(weight) for weight in WEIGHTS},
        "Best - worst": range_of_weightings,
    },
    "Epochs to converge, the CPU time of an epoch, and edges:": {
        "Graph": level("graph", epochs_to_converge),
        "Forest": level("forest", epochs_to_converge),
        "Forest - graph": gain("forest", "graph", epochs_to_converge),
        "ms, graph": mean("graph", epoch_milliseconds, ".0f"),
        "ms, forest": mean("forest", epoch_milliseconds, ".0f"),
        "Edges, graph": mean("graph", lambda record: record["edges"], ",.0f"),
        "Edges, max": mean("max", lambda record: record["edges"], ",.0f"),
    },
}


def tables(records: list[Record]) -> str:
    sets = {name: [r for r in records if r["set"] == name] for name in (*BIOCHEMICAL, *SOCIAL)}
    arranged = {name: arrange(own) for name, own in sets.items() if own}
    parts = []
    for title, columns in COLUMNS.items():
        rows = [
            [name, *(cell(runs) for cell in columns.values())] for name, runs in arranged.items()
        ]
        lines = ["| " + " | ".join(row) + " |" for row in [["Set", *columns], *rows]]
        lines.insert(1, "|---" * (len(columns) + 1) + "|")
        parts += [title, "\n".join(lines)]
    minutes = sum(record["seconds"] for record in records) / 60
    return "\n\n".join([*parts, f"These {len(records):,} fits took {minutes:.1f} CPU minutes."])
