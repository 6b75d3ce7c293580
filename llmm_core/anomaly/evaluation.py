"""What the scores of labelled images amount to: both errors, the AUC, and the AUC of the maps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import cv2
import numpy as np

from llmm_core.anomaly.task import anomaly_of
from llmm_core.anomaly.threshold import HeldOut
from llmm_core.data.dataset import Sample
from llmm_core.data.marks.marks import Brush
from llmm_core.measures.roc import Roc, roc_curve
from llmm_core.measures.summary import wilson_interval
from llmm_core.task.evaluation import Chart, Evaluation, Highlight, Line, Mistake, Table
from llmm_core.task.layers import Layer, Outline
from llmm_core.wording import counted, decimal, percent

if TYPE_CHECKING:
    from llmm_core.anomaly.finder import DefectFinder

#: The scores of pixels are counted in so many bins, from 1/32 to 32. Each is 1.4 % wide.
BINS = 512
_OCTAVES = 10
_UNBROKEN_PERCENT = "\N{NO-BREAK SPACE}%"


def bins_of(scores: np.ndarray) -> np.ndarray:
    octaves = np.log2(np.maximum(scores, 2 ** (-_OCTAVES / 2), dtype=np.float32)) + _OCTAVES / 2
    return np.minimum(octaves * (BINS / _OCTAVES), BINS - 1).astype(np.uint16)


class Rate(NamedTuple):
    cases: int
    of: int

    @property
    def share(self) -> float | None:
        return self.cases / self.of if self.of else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return wilson_interval(self.cases / self.of, self.of) if self.of else None

    def __str__(self) -> str:
        low, high = self.interval or (None, None)
        expected = f"On new parts, expect {percent(low, 0)} to {percent(high, 0)}"
        return f"{self.cases:,} of {self.of:,}. {expected.replace(' %', _UNBROKEN_PERCENT)}"


@dataclass(frozen=True, eq=False)
class DefectEvaluation(Evaluation):
    per_image = "scores", "is_defect", "pixels", "on_mask", "thresholds"

    scores: np.ndarray = field(repr=False)
    is_defect: np.ndarray = field(repr=False)
    #: (images, 2, BINS): how many pixels have each score, off the image's mask and on it.
    pixels: np.ndarray = field(repr=False)
    #: Whether the strongest place touches the mask.
    on_mask: np.ndarray = field(repr=False)
    #: They differ among the folds of a cross-validation.
    thresholds: np.ndarray = field(repr=False)
    #: What the threshold rests on.
    proof: str = field(repr=False)

    def under(self, finder: DefectFinder) -> Self:
        """The same scores at the threshold of `finder`."""
        judges = {each: each.with_settings(finder.settings) for each in set(self.judges)}
        return replace(
            self,
            thresholds=np.full(len(self.scores), finder.threshold),
            proof=finder.held_out.proof(anomaly_of(finder.settings)),
            judges=[judges[each] for each in self.judges],
            as_given=self.as_given and self.as_given.under(finder),
        )

    @property
    def by_truth(self) -> HeldOut:
        return HeldOut(self.scores[~self.is_defect], self.scores[self.is_defect])

    @property
    def rejected(self) -> np.ndarray:
        return self.scores > self.thresholds

    @property
    def false_alarms(self) -> Rate:
        return _rate(self.rejected[~self.is_defect])

    @property
    def misses(self) -> Rate:
        return _rate(~self.rejected[self.is_defect])

    @property
    def pointing(self) -> Rate:
        """Of the defects that have a mask: those whose strongest place is on it."""
        return _rate(self.on_mask[self._masked])

    @cached_property
    def roc(self) -> Roc | None:
        return roc_curve(self.scores, self.is_defect)

    @cached_property
    def pixel_roc(self) -> Roc | None:
        """Over all pixels of the good images, and of the defects that have a mask."""
        off, on = self.pixels[self._masked].sum(0, np.int64)
        off = off + self.pixels[~self.is_defect].sum((0, 1), np.int64)
        if not (on.any() and off.any()):
            return None
        false, true = (np.append(0, each[::-1].cumsum() / each.sum()) for each in (off, on))
        return Roc(false, true, np.exp2(np.linspace(1, -1, BINS + 1) * _OCTAVES / 2))

    @property
    def _masked(self) -> np.ndarray:
        return self.is_defect & self.pixels[:, 1].any(1)

    @property
    def metrics(self) -> dict[str, float]:
        figures = {
            "auc": self.roc and self.roc.auc,
            "pixel_auc": self.pixel_roc and self.pixel_roc.auc,
            "false_alarm_rate": self.false_alarms.share,
            "miss_rate": self.misses.share,
            "error_rate": _rate(self.rejected != self.is_defect).share,
            "pointing_rate": self.pointing.share,
            "images": len(self.scores),
        }
        return {name: figure for name, figure in figures.items() if figure is not None}

    def details(self) -> dict[str, Any]:
        return (
            {"auc": None, "pixel_auc": None}
            | self.metrics
            | {
                "classes": list(self.data.classes),
                "threshold": float(np.median(self.thresholds)) if len(self.scores) else None,
                "good_images": self.false_alarms.of,
                "false_alarms": self.false_alarms.cases,
                "false_alarm_interval": self.false_alarms.interval,
                "defect_images": self.misses.of,
                "misses": self.misses.cases,
                "miss_interval": self.misses.interval,
            }
        )

    @property
    def result(self) -> str:
        alarms, misses = self.false_alarms, self.misses
        parts = [
            self.roc and f"AUC {decimal(self.roc.auc)}.",
            alarms.of and f"False alarms: {alarms.cases:,} of {counted(alarms.of, 'good image')}.",
            misses.of and f"Missed: {misses.cases:,} of {counted(misses.of, 'defect')}.",
        ]
        return " ".join(part for part in parts if part) or "There are no images."

    @property
    def brief(self) -> str:
        if self.roc:
            return f"AUC {decimal(self.roc.auc)}"
        if self.misses.of:
            return f"{percent(self.misses.share)} missed"
        return f"{percent(self.false_alarms.share)} false alarms"

    @property
    def notes(self) -> Sequence[str]:
        notes = [self.proof]
        if not self.misses.of:
            notes.append(
                "None of these images shows a defect, so it is not known how many defects the "
                "model misses."
            )
        if not self.false_alarms.of:
            notes.append(
                "None of these images is labelled as good, so all of them count as defects. To "
                "measure false alarms, put the good parts into a folder called 'good'."
            )
        if self.pixel_roc:
            notes.append(
                "Compared with the masks pixel by pixel, the heat maps have an AUC of "
                f"{decimal(self.pixel_roc.auc)}. The highest score lies on the mask in "
                f"{self.pointing.cases:,} of {counted(self.pointing.of, 'defect')}."
            )
        return notes

    @property
    def highlights(self) -> list[Highlight]:
        rates = {"False alarms": self.false_alarms, "Missed defects": self.misses}
        shown = [Highlight(title, percent(r.share), str(r)) for title, r in rates.items() if r.of]
        if self.roc:
            shown.append(Highlight("AUC", decimal(self.roc.auc), "1 is perfect, 0.5 is chance"))
        if self.pixel_roc:
            shown.append(
                Highlight(
                    "Pixel AUC", decimal(self.pixel_roc.auc), "of the heat maps against the masks"
                )
            )
        return shown

    @property
    def tiles(self) -> dict[str, str]:
        return {each.title: each.figure for each in self.highlights}

    def tables(self) -> list[Table]:
        rows = [["Class", "Images", "Passed", "Rejected", "Median score", "AUC"]]
        labels = np.array([sample.label for sample in self.data.samples])
        for name in self.data.classes:
            if (own := labels == name).any():
                among = own | ~self.is_defect
                curve = roc_curve(self.scores[among], self.is_defect[among])
                counts = own.sum(), (own & ~self.rejected).sum(), (own & self.rejected).sum()
                figures = f"{np.median(self.scores[own]):.2f}", decimal(curve and curve.auc)
                rows.append([name, *(f"{count:,}" for count in counts), *figures])
        return [Table("By class", rows)]

    def charts(self, unsure_below: float) -> list[Chart]:
        if not self.roc:
            return []
        dot = self.false_alarms.share or 0, 1 - (self.misses.share or 0)
        lines = [Line("images", *self.roc[:2], dot=dot)]
        lines += [Line("pixels", *self.pixel_roc[:2])] if self.pixel_roc else []
        axes = "False alarms", "Defects found"
        return [Chart("ROC", axes, lines, "The dot marks the current threshold.", diagonal=True)]

    def mistakes(self) -> list[Mistake]:
        rows = np.flatnonzero(self.rejected != self.is_defect)
        gaps = np.abs(self.scores - self.thresholds)[rows]
        return [self._mistake(row) for row in rows[np.argsort(-gaps, kind="stable")].tolist()]

    def _mistake(self, row: int) -> Mistake:
        sample, score = self.data.samples[row], f"(score {self.scores[row]:.2f})"
        if self.is_defect[row]:
            return Mistake(row, f"missed {sample.label} {score}", layers=_truth(sample))
        return Mistake(row, f"a false alarm {score}")


def _rate(happened: np.ndarray) -> Rate:
    return Rate(int(happened.sum()), len(happened))


def _truth(sample: Sample) -> list[Layer]:
    if not (marks := sample.marks) or Brush.LOOK not in marks.brushes:
        return []
    box = cv2.boundingRect((marks.cells == Brush.LOOK).astype(np.uint8))
    return [Outline.of(box, (marks.columns, marks.rows), given=True)]
