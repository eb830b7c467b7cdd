"""The core's sketches, as pictures that a page can hold."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._drawing import degree_color


def as_address(sketch: dict[str, NDArray[np.uint8]], colors: Sequence[int | str]) -> str:
    """A ``data:`` address of the sketch, whose mark i has ``colors[i]``, a colour or a hue."""
    from PIL import Image, ImageColor

    marks = Image.fromarray(sketch["mark"])
    codes = (color if isinstance(color, str) else degree_color(color) for color in colors or [0])
    marks.putpalette([part for code in codes for part in ImageColor.getrgb(code)])
    picture = Image.fromarray(sketch["shade"]).convert("RGB")
    picture.paste(marks.convert("RGB"), mask=Image.fromarray(sketch["ink"]))
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=85, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
