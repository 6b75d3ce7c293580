"""Keeping a detector to `image.region`. A box or a window counts if its centre lies there."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from llmm_core.data.dataset import Box, Sample
from llmm_core.detection.boxes import as_array, centres


def corners(region: Sequence[float], size: tuple[float, float]) -> np.ndarray:
    """(2, 2): its top left and bottom right in an image of this (width, height).

    Without a region they are infinitely far, since a box may overhang the image.
    """
    return np.reshape(region or (-np.inf, -np.inf, np.inf, np.inf), (2, 2)) * size


def lie_within(
    points: np.ndarray, region: Sequence[float], size: tuple[float, float]
) -> np.ndarray:
    """(n,): which of the (n, 2) `points` lie in the region."""
    low, high = corners(region, size)
    return ((low <= points) & (points <= high)).all(1)


def boxes_within(sample: Sample, region: Sequence[float]) -> tuple[Box, ...]:
    """The boxes of a scanned image, of which those outside the region are made difficult.

    They are then neither learned nor counted, and are not taken for background either.
    """
    inside = lie_within(centres(as_array(sample.boxes)), region, sample.scanned.size)
    pairs = zip(sample.boxes, inside, strict=True)
    return tuple(box if counts else replace(box, difficult=True) for box, counts in pairs)
