"""The pixels themselves (section 2.2.1)."""

from typing import ClassVar, Literal

import numpy as np

from llmm_core.features.descriptors.base import BaseDescriptor
from llmm_core.features.picture import Picture
from llmm_core.options import option


class Patches(BaseDescriptor):
    """Describes a patch by its pixels, row by row. Pixels outside the image count as black."""

    unit: ClassVar[float] = 1 / 255

    kind: Literal["patches"] = "patches"
    colour: bool = option(
        False, "Use the red, green and blue values, and not only the brightness.", common=True
    )

    def length(self, side: int) -> int:
        return side * side * (3 if self.colour else 1)

    def describe(self, picture: Picture, places: np.ndarray, side: int) -> np.ndarray:
        from llmm_core.features.descriptors.patch_kernels import cut_patches

        pixels = picture.colour if self.colour else picture.grey
        rows, channels = pixels.reshape(picture.height, -1), self.length(1)
        patches = cut_patches(rows, channels, np.ascontiguousarray(places, np.float32), side)
        return patches.reshape(len(places), self.length(side))

    def mirror_order(self, side: int) -> np.ndarray:
        return np.arange(self.length(side)).reshape(side, side, -1)[:, ::-1].ravel()
