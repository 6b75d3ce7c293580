"""How a patch becomes a vector (section 2.2)."""

from typing import Annotated, TypeAlias

from pydantic import Field

from llmm_core.features.descriptors.colour_moments import ColourMoments
from llmm_core.features.descriptors.dense_sift import DenseSift
from llmm_core.features.descriptors.histogram import Histogram
from llmm_core.features.descriptors.patches import Patches

Descriptor: TypeAlias = Annotated[
    Patches | Histogram | DenseSift | ColourMoments, Field(discriminator="kind")
]

__all__ = ["ColourMoments", "DenseSift", "Descriptor", "Histogram", "Patches"]
