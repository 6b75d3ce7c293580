"""Whether an image's patches are like those of any training image.

An image's signature is the mean and the spread of its patches along each dimension. It is
unfamiliar if it lies further from the nearest training signature than training images lie from
each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from llmm_core.encoding.familiarity_kernels import least_distance, mean_and_spread
from llmm_core.features.bags import Bags
from llmm_core.threads import single_blas

_MOST_EXEMPLARS = 2000
_USUAL_SHARE = 0.95
_MARGIN = 1.05
#: Only a training image itself is less strange than this.
SAME_IMAGE = 1e-4


def signature(bags: Sequence[Bags]) -> np.ndarray:
    """(2 · all appearance dimensions,) for one image's bags, one a feature type."""
    return np.concatenate(
        [mean_and_spread(own[0], own.dimensions - own.position_columns) for own in bags]
    )


@dataclass(frozen=True, eq=False)
class Familiarity:
    #: (exemplars, length): signatures of training images, times `scales`.
    exemplars: np.ndarray
    scales: np.ndarray
    limit: float

    @classmethod
    @single_blas
    def fit(cls, signatures: np.ndarray, folds: np.ndarray) -> "Familiarity":
        """Neighbours are sought in other `folds`, where an image has no duplicates."""
        kept = np.random.default_rng(0).permutation(len(signatures))[:_MOST_EXEMPLARS]
        spreads = signatures.std(0, dtype=np.float64)
        scales = (1 / (spreads + 0.1 * spreads.mean() + 1e-9)).astype(np.float32)
        exemplars, folds = signatures[kept] * scales, folds[kept]
        points = exemplars.astype(np.float64)
        lengths = np.square(points).sum(1)
        squares = lengths[:, None] + lengths - 2 * points @ points.T
        squares[(folds[:, None] == folds) & (folds >= 0) | np.eye(len(folds), dtype=bool)] = np.inf
        nearest = np.sqrt(np.maximum(squares.min(1), 0))
        usual = np.quantile(nearest[np.isfinite(nearest)], _USUAL_SHARE)
        # A handful of images shows little of how much the next one may differ.
        return cls(exemplars, scales, float(usual * _MARGIN * (1 + 2 / len(kept))) + 1e-3)

    def novelty(self, signature: np.ndarray) -> float:
        """Above 1, the image is unfamiliar."""
        # A feature type that has no patches here says nothing.
        counted = ((signature != 0) | ~signature.any()).astype(np.float32)
        return least_distance(self.exemplars, signature * self.scales, counted) / self.limit
