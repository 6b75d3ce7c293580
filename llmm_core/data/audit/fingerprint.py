"""A thumbnail by which a picture is known again in a changed copy."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from llmm_core.data.images.decoding import DecodedImage

SIDE = 64
COLOUR_SIDE = 8
_COLOUR_BYTES = COLOUR_SIDE**2 * 3
#: JPEG and palettes leave this much colour in a grey picture.
_GREY_TOLERANCE = 3
#: Whole blocks of pixels are averaged first, which is quicker, down to this many times the side.
_REDUCING_GAP = 2


def is_grey(pixels: np.ndarray) -> bool:
    """Whether uint8 pixels, (rows, columns) or (rows, columns, RGB), show no colour."""
    if pixels.ndim == 2:
        return True
    # A few pixels settle nearly every picture that has colour.
    for red, green, blue in pixels[len(pixels) // 2, :: pixels.shape[1] // 8 + 1].tolist():
        if max(abs(red - green), abs(blue - green)) > _GREY_TOLERANCE:
            return False
    gaps = (np.subtract(pixels[..., other], pixels[..., 1], dtype=np.int16) for other in (0, 2))
    return all(np.abs(gap).max() <= _GREY_TOLERANCE for gap in gaps)


def take_thumbnail(image: DecodedImage) -> tuple[bytes, bool]:
    """64×64 grey values and then 8×8 colours, and whether the picture is grey."""
    rows, columns = image.pixels.shape[:2]
    # The last row and column of a reduced image stand for fewer pixels than the others.
    step = round(max(image.width, image.height) / max(columns, rows))
    extent = (0, 0, min(columns, image.width / step), min(rows, image.height / step))
    whole = Image.fromarray(image.pixels)
    small = whole.resize((SIDE, SIDE), Image.Resampling.BILINEAR, extent, _REDUCING_GAP)
    if small.mode == "L":
        return small.tobytes() + bytes(_COLOUR_BYTES), True
    grey = is_grey(np.asarray(small.reduce(2)))
    return small.convert("L").tobytes() + small.reduce(SIDE // COLOUR_SIDE).tobytes(), grey


def unpack(thumbnails: Sequence[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """uint8 greys (images, 64, 64) and colours (images, 8, 8, RGB)."""
    rows = np.frombuffer(b"".join(thumbnails), np.uint8).reshape(-1, SIDE**2 + _COLOUR_BYTES)
    greys, colours = rows[:, : SIDE**2], rows[:, SIDE**2 :]
    return greys.reshape(-1, SIDE, SIDE), colours.reshape(-1, COLOUR_SIDE, COLOUR_SIDE, 3)
