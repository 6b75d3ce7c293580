"""How well boxes match the true ones: precision against recall, and average precision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from llmm_core.data.dataset import Box, Dataset
from llmm_core.detection.boxes import as_array, object_classes
from llmm_core.detection.findings import Detection
from llmm_core.detection.matching import IGNORED, RIGHT, WRONG, Rule, half_overlap, judge
from llmm_core.detection.task import detection_of
from llmm_core.measures.roc import PrecisionRecall, average_precision, precision_recall
from llmm_core.task.evaluation import Chart, Evaluation, Line, Mistake, Table
from llmm_core.task.layers import Outline
from llmm_core.task.predictor import Predictor
from llmm_core.wording import counted, decimal, percent

_RECALLS = (0.5, 0.8, 0.9, 0.95)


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
class BoxEvaluation(Evaluation):
    """A detector's boxes on images whose objects are known.

    Images that were composed of crops have no files, so `data` is then empty.
    """

    per_image = ("found", "true")

    #: The classes of object.
    classes: tuple[str, ...]
    threshold: float
    #: For each image, the boxes that were found, weak ones too, and the true ones.
    found: Sequence[Sequence[Detection]] = field(repr=False)
    true: Sequence[Sequence[Box]] = field(repr=False)
    rule: Rule = field(default=half_overlap, repr=False)

    @cached_property
    def verdicts(self) -> list[np.ndarray]:
        """For each image, what `judge` says of its boxes. None is wrong that may be unboxed."""
        verdicts = [judge(*pair, self.rule) for pair in zip(self.found, self.true, strict=True)]
        if self.data:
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

    @property
    def result(self) -> str:
        objects, images = (
            counted(self.measures().objects, "object"),
            counted(len(self.found), "image"),
        )
        figure = decimal(self.mean_average_precision)
        return f"Mean average precision {figure} for {objects} in {images}."

    @property
    def brief(self) -> str:
        return f"mean AP {decimal(self.mean_average_precision)}"

    @property
    def metrics(self) -> dict[str, float]:
        known = self.details()
        names = "mean_average_precision", "precision", "recall", "objects", "images"
        return {name: known[name] for name in names if known[name] is not None}

    @property
    def notes(self) -> list[str]:
        notes = [
            "The number of boxes, the precision and the recall are given for the threshold of "
            f"{self.threshold:g}."
        ]
        if not self.data:
            notes.append(
                "These figures come from validation crops laid side by side. Expect worse results "
                "on whole photographs."
            )
        return notes

    @property
    def tiles(self) -> dict[str, str]:
        overall = self.measures()
        return {
            "Mean average precision": decimal(self.mean_average_precision),
            "Precision": percent(overall.precision),
            "Recall": percent(overall.recall),
        }

    def tables(self) -> list[Table]:
        rows = [["Class", "Objects", "Average precision", "Boxes", "Precision", "Recall"]]
        curves = [["Precision at a recall of", *map(percent, _RECALLS)]]
        for name in self.classes:
            own = self.measures(name)
            ranked = [f"{own.objects:,}", decimal(own.average_precision)]
            rows.append(
                [name, *ranked, f"{own.found:,}", percent(own.precision), percent(own.recall)]
            )
            curves.append([name, *(percent(self.precision_at(r, name)) for r in _RECALLS)])
        return [Table("Each class", rows), Table("Other thresholds", curves)]

    def charts(self, unsure_below: float) -> list[Chart]:
        curves = {name: self.curve(name) for name in self.classes}
        lines = [
            Line(name, own.recall, own.precision, dot=self._at_threshold(name))
            for name, own in curves.items()
            if own
        ]
        note = (
            "A dot marks the threshold. A lower threshold finds more objects, and more wrong boxes."
        )
        return (
            [Chart("Precision and recall", ("Recall", "Precision"), lines, note)] if lines else []
        )

    def _at_threshold(self, label: str) -> tuple[float, float] | None:
        """Recall and precision, if any box reaches it."""
        own = self.measures(label)
        return None if own.recall is None or own.precision is None else (own.recall, own.precision)

    def mistakes(self) -> list[Mistake]:
        """The images with missed objects or wrong boxes at the threshold, the worst first."""
        faults = {}
        for row, sample in enumerate(self.data.samples):
            strong = self.verdicts[row][[box.score >= self.threshold for box in self.found[row]]]
            objects = [b for b in self.true[row] if b.label in self.classes and not b.difficult]
            missed, wrong = (
                len(objects) - int((strong == RIGHT).sum()),
                int((strong == WRONG).sum()),
            )
            caption = (
                f"{counted(missed, 'object')} missed, {counted(wrong, 'wrong box', 'wrong boxes')}"
            )
            truth = [Outline.of(box, sample.scanned.size, given=True) for box in as_array(objects)]
            if missed + wrong:
                faults[-missed - wrong, row] = Mistake(row, caption, layers=truth)
        return [faults[order] for order in sorted(faults)]

    def tree(self) -> dict[str, Any]:
        found = [
            (image, self.classes.index(b.label), b.score, b.x, b.y, b.width, b.height)
            for image, boxes in enumerate(self.found)
            for b in boxes
        ]
        true = [
            [[b.label, b.x, b.y, b.width, b.height, b.difficult] for b in own] for own in self.true
        ]
        return {"found": np.array(found, np.float64).reshape(-1, 7), "true": true}

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any], data: Dataset, predictor: Predictor) -> Self:
        classes = object_classes(predictor.classes)
        true = [[Box(*box) for box in boxes] for boxes in tree["true"]]
        found: list[list[Detection]] = [[] for _ in true]
        for image, label, *figures in tree["found"].reshape(-1, 7).tolist():
            found[int(image)].append(Detection(classes[int(label)], *figures))
        return cls(data, classes, detection_of(predictor.settings).threshold or 0.0, found, true)

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        """Scores are log odds in every part, so one threshold serves them all."""
        threshold = round(float(np.median([part.threshold for part in parts])), 2)
        return replace(super().pooled(parts), threshold=threshold)

    def details(self) -> dict[str, Any]:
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
