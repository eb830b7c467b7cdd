"""The HTML report of an analysis: one file that holds its style, scripts and data.

A section is a template under ``sections/``. `_page` lists those of each kind of analysis. A
section sees the `result`, its `story` and the `figures`.
"""

from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

import cofacet as cf

from .._analyze.complex_words import torsion_text
from .._analyze.of_complex import ComplexAnalysis
from .._analyze.of_image import ImageAnalysis
from .._analyze.result import Analysis, TableAnalysis
from .._analyze.story import distance, measures
from .._drawing import TORSION_HUE, degree_color
from .._plural import count, series
from . import figures
from .code import reproduction
from .packing import script_json

# With Plotly's 5 MB and the text, that stays under 15 MB.
_DATA_BYTES = 8_000_000
_FRAME = 'title="Report" style="width: 100%; height: 46rem; border: 1px solid #dfe3e9"'


@dataclass(frozen=True)
class _Page:
    subject: str
    """"rows", "cells" or "pixels", by which the sections choose their words."""
    sections: list[str]
    """Those between the findings and the choices."""
    figures: dict[str, Any]
    scripts: list[str] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)
    """What the scripts draw."""


def render(result: Analysis, is_framed: bool = False) -> bytes:
    page = _page(result)
    text = (
        _templates()
        .get_template("report.html")
        .render(
            result=result,
            story=result._story(),
            subject=page.subject,
            sections=page.sections,
            figures=page.figures,
            code=reproduction(result),
            is_framed=is_framed,
            max_strata=figures.MAX_STRATA_LISTED,
            max_bars=figures.MAX_BARS_DRAWN,
            colors={hue: degree_color(hue) for hue in range(len(result.persistence) + TORSION_HUE)},
            version=cf.__version__,
            style=Markup(_asset("report.css").decode() + _asset("charts.css").decode()),
        )
    )
    # A file name that is not valid UTF-8 arrives with lone surrogates.
    parts = [text.encode("utf-8", "backslashreplace")]
    if page.scripts:
        parts += [
            b'<script type="application/json" id="figures">',
            script_json(page.data),
            b"</script>\n<script>",
            _asset("package_data/plotly.min.js", "plotly"),
            b'</script>\n<script>(() => {\n"use strict";\n',
            *(_asset(f"{name}.js") for name in page.scripts),
            b"})();</script>\n",
        ]
    return b"".join([*parts, b"</body>\n</html>\n"])


def render_frame(result: Analysis) -> str:
    """For a notebook. The sandbox keeps the report's style and scripts from the page around it."""
    page = render(result, is_framed=True).decode().replace("&", "&amp;").replace('"', "&quot;")
    return f'<iframe sandbox="allow-scripts" {_FRAME} srcdoc="{page}"></iframe>'


def _page(result: Analysis) -> _Page:
    if isinstance(result, ComplexAnalysis):
        sections = ["features", "cell_strata", "homology"]
        return _Page(
            "cells", ["forest"] * bool(result.forest) + sections, figures.of_complex(result)
        )
    if isinstance(result, ImageAnalysis):
        drawn = figures.of_image(result)
        return _Page("pixels", ["features", "diagram"], drawn, ["common", "diagram"], drawn)
    assert isinstance(result, TableAnalysis)
    wanted = {
        "features": result.features,
        "strata": result.strata and result.strata.junctions,
        "clusters": result.clusters,
        "forest": result.forest,
        "trust": result.picture.fidelity,
        "diagram": True,
    }
    listed, data = figures.of_table(result, _DATA_BYTES)
    scripts = ["common", "colorings", "pictures", "table", "selection", "diagram"]
    return _Page("rows", [name for name in wanted if wanted[name]], listed, scripts, data)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # It costs more than one rendering gains.
    )
    environment.filters |= {
        "grouped": "{:,}".format,
        "percent": "{:.0%}".format,
        "count": count,
        "series": series,
        "distance": distance,
        "measures": measures,
        "torsion": torsion_text,
    }
    return environment


def _asset(name: str, package: str = __name__) -> bytes:
    return files(package).joinpath(name).read_bytes()
