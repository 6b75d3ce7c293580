"""The settings that decide how images are encoded, and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from llmm_core.data.dataset import Facts
from llmm_core.data.images.white import WhiteLevels, full_scale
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
        """With the white levels of the training images, and whatever the descriptors need fetched.

        With `adapt`, a feature type that has company may pass over images that it does not suit.
        """
        features = []
        for feature in self.features:
            descriptor = yield from feature.descriptor.ready()
            if adapt and len(self.features) > 1:
                descriptor = descriptor.suited_to(facts)
            features.append(feature.model_copy(update={"descriptor": descriptor}))
        image = self.image.model_copy(update={"white": _white_levels(self.image.white, facts)})
        return replace(self, image=image, features=tuple(features))


def _white_levels(asked: WhiteLevels, facts: Sequence[Facts]) -> WhiteLevels:
    """Where none is asked for, the level that the brightest image of that type calls for."""
    integers = [each.peak for each in facts if isinstance(each.peak, int)]
    reals = [each.peak for each in facts if isinstance(each.peak, float)]
    return WhiteLevels(
        integer=asked.integer or (int(full_scale(max(integers))) if integers else None),
        real=asked.real or (full_scale(max(reals)) if reals else None),
    )
