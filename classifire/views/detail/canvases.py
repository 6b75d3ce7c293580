"""The picture on which the region is drawn, and a magnifying glass on what the model sees."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from classifire.views.kit.painting import as_image, fitted, outline, smooth
from classifire.views.kit.theme import colour
from llmm_core.features.picture import LEAST_REGION

_WHOLE = QRectF(0, 0, 1, 1)
_GLASS_SIDE = 240


def _edges(box: QRectF) -> np.ndarray:
    return np.array([box.left(), box.top(), box.right(), box.bottom()])


class RegionCanvas(QWidget):
    """Places are shares of the picture's width and height."""

    #: The left, top, right and bottom.
    drawn = Signal(tuple)
    clicked = Signal(QPointF)

    def __init__(self) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName("Picture on which the region is drawn")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(240, 200)
        self.photo, self.region, self.glass = QImage(), _WHOLE, QRectF()
        self._dragged: tuple[QPointF, QPointF] | None = None

    def frame(self) -> QRectF:
        """Where the whole picture lies on the screen."""
        return fitted(self.photo.size(), QRectF(self.rect()))

    def to_screen(self, shares: QRectF) -> QRectF:
        frame = self.frame()
        across, down = frame.width(), frame.height()
        box = QRectF(
            shares.x() * across, shares.y() * down, shares.width() * across, shares.height() * down
        )
        return box.translated(frame.topLeft())

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("stage"))
            if self.photo.isNull():
                return
            smooth(painter)
            painter.drawImage(self.frame(), self.photo)
            region = QRectF(*self._dragged).normalized() if self._dragged else self.region
            outside = QPainterPath()
            outside.addRect(self.frame())
            outside.addRect(self.to_screen(region))
            painter.fillPath(outside, QColor(0, 0, 0, 160))
            if region != _WHOLE:
                outline(painter, self.to_screen(region), colour("accent"), 2, 0)
            for ink, width in ((QColor("black"), 3), (QColor("white"), 1)):
                outline(painter, self.to_screen(self.glass), ink, width, 0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.photo.isNull():
            self._dragged = self._shares(event), self._shares(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged:
            self._dragged = self._dragged[0], self._shares(event)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._dragged:
            box, self._dragged = QRectF(self._dragged[0], self._shares(event)).normalized(), None
            if min(box.width(), box.height()) > 2 * LEAST_REGION:
                self.drawn.emit(tuple(_edges(box).round(3).tolist()))
            else:
                self.clicked.emit(box.center())
            self.update()

    def _shares(self, event: QMouseEvent) -> QPointF:
        frame = self.frame()
        at = event.position() - frame.topLeft()
        return QPointF(*np.clip([at.x() / frame.width(), at.y() / frame.height()], 0, 1).tolist())


class Glass(QWidget):
    """The model's own pixels of one place, with a ring of the size of the smallest detail."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("What the model sees")
        self.setFixedSize(_GLASS_SIDE, _GLASS_SIDE)
        self.image, self._ring = QImage(), 0.0

    def present(self, pixels: np.ndarray, place: QRectF, ring: float) -> None:
        """`place` is in shares of the picture, and the `ring`'s diameter in shares of the place."""
        left, top, right, bottom = _edges(place) * (pixels.shape[1::-1] * 2)
        cut = pixels[
            int(top) : max(int(top) + 1, round(bottom)),
            int(left) : max(int(left) + 1, round(right)),
        ]
        self.image, self._ring = as_image(np.ascontiguousarray(cut)).copy(), ring
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            room, side = QRectF(self.rect()), self._ring * self.width()
            painter.fillRect(room, colour("stage"))
            painter.drawImage(room, self.image)
            smooth(painter)
            if side:
                ring = QRectF(0, 0, side, side)
                ring.moveCenter(room.center())
                outline(painter, ring, colour("accent"), 1.5, side / 2)
