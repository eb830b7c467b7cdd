"""The data that the scripts draw. A *place* is a position among the shown rows."""

import math
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._analyze import complex_words, image_words, strata_words, words
from .._analyze.parts import Coloring, Feature, Search, Strata
from .._drawing import (
    DEFECT_COLOR,
    PIECE_COLORS,
    RIM_COLOR,
    degree_color,
    degree_noun,
    faces,
    row_stratum_colors,
)

if TYPE_CHECKING:
    from .._analyze.of_complex import ComplexAnalysis
    from .._analyze.of_image import ImageAnalysis
    from .._analyze.result import TableAnalysis

MAX_BARS_DRAWN = 1500
MAX_STRATA_LISTED = 16
_MAX_DEFECTS_LISTED = 50
_MAX_LABEL_LENGTH = 40
_MAX_LEVELS_IN_LEGEND = 10
# Coordinates are rounded to this many digits of their range, which is finer than a screen.
_COORDINATE_DIGITS = 4


def of_table(result: "TableAnalysis") -> dict[str, Any]:
    shown = np.searchsorted(result.rows, result.shown_rows)
    colorings = [_coloring(coloring) for coloring in result.colorings]
    labels = result.pieces.labels[shown]
    if len(result.pieces.sizes) > 1:
        colorings.insert(0, _piece_coloring(labels))
    elif (labels < 0).any():
        colorings.append(_piece_coloring(labels))
    first = _first_coloring(colorings)
    for index, loop in enumerate(result.loops):
        if loop.angles is not None:
            first = len(colorings) if first < 0 else first
            title = words.feature_title(result, loop)
            colorings.append(_angle_coloring(title, loop.angles[shown]) | {"feature": index})
    strata = None
    if result.strata and result.strata.junctions:
        first = len(colorings) if first < 0 else first
        colorings.append(strata := _stratum_coloring(result.strata, shown))
    return {
        "rows": result.shown_rows.tolist(),
        "rowNames": [_shortened(name) for name in result.shown_names],
        "picture": _coordinates(result.picture.coordinates[shown]),
        "colorings": colorings,
        "firstColoring": first,
        "strata": strata,
        "features": [_feature(feature, result.shown_rows) for feature in result.features],
        "unit": "distance",
        "degrees": [
            _degree(
                search,
                degree_noun(k),
                hue=k,
                titles={
                    f.bar: words.feature_title(result, f) for f in result.features if f.degree == k
                },
            )
            for k, search in enumerate(result.persistence.searches)
        ],
    }


def of_complex(result: "ComplexAnalysis") -> dict[str, Any]:
    has_faces = result.source.kind == "mesh" and result.complex.dim > 1
    legend = {}
    if any(shape.dim <= has_faces for shape in result.shapes[1:]):
        legend["Rims and seams" if has_faces else "Points"] = RIM_COLOR
    gluing = result.gluing
    if has_faces and result.complex.dim == 2 and len(gluing.junctions) + len(gluing.pinches):
        legend["Non-manifold edges and pinch points"] = DEFECT_COLOR
    defects = [
        (f"{g.title}, {g.cause}", complex_words.name_defects(result, g, _MAX_DEFECTS_LISTED))
        for g in result._defects
        if result.source.kind == "mesh" or result.complex.dim <= 3
    ]
    return {"legend": legend, "defects": defects, "n_colors": len(PIECE_COLORS)}


def of_image(result: "ImageAnalysis") -> dict[str, Any]:
    degrees = [
        _degree(
            search,
            image_words.noun(result, tone, k),
            image_words.hue_of(tone, k),
            {
                f.bar: image_words.title(result, f)
                for f in result.features
                if (f.tone, f.degree) == (tone, k)
            },
            falls=tone == "bright",
        )
        for tone, barcode in result.barcodes().items()
        for k, search in enumerate(barcode.searches)
    ]
    return {"unit": "level", "degrees": degrees}


def _coordinates(
    points: NDArray[np.float64], subject: NDArray[np.intp] | slice = np.s_[:]
) -> dict[str, list[float]]:
    """Rounded to what a picture of the rows in `subject` can show."""
    extent = float(np.ptp(points[subject], axis=0).max() or np.ptp(points, axis=0).max()) or 1.0
    decimals = _COORDINATE_DIGITS - math.floor(math.log10(extent))
    x, y = ([round(value, decimals) for value in axis] for axis in points.T.tolist())
    return {"x": x, "y": y}


def _feature(feature: Feature, shown_rows: NDArray[np.int64]) -> dict[str, Any]:
    return _coordinates(feature.picture, np.searchsorted(shown_rows, feature.rows)) | {
        "degree": feature.degree,
        "near": feature.near.astype(int).tolist(),
        "edges": np.searchsorted(shown_rows, faces(feature.simplices, 2)).tolist(),
    }


def _degree(
    search: Search, noun: str, hue: int, titles: dict[int, str], falls: bool = False
) -> dict[str, Any]:
    noun = noun.capitalize()
    significant = set(search.significant.tolist())
    # The longest alone would float above the diagonal, as if they all stood out.
    n_bars, half = len(search.bars), MAX_BARS_DRAWN // 2
    stride = max(math.ceil((n_bars - half) / half), 1)
    drawn = sorted({*titles, *range(min(n_bars, half)), *range(half, n_bars, stride)})
    return {
        "name": f"{noun}s",
        "hue": hue,
        "color": degree_color(hue),
        "falls": falls,
        "count": n_bars,
        "standOut": len(significant),
        "bars": [
            {
                "name": titles.get(index, noun),
                "birth": _number(search.bars[index, 0]),
                "death": _number(search.bars[index, 1]),
                "standsOut": index in significant,
            }
            for index in drawn
        ],
    }


def _coloring(coloring: Coloring) -> dict[str, Any]:
    common = {"name": _shortened(coloring.name), "absent": "missing"}
    is_text = coloring.values.dtype.kind != "f"
    values = [(v or None) if is_text else _number(v) for v in coloring.values.tolist()]
    present = [value for value in values if value is not None]
    if not coloring.is_categorical:
        # Without the extremes, so that an outlier does not leave all other rows in one colour.
        ranked, n_extreme = sorted(present) or [0], len(present) // 100
        return common | {"values": values, "range": [ranked[n_extreme], ranked[-1 - n_extreme]]}
    levels = [level for level, _ in Counter(present).most_common()]
    if len(levels) <= _MAX_LEVELS_IN_LEGEND:
        levels.sort()
    codes = {level: code for code, level in enumerate(levels)}
    return common | {
        "values": [codes.get(value) for value in values],
        "levels": [_shortened(str(level)) if is_text else f"{level:.15g}" for level in levels],
    }


def _piece_coloring(labels: NDArray[np.int64]) -> dict[str, Any]:
    values = np.where(labels < 0, np.nan, labels)
    coloring = _coloring(Coloring("piece found", values, is_categorical=True))
    return coloring | {"absent": "in none", "levels": [f"piece {n}" for n in coloring["levels"]]}


def _angle_coloring(title: str, angles: NDArray[np.float64]) -> dict[str, Any]:
    return {
        "name": f"angle around {title.lower()}",
        "absent": "not joined to it",
        "values": [_number(angle) for angle in np.degrees(angles).round().tolist()],
        "range": [0, 360],
        "isAngle": True,
    }


def _stratum_coloring(strata: Strata, shown: NDArray[np.intp]) -> dict[str, Any]:
    names = [strata_words.stratum_name(strata, i) for i in range(len(strata.dims))]
    kinds = [
        "boundary" if name.startswith("irregular") else kind
        for name, kind in zip(names, strata.kinds, strict=True)
    ]
    return {
        "name": "stratum found",
        "absent": "in none",
        "values": [label if label >= 0 else None for label in strata.labels[shown].tolist()],
        "levels": [f"{i}: {name}" for i, name in enumerate(names)],
        "colors": row_stratum_colors(kinds),
        "junctions": list(strata.junctions),
    }


def _first_coloring(colorings: list[dict[str, Any]]) -> int:
    """The first that has a few categories, or -1 for none."""
    for index, coloring in enumerate(colorings):
        if 2 <= len(coloring.get("levels", ())) <= _MAX_LEVELS_IN_LEGEND:
            return index
    return -1


def _number(value: float) -> float | None:
    if not math.isfinite(value):
        return None
    return int(value) if value.is_integer() and abs(value) < 2**53 else float(f"{value:.7g}")


def _shortened(text: str) -> str:
    return text if len(text) <= _MAX_LABEL_LENGTH else f"{text[: _MAX_LABEL_LENGTH - 1]}…"
