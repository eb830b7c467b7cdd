"""Runs the benchmarks: `python bench/run.py --help`.

A suite is a module `TOPIC_suite.py` with `PACKAGES` (its peers) and `SUITE` (see `contest.py`).
One that prints tables of its own has the functions `names()` and `run(options, report)` instead.
"""

import importlib
import sys
from pathlib import Path

from options import parse
from report import Report


def main() -> int:
    modules = {
        path.stem.removesuffix("_suite"): importlib.import_module(path.stem)
        for path in sorted(Path(__file__).parent.glob("*_suite.py"))
    }
    suites = {topic: getattr(module, "SUITE", module) for topic, module in modules.items()}
    options = parse({topic: suite.names() for topic, suite in suites.items()})
    chosen = {
        topic: suite
        for topic, suite in suites.items()
        if any(map(options.within(topic).selects, suite.names()))
    }
    peers = sorted({package for topic in chosen for package in modules[topic].PACKAGES})
    report = Report()
    report.setup(options.limits, options.seed, ["cofacet", "numpy", "scipy", *peers])
    try:
        for topic, suite in chosen.items():
            suite.run(options.within(topic), report)
    finally:
        report.save(options.json)
    for fault in report.faults:
        print(f"FAILED {fault}", file=sys.stderr)
    return 1 if report.faults else 0


if __name__ == "__main__":
    sys.exit(main())
