"""Lowe's gradient histograms (section 2.2.3), at any place, size and angle."""

from typing import ClassVar, Literal

import numpy as np

from llmm_core.features.descriptors.base import BaseDescriptor
from llmm_core.features.picture import Picture
from llmm_core.features.scale_space import BASE_SIGMA, SIFT_SIDE_IN_SIGMAS, STEPS, ScaleSpace


class Sift(BaseDescriptor):
    """Describes the directions of the edges in 4×4 cells of a patch, rotated to its angle."""

    #: Vectors have unit length, and values above a half are rare.
    unit: ClassVar[float] = 1 / 512

    kind: Literal["sift"] = "sift"

    def length(self, side: int) -> int:
        return 128

    def describe(self, picture: Picture, places: np.ndarray, side: int) -> np.ndarray:
        from llmm_core.features.descriptors.sift_kernels import gradient_histograms

        space = ScaleSpace.of(picture)
        # Each patch is read at the blur nearest to a twelfth of its side.
        steps = np.rint(STEPS * np.log2(places[:, 2] / (SIFT_SIDE_IN_SIGMAS * BASE_SIGMA)))
        octaves = (steps // STEPS).clip(space.octaves[0], space.octaves[-1]).astype(int)
        levels = (steps - STEPS * octaves).clip(0, STEPS + 2).astype(int)
        values = np.empty((len(places), 128), np.uint8)
        for octave in set(octaves.tolist()):
            chosen = octaves == octave
            images = space.levels(octave, levels[chosen].max() + 1)
            values[chosen] = gradient_histograms(
                images, levels[chosen], places[chosen], space.zoom(octave), 1 / self.unit
            )
        return values

    def mirror_order(self, side: int) -> np.ndarray:
        # Values go by cell row, cell column and direction; a mirror turns θ into 180° − θ.
        return np.arange(128).reshape(4, 4, 8)[:, ::-1, (4 - np.arange(8)) % 8].ravel()
