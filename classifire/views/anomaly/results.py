"""Results, with the threshold among the scores of the good images and of the defects."""

import numpy as np
from PySide6.QtWidgets import QLayout

from classifire.views.anomaly.limit import LimitControl
from classifire.views.kit.controls import Item, column, heading, label, row
from classifire.views.kit.legend import Key, LegendBar
from classifire.views.kit.plot import Plot
from classifire.views.kit.theme import colour
from classifire.views.tabs.results_tab import ResultsTab
from llmm_core.anomaly.evaluation import DefectEvaluation
from llmm_core.task.evaluation import Evaluation

_ADVICE = (
    "Each dot is an image, and those right of the line are rejected. A lower threshold misses "
    "fewer defects, and rejects more good parts. Changing it needs no training."
)
_GOLDEN_RATIO = 0.618034


class DefectResults(ResultsTab):
    def own_parts(self, evaluation: Evaluation) -> list[Item]:
        if not isinstance(evaluation, DefectEvaluation) or not len(evaluation.scores):
            return []
        threshold = float(np.median(evaluation.thresholds))
        self.limit = LimitControl(self._workspace)
        title, advice = (
            label(f"Threshold {threshold:.2f}", "title"),
            label(_ADVICE, "muted", wrap=True),
        )
        words = column(None, title, self.limit, advice, None)
        both = row((self._dots(evaluation, threshold), 3), (words, 2), spacing=24)
        return [column(heading("When to reject a part"), both)]

    def _dots(self, evaluation: DefectEvaluation, threshold: float) -> QLayout:
        plot, legend = Plot("Score"), LegendBar()
        plot.hideAxis("left")
        plot.setFixedHeight(8 * self.fontMetrics().height())
        inks = {"good": colour("against"), "defect": colour("for")}
        for lane, (scores, ink) in enumerate(zip(evaluation.by_truth, inks.values(), strict=True)):
            plot.dots(scores, lane + 0.7 * (np.arange(len(scores)) * _GOLDEN_RATIO % 1), ink, 6)
        plot.mark(threshold, colour("text"), 2)
        ends = min(evaluation.scores.min(), threshold), max(evaluation.scores.max(), threshold)
        plot.setRange(xRange=ends, yRange=(0, 1.7), padding=0.06)
        legend.present("", [Key(ink, name) for name, ink in inks.items()])
        return column(plot, legend, spacing=2)
