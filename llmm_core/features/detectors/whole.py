"""The image as its own only patch."""

from typing import Literal

import numpy as np

from llmm_core.features.detectors.base import BaseDetector, places
from llmm_core.features.picture import Picture


class WholeImage(BaseDetector):
    """Uses one patch that covers the whole image."""

    kind: Literal["whole"] = "whole"

    @property
    def finds_sizes(self) -> bool:
        return True

    def find(self, picture: Picture, side: int) -> np.ndarray:
        width, height = picture.width, picture.height
        return places((width - 1) / 2, (height - 1) / 2, max(width, height))
