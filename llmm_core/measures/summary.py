"""All the figures for one set of scores, and what they prove in plain words."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from llmm_core.errors import InputError
from llmm_core.measures import roc
from llmm_core.measures.calibration import expected_calibration_error, sigmoid
from llmm_core.measures.positive import positive_class
from llmm_core.wording import counted, decimal, listed, percent

_Z_95 = 1.959963984540054
_FEW_IMAGES = 30
_FEW_IN_CLASS = 10
#: The largest class is this many times the smallest before the plain error misleads.
_IMBALANCE = 3


@dataclass(frozen=True)
class ClassMeasures:
    """One class against the rest, or one tag. A figure that is undefined is None."""

    name: str
    #: The images that have it, that were said to have it, and both.
    images: int
    predicted: int
    correct: int
    recall: float | None
    precision: float | None
    auc: float | None
    average_precision: float | None


@dataclass(frozen=True)
class Measures:
    """Fractions throughout. For tags, the errors count every decided pair of image and tag."""

    labelling: Literal["classes", "tags"]
    images: int
    error_rate: float
    #: Wilson's 95 % interval.
    error_interval: tuple[float, float]
    #: The mean error of the classes that have images; for tags, of each tag's yes and no.
    balanced_error: float
    per_class: tuple[ClassMeasures, ...] = field(repr=False)
    #: Counts as (true class, predicted class). None for tags.
    confusion: np.ndarray | None = field(repr=False, compare=False)
    ece: float | None
    eer: float | None = None
    auc: float | None = None
    mean_auc: float | None = None
    mean_average_precision: float | None = None
    #: What the headline must add, such as which images it leaves out.
    remark: str = ""

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.per_class)

    @property
    def positive(self) -> str | None:
        """Of two classes, the one that is looked for."""
        two = self.labelling == "classes" and len(self.per_class) == 2
        return self.classes[positive_class(self.classes)] if two else None

    @property
    def imbalanced(self) -> bool:
        """Whether the plain error would hide mistakes on the rarer classes."""
        counts = [entry.images for entry in self.per_class if entry.images]
        return self.labelling == "classes" and max(counts) >= _IMBALANCE * min(counts)

    @property
    def headline(self) -> str:
        return f"{self.result} {self.remark}".strip()

    @property
    def result(self) -> str:
        images = counted(self.images, "image")
        if self.labelling == "tags":
            balanced = f"balanced error {percent(self.balanced_error)}"
            if self.mean_auc is None or self.mean_average_precision is None:
                return f"{balanced.capitalize()} on {images}."
            return (
                f"Mean AUC {decimal(self.mean_auc)}, mean average precision "
                f"{decimal(self.mean_average_precision)} and {balanced} on {images}."
            )
        low, high = map(percent, self.error_interval)
        plain = f"{percent(self.error_rate)} on {images} (95 % interval {low} to {high})"
        if self.imbalanced:
            return f"Balanced error {percent(self.balanced_error)}; plain error {plain}."
        return f"Error {plain}."

    @property
    def caveats(self) -> tuple[str, ...]:
        notes = []
        if self.images < _FEW_IMAGES:
            notes.append(
                f"With only {counted(self.images, 'image')}, these figures are uncertain: the true "
                f"error could be as high as {percent(self.error_interval[1])}."
            )
        elif few := [e.name for e in self.per_class if 0 < e.images < _FEW_IN_CLASS]:
            notes.append(
                f"Fewer than {_FEW_IN_CLASS} images show {listed(few)}, so the figures for them "
                "are uncertain."
            )
        if untested := [entry.name for entry in self.per_class if not entry.images]:
            notes.append(
                f"No image shows {listed(untested)}, so it is not known how well the model "
                "recognises them."
            )
        if self.imbalanced:
            largest = max(self.per_class, key=lambda entry: entry.images)
            notes.append(
                "The classes differ much in size, so the plain error looks too good: always "
                f"answering {largest.name!r} would give an error of only "
                f"{percent(1 - largest.images / self.images)}. Use the balanced error, in which "
                "every class counts the same."
            )
        if missed := [e.name for e in self.per_class if e.images and not e.correct]:
            notes.append(f"No image of {listed(missed)} was recognised.")
        return tuple(notes)

    def as_json(self) -> dict[str, Any]:
        figures: dict[str, Any] = {
            "images": self.images,
            "error_rate": self.error_rate,
            "error_interval": list(self.error_interval),
            "balanced_error": self.balanced_error,
            "ece": self.ece,
        }
        if self.confusion is None:
            figures["mean_auc"] = self.mean_auc
            figures["mean_average_precision"] = self.mean_average_precision
        else:
            if len(self.per_class) == 2:
                figures |= {"eer": self.eer, "auc": self.auc, "positive": self.positive}
            figures["confusion"] = self.confusion.tolist()
        return figures | {
            "classes": list(self.classes),
            "per_class": {
                entry.name: {key: value for key, value in asdict(entry).items() if key != "name"}
                for entry in self.per_class
            },
            "headline": self.headline,
            "caveats": list(self.caveats),
        }


def wilson_interval(rate: float, trials: int) -> tuple[float, float]:
    """(p + z²/2n ± z √(p(1−p)/n + z²/4n²)) / (1 + z²/n), at 95 %."""
    pull = _Z_95**2 / trials
    centre = rate + pull / 2
    spread = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = (centre - spread) / (1 + pull), (centre + spread) / (1 + pull)
    return max(0.0, min(rate, low)), min(1.0, max(rate, high))


def measure(
    scores: np.ndarray,
    truth: np.ndarray,
    classes: Sequence[str],
    labelling: Literal["classes", "tags"] = "classes",
) -> Measures:
    """Compare calibrated log `scores` (images, classes) with `truth` from `Dataset.truth`.

    The scores of tags are log odds, and a tag is given where they are above 0.
    """
    scores, truth = np.asarray(scores, np.float64), np.asarray(truth)
    if scores.shape != (len(truth), len(classes)) or np.isnan(scores).any():
        raise ValueError(f"scores must be {len(truth)}×{len(classes)} numbers, without NaN")
    if not (truth >= 0).any():
        raise InputError("there are no labelled images to measure on")
    scores = np.clip(scores, -1e300, 1e300)
    if labelling == "tags":
        return _measure_tags(scores, truth, classes)
    return _measure_classes(scores, truth.reshape(len(scores)), classes)


def odds_against_rest(scores: np.ndarray) -> np.ndarray:
    """(images, classes) log scores → s_c − log Σ_{k≠c} exp s_k, which never saturates."""
    rest = np.full(scores.shape, -np.inf)
    rest[:, 1:] = np.logaddexp.accumulate(scores[:, :-1], axis=1)
    rest[:, :-1] = np.logaddexp(rest[:, :-1], np.logaddexp.accumulate(scores[:, :0:-1], 1)[:, ::-1])
    return scores - rest


def _measure_classes(scores: np.ndarray, truth: np.ndarray, classes: Sequence[str]) -> Measures:
    count = len(classes)
    answers, odds = scores.argmax(axis=1), odds_against_rest(scores)
    per_class = tuple(
        _one_class(name, odds[:, at], truth == at, answers == at) for at, name in enumerate(classes)
    )
    error = float(np.mean(answers != truth))
    return Measures(
        "classes",
        len(truth),
        error,
        wilson_interval(error, len(truth)),
        1 - (_mean(entry.recall for entry in per_class) or 0),
        per_class,
        np.bincount(truth * count + answers, minlength=count**2).reshape(count, count),
        expected_calibration_error(sigmoid(odds.max(axis=1)), answers == truth),
        # Both are the same whichever class is the positive one.
        eer=roc.eer(odds[:, 1], truth == 1) if count == 2 else None,
        auc=per_class[1].auc if count == 2 else None,
    )


def _measure_tags(odds: np.ndarray, truth: np.ndarray, tags: Sequence[str]) -> Measures:
    decided, present, given = truth >= 0, truth == 1, odds > 0
    per_tag = tuple(
        _one_class(tag, odds[rows, at], present[rows, at], given[rows, at])
        for at, (tag, rows) in enumerate(zip(tags, decided.T, strict=True))
    )
    wrong = given != present
    balanced = (
        _mean(float(wrong[side, at].mean()) for side in (answers == 0, answers == 1) if side.any())
        for at, answers in enumerate(truth.T)
    )
    error = float(wrong[decided].mean())
    return Measures(
        "tags",
        len(truth),
        error,
        # The tags of one image are no independent trials, so only the images count.
        wilson_interval(error, len(truth)),
        _mean(balanced) or 0.0,
        per_tag,
        None,
        expected_calibration_error(sigmoid(odds[decided]), present[decided]),
        mean_auc=_mean(entry.auc for entry in per_tag),
        mean_average_precision=_mean(entry.average_precision for entry in per_tag),
    )


def _one_class(name: str, odds: np.ndarray, has: np.ndarray, said: np.ndarray) -> ClassMeasures:
    images, predicted, correct = int(has.sum()), int(said.sum()), int((has & said).sum())
    return ClassMeasures(
        name,
        images,
        predicted,
        correct,
        correct / images if images else None,
        correct / predicted if predicted else None,
        roc.auc(odds, has),
        roc.average_precision(odds, has),
    )


def _mean(figures: Iterable[float | None]) -> float | None:
    defined = [figure for figure in figures if figure is not None]
    return sum(defined) / len(defined) if defined else None
