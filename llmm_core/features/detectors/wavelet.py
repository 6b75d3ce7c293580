"""Loupias's wavelet salient points (section 2.1.3), as FIRE computes them.

FIRE departs from the thesis's text, and the thesis's figures come from FIRE: the filter is
Daubechies' 4-tap, a coefficient has 16 children, a path ends at the pixel with the largest
Laplacian, and the strongest points are kept in place of those above a threshold.
"""

from typing import Literal

import numpy as np

from llmm_core.features.detectors.base import BaseDetector, places
from llmm_core.features.picture import Picture
from llmm_core.options import option


class WaveletPoints(BaseDetector):
    """Finds points where the image changes sharply, such as corners and edges."""

    kind: Literal["wavelet"] = "wavelet"
    count: int = option(
        200,
        "The number of points in each image. The strongest are kept.",
        common=True,
        ge=1,
        le=100_000,
    )

    def find(self, picture: Picture, side: int) -> np.ndarray:
        from llmm_core.features.detectors.wavelet_kernels import salient_points

        points = picture.derived(self, lambda: salient_points(_brightest(picture), self.count))
        return places(points[:, 0], points[:, 1], side)


def _brightest(picture: Picture) -> np.ndarray:
    """FIRE's grey for this detector: the largest of a pixel's channels."""
    if picture.pixels.ndim == 2:
        return picture.pixels
    red, green, blue = np.moveaxis(picture.pixels, 2, 0)
    return np.maximum(np.maximum(red, green), blue)
