"""Scaling pixels, and keeping those of large files, whose decoding outweighs all that follows."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from llmm_core.cache import Cache, stage_key
from llmm_core.data.images.reading import DEFAULT_READING, DecodingSettings

if TYPE_CHECKING:
    from llmm_core.data.dataset import Facts

#: The default preset scales images to the area of a square with this side.
USUAL_SIDE = 240
#: Raise it when the same settings read or scale an image to other pixels.
PIXELS_VERSION = 1
_WORTH_KEEPING = 4


def zoomed(width: float, height: float, zoom: float) -> tuple[int, int]:
    """In whole pixels, and at least one."""
    return max(1, round(width * zoom)), max(1, round(height * zoom))


def size_of_area(width: int, height: int, side: int) -> tuple[int, int]:
    """The (width, height) of the same shape with about `side`² pixels."""
    return zoomed(width, height, side / math.sqrt(width * height))


def resized(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Averages when shrinking, so nothing aliases, and interpolates when enlarging."""
    if pixels.shape[:2] == (height, width):
        return pixels
    import cv2

    shrinks = width * height < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(
        pixels, (width, height), None, 0, 0, cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    )


def worth_keeping(original: tuple[int, int], scaled: tuple[int, int]) -> bool:
    return math.prod(original) > _WORTH_KEEPING * math.prod(scaled)


class KeptPixels:
    """The scaled pixels of 8-bit files in a cache, for one way of `reading` them."""

    def __init__(self, cache: Cache, reading: DecodingSettings = DEFAULT_READING) -> None:
        self._cache, self._reading = cache, reading.key(wide=False)

    def keep(self, digest: str, pixels: np.ndarray) -> None:
        self._cache.keep(self._key(digest, pixels.shape[1::-1]), {"pixels": pixels})

    def find_or_read(
        self, facts: "Facts", size: tuple[int, int], read: Callable[[], np.ndarray]
    ) -> np.ndarray:
        """The pixels at this `size`. What `read` gives is kept if the file is large."""
        if not facts.ranges and (found := self._cache.find(self._key(facts.digest, size))):
            return found["pixels"]
        pixels = read()
        if not facts.ranges and worth_keeping(facts.size, size):
            self.keep(facts.digest, pixels)
        return pixels

    def _key(self, digest: str, size: tuple[int, ...]) -> str:
        return stage_key(digest, "pixels", self._reading, size, PIXELS_VERSION)
