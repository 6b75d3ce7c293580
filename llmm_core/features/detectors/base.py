"""What every detector does."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from llmm_core.features.picture import Picture
from llmm_core.options import Options


class BaseDetector(Options):
    """Chooses where patches are cut."""

    #: Raise it when the output changes, so that cached features are not reused.
    version: ClassVar[int] = 1
    #: Whether it finds the same places in all pictures of one size.
    ignores_pixels: ClassVar[bool] = False

    @property
    def finds_sizes(self) -> bool:
        """Whether it gives each point a size of its own and ignores `side`."""
        return False

    @abstractmethod
    def find(self, picture: Picture, side: int) -> np.ndarray:
        """The places, strongest first, for patches `side` pixels wide. There may be none."""


def places(x: ArrayLike, y: ArrayLike, size: ArrayLike, angle: ArrayLike = 0) -> np.ndarray:
    """(points, 4) float32: the centre's column and row, the side, and degrees clockwise.

    The centre of the top left pixel is (0, 0).
    """
    found = np.empty((*np.broadcast(x, y, size, angle).shape, 4), np.float32)
    found[..., 0], found[..., 1], found[..., 2], found[..., 3] = x, y, size, angle
    return found.reshape(-1, 4)
