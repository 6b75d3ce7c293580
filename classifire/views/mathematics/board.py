"""The playground's board, on which dots are drawn, and the line on which its bags are judged."""

from enum import StrEnum

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy

from classifire.views.kit.painting import CENTRE, RIGHT, smooth, write
from classifire.views.kit.pointing import Pointing
from classifire.views.kit.theme import colour, faded, scaled_font, series_colour
from classifire.views.mathematics.map_canvas import MapCanvas
from classifire.workspace.training.playground import BRUSH_RADIUS, Playground
from llmm_core.playground.drawing import BOARD, CLASSES

_SIZE = BOARD[1] - BOARD[0]


class Spray(StrEnum):
    BLUE = "blue"
    ORANGE = "orange"
    BOTH = "both"
    ERASE = "erase"

    @property
    def sides(self) -> tuple[int, ...]:
        return tuple(at for at, name in enumerate(CLASSES) if self in (name, Spray.BOTH))


class DrawingBoard(MapCanvas):
    def __init__(self, playground: Playground) -> None:
        super().__init__("The playground's board; drag to draw", _SIZE[0] / _SIZE[1])
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._playground, self.brush = playground, Spray.BLUE
        #: The indices of the dots of the bag that stands out.
        self.bag: np.ndarray | None = None
        self._pointer: QPointF | None = None
        self._drawing = False

    def paint_over(self, painter: QPainter) -> None:
        drawing = self._playground.drawing
        if self.map is None:
            self.paint_dots(painter, (drawing.points - BOARD[0]) / _SIZE, drawing.sides)
        elif self.bag is not None:
            painter.fillRect(self.frame(), colour("panel", 0.45))
            dots, size = self.map.dots[self.bag], self.fontMetrics().height() / 4
            middle = self.point(dots.mean(0))
            ends = [self.point(dot) for dot in dots]
            painter.setPen(QPen(colour("text"), 1.2))
            painter.drawLines([QLineF(middle, end) for end in ends])
            for end, group in zip(ends, self.map.groups[self.bag].tolist(), strict=True):
                painter.setBrush(self.ink(group))
                painter.drawEllipse(end, size, size)
        if self._pointer is not None:
            radius = BRUSH_RADIUS * self.frame().width() / _SIZE[0]
            painter.setPen(QPen(colour("muted"), 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(self._pointer, radius, radius)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.frame().contains(event.position()):
            self._drawing = True
            self._playground.begin_stroke()
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._drawing:
            self._playground.brush(BOARD[0] + self.on_map(self._pointer) * _SIZE, self.brush.sides)
        self.update()

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        if self._drawing:
            self._drawing = False
            self._playground.learn()

    def leaveEvent(self, _event: QEvent) -> None:
        self._pointer = None
        self.update()


class BagLine(Pointing):
    """Each test bag at its log odds, in the row of its class. The wrong ones are crosses."""

    #: The index of a bag, or None.
    lifted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The test bags by their log odds; the arrow keys show each bag")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.log_odds, self.sides = np.zeros(0), np.zeros(0, np.intp)

    def present(self, log_odds: np.ndarray, sides: np.ndarray) -> None:
        """The log odds are for the second class."""
        self.log_odds, self.sides = log_odds, sides
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(200, round(2.7 * self.fontMetrics().height()))

    @property
    def wrong(self) -> np.ndarray:
        return np.asarray((self.log_odds > 0) != self.sides)

    def places(self) -> np.ndarray:
        """(bags, 2)"""
        reach, line = np.abs(self.log_odds).max(initial=1e-9), self.fontMetrics().height()
        across = self.width() / 2 + self.log_odds / reach * (self.width() - line) / 2
        scatter = np.arange(len(across)) * 0.618 % 1
        return np.column_stack([across, line * (0.25 + 0.8 * self.sides + 0.5 * scatter)])

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not len(self.sides):
            return
        line, middle = self.fontMetrics().height(), self.width() / 2
        with QPainter(self) as painter:
            smooth(painter)
            painter.setPen(QPen(colour("text"), 1.5))
            painter.drawLine(QLineF(middle, 0, middle, 1.75 * line))
            bags = zip(self.places().tolist(), self.sides.tolist(), self.wrong, strict=True)
            for at, ((x, y), side, wrong) in enumerate(bags):
                ink, arm = series_colour(side), line * (0.3 if at == self.pointed else 0.16)
                if wrong:
                    painter.setPen(QPen(ink, 1.6))
                    painter.drawLines([QLineF(x - arm, y - a, x + arm, y + a) for a in (arm, -arm)])
                else:
                    painter.setPen(QPen(faded(ink, 0.75), 2 * arm, c=Qt.PenCapStyle.RoundCap))
                    painter.drawPoint(QPointF(x, y))
            painter.setFont(scaled_font(self.font(), 0.88))
            words = QRectF(0, 1.7 * line, self.width(), line)
            write(painter, words, f"← called {CLASSES[0]}", "muted")
            write(painter, words, f"called {CLASSES[1]} →", "muted", RIGHT)
            count = f"{self.wrong.sum()} of {len(self.sides)} test bags are wrong"
            write(painter, words, count, "text", CENTRE)

    def item_at(self, point: QPointF) -> int | None:
        distances = np.linalg.norm(self.places() - (point.x(), point.y()), axis=1)
        near = distances.min(initial=np.inf) <= self.fontMetrics().height()
        return int(distances.argmin()) if near else None

    def items(self) -> list[int]:
        return list(np.argsort(self.log_odds).tolist())

    def follow(self) -> None:
        self.lifted.emit(self.pointed)

    def open(self) -> None:
        """A click only points."""
