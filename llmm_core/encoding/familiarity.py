"""Whether an image's patches are like those of the training images, or are those of one of them.

An image's signature is the mean and the spread of its patches along each dimension, and then its
profile for each feature type.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from llmm_core.encoding.familiarity_kernels import least_distance, mean_and_spread
from llmm_core.encoding.outliers import ProfileLimit, distances_apart, scales_of
from llmm_core.encoding.profiles import MeanDirection, Profiler
from llmm_core.features.bags import Bags
from llmm_core.threads import single_blas

_MOST_EXEMPLARS = 2000
_USUAL_SHARE = 0.95
_MARGIN = 1.05
#: At this many times the usual distance, an image is unfamiliar whatever its profiles are.
_FAR = 1.1
#: A training image has no distance but for rounding. Under the descriptors of release 0.1 it has up
#: to the second figure, and then lies this much nearer to itself than to its fourth neighbour.
_SAME_IMAGE, _MOST_DRIFT, _NEARER, _NEIGHBOUR = 1e-4, 0.15, 0.3, 4


def signature(bags: Sequence[Bags], profilers: Sequence[Profiler] = ()) -> np.ndarray:
    """For one image's bags, one a feature type. A type without patches gives zeros."""
    moments, profiles = [], []
    for own, profiler in zip_longest(bags, profilers):
        vectors = own[0]
        moments.append(mean_and_spread(vectors, own.dimensions - own.position_columns))
        if profiler:
            empty = not len(vectors)
            profiles.append(np.zeros(profiler.length, "f4") if empty else profiler.profile(vectors))
    return np.concatenate(moments + profiles)


@dataclass(frozen=True, eq=False)
class Familiarity:
    #: (exemplars, length): the means and spreads of training images, times `scales`.
    exemplars: np.ndarray
    scales: np.ndarray
    #: How far training images usually lie from each other, at most.
    limit: float
    #: Without these, as in the models of earlier releases, the distance alone decides.
    profile_limits: tuple[ProfileLimit, ...] = ()

    @classmethod
    @single_blas
    def fit(
        cls, signatures: np.ndarray, folds: np.ndarray, profilers: Sequence[Profiler] = ()
    ) -> "Familiarity":
        """Neighbours are sought in other `folds`, where an image has no duplicates."""
        kept = np.random.default_rng(0).permutation(len(signatures))[:_MOST_EXEMPLARS]
        start = moments = signatures.shape[1] - sum(each.length for each in profilers)
        scales = scales_of(signatures[:, :moments])
        exemplars, folds, limits = signatures[kept, :moments] * scales, folds[kept], []
        for each in profilers:
            profiles = signatures[kept, start : start + each.length]
            directions = isinstance(each, MeanDirection)
            limits.append(ProfileLimit.fit(start, profiles, folds, directions, len(profilers)))
            start += each.length
        usual = np.quantile(distances_apart(exemplars, folds).min(1), _USUAL_SHARE)
        limit = float(usual * _MARGIN * (1 + 2 / len(kept))) + 1e-3
        return cls(exemplars, scales, limit, tuple(filter(None, limits)))

    def novelty(self, signature: np.ndarray) -> float:
        """Above 1, the image is unfamiliar."""
        lacking = [each for each in self.profile_limits if not signature[each.columns].any()]
        odd = any(each.is_expected for each in lacking)
        ratios = [
            each.novelty(signature, odd) for each in self.profile_limits if each not in lacking
        ]
        # In a network's many dimensions, the PCA makes every new image far from a few known ones.
        if not any(each.directions for each in self.profile_limits):
            ratios.append(self._distance(signature) / (_FAR if ratios else 1))
        return max(ratios, default=0.0)

    def recognises(self, signature: np.ndarray) -> bool:
        """Whether it is that of a training image."""
        distance = self._distance(signature)
        if not _SAME_IMAGE <= distance < _MOST_DRIFT:
            return distance < _SAME_IMAGE
        # In a class whose images are all alike, a new one is as near to many as to any.
        distances = np.sort(np.linalg.norm(self.exemplars - self._scaled(signature), axis=1))
        return bool(distances[0] < _NEARER * distances[: _NEIGHBOUR + 1][-1])

    @single_blas
    def extended(self, signatures: np.ndarray) -> "Familiarity":
        """With further training images."""
        exemplars = np.concatenate([self.exemplars, self._scaled(signatures)])
        exemplars = exemplars[
            np.random.default_rng(0).permutation(len(exemplars))[:_MOST_EXEMPLARS]
        ]
        limits = tuple(each.extended(signatures) for each in self.profile_limits)
        return replace(self, exemplars=exemplars, profile_limits=limits)

    def _distance(self, signature: np.ndarray) -> float:
        """To the nearest training image, as a share of `limit`."""
        # A feature type that has no patches here says nothing.
        scaled = self._scaled(signature)
        counted = ((scaled != 0) | ~scaled.any()).astype(np.float32)
        return least_distance(self.exemplars, scaled, counted) / self.limit

    def _scaled(self, signatures: np.ndarray) -> np.ndarray:
        return signatures[..., : len(self.scales)] * self.scales
