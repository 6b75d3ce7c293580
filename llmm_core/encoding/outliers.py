"""Whether a profile lies outside those of the training images.

Its score is a simple local outlier factor, d / r^p. d is its mean distance to its neighbours among
them, and r the mean of those neighbours' own such distances, their *reaches*. So an image may lie
further from a varied class than from a uniform one. p is 1, or ½ for directions.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

#: The share of images like the training images that all feature types together call unfamiliar.
_FALSE_ALARMS = 0.05
#: An image is odd if it lacks a feature type that this share has, as a grey one among colour photos
#: does. The second share of these few adds about 2 % of false alarms at most.
_NEARLY_ALL, _FALSE_ALARMS_IF_ODD = 0.95, 0.45
_HANDFUL = 5
_NEIGHBOURS, _IMAGES_A_NEIGHBOUR, _MOST_PROFILES = 12, 15, 1000


@dataclass(frozen=True, eq=False)
class ProfileLimit:
    """Of one feature type."""

    #: The column of a signature at which the profile begins.
    start: int
    #: (images, length) profiles of training images, and their (images,) reaches.
    profiles: np.ndarray
    reaches: np.ndarray
    #: Whether the profiles have length 1. The columns of others are scaled to one spread.
    directions: bool
    #: Whether nearly all training images have such patches.
    is_expected: bool
    #: The highest familiar score, and that of an odd image.
    usual: float
    strict: float

    @classmethod
    def fit(
        cls,
        start: int,
        profiles: np.ndarray,
        folds: np.ndarray,
        directions: bool,
        feature_types: int,
    ) -> "ProfileLimit | None":
        """From `profiles` in a random order. None if too few images have such patches."""
        present = profiles.any(1)
        if present.sum() < 2:
            return None
        profiles, folds = profiles[present][:_MOST_PROFILES], folds[present][:_MOST_PROFILES]
        distances = distances_apart(
            profiles if directions else profiles * scales_of(profiles), folds
        )
        reaches = _reaches(distances)
        scores = _outlier_factors(distances, reaches, directions)
        shares = 1 - _FALSE_ALARMS / feature_types, 1 - _FALSE_ALARMS_IF_ODD
        # A handful of images shows little of how much the next one may differ.
        caution = 1 + (_HANDFUL / len(scores)) ** 2
        limits = (np.quantile(scores, shares) * caution + 1e-3).tolist()
        expected = bool(present.mean() >= _NEARLY_ALL)
        return cls(start, profiles, reaches, directions, expected, *limits)

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + self.profiles.shape[1])

    def novelty(self, signature: np.ndarray, odd: bool) -> float:
        """The score of an image that has such patches, as a share of the limit."""
        scales, scaled = self._scaled
        gaps = scaled - signature[self.columns] * scales
        distances = np.sqrt(np.einsum("nd,nd->n", gaps, gaps))
        score = _outlier_factors(distances[None], self.reaches, self.directions)[0]
        return float(score) / (self.strict if odd else self.usual)

    def extended(self, signatures: np.ndarray) -> "ProfileLimit":
        """With the signatures of further training images. The limit never becomes narrower."""
        profiles = np.concatenate([self.profiles, signatures[:, self.columns]])
        profiles, folds = np.random.default_rng(0).permutation(profiles), np.full(len(profiles), -1)
        new = ProfileLimit.fit(self.start, profiles, folds, self.directions, 1)
        assert new is not None
        return replace(new, usual=max(self.usual, new.usual), is_expected=self.is_expected)

    @cached_property
    def _scaled(self) -> tuple[np.ndarray, np.ndarray]:
        scales = np.ones(1, np.float32) if self.directions else scales_of(self.profiles)
        return scales, self.profiles * scales


def scales_of(points: np.ndarray) -> np.ndarray:
    """(columns,): gives all columns about the same spread."""
    spreads = points.std(0, dtype=np.float64)
    return (1 / (spreads + 0.1 * spreads.mean() + 1e-9)).astype(np.float32)


def distances_apart(points: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """(points, points). Infinite within a fold, unless that would leave too few neighbours."""
    centred = points - points.mean(0)
    lengths = np.square(centred).sum(1)
    distances = np.sqrt(np.maximum(lengths[:, None] + lengths - 2 * centred @ centred.T, 0))
    together = (folds[:, None] == folds) & (folds >= 0)
    if (~together).sum(1).min() > _neighbour_count(len(points)):
        distances[together] = np.inf
    np.fill_diagonal(distances, np.inf)
    return distances


def _neighbour_count(images: int) -> int:
    return min(max(1, images // _IMAGES_A_NEIGHBOUR), _NEIGHBOURS)


def _nearest(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From (points, images) distances: those to each point's neighbours, and their indices."""
    count = _neighbour_count(distances.shape[1])
    indices = np.argpartition(distances, count - 1, 1)[:, :count]
    return distances[np.arange(len(distances))[:, None], indices], indices


def _reaches(distances: np.ndarray) -> np.ndarray:
    """(images,). With a floor, as any new image would be an outlier among near copies."""
    own = _nearest(distances)[0].mean(1)
    return np.maximum(own, np.median(own) / 2) + np.float32(1e-3)


def _outlier_factors(distances: np.ndarray, reaches: np.ndarray, directions: bool) -> np.ndarray:
    """(points,), from (points, images) distances and the (images,) reaches."""
    near, indices = _nearest(distances)
    return near.mean(1) / reaches[indices].mean(1) ** (0.5 if directions else 1)
