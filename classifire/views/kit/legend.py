"""The key to an overlay's colours. Pointing at a density lifts it."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy

from classifire.views.kit.painting import fill, outline, smooth, write
from classifire.views.kit.pointing import Pointing
from classifire.views.kit.theme import colour


class Key(NamedTuple):
    ink: QColor | None
    text: str
    #: Shown after the text, if there is room.
    detail: str = ""
    density: int | None = None


def draw_swatch(painter: QPainter, left: float, line: QRectF, ink: QColor) -> None:
    """With a rim, or yellow would be lost on white and purple on black."""
    side = painter.fontMetrics().height() * 0.72
    box = QRectF(left + 0.5, line.center().y() - side / 2, side, side)
    fill(painter, box, ink)
    outline(painter, box, colour("text", 0.25), 1)


class LegendBar(Pointing):
    lifted = Signal(object)
    opened = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Legend")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.keys: list[Key] = []
        self._title = ""

    def present(self, title: str, keys: Sequence[Key]) -> None:
        self._title, self.keys = title, list(keys)
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        height, texts = self.fontMetrics().height() + 8, (f"{k.text} {k.detail}" for k in self.keys)
        words = sum(map(self.fontMetrics().horizontalAdvance, (self._title, *texts)))
        return QSize(words + 6 + (height // 2 + 16) * len(self.keys), height)

    def boxes(self) -> list[tuple[QRectF, str]]:
        """Each key's place, and its detail if there is room. The longest texts give way first."""
        advance, pad = self.fontMetrics().horizontalAdvance, self.height() * 0.5 + 15
        room = self.width() - 6 - pad * len(self.keys)
        for details in ([f" {k.detail}".rstrip() for k in self.keys], [""] * len(self.keys)):
            texts = (key.text + detail for key, detail in zip(self.keys, details, strict=True))
            widths = [advance(text) for text in (self._title, *texts)]
            if sum(widths) <= room:
                break
        most = _widest_that_fits(widths, room)
        left, boxes = min(widths[0], most) + 6 * bool(self._title), []
        for width in widths[1:]:
            boxes.append(QRectF(left, 0, min(width, most) + pad, self.height()))
            left = boxes[-1].right()
        return list(zip(boxes, details, strict=True))

    def paintEvent(self, _event: QPaintEvent) -> None:
        swatch, boxes = self.height() * 0.5, self.boxes()
        with QPainter(self) as painter:
            smooth(painter)
            room = boxes[0][0].left() if boxes else self.width()
            write(painter, QRectF(0, 0, room, self.height()), self._title, "muted")
            for key, (box, detail) in zip(self.keys, boxes, strict=True):
                if key.density is not None and key.density == self.pointed:
                    fill(painter, box, colour("hover"), 5)
                if key.ink:
                    draw_swatch(painter, box.left() + 5, box, key.ink)
                words = box.adjusted(swatch + 11, 0, 0, 0)
                write(painter, words, key.text, "text")
                indent = self.fontMetrics().horizontalAdvance(key.text)
                write(painter, words.adjusted(indent, 0, 0, 0), detail, "muted")

    def item_at(self, point: QPointF) -> int | None:
        pairs = zip(self.keys, self.boxes(), strict=True)
        return next((key.density for key, (box, _) in pairs if box.contains(point)), None)

    def items(self) -> list[int | None]:
        return [None, *(key.density for key in self.keys if key.density is not None)]

    def follow(self) -> None:
        self.lifted.emit(self.pointed)

    def open(self) -> None:
        if self.pointed >= 0:
            self.opened.emit(self.pointed)


def _widest_that_fits(widths: Sequence[int], room: float) -> float:
    """The width to which the widest must be cut, so that all fit into `room`."""
    for at, width in enumerate(sorted(widths)):
        if width > (share := room / (len(widths) - at)):
            return max(0, share)
        room -= width
    return max(widths)
