"""The mean and spread of brightness and colour in each cell of a patch."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

import cv2
import numpy as np

from llmm_core.data.dataset import Facts
from llmm_core.data.fingerprint import is_grey
from llmm_core.features.descriptors.cells import CellDescriptor
from llmm_core.features.picture import Picture
from llmm_core.options import option

_TENT = np.array([1, 2, 1], np.float32) / 4
#: Colours and spreads vary less than brightness; these give them a like share of the PCA.
_MEAN_GAINS, _SPREAD_GAIN = np.array([1, 3, 3], np.float32), 12
_RARE_GREY = 0.05
_COLOURLESS = np.array([0, 128, 128, 0, 0, 0], np.uint8)


class ColourMoments(CellDescriptor):
    """What gradients miss: how bright, how contrasty and how coloured each cell is."""

    kind: Literal["colour-moments"] = "colour-moments"
    # The means of Y, Cr and Cb, then the roots of their standard deviations.
    mirrored_planes: ClassVar[tuple[int, ...]] = (0, 1, 2, 3, 4, 5)

    skip_grey: bool | None = option(
        None,
        "Leave grey images to the other feature types, as their lack of colour would mislead. "
        "With none, training turns it on if nearly all its images have colour.",
    )

    def applies_to(self, picture: Picture) -> bool:
        return not (
            self.skip_grey and is_grey(picture.pixels[::8, ::8]) and is_grey(picture.pixels)
        )

    def suited_to(self, facts: Sequence[Facts]) -> Self:
        if self.skip_grey is not None:
            return self
        rare = sum(each.grey for each in facts) <= _RARE_GREY * len(facts)
        return self.model_copy(update={"skip_grey": rare})

    def pool(self, picture: Picture, columns: int, rows: int) -> np.ndarray:
        fine = picture.zoomed(2 * columns, 2 * rows, colour=True)
        fine = fine if fine.ndim == 2 else cv2.cvtColor(fine, cv2.COLOR_RGB2YCrCb)
        centred = fine - np.float32(128)
        mean, square = (
            cv2.sepFilter2D(cv2.resize(moment, (columns, rows)), -1, _TENT, _TENT)
            for moment in (centred, centred * centred)
        )
        spread = _SPREAD_GAIN * np.sqrt(np.sqrt(np.maximum(square - mean * mean, 0)))
        planes = np.tile(_COLOURLESS, (rows, columns, 1))
        channels = 1 if fine.ndim == 2 else 3
        means = (np.atleast_3d(mean) * _MEAN_GAINS[:channels] + 128.5).clip(0, 255)
        planes[..., :channels], planes[..., 3 : 3 + channels] = means, np.atleast_3d(spread + 0.5)
        return planes

    def read(
        self, pooled: np.ndarray, centres: np.ndarray, chosen: np.ndarray, values: np.ndarray
    ) -> None:
        from llmm_core.features.descriptors.cell_kernels import plain_cells

        plain_cells(pooled, centres, chosen, values)
