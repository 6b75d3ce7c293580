"""Scientific TIFF, through tifffile: more than 8 bits, extra bands, and stacks."""

import io
import logging
import math
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from llmm_core.data.images.formats import CAMERA_RAW, WHOLE_SLIDE, unsupported
from llmm_core.data.images.levels import full_scale
from llmm_core.data.images.ranges import whole_range
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.data.images.stacks import Layout, Raster, SizeCheck, projected, refuse_large_stack
from llmm_core.data.limits import MAX_PLANES

#: tifffile's letters for samples, channels and wavelengths; and for an axis without a name.
_CHANNEL_AXES, _UNNAMED_AXES = "SCE", "QI"
#: More grey pages without a name are taken for slices.
_MOST_UNNAMED_CHANNELS = 8
_LEAST_OPAQUE = 0.01
_USUAL_METHODS = {
    COMPRESSION[name] for name in ("NONE", "LZW", "JPEG", "OJPEG", "ADOBE_DEFLATE", "PACKBITS")
}
_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_SENSOR = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
_SLIDES = {"svs", "ndpi", "scn", "bif", "philips"}
_LOST_PAGES = re.compile(r"invalid (page )?offset|corrupted (file|tag list)|failed to reshape")
_FILTERS_LOCK = threading.Lock()


def read(contents: bytes, reading: DecodingSettings, check: SizeCheck) -> Raster | None:
    """None for an ordinary picture, which Pillow reads in all of its colour models."""
    with _complaints() as complaints:
        series, alone = _first_series(contents)
        if lost := next(filter(None, map(_LOST_PAGES.search, complaints)), None):
            raise ValueError(f"pages are missing: {lost[0]}")
        if _is_ordinary(series):
            return None
        raster = _raster(contents, series, reading, check)
    if not alone:
        raster.layout |= Layout.FIRST_ONLY
    return raster


@contextmanager
def _complaints() -> Iterator[list[str]]:
    """What tifffile logs on this thread, which would otherwise be printed."""
    messages: list[str] = []
    thread = threading.get_ident()

    def take(record: logging.LogRecord) -> bool:
        if threading.get_ident() == thread:
            messages.append(record.getMessage())
        return threading.get_ident() != thread

    logger = tifffile.logger()
    with _FILTERS_LOCK:
        # A new list, as other threads may be going through the old one.
        logger.filters = [*logger.filters, take]
    try:
        yield messages
    finally:
        with _FILTERS_LOCK:
            logger.filters = [each for each in logger.filters if each is not take]


def _first_series(contents: bytes, **flags: Any) -> tuple[Any, bool]:
    """The file's first image with all of its pages, and whether it is the only one."""
    # An OME file may name other files, but an image is known by its own contents alone.
    file = tifffile.TiffFile(io.BytesIO(contents), _multifile=False, **flags)
    if not file.pages:
        raise ValueError("the TIFF holds no image")
    _refuse_other_formats(contents, file.pages.first)
    with suppress(IndexError):
        file.pages[MAX_PLANES]
        raise UnreadableImageError(f"too large: more pages than the limit of {MAX_PLANES:,}")
    series = [each for each in file.series if not each.keyframe.is_reduced] or file.series
    if len(series) > 1 and all(each.kind == "shaped" and each.axes == "YX" for each in series):
        # A stack that was written page by page.
        return _first_series(contents, is_shaped=False)
    return series[0], len(series) == 1


def _refuse_other_formats(contents: bytes, page: Any) -> None:
    """These are built on TIFF, and their first page is a preview or far too large."""
    pages = [page, *(page.pages or ())] if page.is_reduced else [page]
    if page.is_dng or contents[8:10] == b"CR" or any(p.photometric in _SENSOR for p in pages):
        raise UnreadableImageError(unsupported(CAMERA_RAW))
    if any(getattr(page, f"is_{kind}") for kind in _SLIDES) and page.is_tiled:
        raise UnreadableImageError(unsupported(WHOLE_SLIDE))


def _is_ordinary(series: Any) -> bool:
    page = series.keyframe
    single = series.size == page.size and page.imagedepth == 1 and page.index == 0
    if page.photometric == PHOTOMETRIC.PALETTE:
        # ImageJ stores a grey stack with the colours in which it was last shown.
        return single or series.kind != "imagej"
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG:
        return single
    if page.photometric not in (*_GREY, PHOTOMETRIC.RGB) or page.dtype == np.bool_:
        return True
    if page.dtype != np.uint8:
        return False
    plain = page.samplesperpixel == (1 if page.photometric in _GREY else 3)
    return page.bitspersample != 8 or (single and plain and page.compression in _USUAL_METHODS)


def _raster(contents: bytes, series: Any, reading: DecodingSettings, check: SizeCheck) -> Raster:
    page = series.keyframe
    colour = page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
    axes, layout = _axes(series, reading, colour)
    height, width, channels, planes = (
        math.prod(size for size, axis in zip(series.shape, axes, strict=True) if axis == wanted)
        for wanted in "YXCZ"
    )
    orientation = int(page.tags.valueof("Orientation", 1))
    orientation = orientation if 1 <= orientation <= 8 else 1
    check((width, height), orientation)
    refuse_large_stack(width * height, channels, planes)
    if page.dtype is None or page.dtype.kind == "c":
        raise UnreadableImageError("a TIFF of complex or unusual numbers, which cannot be read")
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        method = getattr(page.compression, "name", page.compression)
        raise UnreadableImageError(f"a TIFF compressed by a method that cannot be read ({method})")
    inverted = page.photometric == PHOTOMETRIC.MINISWHITE
    plane = _plane_reader(contents, series, axes)
    values, depth = projected(plane, planes, reading, colour=colour, inverted=inverted)
    raster = Raster(values, layout | depth, inverted=inverted, orientation=orientation)
    _sort_channels(raster, page, colour)
    if not raster.layout & Layout.CHANNELS:
        raster.profile = page.iccprofile
    return raster


def _axes(series: Any, reading: DecodingSettings, colour: bool) -> tuple[str, Layout]:
    """For each axis Y, X, C for channels, or Z for all that is projected."""
    named, shape = series.axes, series.shape
    if named == "QYX" and 2 * shape[2] <= min(shape[:2]):
        # tifffile stores an array of (rows, columns, bands) as a page for each row.
        return "YXC", Layout.PLAIN
    channel_axes = _CHANNEL_AXES[0] if colour and "S" in named else _CHANNEL_AXES
    axes = ["C" if axis in channel_axes else axis if axis in "YX" else "Z" for axis in named]
    unnamed = [at for at, axis in enumerate(named) if axis in _UNNAMED_AXES and shape[at] > 1]
    has_channels = any(axis == "C" and size > 1 for axis, size in zip(axes, shape, strict=True))
    if has_channels or not unnamed:
        return "".join(axes), Layout.PLAIN
    few = shape[unnamed[-1]] <= _MOST_UNNAMED_CHANNELS
    if reading.channels or (few and (reading.depth == "auto" or len(unnamed) > 1)):
        axes[unnamed[-1]] = "C"
    return "".join(axes), Layout.UNNAMED_PAGES


def _plane_reader(contents: bytes, series: Any, axes: str) -> Callable[[int], np.ndarray]:
    """What gives a slice, by its number, as (rows, columns, channels)."""
    page, shape = series.keyframe, series.shape
    outer = len(shape) - len(page.shape)
    paged = shape[outer:] == page.shape and not set(axes[:outer]) & {"Y", "X"}
    if series.dataoffset is not None:
        stored = page.dtype.newbyteorder(series.parent.byteorder)
        whole = np.frombuffer(contents, stored, series.size, series.dataoffset)
    elif outer > 0 and paged and "Z" not in axes[outer:]:
        numbers = _ordered(np.arange(len(series)).reshape(shape[:outer]), axes[:outer])
        numbers = numbers.reshape(-1, math.prod(numbers.shape[axes.count("Z") :]))
        return lambda at: np.dstack([_page(series, n, axes[outer:]) for n in numbers[at].tolist()])
    else:
        whole = series.asarray(maxworkers=1)
    ordered = _ordered(whole.reshape(shape), axes)

    def plane(at: int) -> np.ndarray:
        values = ordered[np.unravel_index(at, ordered.shape[: axes.count("Z")])]
        return values.reshape(*values.shape[:2], -1).astype(page.dtype, copy=False)

    return plane


def _page(series: Any, number: int, axes: str) -> np.ndarray:
    if series[number] is None:
        raise ValueError("pages are missing")
    values = series[number].asarray(maxworkers=1)
    return _ordered(values.reshape(series.keyframe.shape), axes)


def _ordered(array: np.ndarray, axes: str) -> np.ndarray:
    return array.transpose(sorted(range(len(axes)), key=lambda at: "ZYXC".index(axes[at])))


def _sort_channels(raster: Raster, page: Any, colour: bool) -> None:
    """Takes alpha out of the values, and notes what the others are."""
    at = _alpha_at(page) if raster.values.shape[2] == page.samplesperpixel else None
    if at is not None and _is_transparency(raster.values[..., at]):
        raster.alpha, raster.values = raster.values[..., at], np.delete(raster.values, at, 2)
        raster.premultiplied = EXTRASAMPLE.ASSOCALPHA in page.extrasamples
    elif at is not None and page.planarconfig == PLANARCONFIG.SEPARATE:
        # tifffile calls any four planes RGBA.
        colour = False
    if raster.values.shape[2] > (3 if colour else 1):
        raster.layout |= Layout.EXTRA_BANDS if colour else Layout.CHANNELS


def _alpha_at(page: Any) -> int | None:
    """Which sample the file calls alpha. Some programs leave the fourth unnamed."""
    if page.photometric == PHOTOMETRIC.RGB and page.samplesperpixel == 4 and not page.extrasamples:
        return 3
    first = page.samplesperpixel - len(page.extrasamples)
    return next((at for at, kind in enumerate(page.extrasamples, first) if kind in _ALPHA), None)


def _is_transparency(band: np.ndarray) -> bool:
    """Programs call a fourth band alpha by default. A true one is even, or opaque in places."""
    low, high = whole_range(band)
    return low == high > 0 or np.mean(band == full_scale(high)).item() >= _LEAST_OPAQUE
