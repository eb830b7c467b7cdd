"""The HTML report of an analysis: one file that holds its style, scripts and data.

A section is a template under ``sections/``, included by ``report.html``.
"""

from importlib.resources import files
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

import cofacet as cf

from .._analyze import words
from .._analyze.parts import Feature
from .._drawing import degree_noun
from .figures import MAX_BARS_DRAWN, figure_data

if TYPE_CHECKING:
    from .._analyze.result import Analysis

_ROWS_IN_PREVIEW = 16
_MAX_ROWS_LISTED = 5000


def render(result: "Analysis") -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = environment.get_template("report.html").render(
        source=result.source.name,
        headline=words.headline(result),
        extent=words.extent(result),
        findings=words.findings(result),
        cautions=words.cautions(result),
        picture_caption=_picture_caption(result),
        features_title=_features_title(result),
        features=[_feature_card(result, feature) for feature in result.features],
        degrees=_degree_lines(result),
        diagram_note=_diagram_note(result),
        choices=words.choices(result),
        version=cf.__version__,
        seed=result.options["seed"],
        figures=figure_data(result),
        style=_asset(__name__, "report.css"),
        script=_asset(__name__, "report.js"),
        plotly=_asset("plotly", "package_data/plotly.min.js"),
    )
    # A file name that is not valid UTF-8 arrives with lone surrogates.
    return page.encode("utf-8", "backslashreplace")


def _asset(package: str, name: str) -> Markup:
    return Markup(files(package).joinpath(name).read_text(encoding="utf-8"))


def _picture_caption(result: "Analysis") -> str:
    caption = words.picture_caption(result)
    if len(result.shown_rows) < len(result.rows):
        caption += f" It draws {len(result.shown_rows):,} of the {len(result.rows):,} rows."
    return caption


def _features_title(result: "Analysis") -> str:
    kinds = [name for name, found in (("loops", result.loops), ("voids", result.voids)) if found]
    n_found = sum(len(search.significant) for search in result.persistence.searches[1:])
    n_drawn = len(result.features)
    suffix = f": the longest {n_drawn} of {n_found:,}" if n_drawn < n_found else ""
    return " and ".join(kinds).capitalize() + suffix


def _feature_card(result: "Analysis", feature: Feature) -> dict[str, Any]:
    rows_title = f"The {len(feature.rows):,} rows that form it"
    if feature.degree == 1:
        n_parts = len(feature.parts)
        rows_title += ", in order" if n_parts == 1 else f", in {n_parts} closed paths"
    is_short = len(feature.parts) == 1 and len(feature.rows) <= _ROWS_IN_PREVIEW + 1
    return {
        "degree": feature.degree,
        "title": words.feature_title(result, feature),
        "span": words.feature_span(feature),
        "rows_title": rows_title,
        "preview": words.series(feature.rows.tolist(), _ROWS_IN_PREVIEW),
        "parts": []
        if is_short
        else [words.series(part.tolist(), _MAX_ROWS_LISTED) for part in feature.parts],
    }


def _degree_lines(result: "Analysis") -> list[dict[str, str]]:
    return [
        {
            "name": f"{degree_noun(degree).capitalize()}s",
            "bars": f"{len(search.bars):,}",
            "significant": f"{len(search.significant):,}",
            "rows": f"{search.n_points:,}",
            "error_bound": words.distance(search.error_bound) if search.error_bound else "exact",
        }
        for degree, search in enumerate(result.persistence.searches)
    ]


def _diagram_note(result: "Analysis") -> str:
    if all(len(search.bars) <= MAX_BARS_DRAWN for search in result.persistence.searches):
        return ""
    return "The diagram draws the longest bars and a sample of the others."
