"""Lowe's keypoints (section 2.1.4): DoG extrema, refined, cleared of edges and oriented."""

from typing import ClassVar, Literal

import numpy as np

from llmm_core.features.detectors.dog import BlobDetector
from llmm_core.features.picture import Picture
from llmm_core.features.scale_space import BASE_SIGMA, SIFT_SIDE_IN_SIGMAS, STEPS, ScaleSpace
from llmm_core.options import option


class SiftPoints(BlobDetector):
    """Finds bright and dark spots, each with its own size and direction (SIFT keypoints)."""

    side_in_sigmas: ClassVar[float] = SIFT_SIDE_IN_SIGMAS

    kind: Literal["sift"] = "sift"
    edge_limit: float = option(
        10.0,
        "Points that lie on an edge are dropped. A point counts as an edge if the brightness "
        "curves this many times more strongly in one direction than in the other.",
        gt=1,
    )

    def blobs(self, levels: np.ndarray) -> np.ndarray:
        from llmm_core.features.detectors.blob_kernels import extrema, refined

        # Refining can raise a point's contrast, so weaker ones are tried too.
        least = 255 * self.threshold
        return refined(levels, extrema(levels, 0.8 * least), least, self.edge_limit)

    def find(self, picture: Picture, side: int) -> np.ndarray:
        """A spot with several strong directions gives a place for each.

        A patch is turned so that its gradient points up, where Lowe's points right. So a mirror
        image only negates the angle, and one mirror order suits turned and upright patches.
        """
        from llmm_core.features.detectors.blob_kernels import DIRECTIONS, main_directions

        space = ScaleSpace.of(picture)
        octaves, blobs = self.strongest(space)
        sigmas = BASE_SIGMA * 2 ** (blobs[:, 2] / STEPS)
        directions = np.empty((len(blobs), DIRECTIONS), np.float32)
        for octave in space.octaves:
            chosen = octaves == octave
            directions[chosen] = main_directions(
                space.levels(octave), blobs[chosen], sigmas[chosen]
            )
        spots, peaks = np.nonzero(~np.isnan(directions))
        found = self.upright_places(space, octaves, blobs)[spots]
        found[:, 3] = (directions[spots, peaks] + 90) % 360
        return found[: self.count]
