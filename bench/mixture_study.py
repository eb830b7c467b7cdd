"""The comparison of Kurban et al. (2021): four kinds of EM, as rows, columns and components grow.

    python bench/mixture_study.py --size small

Prints Markdown tables of means over the starts. All algorithms begin from the same mixture, whose
making is not timed. The public tables are read from COFACET_DATA.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import adjusted_rand_score

import cofacet as cf
from contest import MissingDataError, public_file
from mixture_suite import gaussians, mnist_components

ALGORITHMS = ("full", "lazy", "dc", "star")
TABLES = ("pbmc_700", "pendigits", "mnist_test", "covertype_15120", "letter", "shuttle")


class Size(NamedTuple):
    """Each of the three grows in turn, while the others stay at `base`."""

    base: tuple[int, int, int]
    rows: list[int]
    columns: list[int]
    components: list[int]
    starts: int
    tables: int
    largest: tuple[int, int, int] | None = None


SIZES = {
    "small": Size((5000, 10, 5), [1000, 5000, 20_000], [2, 20, 40], [2, 10, 20], 3, 2),
    "full": Size(
        base=(50_000, 10, 5),
        rows=[1000, 10_000, 100_000, 321_093],
        columns=[2, 20, 50, 100, 174],
        components=[2, 10, 20, 40],
        starts=5,
        tables=len(TABLES),
        largest=(321_093, 174, 7),
    ),
}

Input = tuple[str, Any, Any, int]


def generated(shapes: list[tuple[int, int, int]], seed: int) -> Iterator[Input]:
    for n, d, k in shapes:
        yield f"{n:,} x {d}, k = {k}", *gaussians(seed, n, d, k, gap=4), k


def public(names: tuple[str, ...]) -> Iterator[Input]:
    for name in names:
        try:
            table = np.load(public_file(f"tables/{name}.npz"))
        except MissingDataError as error:
            print(f"| {name}: skipped, as {error} |")
            continue
        rows = mnist_components() if name == "mnist_test" else table["X"].astype(float)
        k = len(np.unique(table["y"]))
        yield f"{name}, {len(rows):,} x {rows.shape[1]}, k = {k}", rows, table["y"], k


def measure(rows: Any, truth: Any, k: int, start: str, seed: int) -> Any:
    """For each algorithm: seconds, iterations, E-steps a row, Rand index, and score over full's."""
    first = cf.GaussianMixture(k, init_params=start, max_iter=0, random_state=seed).fit(rows)
    given = {"weights_init": first.weights_, "means_init": first.means_}
    results = []
    for algorithm in ALGORITHMS:
        model = cf.GaussianMixture(
            k, algorithm=algorithm, max_iter=1000, precisions_init=first.precisions_, **given
        )
        began = time.perf_counter()
        model.fit(rows)
        seconds = time.perf_counter() - began
        index = adjusted_rand_score(truth, model.labels_)
        score = -model.noise_score_.mean()
        results.append([seconds, model.n_iter_, model.visits_.mean(), index, score])
    return np.array(results) - [0, 0, 0, 0, results[0][-1]]


def compare(title: str, inputs: Iterator[Input], start: str, seeds: range) -> list[float]:
    """Prints a table, and returns the scores of lazy over full's."""
    print(f"\n## {title}\n\nEach cell gives {' / '.join(ALGORITHMS)}.\n")
    print("| Input | Milliseconds | Iterations | E-steps a row | Adjusted Rand index | Score gap |")
    print("|---" * 6 + "|")
    gaps = []
    for name, rows, truth, k in inputs:
        runs = np.array([measure(rows, truth, k, start, seed) for seed in seeds])
        gaps += runs[:, ALGORITHMS.index("lazy"), -1].tolist()
        means = (runs.mean(axis=0) * [1000, 1, 1, 1, 1]).T
        formats = zip(means, [".1f", ".0f", ".1f", ".3f", "+.3f"], strict=True)
        cells = (" / ".join(format(mean, spec) for mean in values) for values, spec in formats)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    return gaps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", choices=SIZES, default="small", help="Sets the defaults below.")
    for name in ("rows", "columns", "components"):
        parser.add_argument(f"--{name}", type=int, nargs="*", metavar="N")
    parser.add_argument("--starts", type=int, metavar="N")
    parser.add_argument("--tables", type=int, metavar="N", help=f"The first N of {TABLES}.")
    parser.add_argument("--start", choices=["random_identity", "kmeans"], default="random_identity")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    asked = {name: value for name, value in vars(options).items() if value is not None}
    size = SIZES[options.size]._replace(**{n: asked[n] for n in Size._fields if n in asked})
    (n, d, k), seeds = size.base, range(options.seed, options.seed + size.starts)
    shapes = {
        "More rows": [(rows, d, k) for rows in size.rows],
        "More columns": [(n, columns, k) for columns in size.columns],
        "More components": [(n, d, components) for components in size.components],
        "The largest": [size.largest] if size.largest else [],
    }
    studies = {title: generated(listed, options.seed) for title, listed in shapes.items() if listed}
    studies |= {"Public tables": public(TABLES[: size.tables])} if size.tables else {}
    warnings.simplefilter("ignore")
    print(f"{size.starts} starts of the kind {options.start}, on {cf.get_threads()} threads.")
    gaps = [gap for study in studies.items() for gap in compare(*study, options.start, seeds)]
    if gaps:
        close = sum(gap > -0.01 for gap in gaps)
        print(f"\nlazy ends above full's score less 0.01 in {close} of {len(gaps)} runs.")
        print(f"The median gap is {np.median(gaps):+.1e}.")


if __name__ == "__main__":
    main()
