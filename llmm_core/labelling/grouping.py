"""Dividing points of length 1 into groups that look alike."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from llmm_core.labelling.pooling import unit_rows
from llmm_core.training.clustering import cluster_means

_ROUNDS = 15
#: The centres are found among so many points.
_SAMPLED = 3000


def sample_rows(count: int, most: int) -> np.ndarray:
    """A seeded choice of at `most` so many of `count` rows, in their order."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


@dataclass(frozen=True, eq=False)
class Grouping:
    #: (groups, D) at length 1. Neighbours in this order look alike, and no group is empty.
    centres: np.ndarray
    #: (rows,): each point's group, and its likeness to the centre of that group.
    group: np.ndarray
    typicality: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, count: int) -> "Grouping":
        """Up to `count` groups, by spherical k-means."""
        sample = points[sample_rows(len(points), _SAMPLED)]
        centres = _spread_out(sample, min(count, len(sample)))
        for _ in range(_ROUNDS):
            nearest = (sample @ centres.T).argmax(1)
            centres = unit_rows(cluster_means(sample, nearest, len(centres)))
        likeness = points @ centres.T
        used, group, sizes = np.unique(likeness.argmax(1), return_inverse=True, return_counts=True)
        order = _chain(centres[used], int(sizes.argmax()))
        return cls(centres[used[order]], np.argsort(order)[group], likeness.max(1))

    @cached_property
    def members(self) -> list[np.ndarray]:
        """The rows of each group, the most typical first."""
        rows = np.lexsort((-self.typicality, self.group))
        return np.split(rows, np.cumsum(np.bincount(self.group))[:-1])


def _spread_out(points: np.ndarray, count: int) -> np.ndarray:
    """Greedy k-means++: of a few far points, each time the one that brings the rest nearest."""
    random, gaps, chosen = np.random.default_rng(0), np.full(len(points), 2.0), []
    for _ in range(count):
        candidates = random.choice(len(points), 5, p=gaps / gaps.sum())
        after = np.minimum(gaps, 1 - points[candidates] @ points.T).clip(1e-9)
        best = after.sum(1).argmin()
        chosen.append(candidates[best])
        gaps = after[best]
    return points[chosen]


def _chain(centres: np.ndarray, first: int) -> list[int]:
    """An order in which each centre is followed by the most alike of those that are left."""
    likeness, order = centres @ centres.T, [first]
    while len(order) < len(centres):
        likeness[:, order[-1]] = -np.inf
        order.append(int(likeness[order[-1]].argmax()))
    return order
