"""The one image reader: any ordinary file, array or Pillow image as upright 8-bit pixels."""

import io
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageFile, UnidentifiedImageError

from llmm_core.data.images import formats, profiles, wide_pixels
from llmm_core.data.images.exif import Shot, orientation_of, shot_of
from llmm_core.data.images.pillow_settings import our_pixel_limit, without_warnings
from llmm_core.data.images.ranges import Range
from llmm_core.data.images.reading import DEFAULT_READING, DecodingSettings
from llmm_core.data.images.rendering import rendered
from llmm_core.data.images.source import (
    Contents,
    Rendered,
    Source,
    UnreadableImageError,
    contents_of,
)
from llmm_core.data.images.stacks import Layout, Raster
from llmm_core.data.limits import MAX_PIXELS, MIN_SIDE
from llmm_core.errors import InputError

#: All that callers may give as an image.
ImageLike: TypeAlias = Source | str | Contents | Image.Image
SizeRule: TypeAlias = Callable[[int, int], tuple[int, int]]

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


@dataclass(frozen=True, slots=True)
class DecodedImage:
    #: uint8, upright, (rows, columns) or (rows, columns, RGB). Perhaps reduced, and read-only.
    pixels: np.ndarray = field(repr=False)
    #: Of the upright original.
    width: int
    height: int
    #: Of each channel, in an image of more than 8 bits whose levels were not given.
    ranges: tuple[Range, ...] = ()
    layout: Layout = Layout.PLAIN
    shot: Shot | None = None


def read_image(
    source: ImageLike,
    reading: DecodingSettings = DEFAULT_READING,
    *,
    at_least: SizeRule | None = None,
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
                return _read(source, reading, at_least)
            with our_pixel_limit:
                return _read(source, reading, at_least)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise UnreadableImageError(f"too large: {_TOO_LARGE}") from None
    except MemoryError:
        raise UnreadableImageError("does not fit in memory") from None
    except Exception as error:  # Decoders raise nearly anything on damaged files.
        detail = " ".join(str(error).split()) or type(error).__name__
        raise UnreadableImageError(f"damaged or cut short ({detail})") from error


class _SizeKnownError(InputError):
    """Ends a reading as soon as the size is known."""


def size_of(source: ImageLike, reading: DecodingSettings = DEFAULT_READING) -> tuple[int, int]:
    """The upright width and height, from the header alone. Raises `UnreadableImageError`."""

    def stop(width: int, height: int) -> tuple[int, int]:
        raise _SizeKnownError(width, height)

    try:
        image = read_image(source, reading, at_least=stop)
    except _SizeKnownError as measured:
        return measured.args[0], measured.args[1]
    return image.width, image.height


def _read(
    source: bytes | np.ndarray | Image.Image, reading: DecodingSettings, at_least: SizeRule | None
) -> DecodedImage:
    if isinstance(source, bytes):
        return _decode(source, reading, at_least)
    if isinstance(source, np.ndarray):
        return _from_array(source, reading, at_least)
    source.load()
    return _finish(source, _plan(source.size, orientation_of(source), at_least), reading)


@dataclass(slots=True)
class _Plan:
    upright: tuple[int, int]
    orientation: int
    #: The least (width, height) to decode, before turning.
    needed: tuple[int, int]
    shot: Shot | None = None
    layout: Layout = Layout.PLAIN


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


def _decode(contents: bytes, reading: DecodingSettings, at_least: SizeRule | None) -> DecodedImage:
    if not contents:
        raise UnreadableImageError("the file is empty")
    if raster := _scientific(contents, reading, at_least):
        return _from_raster(raster, reading, at_least)
    try:
        image = Image.open(io.BytesIO(contents), formats=formats.PILLOW_FORMATS)
    except UnidentifiedImageError:
        if reading.legacy and (size := wide_pixels.tiff_size(contents)):
            plan = _plan(size, 1, at_least)
            return _finish(Raster.of(wide_pixels.decode(contents)), plan, reading)
        image = _open_other(contents)
    if image.format == "PNG" and "exif" not in image.info and b"eXIf" in contents:
        _plan(image.size, 1, None)
        image.load()
    # Pillow and OpenCV turn a TIFF by themselves.
    plan = _plan(image.size, 1 if image.format == "TIFF" else orientation_of(image), at_least)
    plan.shot = shot_of(image)
    if image.format == "TIFF" and getattr(image, "is_animated", False):
        plan.layout = Layout.FIRST_ONLY
    if wide_pixels.is_wide_colour(image):
        image.verify()
        raster = Raster.of(wide_pixels.decode(contents))
        raster.profile = image.info.get("icc_profile")
        return _finish(raster, plan, reading)
    if image.format in ("JPEG", "MPO"):
        image.draft(None, plan.needed)
        # One call, in which the GIL is released throughout.
        image.decodermaxblock = len(contents)
    return _finish(image, plan, reading)


def _scientific(
    contents: bytes, reading: DecodingSettings, at_least: SizeRule | None
) -> Raster | None:
    """What is not Pillow's to read. The libraries for it are loaded only now."""
    check = partial(_plan, at_least=at_least)
    is_tiff = contents.startswith(formats.TIFF_SIGNATURES)
    if is_tiff and reading.legacy and not wide_pixels.is_planar_wide_colour(contents):
        return None
    # A DICOM file's preamble may be a TIFF's header.
    if formats.is_dicom(contents) or formats.is_bare_dicom(contents):
        from llmm_core.data.images import dicom

        return dicom.read(contents, reading, check)
    if is_tiff:
        from llmm_core.data.images import tiff

        return tiff.read(contents, reading, check)
    return None


def _open_other(contents: bytes) -> ImageFile.ImageFile:
    """A HEIC file. Any other is refused, by the name of its format if that is known."""
    if kind := formats.unsupported_by_start(contents):
        raise UnreadableImageError(formats.unsupported(kind))
    if contents.startswith(formats.TIFF_SIGNATURES):
        raise UnreadableImageError("a TIFF in a colour model that cannot be read: export it as RGB")
    if contents[4:8] != b"ftyp":
        raise UnreadableImageError("not an image in a known format")
    if sys.version_info >= (3, 15):
        from pillow_heif import HeifImageFile
    else:
        from pi_heif import HeifImageFile

    return HeifImageFile(io.BytesIO(contents))


def _from_array(
    array: np.ndarray, reading: DecodingSettings, at_least: SizeRule | None
) -> DecodedImage:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or not 1 <= channels <= 4 or array.dtype.kind not in "buif":
        raise UnreadableImageError(
            f"an array of shape {array.shape} and type {array.dtype} is not an image; "
            "give numbers as (height, width) or (height, width, 1 to 4 channels)"
        )
    plan = _plan((array.shape[1], array.shape[0]), 1, at_least)
    if array.dtype != np.uint8 or channels in (2, 4):
        return _finish(Raster.of(array), plan, reading)
    pixels = np.asarray(array[..., 0] if array.ndim == 3 and channels == 1 else array)
    # As a file of these pixels would be, so that both get the same answer.
    if (factor := _reduction(plan.upright, plan)) > 1:
        pixels = np.asarray(Image.fromarray(pixels).reduce(factor))
    pixels = pixels if isinstance(array, Rendered) else _chosen(pixels, reading)
    return DecodedImage(pixels, *plan.upright)


def _from_raster(
    raster: Raster, reading: DecodingSettings, at_least: SizeRule | None
) -> DecodedImage:
    rows, columns, _ = raster.values.shape
    return _finish(raster, _plan((columns, rows), raster.orientation, at_least), reading)


def _finish(stored: Image.Image | Raster, plan: _Plan, reading: DecodingSettings) -> DecodedImage:
    if isinstance(stored, Image.Image) and stored.mode[0] in "IF":
        stored = Raster(np.atleast_3d(np.asarray(stored)), profile=stored.info.get("icc_profile"))
    if isinstance(stored, Image.Image):
        pixels = _upright_pixels(stored, stored.info.get("icc_profile"), plan, reading)
        return DecodedImage(_chosen(pixels, reading), *plan.upright, (), plan.layout, plan.shot)
    image, ranges = rendered(stored, reading)
    pixels = _upright_pixels(image, stored.profile, plan, reading)
    return DecodedImage(pixels, *plan.upright, ranges, stored.layout, plan.shot)


def _upright_pixels(
    image: Image.Image, profile: object, plan: _Plan, reading: DecodingSettings
) -> np.ndarray:
    """Reduced, in sRGB and on white."""
    # Chosen channels are measurements, which a conversion would mix.
    wanted = reading.profiles and not reading.channels
    convert = profiles.conversion(profile, image.mode) if wanted else None
    if not (convert and image.mode == "CMYK"):
        image = _opaque(image)
    if (factor := _reduction(image.size, plan)) > 1:
        image = image.reduce(factor)
    if convert:
        image = convert(image)
    if plan.orientation in _TURNS:
        image = image.transpose(_TURNS[plan.orientation])
    return np.asarray(image)


def _reduction(size: tuple[int, int], plan: _Plan) -> int:
    """Twice the needed size is left, so that the caller's own scaling decides the look."""
    return min(size[0] // plan.needed[0], size[1] // plan.needed[1]) // 2


def _chosen(pixels: np.ndarray, reading: DecodingSettings) -> np.ndarray:
    """The chosen channels of an ordinary picture. In a grey one, red, green and blue are alike."""
    if not reading.channels or (pixels.ndim == 2 and max(reading.channels) <= 3):
        return pixels
    return np.asarray(rendered(Raster.of(pixels), reading)[0])


def _opaque(image: Image.Image) -> Image.Image:
    """`image` in mode L or RGB, laid on white."""
    image.load()
    mode = "L" if image.mode in profiles.GREY_MODES else "RGB"
    if not image.has_transparency_data:
        return image if image.mode == mode else image.convert(mode)
    if image.mode != mode + "A":
        image = image.convert(mode + "A")
    sheet = Image.new(mode, image.size, "white")
    sheet.paste(image, mask=image)
    return sheet
