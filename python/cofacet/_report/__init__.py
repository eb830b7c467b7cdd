"""The HTML report of an analysis: one file that holds its style, scripts and data.

A section is a template under ``sections/``. `_page` lists those of each kind of analysis. A
section sees the `result`, its `story` and the `figures`.
"""

from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

import cofacet as cf

from .._analyze.complex_words import torsion_text
from .._analyze.of_complex import ComplexAnalysis
from .._analyze.of_image import ImageAnalysis
from .._analyze.result import Analysis, TableAnalysis
from .._analyze.story import distance
from .._drawing import TORSION_HUE, degree_color
from . import figures

_FRAME = 'title="Report" style="width: 100%; height: 46rem; border: 1px solid #dfe3e9"'


@dataclass(frozen=True)
class _Page:
    subject: str
    """"rows", "cells" or "pixels", by which the sections choose their words."""
    sections: list[str]
    scripts: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)
    """What the scripts draw, and the sections list."""


def render(result: Analysis) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {"grouped": "{:,}".format, "distance": distance, "torsion": torsion_text}
    page, story = _page(result), result._story()
    text = environment.get_template("report.html").render(
        result=result,
        story=story,
        subject=page.subject,
        sections=page.sections,
        figures=page.figures,
        max_strata=figures.MAX_STRATA_LISTED,
        max_bars=figures.MAX_BARS_DRAWN,
        colors={hue: degree_color(hue) for hue in range(len(result.persistence) + TORSION_HUE)},
        version=cf.__version__,
        style=_asset(__name__, "report.css"),
        scripts=[_asset(__name__, f"{name}.js") for name in page.scripts],
        plotly=_asset("plotly", "package_data/plotly.min.js") if page.scripts else "",
    )
    # A file name that is not valid UTF-8 arrives with lone surrogates.
    return text.encode("utf-8", "backslashreplace")


def render_frame(result: Analysis) -> str:
    """For a notebook. The sandbox keeps the report's style and scripts from the page around it."""
    page = render(result).decode().replace("&", "&amp;").replace('"', "&quot;")
    return f'<iframe sandbox="allow-scripts" {_FRAME} srcdoc="{page}"></iframe>'


def _page(result: Analysis) -> _Page:
    if isinstance(result, ComplexAnalysis):
        return _Page(
            "cells",
            ["findings", "features", "cell_strata", "homology", "choices"],
            figures=figures.of_complex(result),
        )
    sections = ["findings", "features", "diagram", "choices"]
    if isinstance(result, ImageAnalysis):
        return _Page("pixels", sections, ["common", "diagram"], figures.of_image(result))
    assert isinstance(result, TableAnalysis)
    sections.insert(2, "strata")
    return _Page("rows", sections, ["common", "rows", "diagram"], figures.of_table(result))


def _asset(package: str, name: str) -> Markup:
    return Markup(files(package).joinpath(name).read_text(encoding="utf-8"))
