"""The values that count as black and as white in images of more than 8 bits."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol, TypeVar

import numpy as np

from llmm_core.data.images.ranges import Range, row_bands, union
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.data.images.stacks import Layout, chosen_channels

Decoding = TypeVar("Decoding", bound=DecodingSettings)

#: Values that fill less of their usual range are stretched: those of a data set would keep under
#: 32 grey levels. One image alone may well be faint, and is stretched only if it would be blank.
_NARROW_DATA, _NARROW_IMAGE = 1 / 8, 1 / 32
#: Of a narrow range, added on both sides for the images to come.
_MARGIN = 1 / 8


class Measured(Protocol):
    """What a scan knows of an image."""

    @property
    def ranges(self) -> tuple[Range, ...]: ...
    @property
    def layout(self) -> Layout: ...


def full_scale(peak: int | float) -> int | float:
    """The top of the usual range that holds `peak`: 0 to 1, or 8, 10, 12, 14, 16… bits.

    One picture then looks the same however it was stored. Floats that would fill less than a
    quarter of such a range are on a scale of their own, and their peak is white.
    """
    bits = max(8, math.ceil(peak).bit_length())
    top = 2 ** (bits + bits % 2) - 1
    if isinstance(peak, int):
        return top
    usual = 1.0 if peak <= 1 else float(top)
    return peak if 0 < peak < usual / 4 else usual


def levels_for(
    values: Range,
    black: float | None,
    white: float | None,
    *,
    stack: bool = False,
    narrow: float = _NARROW_IMAGE,
) -> Range:
    """`black` and `white` where they are set, and otherwise those that `values` call for."""
    usual, span = _usual_levels(values, stack), values.high - values.low
    if black is None and white is None and 0 < span < narrow * (usual.high - usual.low):
        margin = type(span)(_MARGIN * span)
        return Range(max(usual.low, values.low - margin), values.high + margin)
    levels = Range(usual.low if black is None else black, usual.high if white is None else white)
    if levels.low >= levels.high:
        raise UnreadableImageError(
            f"image.white ({levels.high:g}) must be above image.black ({levels.low:g}): set both"
        )
    return levels


def _usual_levels(values: Range, stack: bool) -> Range:
    """Signed values and the channels of a `stack` have no usual range, and end at their peak."""
    zero = type(values.low)(0)
    if values.low < 0:
        return Range(values.low, values.high if values.high > values.low else zero)
    return Range(zero, values.high if stack and values.high else full_scale(values.high))


def with_shared_levels(reading: Decoding, images: Sequence[Measured]) -> Decoding:
    """Where no level is set, the one that `images` call for together."""
    black: dict[str, Any] = {}
    white: dict[str, Any] = {}
    wide = [image for image in images if image.ranges]
    for name, kind in (("integer", int), ("real", float)):
        asked = getattr(reading.black, name), getattr(reading.white, name)
        alike = [image for image in wide if isinstance(image.ranges[0].high, kind)]
        if alike:
            values = union(each for image in alike for each in _chosen_ranges(image, reading))
            black[name], white[name] = levels_for(values, *asked, narrow=_NARROW_DATA)
        # A level that was set holds for every channel.
        if asked != (None, None):
            wide = [image for image in wide if not isinstance(image.ranges[0].high, kind)]
    if stacks := [image.ranges for image in wide if Layout.CHANNELS in image.layout]:
        black["stack"], white["stack"] = _channel_levels(reading, stacks)
    return reading.model_copy(
        update={
            "black": reading.black.model_copy(update=black),
            "white": reading.white.model_copy(update=white),
        }
    )


def _chosen_ranges(image: Measured, reading: DecodingSettings) -> Sequence[Range]:
    count = len(image.ranges)
    if max(reading.channels, default=0) > count:
        return image.ranges
    return [image.ranges[at] for at in chosen_channels(reading, count, image.layout)]


def _channel_levels(
    reading: DecodingSettings, stacks: list[tuple[Range, ...]]
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Blacks and whites, for the commonest number of channels."""
    count = Counter(map(len, stacks)).most_common(1)[0][0]
    blacks, whites = (levels.stack or (None,) * count for levels in (reading.black, reading.white))
    if {len(blacks), len(whites)} != {count}:
        raise UnreadableImageError(
            f"image.white.stack and image.black.stack need a value for each of {count} channels"
        )
    channels = zip(*(ranges for ranges in stacks if len(ranges) == count), strict=True)
    levels = [
        levels_for(union(ranges), black, white, stack=True, narrow=_NARROW_DATA)
        for black, white, ranges in zip(blacks, whites, channels, strict=True)
    ]
    return tuple(float(low) for low, _ in levels), tuple(float(high) for _, high in levels)


def to_8_bits(values: np.ndarray, levels: Range) -> np.ndarray:
    """uint8 of the same shape: 255 (value − black) / (white − black), clipped. NaN is black."""
    pixels = np.empty(values.shape, np.uint8)
    tabled = values.dtype in (np.uint16, np.int16) and values.size > 1 << 16
    for rows in row_bands(values):
        if tabled:
            pixels[rows] = _table(values.dtype, levels).take(values[rows].view(np.uint16))
        else:
            pixels[rows] = _scaled(values[rows], levels)
    return pixels


@lru_cache(maxsize=16)
def _table(dtype: np.dtype, levels: Range) -> np.ndarray:
    return _scaled(np.arange(1 << 16, dtype=np.uint16).view(dtype), levels).astype(np.uint8)


def _scaled(values: np.ndarray, levels: Range) -> np.ndarray:
    black, white = map(float, levels)
    visible = np.fmax(values, black, dtype=np.float64)
    np.minimum(visible, white, out=visible)
    visible -= black
    visible /= white - black
    visible *= 255
    return np.rint(visible, out=visible)
