"""What good parts are like at each place, where they keep their place.

To find a piece that is missing or misplaced, the mixture's weights get a place: p(k | place) is the
same for all centres k that good images have shown near that place, and 0 for the others.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from llmm_core.anomaly.grids import Grid

#: Places are cells, but a large picture has no more than so many a side.
_MOST_SIDE = 72
#: What is usual at a place is learned from so many places around it, and by this share from all.
_NEIGHBOURHOOD, _POOLED = 1.5, 0.15


class Places(NamedTuple):
    """A lattice that is stretched over any grid."""

    rows: int
    columns: int

    @classmethod
    def like(cls, grids: Sequence[Grid]) -> "Places":
        usual = np.median([grid.watched.shape for grid in grids], axis=0)
        return cls(*np.minimum(usual, _MOST_SIDE).astype(int).tolist())

    def of(self, grid: Grid) -> np.ndarray:
        """(watched cells,): the index of each one's place."""
        shares = (np.argwhere(grid.watched) + 0.5) / grid.watched.shape
        return np.ravel_multi_index(tuple((shares * self).astype(int).T), self)

    def sums(self, places: np.ndarray, values: np.ndarray) -> np.ndarray:
        """(rows, columns): of the values at each place."""
        return np.bincount(places, values, self.rows * self.columns).reshape(self)

    def explained(self, places: np.ndarray, values: np.ndarray) -> float:
        """The share of the values' variance that their places account for: the adjusted R²."""
        counts = self.sums(places, np.ones(len(places)))
        means = (self.sums(places, values) / counts.clip(1)).ravel()[places]
        within = np.square(values - means).sum() / max(1, len(places) - np.count_nonzero(counts))
        return 1 - float(within / values.var()) if values.var() else 0.0

    def occurring(self, places: np.ndarray, centres: np.ndarray, reach: int) -> np.ndarray:
        """(rows, columns, centres / 8) bits, from the place and the centre of each good patch.

        A centre is set within `reach` of where it occurs. Where none does, all are.
        """
        seen = np.zeros((self.rows * self.columns, centres.max() + 1), bool)
        seen[places, centres] = True
        bits = np.pad(np.packbits(seen, axis=1).reshape(*self, -1), [(reach,), (reach,), (0,)])
        windows = np.lib.stride_tricks.sliding_window_view(bits, (2 * reach + 1,) * 2, (0, 1))
        near = np.bitwise_or.reduce(windows, axis=(3, 4))
        near[~near.any(2)] = 255
        return near


class PlaceStatistics(NamedTuple):
    """How unlike the others a good patch is at each place: more on a thread than on a face."""

    #: (rows, columns). With these, (d − mean) · gain + level spreads alike everywhere.
    mean: np.ndarray
    gain: np.ndarray
    level: float

    @classmethod
    def of(cls, lattice: Places, places: np.ndarray, values: np.ndarray) -> "PlaceStatistics":
        """From the place and the value of each cell of held-out good images."""

        def local_mean(weights: np.ndarray, otherwise: float, doubt: float) -> np.ndarray:
            sums, counts = (
                cv2.GaussianBlur(lattice.sums(places, each), (0, 0), _NEIGHBOURHOOD)
                for each in (weights, np.ones(len(places)))
            )
            return (sums + doubt * otherwise) / (counts + doubt)

        mean = local_mean(values, level := float(values.mean()), 0.5)
        squares = np.square(values - mean.ravel()[places])
        pooled = max(float(squares.mean()), 1e-12)
        variance = (1 - _POOLED) * local_mean(squares, pooled, 2) + _POOLED * pooled
        return cls(mean, np.sqrt(pooled / variance), level)

    def evened(self, grid: Grid, values: np.ndarray) -> np.ndarray:
        """For the value of each watched cell."""
        places = Places(*self.mean.shape).of(grid)
        evened = (values - self.mean.ravel()[places]) * self.gain.ravel()[places] + self.level
        return np.maximum(evened, 0)
