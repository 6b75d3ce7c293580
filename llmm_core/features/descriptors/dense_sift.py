"""RootSIFT from eight smoothed orientation planes."""

from typing import ClassVar, Literal

import cv2
import numpy as np

from llmm_core.features.descriptors.cells import CellDescriptor
from llmm_core.features.picture import Picture

_BLUR = np.array([0.23, 0.54, 0.23], np.float32)


class DenseSift(CellDescriptor):
    """Upright gradient histograms, made for thousands of patches a picture."""

    kind: Literal["dense-sift"] = "dense-sift"
    # Plane k holds the gradients that point 45k degrees clockwise from the right.
    mirrored_planes: ClassVar[tuple[int, ...]] = (4, 3, 2, 1, 0, 7, 6, 5)

    def pool(self, picture: Picture, columns: int, rows: int) -> np.ndarray:
        from llmm_core.features.descriptors.cell_kernels import orientation_planes

        grey = picture.zoomed(2 * columns, 2 * rows)
        padded = cv2.copyMakeBorder(grey, 4, 4, 4, 4, cv2.BORDER_REPLICATE)
        return orientation_planes(cv2.sepFilter2D(padded, cv2.CV_32F, _BLUR, _BLUR))

    def read(
        self, pooled: np.ndarray, centres: np.ndarray, chosen: np.ndarray, values: np.ndarray
    ) -> None:
        from llmm_core.features.descriptors.cell_kernels import root_histograms

        root_histograms(pooled, centres, chosen, values)
