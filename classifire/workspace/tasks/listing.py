"""How a task's predictions are kept in the list of new images, and shown there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from llmm_core.data.dataset import Labelling
from llmm_core.data.images.source import Source
from llmm_core.task.prediction import Prediction, PredictionTable
from llmm_core.task.predictor import Predictor
from llmm_core.wording import chance


class Listed(NamedTuple):
    """A prediction in a fraction of its memory."""

    file: Source
    #: Without its layers, and without what `numbers` holds.
    bare: Prediction
    numbers: np.ndarray

    @property
    def source(self) -> Source:
        return self.file


class Listing:
    """For answers that are labels of the whole image."""

    #: What the saved table has a row for.
    noun = "verdicts"
    #: Whether an answer can be accepted as a label, or sorted into a folder.
    reviewable = True
    #: What the list is called when it is ordered by `rank`.
    ranking = "Least sure first"

    def __init__(self, predictor: Predictor, labelling: Labelling = "classes") -> None:
        """`predictor` judges the images, and accepted answers are labels of that `labelling`."""
        self.predictor, self.labelling = predictor, labelling

    def table(self) -> PredictionTable:
        return self.predictor.table

    def packed(self, file: Source, prediction: Prediction) -> Listed:
        classes, by_class = self.predictor.classes, (prediction.probabilities, prediction.scores)
        if any(tuple(each) != classes for each in by_class):
            return Listed(file, replace(prediction, layers=()), np.zeros(0))
        numbers = np.array([list(each.values()) for each in by_class])
        return Listed(file, replace(prediction, probabilities={}, scores={}, layers=()), numbers)

    def unpacked(self, row: Listed) -> Prediction:
        if not len(row.numbers):
            return row.bare
        classes = self.predictor.classes
        chances, scores = (dict(zip(classes, own, strict=True)) for own in row.numbers.tolist())
        return replace(row.bare, probabilities=chances, scores=scores)

    def answer(self, row: Listed) -> str:
        """The heading of a readable image's group."""
        return ", ".join(row.bare.labels) or "(no tag)"

    def caption(self, row: Listed) -> tuple[str, str]:
        """The words and the figure on a readable image's tile."""
        sure = row.bare.confidence
        return ", ".join(row.bare.labels) or "no tag", chance(sure) if sure else ""

    def ink(self, label: str) -> str:
        """The theme's colour for tiles with this label, if not that of its number key."""
        return ""

    def rank(self, row: Listed) -> float:
        """The lower it is, the sooner the user should look at the image."""
        return row.bare.confidence

    def totals(self, rows: Sequence[Listed]) -> list[str]:
        """What the `rows` add up to, besides the sizes of their piles."""
        return []
