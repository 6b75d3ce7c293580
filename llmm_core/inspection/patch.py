"""One patch, from its pixels to its scores."""

from dataclasses import dataclass, field

import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.explaining.legend import mixture_of
from llmm_core.features.extraction import Described
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import Picture
from llmm_core.features.projection import Projection
from llmm_core.inspection.glyphs import Glyph, cut, descriptor_glyph


@dataclass(frozen=True, eq=False)
class PatchStages:
    """The stages of a patch. Without a fitted projection the last two are missing."""

    close_up: Glyph
    descriptor: Glyph
    #: The descriptor as far as the principal components keep it.
    reconstruction: Glyph | None = None
    #: (dimensions,): what the model sees.
    vector: np.ndarray | None = field(default=None, repr=False)


def stages_of(
    picture: Picture,
    feature: FeatureType,
    described: Described,
    row: int,
    projection: Projection | None,
) -> PatchStages:
    patch = described.subset(slice(row, row + 1))
    close_up = cut(picture, patch.places[0])
    descriptor = descriptor_glyph(feature, patch.values[0] * feature.descriptor.unit)
    if projection is None:
        return PatchStages(close_up, descriptor)
    vector = projection.bags(projection.apply(*patch))[0][0]
    kept = descriptor_glyph(feature, projection.back_project(vector))
    return PatchStages(close_up, descriptor, kept, vector)


def density_scores(
    classifier: Classifier, part: int, vector: np.ndarray, label: str
) -> np.ndarray | None:
    """(densities,): g of each of a class's densities, if the part is a mixture."""
    mixture = mixture_of(classifier.model.parts[part])
    if mixture is None:
        return None
    row = classifier.model_classes[classifier.classes.index(label)]
    positions = classifier.pipeline.projections[mixture.feature].position_columns
    return mixture.density_scores(vector[None], positions)[0, row, : mixture.live[row]]


def components(projection: Projection, count: int) -> list[Glyph]:
    """The first principal components, if there is a PCA."""
    if projection.pca is None:
        return []
    rows = projection.pca.components[:count]
    return [descriptor_glyph(projection.feature, row, signed=True) for row in rows]
