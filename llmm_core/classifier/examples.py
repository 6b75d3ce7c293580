"""What a log-linear model learns from: encoded, labelled examples. They need not be files."""

import math
from dataclasses import dataclass, field

import numpy as np

from llmm_core.data.dataset import Labelling
from llmm_core.encoding.familiarity import Familiarity
from llmm_core.encoding.pipeline import Pipeline
from llmm_core.models.corpus import Corpus
from llmm_core.task.settings import FOLDS, Settings
from llmm_core.training.mirroring import sides_matter

#: Calibration wants about this many held-out images.
_HELD_OUT = 250


@dataclass(frozen=True, eq=False)
class Examples:
    classes: tuple[str, ...]
    labelling: Labelling
    pipeline: Pipeline = field(repr=False)
    #: Under "train", and under "validation" and "test" where there are such examples.
    corpora: dict[str, Corpus] = field(repr=False)
    #: For each training example, the fold in which it is held out, or −1 for none.
    folds: np.ndarray = field(repr=False)
    familiarity: Familiarity = field(repr=False)

    def held_out(self, settings: Settings) -> tuple[list[Corpus], list[int]]:
        """Each fold model's validation examples, and which training examples they are, if any."""
        if "validation" in self.corpora:
            return [self.corpora["validation"]], []
        masks = held_out_folds(self.folds, settings)
        rows = [row for mask in masks for row in np.flatnonzero(mask).tolist()]
        return [self.corpora["train"].subset(mask) for mask in masks], rows


def held_out_folds(folds: np.ndarray, settings: Settings) -> list[np.ndarray]:
    """For each fold model, a mask of the training examples that it does not see."""
    wanted = settings.validation.folds
    wanted = math.ceil(_HELD_OUT * FOLDS / len(folds)) if wanted is None else wanted
    return [mask for fold in range(FOLDS) if (mask := folds == fold).any()][:wanted]


def mirrors(train: Corpus, folds: np.ndarray, settings: Settings) -> bool:
    """Whether to learn from mirror images too: as the settings say, or else as the data does."""
    if settings.training.mirror is not None:
        return settings.training.mirror
    return not sides_matter(train, folds, np.random.default_rng([settings.seed, 5]))
