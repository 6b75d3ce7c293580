"""A classifier's scores on labelled images."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from llmm_core.data.dataset import Dataset
from llmm_core.measures.summary import Measures, measure

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier


@dataclass(frozen=True, eq=False)
class Evaluation:
    #: The images that were scored, and those that were left out.
    data: Dataset
    #: The classifier's, which name the columns of `scores`.
    classes: tuple[str, ...]
    #: (images, classes), calibrated: see `Verdict.scores`.
    scores: np.ndarray
    #: How many of the images the classifier recognises as its own training images.
    learned: int = 0
    #: For each validation image, the model that scored it. They are not saved.
    judges: tuple["Classifier", ...] = field(default=(), repr=False)

    @property
    def warnings(self) -> list[str]:
        flattery = (
            f"At least {self.learned:,} of the {len(self.data):,} images are ones that the model "
            "learned from, which flatters the result."
        )
        return [flattery] if self.learned else []

    @cached_property
    def truth(self) -> np.ndarray:
        return self.data.truth(self.classes)

    @cached_property
    def measures(self) -> Measures:
        return measure(self.scores, self.truth, self.classes, self.data.labelling)

    @cached_property
    def wrong(self) -> np.ndarray:
        """(images,): whether the class, or any tag, is wrong."""
        if self.data.labelling == "tags":
            return (((self.scores > 0) != self.truth) & (self.truth >= 0)).any(1)
        return self.scores.argmax(1) != self.truth[:, 0]
