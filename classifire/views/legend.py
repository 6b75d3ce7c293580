"""The key to an overlay's colours. Pointing at a density lifts it."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from classifire.views.painting import fill, smooth, write
from classifire.views.theme import colour


class Key(NamedTuple):
    ink: QColor
    text: str
    #: Shown after the text, if there is room.
    detail: str = ""
    density: int | None = None


class Legend(QWidget):
    lifted = Signal(object)
    opened = Signal(int)

    def __init__(self) -> None:
        super().__init__(mouseTracking=True)
        self.setAccessibleName("Legend")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.keys: list[Key] = []
        self.density: int | None = None
        self._title = ""

    def present(self, title: str, keys: Sequence[Key]) -> None:
        self._title, self.keys = title, list(keys)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(200, self.fontMetrics().height() + 8)

    def boxes(self) -> list[tuple[QRectF, bool]]:
        """Each key's place, and whether there is room for its detail."""
        advance, swatch = self.fontMetrics().horizontalAdvance, self.height() * 0.5
        for detailed in (True, False):
            left, boxes = advance(self._title) + 6.0 * bool(self._title), []
            for key in self.keys:
                text = f"{key.text} {key.detail}" if detailed and key.detail else key.text
                boxes.append(QRectF(left, 0, advance(text) + swatch + 18, self.height()))
                left = boxes[-1].right()
            if left <= self.width():
                break
        return [(box, detailed) for box in boxes]

    def paintEvent(self, _event: QPaintEvent) -> None:
        swatch = self.height() * 0.5
        with QPainter(self) as painter:
            smooth(painter)
            write(painter, QRectF(self.rect()), self._title, "muted")
            for key, (box, detailed) in zip(self.keys, self.boxes(), strict=True):
                if key.density is not None and key.density == self.density:
                    fill(painter, box, colour("hover"), 5)
                fill(painter, QRectF(box.left() + 6, swatch / 2, swatch, swatch), key.ink)
                words = box.adjusted(swatch + 11, 0, 0, 0)
                write(painter, words, key.text, "text")
                if detailed:
                    indent = self.fontMetrics().horizontalAdvance(key.text + " ")
                    write(painter, words.adjusted(indent, 0, 0, 0), key.detail, "muted")

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pairs = zip(self.keys, self.boxes(), strict=True)
        self._lift(
            next((k.density for k, (box, _) in pairs if box.contains(event.position())), None)
        )

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        if self.density is not None and self.density >= 0:
            self.opened.emit(self.density)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        order = [None, *(key.density for key in self.keys if key.density is not None)]
        steps: dict[int, int] = {Qt.Key.Key_Right: 1, Qt.Key.Key_Left: -1}
        if event.key() in steps:
            now = order.index(self.density) if self.density in order else 0
            self._lift(order[(now + steps[event.key()]) % len(order)])
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Leave, QEvent.Type.FocusOut):
            self._lift(None)
        return super().event(event)

    def _lift(self, density: int | None) -> None:
        if density != self.density:
            self.density = density
            self.lifted.emit(density)
            self.update()
