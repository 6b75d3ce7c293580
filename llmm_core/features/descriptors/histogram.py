"""Histograms of a patch's brightness or colour (section 2.2.2)."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from llmm_core.features.descriptors.base import BaseDescriptor
from llmm_core.features.descriptors.patches import Patches
from llmm_core.features.picture import Picture
from llmm_core.options import option

MAX_COLOUR_BINS = 16


class Histogram(BaseDescriptor):
    """Describes a patch by a histogram of its brightness or colour."""

    kind: Literal["histogram"] = "histogram"
    bins: int = option(
        8,
        "The number of bins for the brightness, or for each of red, green and blue.",
        common=True,
        ge=2,
        le=256,
    )
    colour: bool = option(
        False, "Make a histogram of the colours, and not only of the brightness.", common=True
    )

    @model_validator(mode="after")
    def _colour_bins_are_few(self) -> Self:
        if self.colour and self.bins > MAX_COLOUR_BINS:
            raise ValueError(f"bins is {self.bins}; with colour the limit is {MAX_COLOUR_BINS}")
        return self

    def length(self, side: int) -> int:
        return self.bins**3 if self.colour else self.bins

    def describe(self, picture: Picture, places: np.ndarray, side: int) -> np.ndarray:
        from llmm_core.features.descriptors.patch_kernels import histograms

        patches = Patches(colour=self.colour).describe(picture, places, side)
        return histograms(patches, 3 if self.colour else 1, self.bins)
