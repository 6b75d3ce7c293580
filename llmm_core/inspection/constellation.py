"""Where a class's densities lie in the box of its object."""

from typing import NamedTuple

import cv2
import numpy as np

from llmm_core.inspection.bank import PatchBank

_MOST_PHOTOS = 60
_WIDTH = 240


class DensityPlace(NamedTuple):
    """The place of one density, in shares of the box's width and height."""

    x: float
    y: float
    #: Standard deviations.
    across: float
    down: float

    @classmethod
    def of(cls, where: np.ndarray) -> "DensityPlace":
        """From a (rows, columns) histogram of its patches."""
        moments = []
        for counts in (where.sum(0), where.sum(1)):
            middles = (np.arange(len(counts)) + 0.5) / len(counts)
            shares = counts / (counts.sum() or 1)
            mean = shares @ middles
            moments.append((float(mean), float(np.sqrt(shares @ (middles - mean) ** 2))))
        (x, across), (y, down) = moments
        return cls(x, y, across, down)


def mean_object(bank: PatchBank, images: np.ndarray) -> np.ndarray | None:
    """(height, width) bytes: the mean of the boxes in the bank's `images`, an (images,) mask.

    It is sharp only if the boxes hold the same object in the same way. It is None for a model that
    does not look for the object.
    """
    if not (bank.pipeline.templates and images.any()):
        return None
    chosen = np.flatnonzero(images)[:_MOST_PHOTOS].tolist()
    sides = bank.boxes[chosen, 2:] - bank.boxes[chosen, :2]
    size = _WIDTH, round(_WIDTH * np.median(sides[:, 1] / sides[:, 0]).clip(0.25, 4))
    total = np.zeros(size[::-1])
    for image in chosen:
        grey = bank.photo(image).grey
        edges = bank.boxes[image] * np.tile(grey.shape[::-1] / bank.sizes[image], 2)
        left, top, right, bottom = np.rint(edges).astype(int).tolist()
        total += cv2.resize(grey[top : bottom + 1, left : right + 1], size)
    # Averaging takes the contrast away.
    return np.interp(total, (total.min(), total.max()), (0, 255)).astype(np.uint8)
