"""A picture to paint on, with the mouse or with the keyboard."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QBitmap,
    QBrush,
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
    QTransform,
)

from classifire.views.kit.painting import as_image, smooth
from classifire.views.kit.theme import faded
from classifire.views.viewer.canvas import Camera, ImageCanvas
from llmm_core.data.marks.marks import Brush, Marks

#: Neither is a colour of the evidence, and they differ in brightness too.
INKS = {Brush.LOOK: QColor("#2fe08a"), Brush.IGNORE: QColor("#c23bff"), Brush.NONE: QColor("white")}
_OPACITY = 0.35
_ARROWS = {
    Qt.Key.Key_Left: QPointF(-1, 0),
    Qt.Key.Key_Right: QPointF(1, 0),
    Qt.Key.Key_Up: QPointF(0, -1),
    Qt.Key.Key_Down: QPointF(0, 1),
}


class Paint:
    """Marks as an overlay: a tint with a firm rim, which is dashed for those on all images."""

    def __init__(self, marks: Marks, picture: QRectF, shared: bool) -> None:
        import cv2

        self._picture, self._shared, cells = picture, shared, marks.cells
        table = np.zeros((len(Brush), 4), np.uint8)
        self._rims: list[tuple[QColor, QPolygonF]] = []
        for brush in sorted(marks.brushes):
            table[brush] = np.array(faded(INKS[brush], _OPACITY).getRgb())
            mask = (cells == brush).astype(np.uint8)
            for rim in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_KCOS)[0]:
                shares = (rim[:, 0] + 0.5) / (marks.columns, marks.rows)
                self._rims.append((INKS[brush], QPolygonF([QPointF(*p) for p in shares.tolist()])))
        self._tint = as_image(table[cells])

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        frame = to_screen.mapRect(self._picture)
        painter.drawImage(frame, self._tint)
        stretch = QTransform(frame.width(), 0, 0, frame.height(), frame.left(), frame.top())
        style = Qt.PenStyle.DashLine if self._shared else Qt.PenStyle.SolidLine
        for ink, rim in self._rims:
            painter.setPen(QPen(ink, 2, style))
            painter.drawPolygon(stretch.map(rim))


@dataclass(frozen=True, eq=False)
class Hatching:
    """Over a (rows, columns) `mask` that is stretched over the picture."""

    mask: np.ndarray
    picture: QRectF

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        frame = to_screen.mapRect(self.picture)
        rows, columns = self.mask.shape
        region = QBitmap.fromImage(as_image(np.where(self.mask, 0, 255).astype(np.uint8)))
        upright = painter.transform()
        painter.translate(frame.topLeft())
        painter.scale(frame.width() / columns, frame.height() / rows)
        painter.setClipRegion(region)
        painter.setTransform(upright)
        painter.fillRect(frame, QColor(0, 0, 0, 110))
        painter.fillRect(frame, QBrush(QColor(255, 255, 255, 170), Qt.BrushStyle.BDiagPattern))


class BrushCanvas(ImageCanvas):
    """The left button paints, and the others move the picture."""

    #: A finished stroke: its points, as shares of the picture's width and height, and its radius,
    #: as a share of the longer side.
    stroked = Signal(object, float)

    def __init__(self, camera: Camera) -> None:
        super().__init__(camera)
        self.setAccessibleName("Image to paint on. Arrow keys move the brush, and Space paints.")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.brush = Brush.IGNORE
        #: As a share of the whole picture's longer side. Zooming in gives a finer brush.
        self.radius = 0.05
        self._tip: QPointF | None = None
        self._stroke: list[QPointF] = []

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.panel is None or self._tip is None:
            return
        with QPainter(self) as painter:
            smooth(painter)
            radius, ink = self._reach(), INKS[self.brush]
            if self._stroke:
                pen = QPen(faded(ink, 0.5), 2 * radius)
                pen.setCapStyle(Qt.PenCapStyle.RoundCap)
                pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
                painter.setPen(pen)
                painter.setClipRect(self.frame())
                painter.drawPolyline([self._stroke[0] + QPointF(0.01, 0), *self._stroke])
                painter.setClipping(False)
            for pen in (QPen(QColor(0, 0, 0, 160), 3), QPen(ink, 1.5)):
                painter.setPen(pen)
                painter.drawEllipse(self._tip, radius, radius)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)
        elif self.panel:
            self._tip = event.position()
            self._stroke = [self._tip]
            self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._tip = event.position()
        if self._stroke:
            self._stroke.append(self._tip)
        else:
            super().mouseMoveEvent(event)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton:
            self._finish()

    def leaveEvent(self, event: QEvent) -> None:
        self._tip = None
        super().leaveEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._tip = None
        super().resizeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, frame = Qt.Key(event.key()), self.frame().intersected(QRectF(self.rect()))
        if self.panel is None or (key not in _ARROWS and key != Qt.Key.Key_Space):
            super().keyPressEvent(event)
            return
        tip = frame.center() if self._tip is None else self._tip
        tip = tip + _ARROWS.get(key, QPointF()) * self._reach()
        x = min(max(tip.x(), frame.left()), frame.right())
        self._tip = QPointF(x, min(max(tip.y(), frame.top()), frame.bottom()))
        if key == Qt.Key.Key_Space:
            self._stroke = [self._tip]
            self._finish()
        self.update()

    def _reach(self) -> float:
        """The radius on the screen."""
        frame = self.frame()
        return self.radius * max(frame.width(), frame.height()) / self.camera.zoom

    def _finish(self) -> None:
        frame, stroke, self._stroke = self.frame(), self._stroke, []
        corner, size = frame.topLeft(), (frame.width(), frame.height())
        if stroke:
            points = np.array([(point - corner).toTuple() for point in stroke]) / size
            self.stroked.emit(points.tolist(), self.radius / self.camera.zoom)
        self.update()
