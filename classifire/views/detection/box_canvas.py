"""A picture with boxes: to pick a found one, and to draw, move and resize the true ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QTransform

from classifire.views.kit.keys import DELETE_KEYS, STEP_KEYS
from classifire.views.kit.painting import CENTRE, fill, write
from classifire.views.kit.theme import faded, scaled_font
from classifire.views.viewer.canvas import Camera, ImageCanvas

_GRIP = 7
_LEAST_SIDE = 6
_MOST_CAPTIONS = 12
_SHADOW = QColor(0, 0, 0, 150)


class DrawnBox(NamedTuple):
    """A box in pixels of the upright original."""

    place: QRectF
    ink: QColor
    caption: str = ""
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class DrawnBoxes:
    frames: Sequence[DrawnBox]
    chosen: int | None = None
    grips: bool = False

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        painter.setFont(scaled_font(painter.font(), 0.88, bold=True))
        order = sorted(range(len(self.frames)), key=lambda at: (at == self.chosen, -at))
        for at in order:
            frame, chosen = self.frames[at], at == self.chosen
            box, width = to_screen.mapRect(frame.place), 1.2 if frame.dashed else 2 + 1.5 * chosen
            painter.setOpacity(0.6 if frame.dashed else 1)
            painter.setBrush(faded(frame.ink, 0.14 * chosen))
            painter.setPen(QPen(_SHADOW, width + 1.5))
            painter.drawRect(box)
            style = Qt.PenStyle.DashLine if frame.dashed else Qt.PenStyle.SolidLine
            painter.setPen(QPen(frame.ink, width, style))
            painter.drawRect(box)
            if frame.caption and (chosen or len(self.frames) <= _MOST_CAPTIONS):
                _caption(painter, box, frame)
            for corner in _corners(box) if chosen and self.grips else ():
                fill(painter, QRectF(corner.x() - 4, corner.y() - 4, 8, 8), QColor("white"), 2)


def _caption(painter: QPainter, box: QRectF, frame: DrawnBox) -> None:
    """On top of the box, and within the picture."""
    metrics, room = painter.fontMetrics(), painter.clipBoundingRect()
    tag = QRectF(0, 0, metrics.horizontalAdvance(frame.caption) + 10, metrics.height() + 2)
    tag.moveLeft(max(room.left(), min(box.left() - 1, room.right() - tag.width())))
    tag.moveTop(max(room.top(), box.top() - tag.height()))
    fill(painter, tag, frame.ink, 2)
    write(painter, tag, frame.caption, QColor("black"), CENTRE)


def _corners(box: QRectF) -> list[QPointF]:
    """Each is two places from its opposite."""
    return [box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft()]


class BoxCanvas(ImageCanvas):
    """`picked` gives the index of a frame."""

    #: The index of the frame, or None for a new one, and its place.
    placed = Signal(object, QRectF)
    removed = Signal(int)

    def __init__(self, camera: Camera) -> None:
        super().__init__(camera)
        self.setAccessibleName("Image with its boxes")
        self.drawing, self.ink = False, QColor("white")
        self.frames: Sequence[DrawnBox] = ()
        self.chosen: int | None = None
        self._behind: Sequence[DrawnBox] = ()
        #: The frame that is dragged, the point that stays or was grasped, and whether it moves.
        self._drag: tuple[int | None, QPointF, bool] | None = None

    def show_frames(
        self, frames: Sequence[DrawnBox], chosen: int | None, behind: Sequence[DrawnBox] = ()
    ) -> None:
        """Those `behind` cannot be picked."""
        self.frames, self.chosen, self._behind = frames, chosen, behind
        self.overlays = [DrawnBoxes(behind), DrawnBoxes(frames, chosen, self.drawing)]
        self.update()

    def bounds(self) -> QRectF:
        assert self.panel is not None
        return QRectF(0, 0, *self.panel.picture.original_size)

    def to_screen(self) -> QTransform:
        frame, whole = self.frame(), self.bounds()
        across, down = frame.width() / whole.width(), frame.height() / whole.height()
        return QTransform(across, 0, 0, down, frame.left(), frame.top())

    def under(self, at: QPointF) -> int | None:
        """The smallest frame that holds a point of the screen."""
        point, places = self._in_original(at), [frame.place for frame in self.frames]
        holding = (index for index, place in enumerate(places) if place.contains(point))
        return min(holding, key=lambda i: places[i].width() * places[i].height(), default=None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if not (self.drawing and self.panel and event.button() == Qt.MouseButton.LeftButton):
            super().mousePressEvent(event)
            return
        afresh = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        index, self._pressed = None if afresh else self.under(at), at
        if not afresh and (opposite := self._opposite(at)) is not None:
            self._drag = self.chosen, opposite, False
        else:
            self._drag = index, self._in_original(at), index is not None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at, cursors = event.position(), Qt.CursorShape
        if self._drag:
            index, frames = self._drag[0], list(self.frames)
            if index is None:
                frames.append(DrawnBox(self._dragged_to(at), self.ink))
            else:
                frames[index] = frames[index]._replace(place=self._dragged_to(at))
            self.overlays = [DrawnBoxes(frames, len(frames) - 1 if index is None else index, True)]
            self.update()
        elif self._pressed is not None:
            super().mouseMoveEvent(event)
        elif self.panel and self.drawing:
            moves = self.under(at) is not None and self._opposite(at) is None
            self.setCursor(cursors.SizeAllCursor if moves else cursors.CrossCursor)
        elif self.panel:
            picks = self.under(at) is not None
            self.setCursor(cursors.PointingHandCursor if picks else cursors.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag is None or self._pressed is None:
            super().mouseReleaseEvent(event)
            return
        at, index = event.position(), self._drag[0]
        place, travelled = self._dragged_to(at), (at - self._pressed).manhattanLength()
        self._drag = self._pressed = None
        self.show_frames(self.frames, self.chosen, self._behind)
        seen = self.to_screen().mapRect(place)
        if travelled < _LEAST_SIDE:
            self.picked.emit(index)
        elif min(seen.width(), seen.height()) >= _LEAST_SIDE and not place.toRect().isEmpty():
            self.placed.emit(index, place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        deletes = event.key() in DELETE_KEYS
        if event.key() in STEP_KEYS and self.frames:
            at = 0 if self.chosen is None else self.chosen + STEP_KEYS[event.key()]
            self.picked.emit(at % len(self.frames))
        elif deletes and self.drawing and self.chosen is not None and not self._drag:
            self.removed.emit(self.chosen)
        else:
            super().keyPressEvent(event)

    def _patch_under(self, at: QPointF) -> int | None:
        return self.under(at)

    def _in_original(self, at: QPointF) -> QPointF:
        return self.to_screen().inverted()[0].map(at)

    def _opposite(self, at: QPointF) -> QPointF | None:
        """The far corner of the chosen frame, if `at` is on one of its grips."""
        corners = [] if self.chosen is None else _corners(self.frames[self.chosen].place)
        for index, corner in enumerate(corners):
            if (self.to_screen().map(corner) - at).manhattanLength() <= 2 * _GRIP:
                return corners[index - 2]
        return None

    def _dragged_to(self, at: QPointF) -> QRectF:
        assert self._drag is not None
        (index, start, moves), point, whole = self._drag, self._in_original(at), self.bounds()
        if index is None or not moves:
            return QRectF(start, point).normalized() & whole
        place = self.frames[index].place.translated(point - start)
        place.moveLeft(max(0, min(place.left(), whole.width() - place.width())))
        place.moveTop(max(0, min(place.top(), whole.height() - place.height())))
        return place
