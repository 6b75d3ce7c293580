"""Images of more than 8 bits. Pillow keeps the bits of grey ones only, so OpenCV reads the rest."""

import io
from collections.abc import Iterator

import numpy as np
from PIL import ExifTags, Image

from llmm_core.data.images.white import WhiteLevels
from llmm_core.shared_setting import SharedSetting

_BAND_PIXELS = 1 << 20


def is_wide_colour(image: Image.Image) -> bool:
    """Whether Pillow would keep only the high byte of this file, which has not been decoded."""
    tiles = getattr(image, "tile", None)
    return (
        image.format in ("PNG", "TIFF")
        and image.mode in ("RGB", "RGBA")
        and bool(tiles and ";16" in str(tiles[0].args))
    )


def tiff_size(contents: bytes) -> tuple[int, int] | None:
    """The upright (width, height) of a TIFF whose kind of pixel Pillow does not know."""
    if contents[:4] not in (b"II*\0", b"MM\0*"):
        return None
    tags = Image.Exif()
    tags.load_from_fp(io.BytesIO(contents))
    size = tags.get(ExifTags.Base.ImageWidth), tags.get(ExifTags.Base.ImageLength)
    if not isinstance(size[0], int) or not isinstance(size[1], int):
        raise ValueError("the TIFF states no size")
    sideways = tags.get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (size[1], size[0]) if sideways else (size[0], size[1])


@SharedSetting
def _silent_opencv() -> Iterator[None]:
    """It would print a line for every tag that it does not know."""
    import cv2

    level = cv2.utils.logging.getLogLevel()
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    yield
    cv2.utils.logging.setLogLevel(level)


@_silent_opencv
def decode(contents: bytes) -> np.ndarray:
    """A PNG or TIFF with all of its bits: grey, RGB or RGBA."""
    import cv2

    values = cv2.imdecode(np.frombuffer(contents, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise ValueError("its pixels cannot be decoded")
    return values if values.ndim == 2 else values[..., [2, 1, 0, 3][: values.shape[2]]]


def to_8_bits(values: np.ndarray, white: WhiteLevels) -> tuple[np.ndarray, int | float]:
    """`values` from 0 to white as uint8, and their peak. Negative values and NaN are black.

    An alpha channel has a scale of its own, and no part in the peak.
    """
    if values.ndim == 3 and values.shape[2] in (2, 4):
        colour, peak = to_8_bits(values[..., :-1], white)
        return np.dstack([colour, to_8_bits(values[..., -1], WhiteLevels())[0]]), peak
    rows = max(1, _BAND_PIXELS // values.shape[1])
    bands = [slice(top, top + rows) for top in range(0, len(values), rows)]
    peak = max(values[band].max(initial=0, where=np.isfinite(values[band])) for band in bands)
    peak = float(peak) if values.dtype.kind == "f" else int(peak)
    level = float(white.level(peak))
    pixels = np.empty(values.shape, np.uint8)
    for band in bands:
        visible = np.fmin(np.fmax(values[band], 0, dtype=np.float64), level)
        pixels[band] = np.rint(visible / level * 255)
    return pixels, peak
