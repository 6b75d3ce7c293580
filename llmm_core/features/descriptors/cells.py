"""Descriptors that pool a few planes of the picture over the 4×4 cells of a patch.

The planes are pooled once for each patch size, so a patch costs only a look-up. They are sampled
twice a cell, and a patch snaps to the nearest sample: at most a sixteenth of its side away.
Patches are upright, whatever their angle.
"""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from llmm_core.features.descriptors.base import BaseDescriptor
from llmm_core.features.picture import Picture

CELLS = 4


class CellDescriptor(BaseDescriptor):
    """Values are ordered by cell row, cell column and plane."""

    version: ClassVar[int] = 4
    unit: ClassVar[float] = 1 / 255
    #: For each plane, the one that takes its place in a mirror image.
    mirrored_planes: ClassVar[tuple[int, ...]]

    @abstractmethod
    def fill(self, picture: Picture, places: np.ndarray, values: np.ndarray) -> None:
        """Write the bytes of `describe`."""

    def length(self, side: int) -> int:
        return CELLS * CELLS * len(self.mirrored_planes)

    def mirror_order(self, side: int) -> np.ndarray:
        order = np.arange(self.length(side)).reshape(CELLS, CELLS, -1)
        return order[:, ::-1, list(self.mirrored_planes)].ravel()

    def describe(self, picture: Picture, places: np.ndarray, side: int) -> np.ndarray:
        values = np.empty((len(places), self.length(side)), np.uint8)
        self.fill(picture, np.ascontiguousarray(places), values)
        return values
