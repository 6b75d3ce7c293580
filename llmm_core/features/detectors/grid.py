"""Points that ignore the image's contents and lie in a regular pattern (section 2.1.1)."""

from typing import ClassVar, Literal

import numpy as np

from llmm_core.features.detectors.base import BaseDetector, places
from llmm_core.features.picture import Picture
from llmm_core.options import option


class GridPoints(BaseDetector):
    """Places a fixed number of rows and columns of points over the image."""

    ignores_pixels: ClassVar[bool] = True

    kind: Literal["grid"] = "grid"
    columns: int = option(14, "The number of points in each row.", common=True, ge=1, le=300)
    rows: int = option(14, "The number of points in each column.", common=True, ge=1, le=300)

    def find(self, picture: Picture, side: int) -> np.ndarray:
        x, y = _spread(self.columns, picture.width), _spread(self.rows, picture.height)
        return places(x, y[:, None], side)


def _spread(count: int, length: int) -> np.ndarray:
    """The different pixels under the lines that cut `length` into `count + 1` equal parts."""
    if count >= length:
        return np.arange(length)
    return np.arange(1, count + 1) * length // (count + 1)
