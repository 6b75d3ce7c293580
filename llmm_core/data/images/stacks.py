"""Images with more than a picture holds: slices or frames to project, and channels to blend."""

import colorsys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from typing import TypeAlias

import numpy as np

from llmm_core.data.images.ranges import row_bands
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.data.limits import MAX_CHANNELS, MAX_PLANE_VALUES, MAX_PLANES, MAX_STACK_VALUES

#: Given the stored (width, height) and the EXIF turn before decoding, it refuses by raising.
SizeCheck: TypeAlias = Callable[[tuple[int, int], int], object]

#: Green and magenta, which people with any colour vision tell apart.
_TWO_COLOURS = ((0, 1, 0), (1, 0, 1))
_LUMA = (0.299, 0.587, 0.114)


class Layout(Flag):
    """What a file holds beyond one grey or colour picture, and what became of it."""

    PLAIN = 0
    #: Channels that are not red, green and blue.
    CHANNELS = auto()
    #: Pages of which the file does not say what they are.
    UNNAMED_PAGES = auto()
    PROJECTED = auto()
    FIRST_ONLY = auto()
    #: Channels after red, green and blue, such as infrared.
    EXTRA_BANDS = auto()


@dataclass(slots=True)
class Raster:
    """The values of one plane, as the file has them."""

    #: (rows, columns, channels), without alpha.
    values: np.ndarray
    layout: Layout = Layout.PLAIN
    #: (rows, columns).
    alpha: np.ndarray | None = None
    premultiplied: bool = False
    #: Whether the lowest value is white.
    inverted: bool = False
    orientation: int = 1
    profile: bytes | None = None

    @classmethod
    def of(cls, array: np.ndarray) -> "Raster":
        """From grey or RGB values, perhaps with alpha as the last channel."""
        values = np.atleast_3d(array)
        if values.shape[2] in (2, 4):
            return cls(values[..., :-1], alpha=values[..., -1])
        return cls(values)


def refuse_large_stack(pixels: int, channels: int, planes: int) -> None:
    for count, limit, what in (
        (channels, MAX_CHANNELS, "channels"),
        (planes, MAX_PLANES, "slices or frames"),
        (pixels * channels, MAX_PLANE_VALUES, "values in a slice"),
        (pixels * channels * planes, MAX_STACK_VALUES, "values"),
    ):
        if count > limit:
            raise UnreadableImageError(f"too large: {count:,} {what}; the limit is {limit:,}")


def projected(
    plane: Callable[[int], np.ndarray],
    count: int,
    reading: DecodingSettings,
    *,
    colour: bool,
    inverted: bool,
) -> tuple[np.ndarray, Layout]:
    """One plane for `count` of them, which are decoded one at a time."""
    if count == 1:
        return plane(0), Layout.PLAIN
    depth = reading.depth
    if depth == "first" or (depth == "auto" and colour):
        return plane(0), Layout.FIRST_ONLY
    if depth == "middle":
        return plane(count // 2), Layout.PROJECTED
    first = plane(0)
    if depth == "mean":
        total = first.astype(np.float64)
        for at in range(1, count):
            total += plane(at)
        total /= count
        mean = total if first.dtype.kind == "f" else np.rint(total, out=total)
        return mean.astype(first.dtype), Layout.PROJECTED
    combine = np.fmin if (depth == "min") != inverted else np.fmax
    extreme = first.copy(order="K")
    for at in range(1, count):
        combine(extreme, plane(at), out=extreme)
    return extreme, Layout.PROJECTED


def chosen_channels(reading: DecodingSettings, count: int, layout: Layout) -> Sequence[int]:
    """Positions among an image's `count` channels."""
    if not reading.channels:
        return range(3 if Layout.EXTRA_BANDS in layout else count)
    if (last := max(reading.channels)) > count:
        raise UnreadableImageError(f"has no channel {last} for image.channels, only {count}")
    return [number - 1 for number in reading.channels]


def blended(channels: np.ndarray) -> np.ndarray:
    """uint8 (rows, columns, channels) as grey or RGB pixels, each channel in its own colour."""
    count = channels.shape[2]
    if count == 1:
        return channels[..., 0]
    colours = channel_colours(count)
    pixels = np.empty((*channels.shape[:2], 3), np.uint8)
    for rows in row_bands(channels):
        # Whole numbers, so that every processor gives the same pixels.
        pixels[rows] = (channels[rows].astype(np.int32) @ colours + (1 << 15)) >> 16
    return pixels


def channel_colours(count: int) -> np.ndarray:
    """(count, RGB) in 65,536ths: hues round the colour wheel, which add up to white.

    Each is paled to the same brightness, as shapes are described in grey. Pure blue would have
    only a ninth of the say.
    """
    if count == 2:
        return np.array(_TWO_COLOURS, np.int32) << 16
    hues = np.array([colorsys.hsv_to_rgb(at / count, 1, 1) for at in range(count)])
    tints = hues - hues.mean(0)
    tints -= (tints @ _LUMA)[:, None]
    colours = (1 + tints / -tints.min()) / count
    return np.floor(colours * (1 << 16)).astype(np.int32)
