"""The score of each cell: how unlike good patches it is or, if that is more, how like a defect."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from llmm_core.anomaly.grids import Grid
from llmm_core.anomaly.mixture import GoodMixture
from llmm_core.anomaly.places import Places, PlaceStatistics
from llmm_core.progress import Progress, Work, finish

#: In cells. A defect that straddles two cells then counts like one that fills a single cell.
SMOOTHING = 0.6
_BLOCK = 8192


@dataclass(frozen=True, eq=False)
class KnownDefects:
    """A log-linear model with one density for each kind of defect: v(x) = max_j λ_j·x + α_j."""

    #: (length, kinds) and (kinds,)
    weights: np.ndarray
    offsets: np.ndarray

    def likeness(self, grid: Grid) -> np.ndarray:
        """(watched cells,)"""
        blocks = np.split(grid.patches, range(_BLOCK, len(grid.patches), _BLOCK))
        values = np.vstack([block.astype(np.float32) @ self.weights for block in blocks])
        return smoothed(grid, (values + self.offsets).max(1), SMOOTHING)

    def scaled(self, gain: float, shift: float) -> "KnownDefects":
        return KnownDefects(self.weights * gain, self.offsets * gain + shift)


@dataclass(frozen=True, eq=False)
class Scorer:
    """Its methods give a value for each watched cell, and each is a step towards the next."""

    good: GoodMixture
    #: If good parts keep their place: see `Places.occurring`.
    occurring: np.ndarray | None = None
    usual: PlaceStatistics | None = None
    smoothing: float = SMOOTHING
    #: The highest value in a usual good image, which therefore scores 1.
    unit: float = 1.0
    known: KnownDefects | None = None

    def allowed(self, grid: Grid) -> np.ndarray | None:
        """(watched cells, centres / 8) bits: the centres that each is compared with, if not all."""
        if self.occurring is None:
            return None
        rows, columns, length = self.occurring.shape
        return self.occurring.reshape(-1, length)[Places(rows, columns).of(grid)]

    def distances(self, grid: Grid) -> np.ndarray:
        return finish(self.comparing(grid))

    def comparing(self, grid: Grid) -> Work[np.ndarray]:
        """`distances`, with progress in a large picture."""
        allowed, distances = self.allowed(grid), np.empty(len(grid.patches), np.float32)
        for start in range(0, len(distances), _BLOCK):
            if start:
                yield Progress("Comparing with good parts", start, len(distances))
            rows = slice(start, start + _BLOCK)
            own = None if allowed is None else allowed[rows]
            distances[rows] = self.good.nearest(grid.patches[rows], own).distances
        return distances

    def unlikeliness(self, grid: Grid, distances: np.ndarray) -> np.ndarray:
        values = smoothed(grid, distances, self.smoothing)
        return (self.usual.evened(grid, values) if self.usual else values) / self.unit

    def scores(self, grid: Grid, distances: np.ndarray) -> np.ndarray:
        """The highest is the image's score."""
        scores = self.unlikeliness(grid, distances)
        return np.maximum(scores, self.known.likeness(grid)) if self.known else scores

    def tree(self) -> dict[str, Any]:
        usual, known = self.usual and self.usual._asdict(), self.known and vars(self.known)
        return vars(self) | {"good": vars(self.good), "usual": usual, "known": known}

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any]) -> "Scorer":
        parts = {"good": GoodMixture, "usual": PlaceStatistics, "known": KnownDefects}
        built = {name: tree[name] and kind(**tree[name]) for name, kind in parts.items()}
        return cls(**{**tree, **built})


def smoothed(grid: Grid, values: np.ndarray, cells: float) -> np.ndarray:
    """A Gaussian mean, so many `cells` wide, over the value of each watched cell."""
    sums, weights = (
        cv2.GaussianBlur(grid.laid_out(each), (0, 0), cells)[grid.watched] for each in (values, 1)
    )
    return sums / weights
