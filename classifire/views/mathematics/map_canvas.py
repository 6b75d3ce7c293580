"""A map of patches: the ground that each group wins, its borders, the dots and the ellipses."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QPolygonF,
    QTransform,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from classifire.views.kit.painting import as_image, fitted, smooth
from classifire.views.kit.theme import colour, faded, is_dark
from llmm_core.inspection.patch_map import NOBODY, Ellipse, PatchMap

_FAINTEST, _STRONGEST = 0.07, 0.36
#: Ellipses are drawn at this many standard deviations.
_REACH = 1.5
_SLACK = 9


class MapCanvas(QWidget):
    #: The index of the dot under the pointer, or None.
    pointed = Signal(object)
    clicked = Signal(int)

    def __init__(self, name: str, shape: float | None = None) -> None:
        """With a `shape`, the map is so many times as wide as it is high."""
        super().__init__(mouseTracking=True)
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.map: PatchMap | None = None
        #: Where the borders lay before the training for the decision.
        self.earlier: np.ndarray | None = None
        self.dot: int | None = None
        self._shape, self._ground = shape, QImage()
        self._ink: Callable[[int], QColor] = lambda _: colour("faint")

    def present(
        self,
        shown: PatchMap | None,
        ink: Callable[[int], QColor],
        earlier: np.ndarray | None = None,
    ) -> None:
        """`ink` gives a group's colour."""
        self.map, self._ink, self.earlier = shown, ink, earlier
        if shown:
            groups = range(NOBODY, int(shown.ground.max()) + 1)
            colours = np.array([self.ink(group).getRgb() for group in groups])[
                shown.ground - NOBODY
            ]
            opacity = _FAINTEST + (_STRONGEST - _FAINTEST) * shown.strength
            colours[..., 3] = 255 * opacity * (shown.ground != NOBODY)
            self._ground = as_image(colours[::-1].astype(np.uint8))
        self.update()

    def ink(self, group: int) -> QColor:
        return colour("faint") if group == NOBODY else self._ink(group)

    def frame(self) -> QRectF:
        room = QRectF(self.rect())
        return fitted(QSizeF(self._shape, 1), room) if self._shape else room

    def on_screen(self, places: np.ndarray) -> np.ndarray:
        """Of (…, 2) shares of the map."""
        frame = self.frame()
        return np.asarray(
            places * (frame.width(), -frame.height()) + (frame.left(), frame.bottom())
        )

    def on_map(self, point: QPointF) -> np.ndarray:
        frame = self.frame()
        away = point.x() - frame.left(), frame.bottom() - point.y()
        return np.divide(away, (frame.width(), frame.height()))

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            smooth(painter)
            painter.fillRect(frame := self.frame(), colour("window"))
            painter.setClipRect(frame)
            if shown := self.map:
                # The grid's outer places lie on the frame, and not half a cell within it.
                painter.drawImage(
                    frame,
                    self._ground,
                    self._ground.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5),
                )
                self._paint_lines(painter, shown.seams, colour("text", 0.3), 0.06)
                self.paint_dots(painter, shown.dots, shown.groups)
                if self.earlier is not None:
                    self._paint_dotted(painter, self.earlier[:, 1])
                self._paint_lines(painter, shown.borders, colour("text"), 0.11)
                for ellipse in shown.ellipses:
                    self._paint_ellipse(painter, ellipse, len(shown.ellipses))
            self.paint_over(painter)

    def paint_over(self, painter: QPainter) -> None:
        """What lies on top of the map."""

    def paint_dots(self, painter: QPainter, places: np.ndarray, groups: np.ndarray) -> None:
        size = max(2.5, (self.frame().width() * self.frame().height()) ** 0.5 / 125)
        for group in np.unique(groups).tolist():
            ink = faded(self._strong(group), 0.4 if group == NOBODY else 0.8)
            painter.setPen(QPen(ink, size, c=Qt.PenCapStyle.RoundCap))
            painter.drawPoints(self._polygon(places[groups == group]))

    def point(self, place: np.ndarray) -> QPointF:
        return QPointF(*self.on_screen(place).tolist())

    def _polygon(self, places: np.ndarray) -> QPolygonF:
        return QPolygonF([QPointF(x, y) for x, y in self.on_screen(places).tolist()])

    def _strong(self, group: int) -> QColor:
        """Yellow would be lost on white, and purple on black."""
        ink = self.ink(group)
        if is_dark():
            return ink.lighter(150) if ink.value() < 180 else ink
        return ink.darker(135) if ink.red() + ink.green() > 420 else ink

    def _paint_lines(self, painter: QPainter, lines: np.ndarray, ink: QColor, width: float) -> None:
        """The `width` is in lines of text."""
        painter.setPen(QPen(ink, width * self.fontMetrics().height(), c=Qt.PenCapStyle.FlatCap))
        painter.drawLines([QLineF(*ends) for ends in self.on_screen(lines).reshape(-1, 4).tolist()])

    def _paint_dotted(self, painter: QPainter, places: np.ndarray) -> None:
        line = self.fontMetrics().height()
        cells = self.on_screen(places) // (0.5 * line)
        painter.setPen(QPen(colour("text", 0.75), 0.13 * line, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints(self._polygon(places[np.unique(cells, axis=0, return_index=True)[1]]))

    def _paint_ellipse(self, painter: QPainter, ellipse: Ellipse, count: int) -> None:
        frame, trail, circle = self.frame(), self._polygon(ellipse.trail), QPainterPath()
        (a, b), (c, d) = ellipse.outline * [[frame.width()], [-frame.height()]]
        circle.addEllipse(QPointF(), _REACH, _REACH)
        centre = self.point(ellipse.trail[-1])
        ring = QTransform(a, c, b, d, centre.x(), centre.y()).map(circle)
        width = self.fontMetrics().height() * (0.13 if count <= 16 else 0.08)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for ink, more in (
            (colour("panel", 0.8 if count <= 16 else 0), 2),
            (self._strong(ellipse.group), 0),
        ):
            painter.setPen(QPen(ink, width + more))
            painter.drawPath(ring)
        painter.setPen(QPen(colour("text"), width * 0.6))
        painter.drawPolyline(trail)
        painter.setBrush(self.ink(ellipse.group))
        radius = width * (1.2 + 2.4 * ellipse.weight**0.5)
        painter.drawEllipse(centre, radius, radius)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        dot = None
        if self.map and len(self.map.dots):
            at = event.position().x(), event.position().y()
            distances = np.linalg.norm(self.on_screen(self.map.dots) - at, axis=1)
            dot = int(distances.argmin()) if distances.min() <= _SLACK else None
        self._point(dot)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if self.dot is not None:
            self.clicked.emit(self.dot)

    def leaveEvent(self, _event: QEvent) -> None:
        self._point(None)

    def _point(self, dot: int | None) -> None:
        if dot != self.dot:
            self.dot = dot
            self.pointed.emit(dot)
            self.update()
