"""The task of finding objects in larger images (section 3.6).

The size of a box is the side of a square of its area, and its shape is its width over its height.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from llmm_core.cache import Cache
from llmm_core.errors import InputError
from llmm_core.options import option
from llmm_core.progress import Work
from llmm_core.task.contract import Fit, Job, Preset, Rank, Task
from llmm_core.wording import decimal

if TYPE_CHECKING:
    from llmm_core.data.dataset import Dataset
    from llmm_core.detection.detector import ObjectDetector
    from llmm_core.task.evaluation import Evaluation
    from llmm_core.task.settings import Settings

#: Across an object that a pretrained network is to find.
FEWEST_TOKENS = 2


class ObjectDetection(Task):
    """Finds objects and draws boxes around them, by moving a window over the image."""

    kind: Literal["detection"] = "detection"
    threshold: float | None = option(
        None,
        "A box is reported if its score (the log odds that it is right) reaches this value. A "
        "lower value finds more objects, and more wrong boxes. If it is not set, training chooses "
        "the value at which the validation images get as many boxes as they have objects.",
        ge=-1000,
        le=1000,
    )
    smallest: tuple[Annotated[float, Field(ge=4, le=100_000)], ...] = option(
        (),
        "The size of the smallest object to look for, measured as the side of a square with the "
        "same area. Give one size for all classes, or one for each class. If it is not set, it is "
        "a little below the size of the smaller training objects.",
        unit="px",
    )
    largest: float | None = option(
        None,
        "The size of the largest object to look for. If it is not set, an object may fill the "
        "whole image.",
        unit="px",
        ge=4,
        le=100_000,
    )
    shapes: tuple[Annotated[float, Field(ge=0.05, le=20)], ...] = option(
        (),
        "The aspect ratios (width divided by height) of the search windows. If it is not set, they "
        "are taken from the training objects.",
        max_length=8,
    )
    margin: float | None = option(
        None,
        "How much of the surroundings the model sees on each side of a box, as a fraction of the "
        "box's size. If it is not set, it is an eighth, or a fifth with a pretrained network. It "
        "is 0 if the training images are crops of objects.",
        ge=0,
        le=1,
    )
    stride: int = option(
        4,
        "The distance between two positions of the search window, measured when the window is "
        "scaled to image.size. A smaller distance is more exact, and slower.",
        unit="px",
        ge=1,
        le=64,
    )
    sizes_per_octave: int = option(
        5,
        "The number of window sizes that are tried between one size and twice that size.",
        ge=1,
        le=16,
    )
    least_tokens: float | None = option(
        None,
        "How many of a pretrained network's patches (tokens) fit across the smallest object. Twice "
        "as many take four times as long. If it is not set, it is 2, or more if a typical object "
        "would otherwise be fewer than 4 tokens wide.",
        ge=1,
        le=16,
    )
    overhang: float = option(
        0.25, "The fraction of a box that may lie outside the image.", ge=0, le=0.5
    )
    overlap: float = option(
        0.3,
        "If two boxes of one class overlap by more than this (intersection over union), only the "
        "one with the higher score is kept.",
        gt=0,
        le=1,
    )
    regions: bool = option(
        True,
        "At the start of training, give each density its own region of the window. If this is off, "
        "training.start decides how training starts.",
    )
    rounds: int = option(
        2,
        "The number of extra rounds of training. In each, the model searches the training images "
        "and learns from its own wrong boxes (hard negative mining).",
        ge=0,
        le=20,
    )

    @property
    def token_side(self) -> float:
        """In pixels of the original, once the least sizes are filled in."""
        return min(self.smallest) / (self.least_tokens or FEWEST_TOKENS)

    @classmethod
    def presets(cls) -> dict[str, Preset]:
        from llmm_core.detection.presets import PRESETS

        return PRESETS

    def check(self, job: Job) -> None:
        from llmm_core.detection.planning import check_slides

        super().check(job)
        check_slides(job.settings)

    def fit(self, job: Job) -> Work[Fit]:
        from llmm_core.detection.training import fit

        return fit(job)

    def evaluate(self, predictor: ObjectDetector, data: Dataset) -> Work[Evaluation]:
        from llmm_core.detection.measuring import evaluating

        return evaluating(predictor, data, Cache())

    def load(self, tree: Mapping[str, Any], settings: Settings) -> ObjectDetector:
        from llmm_core.classifier.storage import classifier_from
        from llmm_core.detection.detector import ObjectDetector

        windows = classifier_from(tree, settings)
        if not self.shapes or len(self.smallest) not in (1, len(windows.classes) - 1):
            raise ValueError("its windows do not fit its classes")
        return ObjectDetector.of(windows)

    def rank(self, metrics: Mapping[str, float]) -> Rank:
        figure = metrics["mean_average_precision"]
        return Rank(1 - figure, 1 - figure, f"mean average precision {decimal(figure)}")


def detection_of(settings: Settings, name: object = "the model") -> ObjectDetection:
    """Raises `InputError` for the settings of another task."""
    if not isinstance(settings.task, ObjectDetection):
        raise InputError(f"{name}: cannot find objects; train it with the preset 'detector'")
    return settings.task


def box_size_of(settings: Settings) -> float:
    """That of a window's box, at the size at which the model sees it."""
    return settings.image.size / (1 + 2 * (detection_of(settings).margin or 0))


def with_detection(settings: Settings, **values: Any) -> Settings:
    return settings.model_copy(update={"task": detection_of(settings).model_copy(update=values)})
