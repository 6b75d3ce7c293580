"""A pyqtgraph plot in the window's style. Importing pyqtgraph is slow, so it is done late."""

from collections.abc import Sequence
from enum import Flag, auto

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QColor

from classifire.views.kit.theme import colour, scaled_font


class Percent(Flag):
    """The axes that show shares."""

    NONE = 0
    X = auto()
    Y = auto()
    BOTH = X | Y


class _Axis(pg.AxisItem):
    def __init__(self, side: str) -> None:
        super().__init__(side, maxTickLength=0)
        self.in_percent = False
        self.setStyle(maxTickLevel=0, tickTextOffset=5)
        # Labels are wider than they are high.
        self.setTickDensity(1.6 if side == "left" else 1.1)
        self.enableAutoSIPrefix(False)

    def boundingRect(self) -> QRectF:
        """With room for the labels at both ends, which pyqtgraph would leave out."""
        return super().boundingRect().adjusted(-24, -10, 24, 10)

    def tickStrings(self, values: Sequence[float], _scale: float, _spacing: float) -> list[str]:
        if self.in_percent:
            return [f"{round(100 * value, 6):g} %" for value in values]
        return [f"{round(value, 9):,g}".replace("-", "−") for value in values]


class Plot(pg.PlotWidget):
    """It has no menu and cannot be dragged out of view."""

    def __init__(self, across: str = "", up: str = "", percent: Percent = Percent.NONE) -> None:
        """`across` and `up` name the axes."""
        axes = {side: _Axis(side) for side in ("left", "bottom")}
        super().__init__(axisItems=axes, enableMenu=False, background=None)
        self.axes, self.titles = axes, {"bottom": across, "left": up}
        axes["bottom"].in_percent = Percent.X in percent
        axes["left"].in_percent = Percent.Y in percent
        self.setMouseEnabled(False, False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.hideButtons()
        self.showGrid(False, True, 1)
        self.plotItem.layout.setContentsMargins(2, 10, 20, 2)
        # The grid belongs to the axis, and must lie under the data.
        axes["left"].setZValue(-1000)
        self.restyle()

    def sizeHint(self) -> QSize:
        return QSize(240, 13 * self.fontMetrics().height())

    def restyle(self) -> None:
        self.setBackground(colour("panel"))
        font = scaled_font(self.font(), 0.88)
        for side, axis in self.axes.items():
            axis.setPen(colour("line", float(side == "bottom")))
            axis.setTickPen(colour("line"))
            axis.setTextPen(colour("muted"))
            axis.setTickFont(font)
            axis.label.setFont(font)
            axis.setLabel(self.titles[side], color=colour("muted").name())
        self.axes["left"].setWidth(
            (4.6 if self.titles["left"] else 3.4) * self.fontMetrics().height()
        )

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.FontChange) and "axes" in vars(
            self
        ):
            self.restyle()
        super().changeEvent(event)

    def line(
        self, x: np.ndarray, y: np.ndarray, ink: QColor, width: float = 2, dashed: bool = False
    ) -> pg.PlotCurveItem:
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        pen = pg.mkPen(ink, width=width, style=style)
        item = pg.PlotCurveItem(x, y, pen=pen, antialias=True)
        # One path of thousands of smooth points is many times slower than its segments.
        item.setSegmentedLineMode("on" if len(x) > 200 else "off")
        self.addItem(item)
        return item

    def dots(
        self, x: np.ndarray, y: np.ndarray, ink: QColor, size: float | np.ndarray = 7
    ) -> pg.ScatterPlotItem:
        # An SVG would get the whole sheet of cached sizes for each dot.
        cached = np.isscalar(size)
        item = pg.ScatterPlotItem(
            x, y, pen=None, brush=ink, size=size, antialias=True, useCache=cached
        )
        self.addItem(item)
        return item

    def whiskers(self, x: np.ndarray, low: np.ndarray, high: np.ndarray, ink: QColor) -> None:
        ends = np.stack([low, high], 1).ravel()
        pen = pg.mkPen(ink, width=1.5)
        self.addItem(pg.PlotCurveItem(np.repeat(x, 2), ends, pen=pen, connect="pairs"))

    def mark(self, x: float, ink: QColor, width: float = 1) -> pg.InfiniteLine:
        line = pg.InfiniteLine(x, pen=pg.mkPen(ink, width=width))
        self.addItem(line, ignoreBounds=True)
        return line

    def note(self, text: str, x: float, y: float, anchor: tuple[float, float] = (0, 0)) -> None:
        item = pg.TextItem(text, colour("muted"), anchor=anchor)
        item.setFont(scaled_font(self.font(), 0.85))
        item.setPos(x, y)
        self.addItem(item, ignoreBounds=True)
