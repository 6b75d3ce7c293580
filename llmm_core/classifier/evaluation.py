"""Scores for whole images, beside their true classes or tags."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np

from llmm_core.classifier.verdict import confidence, probabilities
from llmm_core.data.dataset import Dataset
from llmm_core.measures.calibration import coverage_curve, reliability
from llmm_core.measures.roc import Roc, roc_curve
from llmm_core.measures.summary import Measures, measure, odds_against_rest
from llmm_core.models.storage import checked
from llmm_core.progress import Work
from llmm_core.task.evaluation import (
    Chart,
    Confusion,
    Evaluation,
    Highlight,
    ImageAnswer,
    Line,
    Mistake,
    Table,
)
from llmm_core.task.measuring import predicting_all
from llmm_core.task.predictor import Predictor
from llmm_core.training.criterion import image_weights, mmi
from llmm_core.wording import chance, decimal, percent

#: `error_low` and `error_high` bound the error rate at 95 %.
_METRICS = (
    *("error_rate", "error_low", "error_high", "balanced_error", "log_loss"),
    *("eer", "auc", "mean_auc", "mean_average_precision", "images"),
)
_MOST_CURVES = 40


@dataclass(frozen=True, eq=False)
class LabelEvaluation(Evaluation):
    per_image = ("scores",)

    #: The predictor's, which name the columns of `scores`.
    classes: tuple[str, ...]
    #: (images, classes), calibrated: see `Prediction.scores`.
    scores: np.ndarray = field(repr=False)

    @cached_property
    def truth(self) -> np.ndarray:
        return self.data.truth(self.classes)

    @cached_property
    def measures(self) -> Measures:
        found = measure(self.scores, self.truth, self.classes, self.data.labelling)
        return replace(found, remark=self.remark)

    @cached_property
    def wrong(self) -> np.ndarray:
        """(images,): whether the class, or any tag, is wrong."""
        if self._tags:
            return (((self.scores > 0) != self.truth) & (self.truth >= 0)).any(1)
        return self.scores.argmax(1) != self.truth[:, 0]

    @property
    def log_loss(self) -> float:
        """The mean of −log p(right answer), with every class counting the same."""
        scores, truth = self.scores, self.truth
        if self._tags:
            scores = np.stack([np.zeros_like(scores), scores], -1).reshape(len(scores), -1)
        weights = image_weights(truth, scores.shape[1] // truth.shape[1], True)
        return float(-mmi(scores, truth, weights)[0] / weights.sum())

    @property
    def result(self) -> str:
        return self.measures.result

    @property
    def brief(self) -> str:
        """The plain error would be too kind to rare classes and tags."""
        measures = self.measures
        if self._tags:
            return f"mean AUC {decimal(measures.mean_auc)}"
        if measures.imbalanced:
            return f"balanced error {percent(measures.balanced_error)}"
        low, high = map(percent, measures.error_interval)
        return f"error {percent(measures.error_rate)} ({low} to {high})"

    @property
    def metrics(self) -> dict[str, float]:
        known = self.details() | {"log_loss": self.log_loss}
        known["error_low"], known["error_high"] = self.measures.error_interval
        return {name: known[name] for name in _METRICS if known.get(name) is not None}

    @property
    def notes(self) -> list[str]:
        return [*filter(None, [self._ranking_line]), *self.measures.caveats]

    @property
    def tiles(self) -> dict[str, str]:
        measures = self.measures
        tiles = {
            "Balanced error": percent(measures.balanced_error),
            "Error over all tags" if self._tags else "Error": percent(measures.error_rate),
            "95 % interval of the error": " to ".join(map(percent, measures.error_interval)),
            "EER": percent(measures.eer),
            "AUC": decimal(measures.auc),
            "Mean AUC": decimal(measures.mean_auc),
            "Mean average precision": decimal(measures.mean_average_precision),
            "Calibration error": decimal(measures.ece),
        }
        return {title: text for title, text in tiles.items() if text != decimal(None)}

    @property
    def highlights(self) -> list[Highlight]:
        measures = self.measures
        interval = "95 % interval " + " to ".join(map(percent, measures.error_interval))
        plain = Highlight("Error", percent(measures.error_rate), interval)
        balanced = Highlight(
            "Balanced error", percent(measures.balanced_error), "every class counts the same"
        )
        if self._tags:
            precision = decimal(measures.mean_average_precision)
            return [
                Highlight("Mean AUC", decimal(measures.mean_auc), "1 is perfect, 0.5 is chance"),
                Highlight("Mean average precision", precision, "the mean over all tags"),
                balanced,
            ]
        found = [balanced, plain] if measures.imbalanced else [plain, balanced]
        if measures.eer is not None:
            area = f"AUC {decimal(measures.auc)}"
            found.append(Highlight("Equal error rate", percent(measures.eer), area))
        return found

    @cached_property
    def answers(self) -> list[ImageAnswer]:
        if self._tags:
            given = [np.flatnonzero(row).tolist() for row in self.scores > 0]
        else:
            given = self.scores.argmax(1)[:, None].tolist()
        said = (tuple(self.classes[at] for at in own) for own in given)
        return list(map(ImageAnswer, said, self.sureness()[0].tolist()))

    def tree(self) -> dict[str, Any]:
        return {"scores": self.scores}

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any], data: Dataset, predictor: Predictor) -> Self:
        classes = predictor.classes
        data.truth(classes)
        return cls(data, classes, checked(tree["scores"], "f8", len(data), len(classes)))

    @property
    def confusion(self) -> Confusion | None:
        counts = self.measures.confusion
        return None if counts is None else Confusion(self.classes, counts)

    def details(self) -> dict[str, Any]:
        return self.measures.as_json()

    def tables(self) -> list[Table]:
        kind = "Tag" if self._tags else "Class"
        rows = [[kind, "Images", "Recall", "Precision", "AUC", "Average precision"]]
        for own in self.measures.per_class:
            ranking = decimal(own.auc), decimal(own.average_precision)
            rows.append(
                [own.name, f"{own.images:,}", percent(own.recall), percent(own.precision), *ranking]
            )
        return [Table(f"Each {kind.lower()}", rows)]

    def charts(self, unsure_below: float) -> list[Chart]:
        return [*self._roc_chart(), self._reliability_chart(), self._coverage_chart(unsure_below)]

    def mistakes(self) -> list[Mistake]:
        """Each wrong image with the class or tag that it is most wrong about, the surest first."""
        scores, truth = self.scores, self.truth
        if self._tags:
            margins = np.where(truth < 0, -np.inf, np.where(truth == 1, -scores, scores))
        else:
            margins = scores - np.take_along_axis(scores, truth, 1)
        rows = np.flatnonzero(self.wrong)
        rows = rows[np.argsort(-margins[rows].max(1), kind="stable")]
        return [self._mistake(row, int(margins[row].argmax())) for row in rows.tolist()]

    def sureness(self) -> tuple[np.ndarray, np.ndarray]:
        """Each answer's probability, and whether it was right."""
        return confidence(self.scores, self.data.labelling), ~self.wrong

    def stated_chances(self) -> tuple[np.ndarray, np.ndarray]:
        """What calibration is judged by: `sureness`, or each tag's probability and presence."""
        if not self._tags:
            return self.sureness()
        decided = self.truth >= 0
        return probabilities(self.scores, "tags")[decided], self.truth[decided] == 1

    def at_threshold(self, unsure_below: float) -> tuple[float, float | None]:
        """The share of answers that are not unsure, and their error if there are any."""
        sure, right = self.sureness()
        given = sure >= unsure_below
        return float(given.mean()), float(1 - right[given].mean()) if given.any() else None

    def rocs(self) -> dict[str, Roc]:
        """Each class against the rest, or each tag, by rising AUC. Of two, the positive class."""
        odds = self.scores if self._tags else odds_against_rest(self.scores)
        areas = [entry.auc or 0 for entry in self.measures.per_class]
        order = np.argsort(areas, kind="stable").tolist()
        if positive := self.measures.positive:
            order = [self.classes.index(positive)]
        curves = {}
        for at in order:
            answers = self.truth[:, at] if self._tags else self.truth[:, 0] == at
            if curve := roc_curve(odds[answers >= 0, at], answers[answers >= 0] == 1):
                curves[self.classes[at]] = curve
        return curves

    @property
    def _tags(self) -> bool:
        return self.data.labelling == "tags"

    @property
    def _ranking_line(self) -> str:
        """For two classes, the figures that need no threshold."""
        measures = self.measures
        if measures.eer is None:
            return ""
        both = f"EER {percent(measures.eer)}, AUC {decimal(measures.auc)}"
        return f"{both}, with {measures.positive!r} as the positive class."

    def _mistake(self, row: int, column: int) -> Mistake:
        sample, name = self.data.samples[row], self.classes[column]
        said = f"{name} ({chance(probabilities(self.scores[row], self.data.labelling)[column])})"
        if not self._tags:
            return Mistake(row, f"{sample.label}, taken for {said}", name)
        return Mistake(
            row, f"{'Missed' if name in sample.labels else 'Wrongly given'}: {said}", name
        )

    def _roc_chart(self) -> list[Chart]:
        lines = [
            Line(
                f"{name} (AUC {decimal(curve.auc)}, EER {percent(curve.eer)})",
                *curve[:2],
                short_name=name,
                dot=(curve.eer, 1 - curve.eer),
            )
            for name, curve in islice(self.rocs().items(), _MOST_CURVES)
        ]
        note = self._ranking_line or (
            "Each curve compares one class or tag with all the others. The worst is listed first."
        )
        note += " A dot marks the equal error rate."
        axes = "False positive rate", "True positive rate"
        return [Chart("ROC", axes, lines, note, diagonal=True)] if lines else []

    def _reliability_chart(self) -> Chart:
        bins = reliability(*self.stated_chances())
        return Chart(
            "Reliability",
            (
                "Predicted probability",
                "Fraction with the tag" if self._tags else "Fraction correct",
            ),
            [Line("Reliability", bins.confidence, bins.accuracy, bins.counts / bins.counts.sum())],
            "Points on the diagonal mean that the probabilities can be trusted. A larger disc "
            "stands for more answers.",
            diagonal=True,
        )

    def _coverage_chart(self, unsure_below: float) -> Chart:
        coverage, error, _ = coverage_curve(*self.sureness())
        answered, wrong = self.at_threshold(unsure_below)
        trade = (
            f"If answers with a probability below {unsure_below:g} count as unsure, "
            f"{percent(answered)} are answered"
        )
        if wrong is not None:
            trade += f", and {percent(wrong)} of those are wrong" + " in some tag" * self._tags
        return Chart(
            "Coverage and error",
            ("Fraction answered, surest first", "Error among them"),
            [Line("Error", np.append(0, coverage), np.append(error[0], error))],
            f"{trade}.",
            top=next(top for top in (0.05, 0.1, 0.25, 0.5, 1) if top >= error.max()),
            by_threshold=True,
        )


def evaluate_labels(predictor: Predictor, data: Dataset) -> Work[LabelEvaluation]:
    """Compare the scores of `predictor` with the labels of `data`, in constant memory."""
    data.truth(predictor.classes)
    data, answers = yield from predicting_all(
        "Classifying", predictor, data, lambda own: (list(own.scores.values()), own.learned)
    )
    scores, seen = zip(*answers, strict=True)
    return LabelEvaluation(data, predictor.classes, np.array(scores), seen=list(seen))
