"""The one image reader: any ordinary file, array or Pillow image as upright 8-bit pixels."""

import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from llmm_core.data.images import wide_pixels
from llmm_core.data.images.exif import Shot, shot_of
from llmm_core.data.images.pillow_settings import our_pixel_limit, without_warnings
from llmm_core.data.images.source import Contents, Source, UnreadableImageError, contents_of
from llmm_core.data.images.white import WhiteLevels
from llmm_core.data.limits import MAX_PIXELS, MIN_SIDE
from llmm_core.errors import InputError

#: All that callers may give as an image.
ImageLike: TypeAlias = Source | str | Contents | Image.Image
SizeRule: TypeAlias = Callable[[int, int], tuple[int, int]]

#: Pillow knows more, but some of those run external programs. The commonest come first, because
#: reaching TIFF loads all of its plug-ins.
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "JPEG2000", "TGA")
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_TOO_LARGE = f"the limit is {MAX_PIXELS // 10**6} megapixels"
_OWN_WHITE = WhiteLevels()


@dataclass(frozen=True, slots=True)
class DecodedImage:
    #: uint8, upright, (rows, columns) or (rows, columns, RGB). Perhaps reduced, and read-only.
    pixels: np.ndarray = field(repr=False)
    #: Of the upright original.
    width: int
    height: int
    #: The brightest value of an image of more than 8 bits.
    peak: int | float | None = None
    shot: Shot | None = None


def read_image(
    source: ImageLike, *, white: WhiteLevels = _OWN_WHITE, at_least: SizeRule | None = None
) -> DecodedImage:
    """Decode `source` as a viewer shows it, on white. Raises `UnreadableImageError`.

    `at_least(width, height)` is the size that the caller will scale to. It is asked before
    decoding and may refuse by raising. The pixels may be reduced, but never below that size.
    """
    if isinstance(source, Source | str):
        source = contents_of(Path(source) if isinstance(source, str) else source)
    if not isinstance(source, bytes | np.ndarray | Image.Image):
        raise UnreadableImageError(f"a {type(source).__name__} is not a file, array or image")
    try:
        with without_warnings():
            with suppress(Image.DecompressionBombError):
                return _read(source, white, at_least)
            with our_pixel_limit:
                return _read(source, white, at_least)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise UnreadableImageError(f"too large: {_TOO_LARGE}") from None
    except MemoryError:
        raise UnreadableImageError("does not fit in memory") from None
    except Exception as error:  # Decoders raise nearly anything on damaged files.
        detail = " ".join(str(error).split()) or type(error).__name__
        raise UnreadableImageError(f"damaged or cut short ({detail})") from error


def _read(
    source: bytes | np.ndarray | Image.Image, white: WhiteLevels, at_least: SizeRule | None
) -> DecodedImage:
    if isinstance(source, bytes):
        return _decode(source, white, at_least)
    if isinstance(source, np.ndarray):
        return _from_array(source, white, at_least)
    source.load()
    return _finish(source, _plan(source.size, _orientation(source), at_least), white)


@dataclass(slots=True)
class _Plan:
    upright: tuple[int, int]
    orientation: int
    #: The least (width, height) to decode, before turning.
    needed: tuple[int, int]
    shot: Shot | None = None


def _plan(stored: tuple[int, int], orientation: int, at_least: SizeRule | None) -> _Plan:
    sideways = orientation >= 5
    width, height = stored[::-1] if sideways else stored
    if min(stored) < MIN_SIDE:
        raise UnreadableImageError(
            f"too small: {width}×{height}; the least is {MIN_SIDE} pixels a side"
        )
    if width * height > MAX_PIXELS:
        raise UnreadableImageError(f"too large: {width}×{height}; {_TOO_LARGE}")
    needed = at_least(width, height) if at_least else (width, height)
    return _Plan((width, height), orientation, needed[::-1] if sideways else needed)


def _orientation(image: Image.Image) -> int:
    """The EXIF turn. A picture with damaged metadata is still a picture."""
    try:
        # PNG's own method would decode the pixels to look behind them.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    except Exception:
        return 1
    return orientation if orientation in _TURNS else 1


def _decode(contents: bytes, white: WhiteLevels, at_least: SizeRule | None) -> DecodedImage:
    if not contents:
        raise UnreadableImageError("the file is empty")
    try:
        image = Image.open(io.BytesIO(contents), formats=_FORMATS)
    except UnidentifiedImageError:
        if size := wide_pixels.tiff_size(contents):
            plan = _plan(size, 1, at_least)
            return _finish(wide_pixels.decode(contents), plan, white)
        if contents[4:8] != b"ftyp":
            raise UnreadableImageError("not an image in a known format") from None
        from pillow_heif import HeifImageFile

        image = HeifImageFile(io.BytesIO(contents))
    if image.format == "PNG" and "exif" not in image.info and b"eXIf" in contents:
        _plan(image.size, 1, None)
        image.load()
    # Pillow and OpenCV turn a TIFF by themselves.
    plan = _plan(image.size, 1 if image.format == "TIFF" else _orientation(image), at_least)
    plan.shot = shot_of(image)
    if wide_pixels.is_wide_colour(image):
        image.verify()
        return _finish(wide_pixels.decode(contents), plan, white)
    if image.format in ("JPEG", "MPO"):
        image.draft(None, plan.needed)
        # One call, in which the GIL is released throughout.
        image.decodermaxblock = len(contents)
    return _finish(image, plan, white)


def _from_array(array: np.ndarray, white: WhiteLevels, at_least: SizeRule | None) -> DecodedImage:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or not 1 <= channels <= 4 or array.dtype.kind not in "buif":
        raise UnreadableImageError(
            f"an array of shape {array.shape} and type {array.dtype} is not an image; "
            "give numbers as (height, width) or (height, width, 1 to 4 channels)"
        )
    plan = _plan((array.shape[1], array.shape[0]), 1, at_least)
    if array.ndim == 3 and channels == 1:
        array = array[..., 0]
    if array.dtype == np.uint8 and channels in (1, 3):
        return DecodedImage(array, *plan.upright)
    return _finish(array, plan, white)


def _finish(image: Image.Image | np.ndarray, plan: _Plan, white: WhiteLevels) -> DecodedImage:
    peak = None
    if isinstance(image, Image.Image) and image.mode[0] in "IF":
        image = np.asarray(image)
    if isinstance(image, np.ndarray):
        if image.dtype not in (np.uint8, np.bool_):
            values, (image, peak) = image, wide_pixels.to_8_bits(image, white)
            if not peak and (values < 0).any():
                raise UnreadableImageError("has no value above 0, which is black; shift its values")
        image = Image.fromarray(image * np.uint8(255) if image.dtype == np.bool_ else image)
    image = _opaque(image)
    # Twice the size is left, so that the caller's own scaling decides the look.
    factor = min(image.width // plan.needed[0], image.height // plan.needed[1]) // 2
    if factor > 1:
        image = image.reduce(factor)
    if plan.orientation in _TURNS:
        image = image.transpose(_TURNS[plan.orientation])
    return DecodedImage(np.asarray(image), *plan.upright, peak, plan.shot)


def _opaque(image: Image.Image) -> Image.Image:
    """`image` in mode L or RGB, laid on white."""
    image.load()
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if not image.has_transparency_data:
        return image if image.mode == mode else image.convert(mode)
    if image.mode != mode + "A":
        image = image.convert(mode + "A")
    sheet = Image.new(mode, image.size, "white")
    sheet.paste(image, mask=image)
    return sheet
