"""Runs the benchmarks: `python bench/run.py --help`.

A suite is a module with `PACKAGES` (its peers), `names()` and `run(options, report)`.
"""

import sys

import rips_suite
from options import parse
from report import Report

SUITES = [rips_suite]


def main() -> int:
    options = parse([name for suite in SUITES for name in suite.names()])
    report = Report()
    peers = [package for suite in SUITES for package in suite.PACKAGES]
    report.setup(options.limits, options.seed, ["cofacet", "numpy", "scipy", *peers])
    try:
        for suite in SUITES:
            suite.run(options, report)
    finally:
        report.save(options.json)
    for fault in report.faults:
        print(f"FAILED {fault}", file=sys.stderr)
    return 1 if report.faults else 0


if __name__ == "__main__":
    sys.exit(main())
