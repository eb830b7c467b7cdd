"""What the rows can be coloured by: the findings, and every column.

A colouring has `values` for the shown rows. With `levels` they are codes from 1 into those, with
`steps` codes from 1 to 255 between those two numbers, and otherwise numbers. Code 0 is missing.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._analyze import strata_words, words
from .._analyze.parts import Coloring, Strata
from .._analyze.result import TableAnalysis
from .._drawing import row_stratum_colors
from .packing import pack_indices, pack_numbers, script_json

PALETTE = (
    *("#4477aa", "#ee9933", "#228866", "#cc6699", "#66bbdd", "#aa9922", "#775599", "#995544"),
    *("#88cc88", "#334455", "#dd5544", "#99aadd", "#11505a", "#eebb99", "#882255", "#44ccbb"),
    *("#556b11", "#cc99ee", "#e3d24a", "#2233aa"),
)
_MAX_LABEL_LENGTH = 60
_EXACT_BYTES = 1_500_000
_FEWEST_ROWS_KEPT = 30

Entry = dict[str, Any]


def of_findings(result: TableAnalysis, shown: NDArray[np.intp]) -> list[Entry]:
    """`shown` has the positions of the shown rows among those used."""
    entries = []
    pieces, clusters, strata = result.pieces, result.clusters, result.strata
    if clusters and len(clusters.sizes) > 1:
        entries.append(_parts("cluster", clusters.labels[shown], len(clusters.sizes), "noise"))
    if len(pieces.sizes) > 1 or (pieces.labels[shown] < 0).any():
        entries.append(_parts("piece", pieces.labels[shown], len(pieces.sizes), "in none"))
    if strata and strata.junctions:
        names, colors = stratum_styles(strata)
        entry = _parts("stratum", strata.labels[shown], 0, "in none")
        entries.append(entry | {"levels": names, "colors": colors})
    for index, loop in enumerate(result.loops):
        if loop.angles is not None:
            name = f"angle around {words.feature_title(result, loop).lower()}"
            entry = _scores(f"angle-{index}", name, np.degrees(loop.angles[shown]).round())
            entries.append(entry | {"range": [0, 360], "isAngle": True, "absent": "not joined"})
    if clusters and len(clusters.sizes) > 1:
        doubts = _scores("doubt", "doubt about cluster", clusters.doubts[shown].round(3))
        entries.append(doubts | {"range": [0, 0.5]})
    if clusters:
        entries.append(_scores("noise", "noise score", clusters.noise_scores[shown].round(2)))
    if fidelity := result.picture.fidelity:
        # From 0, so that a faithful picture is all in one colour.
        entry = _scores("distortion", "distortion", fidelity.distortion.round(3))
        entries.append(entry | {"range": [0, max(2 * fidelity.stress, 0.2)]})
    return entries


def first_key(result: TableAnalysis, found: list[Entry], columns: list[Entry]) -> str:
    """What adds most to the bare picture, in which pieces show by themselves; "" for nothing."""
    wanted = []
    if clusters := result.clusters:
        wanted += ["cluster"] * (len(clusters.sizes) > len(result.pieces.sizes))
        wanted += [column_keys(result)[best.column] for best in clusters.agreements[:1]]
    wanted += ["piece"] * (len(result.pieces.sizes) > 1)
    wanted += [c["key"] for c in columns if 2 <= len(c.get("levels", ())) <= len(PALETTE)]
    wanted += ["stratum", *(entry["key"] for entry in found if "isAngle" in entry)]
    whole = {entry["key"] for entry in found + columns if "stride" not in entry}
    return next((key for key in wanted if key in whole), "")


def stratum_styles(strata: Strata) -> tuple[list[str], list[str]]:
    """The name and the colour of each."""
    names = [strata_words.stratum_name(strata, i) for i in range(len(strata.dims))]
    kinds = [
        "boundary" if name.startswith("irregular") else kind
        for name, kind in zip(names, strata.kinds, strict=True)
    ]
    return [f"{i}: {name}" for i, name in enumerate(names)], row_stratum_colors(kinds)


def column_keys(result: TableAnalysis) -> dict[str, str]:
    return {column.name: f"c{index}" for index, column in enumerate(result.colorings)}


def of_columns(result: TableAnalysis, room: int) -> list[Entry]:
    """In about `room` bytes: some columns as they are, and the others in a byte a row.

    Where that is still too much, those keep only every `stride`-th row.
    """
    keys = column_keys(result)
    entries, rest, spent = [], [], 0
    named = _named_by_findings(result)
    for column in sorted(result.colorings, key=lambda column: column.name not in named):
        heading = {"key": keys[column.name], "name": shortened(column.name)}
        if spent < min(_EXACT_BYTES, room // 2):
            entry = heading | _exact(column)
            if spent + (cost := len(script_json(entry))) < room // 2:
                entries.append(entry)
                spent += cost
                continue
        rest.append((heading, column))
    by_key = {e["key"]: e for e in entries + _thinned(rest, len(result.shown_rows), room - spent)}
    return [by_key[key] for key in keys.values() if key in by_key]


def shortened(text: str) -> str:
    return text if len(text) <= _MAX_LABEL_LENGTH else f"{text[: _MAX_LABEL_LENGTH - 1]}…"


def _named_by_findings(result: TableAnalysis) -> set[str]:
    names = {swing.column for loop in result.loops for swing in loop.swings}
    if clusters := result.clusters:
        names |= {agreement.column for agreement in clusters.agreements}
        names |= {contrast.column for own in clusters.contrasts for contrast in own}
    return names


def _parts(noun: str, labels: NDArray[np.int64], count: int, absent: str) -> Entry:
    return {
        "key": noun,
        "name": noun,
        "absent": absent,
        "values": pack_indices(labels + 1),
        "levels": [f"{noun} {i}" for i in range(count)],
    }


def _scores(key: str, name: str, values: NDArray[np.float64]) -> Entry:
    return {"key": key, "name": name, "values": pack_numbers(values)}


def _exact(column: Coloring) -> Entry:
    if not column.is_categorical:
        return {"values": pack_numbers(column.values)}
    description, codes = _levels(column, most=len(column.values))
    return description | {"values": pack_indices(codes)}


def _thinned(columns: Sequence[tuple[Entry, Coloring]], n_rows: int, room: int) -> list[Entry]:
    coded: list[tuple[Entry, NDArray[np.uint8]]] = []
    for heading, column in columns:
        description, codes = (
            _levels(column, len(PALETTE)) if column.is_categorical else _steps(column.values)
        )
        entry = heading | description
        cost = len(script_json(entry)) + len(',"values":"u1====","stride":1000')
        if room - cost < (len(coded) + 1) * _FEWEST_ROWS_KEPT * 4 / 3:
            break
        room -= cost
        coded.append((entry, codes.astype(np.uint8)))
    if not coded:
        return []
    stride = math.ceil(n_rows / (room * 3 // 4 // len(coded)))
    thinning = {"stride": stride} if stride > 1 else {}
    return [entry | thinning | {"values": pack_indices(codes[::stride])} for entry, codes in coded]


def _levels(column: Coloring, most: int) -> tuple[Entry, NDArray[np.intp]]:
    """The `most` commonest, and one for all others. If they have a colour each, in order."""
    cells = column.values.tolist()
    counts = Counter(cell for cell in cells if cell != "" and cell == cell)
    levels = [level for level, _ in counts.most_common(most)]
    if len(counts) <= len(PALETTE):
        levels.sort(key=_natural_order)
    codes = dict.fromkeys(counts, most + 1) | {level: i for i, level in enumerate(levels, 1)}
    names = [shortened(v) if isinstance(v, str) else f"{v:.15g}" for v in levels]
    names += ["(another value)"] * (len(counts) > most)
    return {"levels": names}, np.array([codes.get(cell, 0) for cell in cells])


def _natural_order(level: str | float) -> tuple[int, str | float]:
    return (len(level) if isinstance(level, str) and level.isdigit() else 0), level


def _steps(values: NDArray[np.float64]) -> tuple[Entry, NDArray[np.float64]]:
    """Without the extremes, so that an outlier does not leave all other rows on one step."""
    is_finite = np.isfinite(values)
    ranked = np.sort(values[is_finite]) if is_finite.any() else np.zeros(1)
    n_extreme = len(ranked) // 100
    low, high = ranked[[n_extreme, -1 - n_extreme]].tolist()
    if low == high:
        low, high = ranked[[0, -1]].tolist()
    fractions = (values.clip(low, high) / 2 - low / 2) / (high / 2 - low / 2 or 1)
    return {"steps": [low, high]}, np.where(is_finite, 1 + np.rint(254 * fractions), 0)
