"""RootSIFT from eight smoothed orientation planes."""

from typing import ClassVar, Literal

import numpy as np

from llmm_core.features.descriptors.cells import CellDescriptor
from llmm_core.features.picture import Picture


class DenseSift(CellDescriptor):
    """Describes the directions of the edges in a patch. It is a fast SIFT that does not rotate."""

    kind: Literal["dense-sift"] = "dense-sift"
    # Plane k holds the gradients that point 45k degrees clockwise from the right.
    mirrored_planes: ClassVar[tuple[int, ...]] = (4, 3, 2, 1, 0, 7, 6, 5)

    def fill(self, picture: Picture, places: np.ndarray, values: np.ndarray) -> None:
        from llmm_core.features.descriptors.dense_sift_kernels import dense_sift

        dense_sift(np.atleast_3d(picture.grey), places, values)
