"""The plots of Results: an evaluation's charts, and what the threshold for unsure trades."""

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QFrame, QLayout

from classifire.views.kit.controls import Slider, button, column, heading, label, row
from classifire.views.kit.legend import Key, LegendBar
from classifire.views.kit.plot import Percent, Plot
from classifire.views.kit.theme import colour, series_colour
from classifire.workspace.project.flags import mistaken_rows
from classifire.workspace.project.workspace import Workspace
from llmm_core.task.evaluation import Chart, Evaluation
from llmm_core.wording import percent

_MOST_LINES = 4


def chart_view(chart: Chart) -> QLayout:
    legend, count = LegendBar(), len(chart.lines)
    names = [line.short_name or line.name for line in chart.lines[:_MOST_LINES]]
    keys = [Key(series_colour(at), name) for at, name in enumerate(names) if name != chart.title]
    legend.present("", keys)
    title = chart.title + f", {_MOST_LINES} of {count}" * (count > _MOST_LINES)
    note = label(chart.note, "caption", wrap=True)
    return column(heading(title), _plot(chart), legend, note, None, spacing=2)


def _plot(chart: Chart) -> Plot:
    plot = Plot(*chart.axes, Percent.BOTH)
    plot.setRange(xRange=(0, 1), yRange=(0, chart.top), padding=0.05)
    if chart.diagonal:
        plot.line(np.array([0, 1]), np.array([0, 1]), colour("faint"), 1, dashed=True)
    for at, line in enumerate(chart.lines[:_MOST_LINES]):
        plot.line(line.x, line.y, series_colour(at)).setZValue(_MOST_LINES - at)
        if line.weights is not None:
            plot.dots(line.x, line.y, series_colour(at), 5 + 12 * np.sqrt(line.weights))
        if line.dot:
            plot.dots(np.array(line.dot[:1]), np.array(line.dot[1:]), series_colour(at), 10)
    return plot


class Threshold(QFrame):
    """Moves the threshold for unsure, over the curve of answers given against their error."""

    def __init__(
        self,
        workspace: Workspace,
        evaluation: Evaluation,
        chart: Chart,
        show_pile: Callable[[float], object],
    ) -> None:
        super().__init__()
        self._workspace, plot = workspace, _plot(chart)
        self._confidences = np.array([answer.confidence for answer in evaluation.answers])
        self._wrong = np.isin(np.arange(len(self._confidences)), [*mistaken_rows(evaluation)])
        self._mark = plot.mark(1, colour("accent"), 2)
        self.slider = Slider(100, "Unsure below")
        self._title, self.text = label(role="title"), label(role="muted", wrap=True)
        self.pile = button("Show the unsure pile", lambda: show_pile(workspace.unsure_below))
        words = column(None, self._title, self.slider, self.text, row(self.pile, None), None)
        self.setLayout(
            column(heading("When to say unsure"), row((plot, 1), (words, 1), spacing=24))
        )
        self.slider.slid.connect(self._move)
        workspace.settings_changed.connect(self._follow)
        self._follow()

    def _move(self, tick: int, continues: bool) -> None:
        self._workspace.set("validation.unsure_below", tick / 100, continues=continues)

    def _follow(self) -> None:
        below = self._workspace.unsure_below
        given = self._confidences >= below
        coverage, error = float(given.mean()), self._wrong[given].mean() if given.any() else None
        self.slider.show_value(100 * below)
        self._mark.setPos(coverage)
        self._title.setText(f"Unsure below {percent(below, 0)}")
        wrong = "" if error is None else f", and {percent(error)} of those answers are wrong"
        self.text.setText(
            f"The model answers for {percent(coverage, 0)} of these images{wrong}. "
            "It marks the rest as unsure."
        )
        self.pile.setEnabled(coverage < 1)
