"""Measuring an `ObjectDetector` on labelled images."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from llmm_core.cache import Cache
from llmm_core.classifier.evaluation import evaluate_labels
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.opening import open_to_measure
from llmm_core.detection.annotated import objects_of
from llmm_core.detection.batch import BoxFinder
from llmm_core.detection.boxes import object_classes
from llmm_core.detection.detector import ObjectDetector
from llmm_core.detection.evaluation import BoxEvaluation
from llmm_core.detection.photos import Found
from llmm_core.detection.region import boxes_within
from llmm_core.detection.task import detection_of
from llmm_core.errors import InputError
from llmm_core.progress import Work
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.measuring import predicting_all


def evaluate_boxes(detector: ObjectDetector, data: Dataset | Splits | Path | str) -> BoxEvaluation:
    """Compare a detector's boxes with the true ones.

    Parameters:
        detector: A model that was trained with the preset "detector".
        data: Images with boxes, or their path. If it has test images, only those are searched.

    >>> detector = train("scenes/train.csv", quick_detector)
    >>> evaluate_boxes(detector, "scenes/test.csv").mean_average_precision > 0.8
    True
    """
    detection_of(detector.settings)
    data = open_to_measure(data) if isinstance(data, Path | str) else data
    images = data if isinstance(data, Dataset) else data.test or data.train
    if not images.has_boxes:
        raise InputError(f"{images.name}: has no boxes to compare with those that the model finds")
    return cast(BoxEvaluation, detector.evaluate(data))


def evaluating(detector: ObjectDetector, data: Dataset, cache: Cache) -> Work[Evaluation]:
    """By its boxes if `data` has those, and otherwise by the labels that it gives."""
    if not data.has_boxes:
        return (yield from evaluate_labels(detector, data))
    data, region = (yield from scan(data, cache)), detector.settings.image.region
    check_classes(data, detector.classes, region)
    data, found = yield from predicting_all(
        "Searching", BoxFinder.like(detector), data, lambda own: cast(Found, own).boxes
    )
    true = [boxes_within(sample, region) for sample in data.samples]
    return BoxEvaluation(data, object_classes(detector.classes), detector.threshold, found, true)


def check_classes(data: Dataset, classes: Sequence[str], region: Sequence[float]) -> None:
    """Raises `InputError` if scanned `data` has objects in `region` that are of no such class."""
    if unknown := {box.label for box in objects_of(data, region)} - set(classes):
        raise InputError(f"{data.name}: the model has no class {min(unknown)!r}")
