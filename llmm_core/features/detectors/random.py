"""Points drawn at random (section 2.1.2)."""

from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from llmm_core.features.detectors.base import BaseDetector, places
from llmm_core.features.picture import Picture
from llmm_core.options import option

_IF_RANDOM_SIZES = {"random_sizes": (True,)}


class RandomPoints(BaseDetector):
    """Places points at random. Images of the same size get the same points."""

    ignores_pixels: ClassVar[bool] = True

    kind: Literal["random"] = "random"
    count: int = option(200, "The number of points in each image.", common=True, ge=1, le=100_000)
    seed: int = option(0, "The random seed. Another seed gives other points.", ge=0)
    random_sizes: bool = option(False, "Also choose the size of each patch at random.", common=True)
    smallest: int = option(
        7,
        "The smallest size that a random patch can have.",
        unit="px",
        ge=1,
        le=512,
        when=_IF_RANDOM_SIZES,
    )
    largest: int = option(
        31,
        "The largest size that a random patch can have.",
        unit="px",
        ge=1,
        le=512,
        when=_IF_RANDOM_SIZES,
    )

    @model_validator(mode="after")
    def _sizes_are_in_order(self) -> Self:
        if self.random_sizes and self.smallest > self.largest:
            raise ValueError(f"smallest ({self.smallest}) is above largest ({self.largest})")
        return self

    @property
    def finds_sizes(self) -> bool:
        return self.random_sizes

    def find(self, picture: Picture, side: int) -> np.ndarray:
        smallest, largest = (self.smallest, self.largest) if self.random_sizes else (side, side)
        draws = np.random.default_rng([self.seed, smallest]).random((self.count, 3))
        x, y, extra = np.floor(draws * (picture.width, picture.height, largest - smallest + 1)).T
        return places(x, y, smallest + extra)
