"""The errors and the criterion, step by step. Dragging along them replays the training."""

from enum import StrEnum

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from classifire.views.kit.controls import Segments, column, label, row, tip
from classifire.views.kit.legend import Key, LegendBar
from classifire.views.kit.panes import Lazy
from classifire.views.kit.plot import Percent, Plot
from classifire.views.kit.theme import colour
from classifire.workspace.project.curve import Curve
from classifire.workspace.session import Session
from llmm_core.classifier.explaining.legend import FISHER
from llmm_core.wording import percent

_ERRORS = ("train", "validation", "test")
#: The steps before the log-linear model are few, but get at least this share of the width.
_START_SHARE = 0.14
_MOST_MARKS = 24
_NOTES = {
    "one Gaussian": "GMD",
    "LLMM": "LLMM",
    "Fisher": "Fisher: fine detail is added",
    "best on validation": "best on validation",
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
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._training = session, session.training
        self._shown, self._curve = _Shown.ERROR, Curve()
        self.timeline = Timeline(self._curve, 1)
        self.plot, self.legend, self.position = (
            _Scrubber(percent=Percent.Y),
            LegendBar(),
            label(role="muted"),
        )
        self.plot.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.plot.setAccessibleName("Training curves; the arrow keys replay")
        self.plot.setMinimumHeight(70)
        self._lines = dict[str, pg.PlotCurveItem]()
        self._drawn: object = None
        self.kinds = Segments(
            {
                _Shown.ERROR: "The share of wrong answers.",
                _Shown.CRITERION: "What training maximises.",
            }
        )
        head = row((self.legend, 1), self.position, self.kinds, margins=(8, 4, 10, 0))
        self.setLayout(column(head, (self.plot, 1), spacing=0))
        self.kinds.chosen.connect(self._choose)
        self.plot.scrubbed.connect(lambda place: self._training.replay(self.timeline.step(place)))
        self.plot.nudged.connect(self._nudge)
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
            line.setData(self.timeline.place(steps), values)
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
        for number, event in self._curve.events[:_MOST_MARKS]:
            place = float(timeline.place(number))
            plot.mark(place, colour("faint" if event == "LLMM" else "line"))
            if event in _NOTES:
                plot.note(_NOTES[event], place, high, (float(place > 0.85), 0.1))
        self._lines = {
            name: plot.line(np.zeros(0), np.zeros(0), colour(name), 1.8) for name in names
        }
        for line in self._lines.values():
            line.setSegmentedLineMode("on")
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
            if (value := figures.get(name)) is not None
        ]
        self.legend.present("", keys)
        if step:
            self.position.setText(f"Step {step.number:,}" + f": {step.event}" * bool(step.event))
        else:
            self.position.setText("Drag to replay" if self._training.history else "")

    def _choose(self, kind: _Shown) -> None:
        self._shown = kind
        self.invalidate()

    def _nudge(self, by: int) -> None:
        if history := self._training.history:
            numbers, step = [each.number for each in history.steps()], self._training.replayed
            now = int(np.searchsorted(numbers, step.number)) if step else len(numbers) - 1
            self._training.replay(numbers[min(max(now + by, 0), len(numbers) - 1)])
