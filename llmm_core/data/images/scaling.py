"""Scaling pixels, and keeping those of large files, whose decoding outweighs all that follows."""

import math
from collections.abc import Callable

import numpy as np

from llmm_core.cache import Cache, stage_key
from llmm_core.data.images.reading import DecodingSettings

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


def kept_pixels(
    cache: Cache,
    digest: str,
    reading: DecodingSettings,
    size: tuple[int, int],
    scale: Callable[[], np.ndarray],
) -> np.ndarray:
    """The pixels of an 8-bit file at this `size`, which `scale` gives if they are not cached."""
    key = stage_key(digest, "pixels", reading.key(wide=False), size, PIXELS_VERSION)
    return cache.remember(key, lambda: {"pixels": scale()})["pixels"]
