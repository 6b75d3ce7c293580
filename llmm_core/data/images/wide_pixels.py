"""Colour of more than 8 bits, through OpenCV: in PNG, and in TIFF for models of format 1."""

import io
from collections.abc import Iterator

import numpy as np
from PIL import ExifTags, Image

from llmm_core.shared_setting import SharedSetting

_CLASSIC_TIFF = (b"II*\0", b"MM\0*")


def is_wide_colour(image: Image.Image) -> bool:
    """Whether Pillow would keep only the high byte of this file, which has not been decoded."""
    tiles = getattr(image, "tile", None)
    return (
        image.format in ("PNG", "TIFF")
        and image.mode in ("RGB", "RGBA")
        and bool(tiles and ";16" in str(tiles[0].args))
    )


def is_planar_wide_colour(contents: bytes) -> bool:
    """Whether OpenCV would give noise for this TIFF."""
    if contents[:4] not in _CLASSIC_TIFF:
        return False
    tags = _tags(contents)
    bits = np.atleast_1d(tags.get(ExifTags.Base.BitsPerSample, 1))
    return tags.get(ExifTags.Base.PlanarConfiguration) == 2 and len(bits) > 1 and bits[0] > 8


def _tags(contents: bytes) -> Image.Exif:
    tags = Image.Exif()
    tags.load_from_fp(io.BytesIO(contents))
    return tags


def tiff_size(contents: bytes) -> tuple[int, int] | None:
    """The upright (width, height) of a TIFF whose kind of pixel Pillow does not know."""
    if contents[:4] not in _CLASSIC_TIFF:
        return None
    tags = _tags(contents)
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
