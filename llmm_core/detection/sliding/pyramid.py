"""An image pyramid, from which any part can be cut at any scale, without scaling the rest."""

import math
from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np

from llmm_core.cache import Cache
from llmm_core.data.images.decoding import ImageLike, read_image
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.data.images.scaling import resized
from llmm_core.features.picture import Deriving

#: From an original's width and height to the least scale at which it will be viewed.
Finest: TypeAlias = Callable[[tuple[float, float]], float]

#: A view is interpolated from the coarsest octave with this many pixels for each of its own.
_LEAST_DETAIL = 0.85
_LEAST_OCTAVE = 16


class Pyramid(Deriving):
    """Places are in pixels of the upright original, whose top left corner is (0, 0)."""

    def __init__(
        self,
        pixels: np.ndarray,
        size: tuple[float, float] | None = None,
        cache: Cache | None = None,
    ) -> None:
        super().__init__()
        #: Keeps a network's tokens for the next time that the image is opened.
        self.cache = cache
        self.size = size or (pixels.shape[1], pixels.shape[0])
        self._octaves = [pixels]
        while min(pixels.shape[:2]) >= 2 * _LEAST_OCTAVE:
            pixels = resized(pixels, pixels.shape[1] // 2, pixels.shape[0] // 2)
            self._octaves.append(pixels)

    @classmethod
    def open(
        cls,
        source: ImageLike,
        reading: DecodingSettings,
        finest: Finest,
        cache: Cache | None = None,
    ) -> "Pyramid":
        """Raises `UnreadableImageError`."""

        def at_least(width: int, height: int) -> tuple[int, int]:
            shrink = max(1, finest((width, height)))
            return math.ceil(width / shrink), math.ceil(height / shrink)

        image = read_image(source, reading, at_least=at_least)
        return cls(image.pixels, (image.width, image.height), cache)

    def view(
        self, left: float, top: float, scale: float | tuple[float, float], width: int, height: int
    ) -> np.ndarray:
        """(height, width) pixels, each `scale` of the original's wide. Edges are drawn out."""
        wide, high = scale if isinstance(scale, tuple) else (scale, scale)
        enough = _LEAST_DETAIL * self.size[0] / wide
        pixels = next((o for o in self._octaves[::-1] if o.shape[1] >= enough), self._octaves[0])
        columns, across, x = _stretch(left, wide, width, pixels.shape[1], self.size[0])
        rows, down, y = _stretch(top, high, height, pixels.shape[0], self.size[1])
        return cv2.warpAffine(
            pixels[rows, columns],
            np.array([[across, 0, x], [0, down, y]]),
            (width, height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


def _stretch(
    start: float, scale: float, count: int, pixels: int, original: float
) -> tuple[slice, float, float]:
    """Along one axis: the pixels that a view needs, its step in them, and its first place."""
    step = scale * pixels / original
    first = start * pixels / original + step / 2 - 0.5
    low = min(max(0, math.floor(first)), pixels - 1)
    return slice(low, max(low + 1, math.ceil(first + count * step) + 1)), step, first - low
