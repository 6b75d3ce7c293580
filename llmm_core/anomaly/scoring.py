"""The score of each cell: how unlike good patches it is or, if that is more, how like a defect."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from llmm_core.anomaly.grids import Grid
from llmm_core.anomaly.mixture import GoodMixture
from llmm_core.anomaly.places import Places

#: In cells. A defect that straddles two cells then counts like one that fills a single cell.
_SMOOTHING = 0.7


@dataclass(frozen=True, eq=False)
class KnownDefects:
    """A log-linear model with one density for each kind of defect: v(x) = max_j λ_j·x + α_j."""

    #: (length, kinds) and (kinds,)
    weights: np.ndarray
    offsets: np.ndarray

    def likeness(self, grid: Grid) -> np.ndarray:
        """(rows, columns), smoothed."""
        return spread(grid, (grid.patches.astype(np.float32) @ self.weights + self.offsets).max(1))

    def scaled(self, gain: float, shift: float) -> "KnownDefects":
        return KnownDefects(self.weights * gain, self.offsets * gain + shift)


@dataclass(frozen=True, eq=False)
class Scorer:
    good: GoodMixture
    #: If good parts keep their place: see `Places.occurring`.
    occurring: np.ndarray | None = None
    #: The highest d in a usual good image, which therefore scores 1.
    unit: float = 1.0
    known: KnownDefects | None = None

    def allowed(self, grid: Grid) -> np.ndarray | None:
        """(watched cells, centres / 8) bits: the centres that each is compared with, if not all."""
        if self.occurring is None:
            return None
        rows, columns, length = self.occurring.shape
        return self.occurring.reshape(-1, length)[Places(rows, columns).of(grid)]

    def unlikeliness(self, grid: Grid) -> np.ndarray:
        """(rows, columns), smoothed."""
        distances = self.good.nearest(grid.patches, self.allowed(grid)).distances
        return spread(grid, distances / self.unit)

    def scores(self, grid: Grid, unlikeliness: np.ndarray | None = None) -> np.ndarray:
        """(rows, columns). The highest is the image's score."""
        scores = self.unlikeliness(grid) if unlikeliness is None else unlikeliness
        return np.maximum(scores, self.known.likeness(grid)) if self.known else scores

    def tree(self) -> dict[str, Any]:
        return vars(self) | {"good": vars(self.good), "known": self.known and vars(self.known)}

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any]) -> "Scorer":
        known = tree["known"] and KnownDefects(**tree["known"])
        return cls(GoodMixture(**tree["good"]), tree["occurring"], float(tree["unit"]), known)


def spread(grid: Grid, values: np.ndarray) -> np.ndarray:
    """(rows, columns) from a value for each watched cell, smoothed among those. The rest is 0."""
    sums, weights = np.zeros(grid.watched.shape, np.float32), grid.watched.astype(np.float32)
    sums[grid.watched] = values
    sums, weights = (cv2.GaussianBlur(each, (0, 0), _SMOOTHING) for each in (sums, weights))
    return np.divide(sums, weights, out=np.zeros_like(sums), where=grid.watched)
