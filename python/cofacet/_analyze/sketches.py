"""The core's sketches, as pictures that a page can hold."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._drawing import degree_color


def as_address(sketch: dict[str, NDArray[np.uint8]], hues: Sequence[int]) -> str:
    """A ``data:`` address of the sketch, whose mark i has the colour of ``hues[i]``."""
    from PIL import Image, ImageColor

    marks = Image.fromarray(sketch["mark"])
    marks.putpalette([part for hue in hues or [0] for part in ImageColor.getrgb(degree_color(hue))])
    picture = Image.fromarray(sketch["shade"]).convert("RGB")
    picture.paste(marks.convert("RGB"), mask=Image.fromarray(sketch["ink"]))
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=85, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
