"""How well boxes match the true ones: precision against recall, and average precision."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from llmm_core.cache import Cache
from llmm_core.classifier.classifier import Classifier
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Box, Dataset, Rejected, Splits
from llmm_core.data.opening import images_to_test
from llmm_core.detection.boxes import as_array, is_background, overlaps
from llmm_core.detection.findings import Detection, detect_files, threshold_of
from llmm_core.errors import InputError
from llmm_core.measures.roc import PrecisionRecall, average_precision, precision_recall
from llmm_core.progress import Work, collect, finish

#: From (found, 4) and (true, 4) boxes to (found, true): 0 or more where they match, best highest.
Rule: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]

RIGHT, WRONG, IGNORED = 1, 0, -1


def half_overlap(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """PASCAL VOC's rule: an intersection over union of a half."""
    return overlaps(found[:, None], true) - 0.5


def judge(found: Sequence[Detection], true: Sequence[Box], rule: Rule = half_overlap) -> np.ndarray:
    """`RIGHT`, `WRONG` or `IGNORED` for each of one image's boxes, which come strongest first.

    A box goes to the true one of its class that it fits best. A second box on an object is wrong,
    and a box on a difficult object is ignored.
    """
    verdicts = np.full(len(found), WRONG)
    if not found or not true:
        return verdicts
    fits = rule(np.array([(d.x, d.y, d.width, d.height) for d in found]), as_array(true))
    fits[np.array([d.label for d in found])[:, None] != [box.label for box in true]] = -np.inf
    taken = set()
    for row in np.flatnonzero(fits.max(1) >= 0):
        best = int(fits[row].argmax())
        verdicts[row] = IGNORED if true[best].difficult else WRONG if best in taken else RIGHT
        taken.add(best)
    return verdicts


class BoxMeasures(NamedTuple):
    """Fractions, or None where they are undefined."""

    objects: int
    average_precision: float | None
    #: The recall at which precision is the same.
    equal_error_recall: float | None
    #: These three are at the threshold.
    found: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True, eq=False)
class BoxEvaluation:
    """A detector's boxes on images whose objects are known."""

    #: The classes of object.
    classes: tuple[str, ...]
    threshold: float
    #: For each image, the boxes that were found, weak ones too, and the true ones.
    found: Sequence[Sequence[Detection]] = field(repr=False)
    true: Sequence[Sequence[Box]] = field(repr=False)
    #: The images and those that were left out. Images composed of crops have no files, so none.
    data: Dataset | None = field(default=None, repr=False)
    rule: Rule = field(default=half_overlap, repr=False)

    @cached_property
    def verdicts(self) -> list[np.ndarray]:
        """For each image, what `judge` says of its boxes. None is wrong that may be unboxed."""
        verdicts = [judge(*pair, self.rule) for pair in zip(self.found, self.true, strict=True)]
        if self.data is not None:
            for own, found, sample in zip(verdicts, self.found, self.data.samples, strict=True):
                if unboxed := sample.unboxed:
                    excused = np.array([box.label in unboxed for box in found], bool)
                    own[excused & (own == WRONG)] = IGNORED
        return verdicts

    def ranking(self, label: str | None = None) -> tuple[np.ndarray, np.ndarray, int]:
        """Of one class or of all: the boxes' scores, which are right, and the number of objects."""
        wanted = self.classes if label is None else (label,)
        boxes = [box for own in self.found for box in own]
        verdicts = np.concatenate([np.empty(0), *self.verdicts])
        counted = (verdicts != IGNORED) & np.array([box.label in wanted for box in boxes], bool)
        objects = sum(b.label in wanted and not b.difficult for own in self.true for b in own)
        return np.array([b.score for b in boxes])[counted], verdicts[counted] == RIGHT, objects

    def curve(self, label: str | None = None) -> PrecisionRecall | None:
        return precision_recall(*self.ranking(label))

    def precision_at(self, recall: float, label: str | None = None) -> float | None:
        """The best precision of any threshold that reaches `recall`."""
        curve = self.curve(label)
        if curve is None or not (curve.recall >= recall).any():
            return None
        return float(curve.precision[curve.recall >= recall].max())

    def measures(self, label: str | None = None) -> BoxMeasures:
        """Of one class, or of all boxes together."""
        scores, right, objects = self.ranking(label)
        accepted = right[scores >= self.threshold]
        # Precision and recall are equal where there are as many boxes as objects.
        leading = right[np.argsort(-scores, kind="stable")[:objects]]
        return BoxMeasures(
            objects,
            average_precision(scores, right, objects),
            float(leading.sum() / objects) if objects else None,
            len(accepted),
            float(accepted.mean()) if len(accepted) else None,
            float(accepted.sum() / objects) if objects else None,
        )

    @property
    def mean_average_precision(self) -> float | None:
        """Over the classes that have objects."""
        each = (self.measures(name).average_precision for name in self.classes)
        known = [value for value in each if value is not None]
        return float(np.mean(known)) if known else None

    def as_json(self) -> dict[str, Any]:
        """A curve keeps the points at which recall rises."""
        classes = {}
        for name in self.classes:
            curve, points = self.curve(name), None
            if curve is not None:
                rises = np.diff(curve.recall, prepend=0) > 0
                points = {key: values[rises].tolist() for key, values in curve._asdict().items()}
            classes[name] = self.measures(name)._asdict() | {"curve": points}
        overall = self.measures()
        return {
            "images": len(self.found),
            "objects": overall.objects,
            "mean_average_precision": self.mean_average_precision,
            "threshold": self.threshold,
            "precision": overall.precision,
            "recall": overall.recall,
            "classes": classes,
        }


def object_classes(classes: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in classes if not is_background(name))


def check_boxes(data: Dataset, classes: Sequence[str]) -> None:
    """Raises `InputError` unless a detector of these classes can be measured on `data`."""
    if not data.has_boxes:
        raise InputError(f"{data.name}: has no boxes to compare a detector's with")
    present = sorted({name for sample in data.samples for name in sample.labels})
    if unknown := [name for name in object_classes(present) if name not in classes]:
        raise InputError(f"{data.name}: the model has no class {unknown[0]!r}")


def evaluate_boxes(classifier: Classifier, data: Dataset | Splits | Path | str) -> BoxEvaluation:
    """Search images that have boxes: the test images if there are any."""
    return finish(evaluating(classifier, images_to_test(data)))


def evaluating(
    classifier: Classifier, data: Dataset, cache: Cache | None = None
) -> Work[BoxEvaluation]:
    """`evaluate_boxes`, step by step."""
    check_boxes(data, classifier.classes)
    data = yield from scan(data, cache or Cache())
    results = yield from collect("Searching", detect_files(classifier, data.files), len(data))
    found = {row: own for row, own in enumerate(results) if not isinstance(own, Rejected)}
    if not found:
        raise InputError(f"{data.name}: none of its images can be read")
    rejected = (*data.rejected, *(own for own in results if isinstance(own, Rejected)))
    data = replace(data.subset(found), rejected=rejected)
    true = [sample.boxes for sample in data.samples]
    classes = object_classes(classifier.classes)
    return BoxEvaluation(classes, threshold_of(classifier), [*found.values()], true, data)
