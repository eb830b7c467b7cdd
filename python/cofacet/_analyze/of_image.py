"""The analysis of a series, an image or a volume."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._json import finite_or_none
from .._progress import progress_bar
from .._read import Pixels
from . import export, image_words
from .parts import Barcode, Search, Source
from .result import Analysis
from .settings import IN_MEMORY, Settings
from .sketches import as_address
from .story import Story, field_name

KINDS = ("series", "image", "volume")


@dataclass(frozen=True, eq=False, repr=False)
class Region:
    """A spot (degree 0), a ring (1), or a shell around a cavity (2)."""

    tone: str
    """"dark" or "bright"."""
    degree: int
    bar: int
    """Its index among the bars of its tone and degree."""
    birth: float
    death: float
    pixels: NDArray[np.int64]
    """Shape (m, ndim): those of a spot, those that a ring or a shell encloses, or in a volume
    those on a ring. Of a bin it is the middle pixel."""
    centre: tuple[float, ...]
    sketch: str
    """Its picture, as a ``data:`` address."""

    def __repr__(self) -> str:
        return (
            f"Region({self.tone}, degree={self.degree}, birth={self.birth:.4g}, "
            f"death={self.death:.4g}, {len(self.pixels)} pixels)"
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ImageAnalysis(Analysis):
    """Of pixels. `persistence` has the bars of the sublevel sets, which are the dark features."""

    superlevel: Barcode
    """The bars of the bright features, which fall from birth to death."""
    shape: tuple[int, ...]
    bins: tuple[int, ...]
    """How many pixels were averaged along each axis."""
    background: float
    features: tuple[Region, ...]
    """Dark and then bright, by degree and longest first, at most 12 of a kind."""
    sketch: str

    @property
    def spots(self) -> tuple[Region, ...]:
        return tuple(feature for feature in self.features if feature.degree == 0)

    def barcodes(self) -> dict[str, Barcode]:
        return {"dark": self.persistence, "bright": self.superlevel}

    def _story(self) -> Story:
        return image_words.tell(self)

    def _labels(self) -> NDArray[np.void]:
        axes = image_words.AXES[-len(self.shape) :] if len(self.shape) > 1 else ("sample",)
        sizes = [len(feature.pixels) for feature in self.features]
        table = np.zeros(sum(sizes), [("feature", "U16"), *((axis, np.int64) for axis in axes)])
        names = [field_name(image_words.title(self, feature)) for feature in self.features]
        table["feature"] = np.repeat(np.array(names, dtype=str), sizes)
        for place, axis in enumerate(axes if self.features else ()):
            table[axis] = np.concatenate([feature.pixels[:, place] for feature in self.features])
        return table

    def _document(self) -> dict[str, Any]:
        used = self.persistence.searches[0].n_points
        return export.short_document(self, self.persistence, used) | {
            "superlevel": export.short_document(self, self.superlevel, used)["persistence"],
            "shape": list(self.shape),
            "bins": list(self.bins),
            "background": self.background,
            "features": [
                {
                    "tone": feature.tone,
                    "degree": feature.degree,
                    "bar": feature.bar,
                    "birth": feature.birth,
                    "death": finite_or_none(feature.death),
                    "centre": list(feature.centre),
                    "pixels": image_words.size_of(self, feature),
                }
                for feature in self.features
            ],
        }


def analyze_pixels(data: Pixels, settings: Settings) -> ImageAnalysis:
    settings.refuse(("columns", "exclude", "scale", "metric"), "points, and this is an image")
    shape = data.values.shape
    dtype = np.float32 if np.can_cast(data.values.dtype, np.float32) else np.float64
    values = np.require(data.values, dtype, ["C", "A", "E"]).reshape(1, -1)
    max_dim = 2 if settings.max_dim is None else settings.max_dim
    with progress_bar() as progress:
        found = _core.analyze_image(values, shape, max_dim, settings.landmarks, progress)
    dark, bright = (Barcode(tuple(Search(**s) for s in tone)) for tone in found["searches"])
    barcodes = {"dark": dark, "bright": bright}
    bins = np.array(found["bins"])
    features = tuple(
        Region(
            tone,
            degree,
            bar,
            birth=float(barcodes[tone][degree][bar, 0]),
            death=float(barcodes[tone][degree][bar, 1]),
            pixels=np.column_stack(np.unravel_index(pixels, found["shape"])) * bins + bins // 2,
            centre=tuple(centre),
            sketch=as_address(sketch, [image_words.hue_of(tone, degree)]),
        )
        for tone, degree, bar, pixels, centre, sketch in found["features"]
    )
    sha256 = data.sha256 or hashlib.sha256(values.data).hexdigest()
    return ImageAnalysis(
        source=Source(IN_MEMORY, sha256, values.size, KINDS[len(shape) - 1]),
        options=vars(settings) | {"max_dim": dark.max_dim},
        persistence=dark,
        superlevel=bright,
        shape=shape,
        bins=tuple(found["bins"]),
        background=found["background"],
        features=features,
        sketch=as_address(
            found["sketch"], [image_words.hue_of(f.tone, f.degree) for f in features]
        ),
    )
