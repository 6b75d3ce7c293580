"""From the values that a file holds to a picture of 8 bits."""

import numpy as np
from PIL import Image

from llmm_core.data.images.levels import full_scale, levels_for, to_8_bits
from llmm_core.data.images.ranges import Range, content_range, union, whole_range
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.data.images.stacks import Layout, Raster, blended, chosen_channels

_PREMULTIPLIED = {"L": "La", "RGB": "RGBa"}


def rendered(raster: Raster, reading: DecodingSettings) -> tuple[Image.Image, tuple[Range, ...]]:
    """The picture, and the range of each channel if the levels had to be found from those."""
    values = raster.values
    ranges: tuple[Range, ...] = ()
    chosen = list(chosen_channels(reading, values.shape[2], raster.layout))
    if chosen != list(range(values.shape[2])):
        values = values[..., chosen]
    if values.dtype == np.bool_:
        pixels = values * np.uint8(255)
    elif values.dtype == np.uint8:
        pixels = values
    else:
        levels, ranges = _levels(raster, chosen, reading)
        pixels = _levelled(values, levels)
    pixels = ~pixels if raster.inverted else pixels
    is_rgb = len(chosen) == 3 and (reading.channels or Layout.CHANNELS not in raster.layout)
    image = Image.fromarray(pixels if is_rgb else blended(pixels))
    if raster.alpha is not None:
        mode = _PREMULTIPLIED[image.mode] if raster.premultiplied else image.mode + "A"
        image = Image.merge(mode, [*image.split(), Image.fromarray(_opacity(raster.alpha))])
    return image, ranges


def _levels(
    raster: Raster, chosen: list[int], reading: DecodingSettings
) -> tuple[list[Range], tuple[Range, ...]]:
    """For each chosen channel those that are set, or else its own. Then what was measured."""
    kind = "real" if raster.values.dtype.kind == "f" else "integer"
    count, stack = raster.values.shape[2], Layout.CHANNELS in raster.layout
    black, white = reading.black, reading.white
    blacks = black.stack if stack and len(black.stack) == count else [getattr(black, kind)] * count
    whites = white.stack if stack and len(white.stack) == count else [getattr(white, kind)] * count
    if None not in (*blacks, *whites):
        return [Range(blacks[at], whites[at]) for at in chosen], ()
    ranges = _ranges(raster, reading)
    spans = ranges if stack else [union(ranges[at] for at in chosen)] * count
    return [levels_for(spans[at], blacks[at], whites[at], stack=stack) for at in chosen], ranges


def _ranges(raster: Raster, reading: DecodingSettings) -> tuple[Range, ...]:
    """One for each channel. Red, green and blue share theirs, which keeps the hues."""
    values, measure = raster.values, _up_to_peak if reading.legacy else content_range
    count = values.shape[2]
    colours = 0 if Layout.CHANNELS in raster.layout or count < 3 else 3
    shared = (measure(values[..., :colours]),) * colours if colours else ()
    return (*shared, *(measure(values[..., at]) for at in range(colours, count)))


def _up_to_peak(values: np.ndarray) -> Range:
    peak = whole_range(values).high
    zero = type(peak)(0)
    return Range(zero, max(zero, peak))


def _levelled(values: np.ndarray, levels: list[Range]) -> np.ndarray:
    if len(set(levels)) == 1:
        pixels = to_8_bits(values, levels[0])
    else:
        pixels = np.dstack([to_8_bits(values[..., at], each) for at, each in enumerate(levels)])
    expects_positive = min(each.low for each in levels) == 0
    if expects_positive and not pixels.any() and (values < 0).any() and not (values > 0).any():
        raise UnreadableImageError(
            "has no value above 0, so it would be all black: set image.black lower"
        )
    return pixels


def _opacity(alpha: np.ndarray) -> np.ndarray:
    """Alpha has a scale of its own."""
    if alpha.dtype == np.uint8:
        return alpha
    if alpha.dtype == np.bool_:
        return alpha * np.uint8(255)
    return to_8_bits(alpha, Range(0, full_scale(_up_to_peak(alpha).high)))
