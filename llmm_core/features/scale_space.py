"""A picture under ever wider Gaussian blurs (section 2.1.4), for DoG points and SIFT."""

import math
import threading

import cv2
import numpy as np

from llmm_core.features.picture import Picture

#: The number of levels over which the blur doubles.
STEPS = 3
#: The blur of an octave's first level, as a standard deviation in that octave's pixels.
BASE_SIGMA = 1.6
#: The octave of the picture at twice its size.
FIRST_OCTAVE = -1
#: A SIFT descriptor has four cells a side, each three times as wide as its blur.
SIFT_SIDE_IN_SIGMAS = 12

_CAMERA_VARIANCE = 0.25
#: What doubling by linear interpolation adds, in the picture's pixels.
_DOUBLING_VARIANCE = 3 / 16
_SMALLEST_SIDE = 12


class ScaleSpace:
    """Level l of octave o has the blur 1.6·2^(o + l/3) and 2^−o times the picture's size.

    Only the levels that are asked for are computed, on any thread. Grey values run from 0 to 255.
    """

    def __init__(self, grey: np.ndarray) -> None:
        self._grey = grey.astype(np.float32)
        self._levels: dict[int, np.ndarray] = {}
        self._filled: dict[int, int] = {}
        self._lock = threading.RLock()
        last = max(FIRST_OCTAVE, math.floor(math.log2(min(grey.shape) / _SMALLEST_SIDE)))
        self.octaves = range(FIRST_OCTAVE, last + 1)

    @staticmethod
    def of(picture: Picture) -> "ScaleSpace":
        """The one that all of a picture's detectors and descriptors share."""
        return picture.derived(ScaleSpace, lambda: ScaleSpace(picture.grey))

    def size(self, octave: int) -> tuple[int, int]:
        """(width, height) of an octave."""
        height, width = self._grey.shape
        return int(width * 2.0**-octave), int(height * 2.0**-octave)

    def zoom(self, octave: int) -> np.ndarray:
        """An octave's pixels for each of the picture's, across and down."""
        return np.divide(self.size(octave), self.size(0))

    def levels(self, octave: int, count: int = STEPS + 3) -> np.ndarray:
        """(count, height, width): the first levels of an octave."""
        with self._lock:
            return self._filled_to(octave, count)

    def _filled_to(self, octave: int, count: int) -> np.ndarray:
        if octave not in self._levels:
            levels = np.empty((STEPS + 3, *self.size(octave)[::-1]), np.float32)
            self._start(octave, levels[0])
            self._levels[octave], self._filled[octave] = levels, 1
        levels = self._levels[octave]
        for level in range(self._filled[octave], count):
            variance = BASE_SIGMA**2 * (4 ** (level / STEPS) - 4 ** ((level - 1) / STEPS))
            _blur(levels[level - 1], variance, levels[level])
            self._filled[octave] += 1
        return levels[:count]

    def _start(self, octave: int, first: np.ndarray) -> None:
        if octave == FIRST_OCTAVE:
            _blur(cv2.resize(self._grey, self.size(octave)), BASE_SIGMA**2 - 1, first)
        elif octave == 0:
            # As if taken from the doubled picture, which large patches then need not pay for.
            _blur(self._grey, BASE_SIGMA**2 - _CAMERA_VARIANCE + _DOUBLING_VARIANCE, first)
        else:
            # Unlike taking every other pixel, this treats left and right alike.
            cv2.resize(self.levels(octave - 1, STEPS + 1)[-1], self.size(octave), first)


def _blur(image: np.ndarray, variance: float, out: np.ndarray) -> None:
    sigma = math.sqrt(variance)
    taps = 2 * round(3.5 * sigma) + 1
    cv2.GaussianBlur(image, (taps, taps), sigma, out)
