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
_SMALLEST_SIDE = 8
_DISTINCT_SIZES = 8


class CellDescriptor(BaseDescriptor):
    """Values are ordered by cell row, cell column and plane."""

    unit: ClassVar[float] = 1 / 255
    #: For each plane, the one that takes its place in a mirror image.
    mirrored_planes: ClassVar[tuple[int, ...]]

    @abstractmethod
    def pool(self, picture: Picture, columns: int, rows: int) -> np.ndarray:
        """(rows, columns, planes): each sample pooled over a cell, which is two samples wide."""

    @abstractmethod
    def read(self, pooled: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(patches, length) uint8, given the (patches, 4) samples of each patch's cells."""

    def length(self, side: int) -> int:
        return CELLS * CELLS * len(self.mirrored_planes)

    def mirror_order(self, side: int) -> np.ndarray:
        order = np.arange(self.length(side)).reshape(CELLS, CELLS, -1)
        return order[:, ::-1, list(self.mirrored_planes)].ravel()

    def describe(self, picture: Picture, places: np.ndarray, side: int) -> np.ndarray:
        values = np.empty((len(places), self.length(side)), np.uint8)
        sizes = np.maximum(places[:, 2], _SMALLEST_SIDE)
        if len(np.unique(sizes)) > _DISTINCT_SIZES:
            sizes = 2 ** (np.round(3 * np.log2(sizes)) / 3)
        for size in np.unique(sizes).tolist():
            chosen = np.flatnonzero(sizes == size)
            columns = max(1, round(picture.width * 2 * CELLS / size))
            rows = max(1, round(picture.height * 2 * CELLS / size))
            values[chosen] = self.read(
                self.pool(picture, columns, rows),
                _cell_samples(places[chosen, 0], picture.width, columns),
                _cell_samples(places[chosen, 1], picture.height, rows),
            )
        return values


def _cell_samples(centres: np.ndarray, pixels: int, samples: int) -> np.ndarray:
    """(patches, 4) sample indices along one axis."""
    nearest = ((centres + 0.5) * (samples / pixels)).astype(np.int32)
    offsets = np.arange(1 - CELLS, CELLS, 2, dtype=np.int32)
    return np.minimum(np.maximum(nearest[:, None] + offsets, 0), samples - 1)
