"""The mean and spread of brightness and colour in each cell of a patch."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

import numpy as np

from llmm_core.data.audit.fingerprint import is_grey
from llmm_core.data.dataset import Facts
from llmm_core.features.descriptors.cells import CellDescriptor
from llmm_core.features.picture import Picture
from llmm_core.options import option

_RARE_GREY = 0.05


class ColourMoments(CellDescriptor):
    """Describes the brightness, the contrast and the colour of each part of a patch."""

    kind: Literal["colour-moments"] = "colour-moments"
    # The means of Y, Cr and Cb, then the roots of their standard deviations.
    mirrored_planes: ClassVar[tuple[int, ...]] = (0, 1, 2, 3, 4, 5)

    skip_grey: bool | None = option(
        None,
        "Do not use this descriptor for grey images, because their lack of colour could mislead "
        "the model. If it is not set, this is done if nearly all training images have colour.",
    )

    def applies_to(self, picture: Picture) -> bool:
        return not (self.skip_grey and is_grey(picture.pixels))

    def suited_to(self, facts: Sequence[Facts]) -> Self:
        if self.skip_grey is not None:
            return self
        rare = sum(each.grey for each in facts) <= _RARE_GREY * len(facts)
        return self.model_copy(update={"skip_grey": rare})

    def fill(self, picture: Picture, places: np.ndarray, values: np.ndarray) -> None:
        from llmm_core.features.descriptors.colour_kernels import colour_moments

        colour_moments(np.atleast_3d(picture.pixels), places, values)
