"""Whether an image's patches are like those of any training image.

An image's signature is the mean and the spread of its patches along each dimension. It is
unfamiliar if it lies further from the nearest training signature than training images lie from
each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from llmm_core.encoding.familiarity_kernels import least_distance, mean_and_spread
from llmm_core.features.bags import Bags
from llmm_core.threads import single_blas

_MOST_EXEMPLARS = 2000
_USUAL_SHARE = 0.95
_MARGIN = 1.05
#: A training image has no novelty but for rounding. Under the descriptors of release 0.1 it has up
#: to the second figure, and then lies this much nearer to itself than to its fourth neighbour.
_SAME_IMAGE, _MOST_DRIFT, _NEARER, _NEIGHBOUR = 1e-4, 0.15, 0.3, 4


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

    def recognises(self, signature: np.ndarray, novelty: float | None = None) -> bool:
        """Whether it is that of a training image. The `novelty` may be given if it is known."""
        novelty = self.novelty(signature) if novelty is None else novelty
        if not _SAME_IMAGE <= novelty < _MOST_DRIFT:
            return novelty < _SAME_IMAGE
        # In a class whose images are all alike, a new one is as near to many as to any.
        distances = np.sort(np.linalg.norm(self.exemplars - signature * self.scales, axis=1))
        return bool(distances[0] < _NEARER * distances[: _NEIGHBOUR + 1][-1])

    def extended(self, signatures: np.ndarray) -> "Familiarity":
        """With further training images."""
        exemplars = np.concatenate([self.exemplars, signatures * self.scales])
        kept = np.random.default_rng(0).permutation(len(exemplars))[:_MOST_EXEMPLARS]
        return replace(self, exemplars=exemplars[kept])
