"""The settings that decide how images are encoded, and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from llmm_core.data.dataset import Facts
from llmm_core.data.images.levels import with_shared_levels
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import ImageSettings
from llmm_core.features.projection import Positions
from llmm_core.models.settings import GmdSettings
from llmm_core.progress import Work


class CodebookPlan(NamedTuple):
    statistic: Literal["words", "fisher"]
    densities: int
    #: Whether an image is described together with its mirror image.
    mirrored: bool
    #: How words are grown. Fisher densities have a way of their own.
    growth: GmdSettings


@dataclass(frozen=True)
class EncodingPlan:
    """Settings with equal plans can share their encoded images."""

    image: ImageSettings
    features: tuple[FeatureType, ...]
    positions: Positions
    #: Whether the PCA is fitted to mirrored patches too, so that mirroring only changes signs.
    symmetric: bool
    codebook: CodebookPlan | None
    seed: int

    def filled_in(self, facts: Sequence[Facts], *, adapt: bool = True) -> Work["EncodingPlan"]:
        """With the levels of the training images, and whatever the descriptors need fetched.

        With `adapt`, a feature type that has company may pass over images that it does not suit.
        """
        image = with_shared_levels(self.image, facts)
        if image.channels or image.depth != "auto":
            # The scan saw other colours than these settings give.
            facts = [replace(each, grey=True) for each in facts]
        features = []
        for feature in self.features:
            descriptor = yield from feature.descriptor.ready()
            if adapt and len(self.features) > 1:
                descriptor = descriptor.suited_to(facts)
            features.append(feature.model_copy(update={"descriptor": descriptor}))
        return replace(self, image=image, features=tuple(features))
