"""The mean and spread of brightness and colour in each cell of a patch."""

from typing import ClassVar, Literal

import cv2
import numpy as np

from llmm_core.features.descriptors.cells import CellDescriptor
from llmm_core.features.picture import Picture, resized

_TENT = np.array([1, 2, 1], np.float32) / 4
#: Spreads are small beside means; this gives them a like share of the principal components.
_SPREAD_GAIN = 12


class ColourMoments(CellDescriptor):
    """What gradients miss: how bright, how contrasty and how coloured each cell is."""

    kind: Literal["colour-moments"] = "colour-moments"
    # The means of Y, Cr and Cb, then the roots of their standard deviations.
    mirrored_planes: ClassVar[tuple[int, ...]] = (0, 1, 2, 3, 4, 5)

    def pool(self, picture: Picture, columns: int, rows: int) -> np.ndarray:
        channels = picture.derived("ycc", lambda: cv2.cvtColor(picture.colour, cv2.COLOR_RGB2YCrCb))
        fine = resized(channels, 2 * columns, 2 * rows).astype(np.float32) - 128
        mean, square = (
            cv2.sepFilter2D(resized(moment, columns, rows), -1, _TENT, _TENT)
            for moment in (fine, fine * fine)
        )
        spread = np.sqrt(np.sqrt(np.maximum(square - mean * mean, 0)))
        mean[..., 1:] *= 3
        planes = np.concatenate([mean + 128.5, _SPREAD_GAIN * spread + 0.5], -1)
        return planes.clip(0, 255).astype(np.uint8)

    def read(self, pooled: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        samples = rows[:, :, None] * pooled.shape[1] + columns[:, None, :]
        return pooled.reshape(-1, pooled.shape[2]).take(samples, 0).reshape(len(rows), -1)
