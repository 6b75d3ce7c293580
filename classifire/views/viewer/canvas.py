"""One picture with its overlays, to zoom, to pick from and to erase from."""

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from classifire.views.kit.keys import DELETE_KEYS, STEP_KEYS
from classifire.views.kit.painting import outline, smooth
from classifire.views.kit.theme import colour
from classifire.views.viewer.overlays import Overlay, Squares, draw_tag
from classifire.workspace.viewing.scene import Panel
from llmm_core.inspection.layers import patch_at, patches_within

_MARGIN = 10
_MOST_ZOOM = 16
_BRUSH_RADIUS = 26
_CLICK_SLACK = 4


class Camera(QObject):
    """The zoom, and the point in the middle as shares of the picture. Canvases may share one."""

    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.zoom, self.centre = 1.0, QPointF(0.5, 0.5)

    def look(self, zoom: float = 1, centre: QPointF | None = None) -> None:
        self.zoom = min(max(zoom, 1), _MOST_ZOOM)
        reach, centre = 0.5 - 0.5 / self.zoom, self.centre if centre is None else centre
        x, y = np.clip([centre.x(), centre.y()], 0.5 - reach, 0.5 + reach).tolist()
        self.centre = QPointF(x, y)
        self.moved.emit()


class ImageCanvas(QWidget):
    #: A patch's row, or None for a click beside them all.
    picked = Signal(object)
    #: The rows under the eraser, and whether this stroke has erased others already.
    rubbed = Signal(object, bool)
    #: The keys of Undo were pressed, while it `can_undo`.
    undone = Signal()

    def __init__(self, camera: Camera) -> None:
        super().__init__(mouseTracking=True)
        self.setAccessibleName("Image with its patches")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.camera, self.erasing, self.margin = camera, False, _MARGIN
        #: Whether there is a stroke of the eraser to take back.
        self.can_undo = False
        self.panel: Panel | None = None
        self.overlays: list[Overlay] = []
        self.selected: int | None = None
        #: A photograph to show for the moment, in the place of all else.
        self.plain: QImage | None = None
        self._photo = QImage()
        #: The patches that can be picked, in the order of the arrow keys.
        self._rows = np.zeros(0, np.intp)
        self._hovered: int | None = None
        self._pointer: QPointF | None = None
        self._pressed: QPointF | None = None
        self._dragged = self._rubbing = False
        camera.moved.connect(self.update)

    def present(
        self, photo: QImage, panel: Panel, overlays: list[Overlay], rows: np.ndarray
    ) -> None:
        self._photo, self.panel, self.overlays, self._rows = photo, panel, overlays, rows
        self._hovered = None
        self.update()

    def frame(self) -> QRectF:
        """Where the whole picture lies on the screen."""
        room = QRectF(self.rect()).adjusted(self.margin, self.margin, -self.margin, -self.margin)
        size = self._photo.size().toSizeF().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
        size, centre = size * self.camera.zoom, self.camera.centre
        corner = room.center() - QPointF(centre.x() * size.width(), centre.y() * size.height())
        return QRectF(corner, size)

    def to_screen(self) -> QTransform:
        assert self.panel is not None
        frame, picture = self.frame(), self.panel.picture
        across, down = frame.width() / picture.width, frame.height() / picture.height
        return QTransform(across, 0, 0, down, frame.left(), frame.top())

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("stage"))
            if self.panel is None:
                return
            smooth(painter)
            frame, to_screen = self.frame(), self.to_screen()
            painter.drawImage(frame, self._photo if self.plain is None else self.plain)
            if self.plain is not None:
                return
            painter.setClipRect(frame)
            for overlay in self.overlays:
                painter.save()
                overlay.paint(painter, to_screen)
                painter.restore()
            painter.setClipping(False)
            for row, width in ((self._hovered, 1.2), (self.selected, 2.4)):
                if row is not None and row < len(self.panel.places):
                    place = self.panel.places[[row]]
                    Squares(place, QColor(0, 0, 0, 200), 0, width + 2.5).paint(painter, to_screen)
                    Squares(place, QColor("white"), 0, width).paint(painter, to_screen)
            if self.erasing and self._pointer is not None:
                painter.setPen(QPen(QColor(0, 0, 0, 160), 1.5))
                painter.setBrush(QColor(255, 255, 255, 90))
                painter.drawEllipse(self._pointer, _BRUSH_RADIUS, _BRUSH_RADIUS)
            if self._pointer is not None and (name := self.pointed_name()):
                above = self._pointer - QPointF(0, 1.3 * self.fontMetrics().height())
                draw_tag(painter, name, above, QRectF(self.rect()), 0.8)
            if self.hasFocus() and self.window().testAttribute(
                Qt.WidgetAttribute.WA_KeyboardFocusChange
            ):
                outline(painter, QRectF(self.rect()).adjusted(1, 1, -1, -1), colour("accent"), 1)

    def pointed_name(self) -> str:
        """Of the density under the pointer, in an alignment."""
        judgement = self.panel.judgement if self.panel else None
        if judgement is None or judgement.heat is not None or self._pointer is None:
            return ""
        assert self.panel is not None
        frame, regions = self.frame(), judgement.regions
        at = self._pointer - frame.topLeft()
        density = regions.density_at(at.x() / frame.width(), at.y() / frame.height())
        scattered = not any(
            each.pitch for each in self.panel.layers if each.feature == judgement.feature
        )
        if scattered and self._hovered is not None:
            density = int(judgement.densities[self._hovered])
        return "" if density is None else regions.legend.name(density)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed, self._dragged, self._rubbing = event.position(), False, False
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = at = event.position()
        if self.panel is None:
            return
        if self.erasing:
            if self._pressed is not None:
                radius = _BRUSH_RADIUS / self.to_screen().m11()
                rows = patches_within(self.panel.places, *self._in_picture(at), radius)
                if self.panel.judgement and not self.panel.judgement.erased[rows].all():
                    self.rubbed.emit(rows.tolist(), self._rubbing)
                    self._rubbing = True
            self.update()
        elif self._pressed is not None:
            move, frame = at - self._pressed, self.frame()
            if self._dragged or move.manhattanLength() > _CLICK_SLACK:
                shift = QPointF(move.x() / frame.width(), move.y() / frame.height())
                self._pressed, self._dragged = at, True
                self.camera.look(self.camera.zoom, self.camera.centre - shift)
        elif (hovered := self._patch_under(at)) != self._hovered or self.panel.judgement:
            self._hovered = hovered
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.panel and not (self._dragged or self.erasing):
            self.picked.emit(self._patch_under(event.position()))
        self._pressed = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.erasing:
            self.mousePressEvent(event)
        else:
            self.camera.look()

    def leaveEvent(self, _event: QEvent) -> None:
        self._pointer = self._hovered = None
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The point under the pointer stays where it is."""
        if self.panel is None:
            return
        old, frame = self.camera.zoom, self.frame()
        zoom = min(max(old * 1.0015 ** event.angleDelta().y(), 1), _MOST_ZOOM)
        away = event.position() - QRectF(self.rect()).center()
        share = QPointF(away.x() / frame.width(), away.y() / frame.height())
        self.camera.look(zoom, self.camera.centre + share * (1 - old / zoom))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        zooms = {"+": 1.5, "=": 1.5, "-": 1 / 1.5, "0": 0}
        if event.text() in zooms:
            self.camera.look(self.camera.zoom * zooms[event.text()])
        elif event.key() in STEP_KEYS and len(self._rows):
            now = np.flatnonzero(self._rows == self.selected)
            at = (now[0] + STEP_KEYS[event.key()]) % len(self._rows) if len(now) else 0
            self.picked.emit(int(self._rows[at]))
        elif event.key() in DELETE_KEYS and self.selected is not None:
            self.rubbed.emit([self.selected], False)
        elif self._undoes_erasing(event):
            self.undone.emit()
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        """The menu's Undo would take back an edit of the project instead."""
        if event.type() == QEvent.Type.ShortcutOverride and self._undoes_erasing(event):
            event.accept()
            return True
        return super().event(event)

    def _undoes_erasing(self, event: QEvent) -> bool:
        undo = isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Undo)
        return undo and self.can_undo

    def _in_picture(self, at: QPointF) -> tuple[float, float]:
        point = self.to_screen().inverted()[0].map(at)
        return point.x() - 0.5, point.y() - 0.5

    def _patch_under(self, at: QPointF) -> int | None:
        assert self.panel is not None
        slack = _CLICK_SLACK / self.to_screen().m11()
        return patch_at(self.panel.places, self._rows, *self._in_picture(at), slack)
