"""An image's patches, ready for a model to score."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from llmm_core.encoding.pipeline import Encoded, Pipeline
from llmm_core.features.detectors import WholeImage
from llmm_core.features.extraction import Described
from llmm_core.features.picture import Picture
from llmm_core.progress import finish


@dataclass(frozen=True, eq=False)
class Observation:
    """An image's patches, of all feature types in order. Any model of its pipeline can score it."""

    pipeline: Pipeline
    picture: Picture
    described: tuple[Described, ...]
    encoded: Encoded = field(init=False)

    def __post_init__(self) -> None:
        # Not a cached property, whose lock would make all threads take turns in Python 3.11.
        object.__setattr__(self, "encoded", self.pipeline.encode(self.described))

    @classmethod
    def of(cls, pipeline: Pipeline, picture: Picture) -> "Observation":
        return cls(pipeline, picture, finish(pipeline.describing(picture)))

    @cached_property
    def places(self) -> np.ndarray:
        """(patches, 4): x, y, size and angle in `picture`."""
        return np.concatenate([own.places for own in self.described])

    @cached_property
    def features(self) -> np.ndarray:
        """(patches,): the index of each one's feature type."""
        return np.repeat(np.arange(len(self.described)), [len(d.places) for d in self.described])

    @cached_property
    def whole(self) -> np.ndarray:
        """(patches,): whether a patch is the whole image. Its evidence belongs to no place."""
        types = [
            all(isinstance(points, WholeImage) for points in feature.points)
            for feature in self.pipeline.features
        ]
        return np.array(types)[self.features]

    def without(self, erased: np.ndarray) -> "Observation":
        """The same image less the patches that a (patches,) mask or a list of indices names."""
        kept = np.ones(len(self.places), bool)
        kept[erased] = False
        masks = (kept[self.features == index] for index in range(len(self.described)))
        described = tuple(own.subset(mask) for own, mask in zip(self.described, masks, strict=True))
        return Observation(self.pipeline, self.picture, described)
