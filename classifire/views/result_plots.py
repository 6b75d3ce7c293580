"""The plots of Results: ROC, reliability, and what the threshold for unsure trades."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QFrame, QLayout

from classifire.views.controls import button, column, heading, label, row
from classifire.views.fields import Slider
from classifire.views.legend import Key, Legend
from classifire.views.plot import Plot
from classifire.views.theme import colour, series_colour
from classifire.workspace.workspace import Workspace
from llmm_core.classifier.evaluation import Evaluation
from llmm_core.inspection.outcomes import at_threshold, class_rocs, sureness
from llmm_core.measures.calibration import coverage_curve, reliability
from llmm_core.wording import percent

_MOST_ROCS = 4


def roc_plot(evaluation: Evaluation) -> QLayout:
    plot, legend, curves = Plot("False alarms", "Found", "xy"), Legend(), class_rocs(evaluation)
    plot.unit_square()
    keys = []
    for at, (name, curve) in enumerate(list(curves.items())[:_MOST_ROCS]):
        plot.line(*curve[:2], series_colour(at)).setZValue(_MOST_ROCS - at)
        keys.append(Key(series_colour(at), name))
    if (eer := evaluation.measures.eer) is not None:
        plot.dots(np.array([eer]), np.array([1 - eer]), colour("text"))
        plot.note(f"EER {percent(eer)}", eer + 0.02, 1 - eer)
    legend.present("Positive class" if evaluation.measures.positive else "", keys)
    title = f"ROC, the {_MOST_ROCS} hardest" if len(curves) > _MOST_ROCS else "ROC"
    return column(heading(title), (plot, 1), legend, spacing=2)


def reliability_plot(evaluation: Evaluation) -> QLayout:
    plot = Plot("Probability given", "Share right", "xy")
    plot.unit_square()
    stated, reached, counts = reliability(*sureness(evaluation, each_tag=True))
    plot.line(stated, reached, colour("against", 0.5), 1.5)
    plot.dots(stated, reached, colour("against"), 5 + 12 * np.sqrt(counts / counts.sum()))
    note = Legend()
    note.present(f"Calibration error {percent(evaluation.measures.ece)}", [])
    return column(heading("Reliability"), (plot, 1), note, spacing=2)


class Threshold(QFrame):
    """Moves the threshold for unsure, over the curve of answers given against their error."""

    def __init__(
        self, workspace: Workspace, evaluation: Evaluation, show_pile: Callable[[float], object]
    ) -> None:
        super().__init__()
        self._workspace, self._sureness = workspace, sureness(evaluation)
        self._dragging = False
        plot = Plot("Images answered", "Error among them", "xy")
        curve = coverage_curve(*self._sureness)
        plot.line(curve.coverage, curve.error, colour("against"))
        plot.setRange(xRange=(0, 1), yRange=(0, max(0.02, curve.error.max())), padding=0.04)
        self._mark = plot.mark(1, colour("accent"), 2)
        self.slider = Slider(100, "Unsure below")
        self._title, self.text = label(role="title"), label(role="muted", wrap=True)
        self.pile = button("Show the unsure pile", lambda: show_pile(workspace.unsure_below))
        words = column(None, self._title, self.slider, self.text, row(self.pile, None), None)
        self.setLayout(
            column(heading("When to say unsure"), row((plot, 1), (words, 1), spacing=24))
        )
        self.slider.valueChanged.connect(self._move)
        self.slider.sliderReleased.connect(lambda: setattr(self, "_dragging", False))
        workspace.settings_changed.connect(self._follow)
        self._follow()

    def _move(self, tick: int) -> None:
        continues, self._dragging = self._dragging, self.slider.isSliderDown()
        self._workspace.set("validation.unsure_below", tick / 100, continues=continues)

    def _follow(self) -> None:
        below = self._workspace.unsure_below
        coverage, error = at_threshold(*self._sureness, below)
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(100 * below))
        self._mark.setPos(coverage)
        self._title.setText(f"Unsure below {percent(below, 0)}")
        wrong = "" if error is None else f", and {percent(error)} of those answers are wrong"
        self.text.setText(
            f"The model answers for {percent(coverage, 0)} of these images{wrong}. "
            "The rest go on the unsure pile."
        )
        self.pile.setEnabled(coverage < 1)
