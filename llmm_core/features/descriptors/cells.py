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

    version: ClassVar[int] = 3
    unit: ClassVar[float] = 1 / 255
    #: For each plane, the one that takes its place in a mirror image.
    mirrored_planes: ClassVar[tuple[int, ...]]

    @abstractmethod
    def pool(self, picture: Picture, columns: int, rows: int) -> np.ndarray:
        """(rows, columns, planes): each sample pooled over a cell, which is two samples wide."""

    @abstractmethod
    def read(
        self, pooled: np.ndarray, centres: np.ndarray, chosen: np.ndarray, values: np.ndarray
    ) -> None:
        """Fill the `chosen` rows of `values`, given the (patches, 2) samples at `centres`."""

    def length(self, side: int) -> int:
        return CELLS * CELLS * len(self.mirrored_planes)

    def mirror_order(self, side: int) -> np.ndarray:
        order = np.arange(self.length(side)).reshape(CELLS, CELLS, -1)
        return order[:, ::-1, list(self.mirrored_planes)].ravel()

    def describe(self, picture: Picture, places: np.ndarray, side: int) -> np.ndarray:
        values = np.empty((len(places), self.length(side)), np.uint8)
        sizes = np.maximum(places[:, 2], _SMALLEST_SIDE)
        if len(distinct := np.unique(sizes)) > _DISTINCT_SIZES:
            sizes = 2 ** (np.round(3 * np.log2(sizes)) / 3)
            distinct = np.unique(sizes)
        extent = np.array([picture.width, picture.height], np.float32)
        samples = np.maximum(1, np.rint(extent * (2 * CELLS) / distinct[:, None])).astype(np.int32)
        levels = np.searchsorted(distinct, sizes)
        nearest = ((places[:, :2] + 0.5) * (samples / extent).take(levels, 0)).astype(np.int32)
        for level, (columns, rows) in enumerate(samples.tolist()):
            chosen = np.flatnonzero(levels == level)
            self.read(self.pool(picture, columns, rows), nearest, chosen, values)
        return values
