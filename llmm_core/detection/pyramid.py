"""An image pyramid, from which any part can be cut at any scale, without scaling the rest."""

import math

import cv2
import numpy as np

from llmm_core.data.images.decoding import ImageLike, read_image
from llmm_core.data.images.reading import ReadingSettings
from llmm_core.data.images.scaling import resized

#: A view is interpolated from the coarsest octave with this many pixels for each of its own.
_LEAST_DETAIL = 0.85
_LEAST_OCTAVE = 16


class Pyramid:
    """Places are in pixels of the upright original, whose top left corner is (0, 0)."""

    def __init__(self, pixels: np.ndarray, size: tuple[float, float] | None = None) -> None:
        self.size = size or (pixels.shape[1], pixels.shape[0])
        self._octaves = [pixels]
        while min(pixels.shape[:2]) >= 2 * _LEAST_OCTAVE:
            pixels = resized(pixels, pixels.shape[1] // 2, pixels.shape[0] // 2)
            self._octaves.append(pixels)

    @classmethod
    def open(cls, source: ImageLike, reading: ReadingSettings, finest: float) -> "Pyramid":
        """For views whose scale is `finest` or more. Raises `UnreadableImageError`."""
        shrink = max(1, finest)
        image = read_image(
            source,
            reading,
            at_least=lambda w, h: (math.ceil(w / shrink), math.ceil(h / shrink)),
        )
        return cls(image.pixels, (image.width, image.height))

    def view(self, left: float, top: float, scale: float, width: int, height: int) -> np.ndarray:
        """(height, width) pixels, each `scale` of the original's wide. Edges are drawn out."""
        enough = _LEAST_DETAIL * self.size[0] / scale
        pixels = next((o for o in self._octaves[::-1] if o.shape[1] >= enough), self._octaves[0])
        columns, across, x = _stretch(left, scale, width, pixels.shape[1], self.size[0])
        rows, down, y = _stretch(top, scale, height, pixels.shape[0], self.size[1])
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
