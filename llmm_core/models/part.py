"""What every part of a model does."""

from typing import NamedTuple, Protocol, Self

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.models.corpus import Corpus


class PatchScores(NamedTuple):
    """Both are (patches, classes), with the patches of all images in order."""

    scores: np.ndarray
    #: The density that each class finds best for the patch (3.28).
    alignment: np.ndarray


class Part(Protocol):
    """Scores the bags of one feature type, in a way that divides exactly among the patches."""

    @property
    def feature(self) -> int:
        """The index of its feature type."""

    @property
    def size(self) -> int:
        """The number of parameters."""

    def parameters(self) -> np.ndarray:
        """(size,) float64."""

    def with_parameters(self, flat: np.ndarray) -> Self:
        """The same part with other parameters."""

    def scores(self, corpus: Corpus) -> np.ndarray:
        """(images, classes) float64."""

    def patch_scores(self, bags: Bags) -> PatchScores:
        """Each patch's share of its image's `scores`."""
