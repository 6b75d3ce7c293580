"""Which kinds of good patch occur where. It finds a part that is missing, or in the wrong place.

This gives the mixture's weights a place: p(k | place) is the same for all centres k that good
images have shown near that place, and 0 for the others.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from llmm_core.anomaly.grids import Grid

#: Places are cells, but a large picture has no more than so many a side.
_MOST_SIDE = 64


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
