"""The errors and the criterion, step by step. Dragging along them replays the training."""

from enum import StrEnum

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QSizePolicy

from classifire.views.kit.controls import Elided, Segments, column, icon_button, label, row, tip
from classifire.views.kit.legend import Key, LegendBar
from classifire.views.kit.painting import RIGHT
from classifire.views.kit.panes import Lazy
from classifire.views.kit.plot import Percent, Plot
from classifire.views.kit.staging import backstage
from classifire.views.kit.theme import colour, icon
from classifire.workspace.project.curve import Curve
from classifire.workspace.training.replay import Replay
from llmm_core.classifier.explaining.legend import FISHER
from llmm_core.training.step import BEST
from llmm_core.wording import percent

_ERRORS = ("train", "validation", "test")
#: The steps before the log-linear model are few, but get at least this share of the width.
_START_SHARE = 0.14
_MOST_MARKS = 24
#: So few measurements each get a dot: one alone would make no line.
_MOST_DOTS = 12
_NOTES = {
    "one Gaussian": "GMD",
    "LLMM": "LLMM",
    "Fisher": "Fisher: fine detail is added",
    BEST: BEST,
}


class Timeline:
    """Places steps along the axis, so that the Gaussian start has room beside a long training."""

    def __init__(self, curve: Curve, end: float) -> None:
        start = next((number for number, event in curve.events if event == "LLMM"), 0)
        self.end = max(end, start + 1)
        self._steps = [0, start, self.end]
        self._places = [0, max(start / self.end, _START_SHARE * bool(start)), 1]

    def place(self, steps: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(steps, self._steps, self._places))

    def step(self, place: float) -> float:
        return float(np.interp(place, self._places, self._steps))

    def ticks(self) -> list[tuple[float, str]]:
        sizes = (digit * 10**power for power in range(7) for digit in (1, 2, 5))
        pitch = next(size for size in sizes if self.end / size <= 8)
        return [(float(self.place(n)), f"{n:,}") for n in range(0, int(self.end) + 1, pitch)]


class _Scrubber(Plot):
    scrubbed = Signal(float)
    nudged = Signal(int)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            point = self.mapToScene(event.position().toPoint())
            self.scrubbed.emit(self.plotItem.vb.mapSceneToView(point).x())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = Qt.Key
        moves: dict[int, int] = {keys.Key_Left: -1, keys.Key_Right: 1}
        moves |= {keys.Key_Home: -(10**6), keys.Key_End: 10**6}
        if event.key() in moves:
            self.nudged.emit(moves[event.key()])
        else:
            event.ignore()


class _Shown(StrEnum):
    ERROR = "error"
    CRITERION = "criterion"


class Curves(Lazy):
    #: The plot was folded away, or brought back.
    folded = Signal()

    def __init__(self, training: Replay) -> None:
        super().__init__()
        self._training = training
        self._shown, self._curve = _Shown.ERROR, Curve()
        self.timeline = Timeline(self._curve, 1)
        self.plot, self.legend, self.position = (
            _Scrubber(percent=Percent.Y),
            LegendBar(),
            Elided(role="muted"),
        )
        # The errors matter more than the name of the step.
        self.legend.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.position.setAlignment(RIGHT)
        self.plot.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.plot.setAccessibleName("Training curves; the arrow keys replay")
        self.plot.setMinimumHeight(70)
        self._lines = dict[str, pg.PlotCurveItem]()
        self.dots = dict[str, pg.ScatterPlotItem]()
        self._drawn: object = None
        self.kinds = Segments(
            {
                _Shown.ERROR: "Show the error rate.",
                _Shown.CRITERION: "Show the criterion that training maximises.",
            }
        )
        self.back = icon_button("left", lambda: training.nudge(-1), "Replay the step before")
        self.play = icon_button("play", self._play_or_pause, "Play the replay, or pause it")
        self.on = icon_button("right", lambda: training.nudge(1), "Replay the next step")
        self.fold = icon_button("down", self._fold, "Fold the curves away, or bring them back")
        self._hint = backstage(label("Drag to replay", "muted"))
        self._hint.setMinimumWidth(1)
        player = row(self._hint, self.back, self.play, self.on, spacing=0)
        head = row(
            self.legend, (self.position, 1), player, self.kinds, self.fold, margins=(8, 4, 6, 2)
        )
        self.setLayout(column(head, (self.plot, 1), spacing=0))
        self.kinds.chosen.connect(self._choose)
        self.plot.scrubbed.connect(lambda place: self._training.replay(self.timeline.step(place)))
        self.plot.nudged.connect(training.nudge)
        training.playing_changed.connect(self._show_playing)
        self._training.curve_changed.connect(self.invalidate)
        self._training.model_changed.connect(self._show_position)

    def refresh(self) -> None:
        self._curve = curve = self._training.curve()
        self.kinds.show_choice(self._shown)
        if not len(curve):
            return
        end, history = curve["step"][-1], self._training.history
        if self._training.running and history and (step := history.last):
            end += step.total - step.done
        self.timeline = Timeline(curve, end)
        wanted = _ERRORS if self._shown is _Shown.ERROR else ("criterion",)
        names = tuple(name for name in wanted if np.isfinite(curve[name]).any())
        low, high = self._range(names)
        # While training runs, mostly the lines alone change.
        frame = names, curve.events, end, low, high, colour("panel").name(), self.font()
        if frame != self._drawn:
            self._drawn = frame
            self._draw_frame(names, low, high)
        for name, line in self._lines.items():
            steps, values = curve.measured(name)
            line.setData(places := self.timeline.place(steps), values)
            few = slice(None if len(steps) <= _MOST_DOTS else 0)
            self.dots[name].setData(places[few], values[few])
        self._show_position()

    def _range(self, names: tuple[str, ...]) -> tuple[float, float]:
        values = np.concatenate([self._curve[name] for name in names])
        if self._shown is _Shown.ERROR:
            return 0, max(0.05, np.ceil(np.nanmax(values) * 24) / 20)
        return min(float(np.nanmin(values)), -1e-9), max(0, float(np.nanmax(values)))

    def _draw_frame(self, names: tuple[str, ...], low: float, high: float) -> None:
        plot, timeline = self.plot, self.timeline
        plot.clear()
        plot.setToolTip(tip(FISHER) * any(event == "Fisher" for _, event in self._curve.events))
        plot.axes["left"].in_percent = self._shown is _Shown.ERROR
        plot.axes["bottom"].setTicks([timeline.ticks()])
        plot.setRange(xRange=(-0.005, 1.005), yRange=(low - (high - low) * 0.03, high), padding=0)
        for at, (number, event) in enumerate(self._curve.events):
            if at >= _MOST_MARKS and event not in _NOTES:
                continue
            place = float(timeline.place(number))
            plot.mark(place, colour("faint" if event == "LLMM" else "line"))
            if event in _NOTES:
                plot.note(_NOTES[event], place, high, (float(place > 0.85), 0.1))
        self._lines = {
            name: plot.line(np.zeros(0), np.zeros(0), colour(name), 1.8) for name in names
        }
        for line in self._lines.values():
            line.setSegmentedLineMode("on")
        self.dots = {name: plot.dots(np.zeros(0), np.zeros(0), colour(name), 6) for name in names}
        self._cursor = plot.mark(0, colour("text", 0.7), 1.5)

    def _show_position(self) -> None:
        curve, step = self._curve, self._training.step
        if not len(curve) or self._drawn is None or not self.isVisible():
            return
        figures = {name: float(curve.measured(name)[1][-1]) for name in self._lines}
        if step and self._training.replayed:
            figures = step.errors | {"criterion": step.criterion}
        self._cursor.setVisible(self._training.replayed is not None)
        self._cursor.setPos(float(self.timeline.place(step.number if step else 0)))
        keys = [
            Key(colour(name), name, f"{value:,.4g}" if name == "criterion" else percent(value))
            for name in self._lines
            if (value := figures.get(name)) is not None and np.isfinite(value)
        ]
        self.legend.present("", keys)
        for made in (self.back, self.play, self.on):
            made.setEnabled(self._training.history is not None)
        if step:
            what = step.note or step.event
            self.position.setText(f"Step {step.number:,}" + f": {what}" * bool(what))
        else:
            self.position.setText("")
        self._hint.setVisible(bool(self._training.history and not step))

    def _choose(self, kind: _Shown) -> None:
        self._shown = kind
        self.invalidate()

    def _play_or_pause(self) -> None:
        (self._training.pause_replay if self._training.playing else self._training.play_replay)()

    def _show_playing(self) -> None:
        self.play.setIcon(icon("pause" if self._training.playing else "play"))

    def _fold(self) -> None:
        folding = self.plot.isVisibleTo(self)
        for part in (self.plot, self.kinds):
            part.setVisible(not folding)
        self.fold.setIcon(icon("up" if folding else "down"))
        self.folded.emit()
