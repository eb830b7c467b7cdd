"""The analysis of a series, an image or a volume, in plain sentences."""

import math
from typing import TYPE_CHECKING

from .._drawing import BRIGHT_HUE
from .._plural import count, series
from .._read.result import is_a_doubt
from .story import Card, Finding, Story, cards_title, distance

if TYPE_CHECKING:
    from .of_image import ImageAnalysis, Region

AXES = ("slice", "row", "column")
_UNITS = {"series": "sample", "image": "pixel", "volume": "voxel"}
_CAPTIONS = {
    "series": "The picture shows the series from left to right.",
    "image": "The picture shows the image from its darkest value, in black, to its brightest.",
    "volume": (
        "The picture looks through all slices, and shows the value farthest from the background."
    ),
}


def tell(result: "ImageAnalysis") -> Story:
    kinds = [(tone, k) for k in range(len(result.persistence)) for tone in ("dark", "bright")]
    counts = {kind: len(result.barcodes()[kind[0]].significant(kind[1])) for kind in kinds}
    found = [kind for kind in kinds if counts[kind]]
    findings = []
    for degree in range(len(result.persistence)):
        of_degree = [_finding(result, tone, k) for tone, k in found if k == degree]
        findings += of_degree or [_nothing(result, degree)]
    named = [count(counts[kind], noun(result, *kind)) for kind in found]
    plurals = {f"{noun(result, *kind)}s": hue_of(*kind) for kind in found}
    unit = _UNITS[result.source.kind]
    article = "An" if result.source.kind == "image" else "A"
    return Story(
        name=result.source.name,
        headline=series(named) if named else "Nothing stands out",
        extent=f"{article} {result.source.kind} of {_product(result.shape)} {unit}s.",
        findings=findings,
        cautions=list(filter(is_a_doubt, result.source.notes)),
        choices={
            "File": [note for note in result.source.notes if not is_a_doubt(note)],
            "Scale": [
                f"The {unit}s were averaged in bins of {_product(result.bins)}, so smaller things "
                "may be missed."
                if math.prod(result.bins) > 1
                else f"Every {unit} was used as it is."
            ],
            "Level": [f"The background is the median, {distance(result.background)}."],
        },
        caption=_CAPTIONS[result.source.kind],
        cards_title=cards_title(
            list(plurals), len(result.features), sum(counts.values()), "the clearest"
        ),
        legend={name.capitalize(): hue for name, hue in plurals.items()},
    )


def noun(result: "ImageAnalysis", tone: str, degree: int) -> str:
    if result.source.kind == "series":
        return "dip" if tone == "dark" else "peak"
    return f"{tone} {('spot', 'ring', 'shell')[degree]}"


def hue_of(tone: str, degree: int) -> int:
    return BRIGHT_HUE if (tone, degree) == ("bright", 0) else degree


def title(result: "ImageAnalysis", feature: "Region") -> str:
    rank = result.barcodes()[feature.tone].significant(feature.degree).tolist().index(feature.bar)
    return f"{noun(result, feature.tone, feature.degree).capitalize()} {rank + 1}"


def size_of(result: "ImageAnalysis", feature: "Region") -> int:
    return len(feature.pixels) * math.prod(result.bins)


def _product(sizes: tuple[int, ...]) -> str:
    return " x ".join(f"{size:,}" for size in sizes)


def _nothing(result: "ImageAnalysis", degree: int) -> Finding:
    name = "dip or peak" if result.source.kind == "series" else ("spot", "ring", "cavity")[degree]
    searches = [barcode.searches[degree] for barcode in result.barcodes().values()]
    if any(search.n_discounted for search in searches):
        evidence = "Those that last are only the background, or a part of another feature."
    elif any(len(search.bars) > (degree == 0) for search in searches):
        evidence = "Those that appear have no more contrast than noise has."
    else:
        evidence = "None appears at any level."
    return Finding(degree, False, f"No {name} stands out.", evidence)


def _finding(result: "ImageAnalysis", tone: str, degree: int) -> Finding:
    search = result.barcodes()[tone].searches[degree]
    n_found = len(search.significant)
    birth, death = search.bars[search.significant[-1]]
    subject = "It" if n_found == 1 else "The weakest"
    if degree == 0:
        evidence = f"{subject} reaches {distance(birth)}, "
        evidence += f"on a background of {distance(result.background)}."
    else:
        inside = "a cavity" if degree == 2 else "a middle"
        evidence = f"{subject} closes at {distance(birth)}, "
        evidence += f"around {inside} that reaches {distance(death)}."
    claim = (
        f"{count(n_found, noun(result, tone, degree))} {'stands' if n_found == 1 else 'stand'} out."
    )
    cards = [_card(result, f) for f in result.features if (f.tone, f.degree) == (tone, degree)]
    return Finding(hue_of(tone, degree), True, claim, evidence, cards)


def _card(result: "ImageAnalysis", feature: "Region") -> Card:
    n_axes, name = len(result.shape), title(result, feature)
    axes = AXES[-n_axes:] if n_axes > 1 else ("sample",)
    place = ", ".join(f"{axis} {at:,.0f}" for axis, at in zip(axes, feature.centre, strict=True))
    verb = (
        "covers"
        if not feature.degree
        else "encloses"
        if feature.degree == n_axes - 1
        else "runs through"
    )
    size = f"{verb} {count(size_of(result, feature), _UNITS[result.source.kind])}"
    span = f"reaches {distance(feature.birth)}"
    if feature.degree:
        span = f"from {distance(feature.birth)} to {distance(feature.death)}"
    return Card(
        hue=hue_of(feature.tone, feature.degree),
        title=name,
        span=span,
        sentence=f"{name} lies around {place}, and {size}.",
        heading=f"Around {place}",
        preview=f"It {size}.",
        sketch=feature.sketch,
    )
