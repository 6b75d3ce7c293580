"""Extrema of the difference of Gaussians (section 2.1.4)."""

from typing import ClassVar, Literal

import numpy as np

from llmm_core.features.detectors.base import BaseDetector, places
from llmm_core.features.picture import Picture
from llmm_core.features.scale_space import BASE_SIGMA, STEPS, ScaleSpace
from llmm_core.options import option


class BlobDetector(BaseDetector):
    """Finds bright and dark spots of any size."""

    #: A patch's side, in standard deviations of the blur at which its point was found.
    side_in_sigmas: ClassVar[float]

    count: int = option(
        200,
        "The number of points in each image. The strongest are kept.",
        common=True,
        ge=1,
        le=100_000,
    )
    threshold: float = option(
        0.00667,
        "The lowest contrast that a point must have. The contrast between black and white is 1.",
        ge=0.0001,
        le=1,
    )

    @property
    def finds_sizes(self) -> bool:
        return True

    def blobs(self, levels: np.ndarray) -> np.ndarray:
        """(blobs, 4) in one octave: column, row, level and contrast."""
        from llmm_core.features.detectors.blob_kernels import extrema

        return extrema(levels, 255 * self.threshold)

    def strongest(self, space: ScaleSpace) -> tuple[np.ndarray, np.ndarray]:
        """The octaves and the `blobs` rows of the `count` strongest, in order."""
        found = [self.blobs(space.levels(octave)) for octave in space.octaves]
        octaves, blobs = np.repeat(space.octaves, list(map(len, found))), np.concatenate(found)
        order = np.argsort(-blobs[:, 3], kind="stable")[: self.count]
        return octaves[order], blobs[order]

    def upright_places(
        self, space: ScaleSpace, octaves: np.ndarray, blobs: np.ndarray
    ) -> np.ndarray:
        zooms = np.array([space.zoom(octave) for octave in space.octaves])
        x, y = ((blobs[:, :2] + 0.5) / zooms[octaves - space.octaves.start] - 0.5).T
        return places(x, y, self.side_in_sigmas * BASE_SIGMA * 2 ** (octaves + blobs[:, 2] / STEPS))


class DogPoints(BlobDetector):
    """Finds bright and dark spots (difference of Gaussians). Each patch fits its spot's size."""

    side_in_sigmas: ClassVar[float] = 6

    kind: Literal["dog"] = "dog"

    def find(self, picture: Picture, side: int) -> np.ndarray:
        space = ScaleSpace.of(picture)
        return self.upright_places(space, *self.strongest(space))
