"""Evenly spaced points for pictures of any shape."""

import math
from typing import ClassVar, Literal

import numpy as np

from llmm_core.features.detectors.base import BaseDetector, places
from llmm_core.features.picture import Picture
from llmm_core.options import option


class DensePoints(BaseDetector):
    """Places points at regular distances over the whole image."""

    ignores_pixels: ClassVar[bool] = True

    kind: Literal["dense"] = "dense"
    spacing: float = option(
        9,
        "The distance between neighbouring points, for patches of 16 pixels. For other patches, it "
        "grows with the square root of their size.",
        unit="px",
        common=True,
        ge=2,
        le=200,
    )

    def find(self, picture: Picture, side: int) -> np.ndarray:
        spacing = max(1, self.spacing * math.sqrt(side / 16))
        x, y = (_centred(pixels, side, spacing) for pixels in (picture.width, picture.height))
        return places(x[None, :], y[:, None], side)


def _centred(pixels: int, side: int, spacing: float) -> np.ndarray:
    # The outermost eighth of a patch may overhang: descriptors give it little weight.
    extent = max(0, pixels - 1 - 0.75 * side)
    count = max(1, round(extent / spacing))
    return (np.arange(count) - (count - 1) / 2) * (extent / max(1, count - 1)) + (pixels - 1) / 2
