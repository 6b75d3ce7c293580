"""Patches and descriptors as things to look at."""

from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np

from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.data.images.scaling import resized, zoomed
from llmm_core.data.images.source import Source
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import Picture


class Look(Enum):
    #: The bytes of a picture.
    PIXELS = auto()
    #: (4, 4, 8) gradient strengths up to 1.
    STARS = auto()
    #: (length,) values up to ±1.
    BARS = auto()


class Glyph(NamedTuple):
    look: Look
    values: np.ndarray


def read_photo(file: Source, longest: int, reading: DecodingSettings) -> np.ndarray:
    """Contiguous pixels for the screen, at most `longest` a side."""

    def fitted(width: int, height: int) -> tuple[int, int]:
        return zoomed(width, height, min(1, longest / max(width, height)))

    image = read_image(file, reading, at_least=fitted)
    return np.ascontiguousarray(resized(image.pixels, *fitted(image.width, image.height)))


def cut(
    picture: Picture, place: np.ndarray, *, context: float = 1, side: int | None = None
) -> Glyph:
    """A patch turned upright, with `context` times its width, as `side` or its own pixels."""
    x, y, size, angle = place.tolist()
    side = side or max(1, round(size * context))
    zoom, middle = size * context / side, (side - 1) / 2
    cos, sin = zoom * np.cos(np.radians(angle)), zoom * np.sin(np.radians(angle))
    to_picture = np.array(
        [[cos, -sin, x - middle * (cos - sin)], [sin, cos, y - middle * (sin + cos)]]
    )
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    border = cv2.BORDER_REFLECT if context > 1 else cv2.BORDER_CONSTANT
    size = side, side
    return Glyph(Look.PIXELS, cv2.warpAffine(picture.pixels, to_picture, size, None, flags, border))


def descriptor_glyph(feature: FeatureType, values: np.ndarray, *, signed: bool = False) -> Glyph:
    """(length,) true descriptor values. `signed` ones are a direction, such as a component."""
    kind, largest = feature.descriptor.kind, np.abs(values).max() or 1.0
    if kind in ("sift", "dense-sift"):
        return Glyph(Look.STARS, (values if signed else values.clip(0)).reshape(4, 4, 8) / largest)
    if kind not in ("patches", "colour-moments"):
        return Glyph(Look.BARS, values / largest)
    levels = 255 * (0.5 + values / (2 * largest) if signed else values)
    levels = np.rint(levels).clip(0, 255).astype(np.uint8)
    if kind == "patches":
        square = levels.reshape(feature.side, feature.side, -1)
        return Glyph(Look.PIXELS, square[..., 0] if square.shape[2] == 1 else square)
    # The cells' mean colours, whose chroma is stored three times too strong.
    means = levels.reshape(4, 4, -1)[..., :3].astype(np.float32)
    means[..., 1:] = 128 + (means[..., 1:] - 128) / 3
    return Glyph(Look.PIXELS, cv2.cvtColor(means.round().astype(np.uint8), cv2.COLOR_YCrCb2RGB))
