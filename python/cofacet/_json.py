"""The JSON that every command writes."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import cofacet as cf

if TYPE_CHECKING:
    from ._analyze.parts import Barcode

FORMAT = 1


def heading(options: Mapping[str, object], sha256: str) -> dict[str, Any]:
    """The fields that reproduce a run. An infinite option becomes None."""
    return {
        "format": FORMAT,
        "version": cf.__version__,
        "options": {name: finite_or_none(value) for name, value in options.items()},
        "sha256": sha256,
    }


def document(
    persistence: "cf.Persistence | Barcode",
    *,
    options: Mapping[str, object],
    sha256: str,
    rows: int,
    columns: Sequence[str],
) -> dict[str, Any]:
    """The fields that all commands share, for a result of `cf.rips`; a command adds its own.

    `rows` is the number of rows used. An infinite death or option becomes None.
    """
    return heading(options, sha256) | {
        "rows": rows,
        "columns": list(columns),
        "error_bound": finite_or_none(float(persistence.error_bound)),
        "persistence": [
            {
                "bars": [
                    [finite_or_none(birth), finite_or_none(death)]
                    for birth, death in persistence[k].tolist()
                ],
                "significant": [int(index) for index in persistence.significant(k)],
            }
            for k in range(persistence.max_dim + 1)
        ],
    }


def encode(content: Mapping[str, Any]) -> bytes:
    """Strict JSON in ASCII, whose numbers read back bit for bit."""
    return (json.dumps(content, allow_nan=False) + "\n").encode("ascii")


def finite_or_none(value: object) -> object:
    """JSON has no infinity."""
    return None if isinstance(value, float) and math.isinf(value) else value
