"""How a patch becomes a vector (section 2.2)."""

from typing import Annotated, TypeAlias

from pydantic import Field

from llmm_core.features.descriptors.colour_moments import ColourMoments
from llmm_core.features.descriptors.dense_sift import DenseSift
from llmm_core.features.descriptors.dinov2 import Dinov2, Dinov2Layers
from llmm_core.features.descriptors.histogram import Histogram
from llmm_core.features.descriptors.patches import Patches
from llmm_core.features.descriptors.sift import Sift

Descriptor: TypeAlias = Annotated[
    Patches | Histogram | Sift | DenseSift | ColourMoments | Dinov2 | Dinov2Layers,
    Field(discriminator="kind"),
]

__all__ = [
    "ColourMoments",
    "DenseSift",
    "Descriptor",
    "Dinov2",
    "Dinov2Layers",
    "Histogram",
    "Patches",
    "Sift",
]
