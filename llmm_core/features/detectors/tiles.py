"""Patches laid edge to edge."""

from typing import ClassVar, Literal

import numpy as np

from llmm_core.features.detectors.base import BaseDetector, places
from llmm_core.features.picture import Picture


class TilePoints(BaseDetector):
    """Covers the image with patches that lie side by side and do not overlap."""

    ignores_pixels: ClassVar[bool] = True

    kind: Literal["tiles"] = "tiles"

    def find(self, picture: Picture, side: int) -> np.ndarray:
        return places(_centres(picture.width, side), _centres(picture.height, side)[:, None], side)


def _centres(length: int, side: int) -> np.ndarray:
    tiles, spare = divmod(length, side)
    return spare // 2 + (side - 1) / 2 + side * np.arange(tiles)
