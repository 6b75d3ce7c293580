"""A few labelled numbers as bars."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from classifire.views.kit.painting import RIGHT, fill, smooth, write
from classifire.views.kit.theme import colour, scaled_font


class Bar(NamedTuple):
    name: str
    value: float
    text: str
    ink: QColor


class Bars(QWidget):
    """Negative values grow to the left of a common zero."""

    def __init__(self, bars: Sequence[Bar] = (), full: float | None = None) -> None:
        """`full` is the value of a whole bar. With none, the values decide."""
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.bars, self._full = list(bars), full

    def present(self, bars: Sequence[Bar]) -> None:
        if len(bars) != len(self.bars):
            self.updateGeometry()
        self.bars = list(bars)
        self.setAccessibleName(", ".join(f"{bar.name} {bar.text}" for bar in bars))
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(15 * self.fontMetrics().height(), self._pitch() * len(self.bars))

    def _pitch(self) -> int:
        return self.fontMetrics().height() + 2

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not self.bars:
            return
        values = [bar.value for bar in self.bars]
        low, high = min(0, *values), self._full or max(0, *values)
        with QPainter(self) as painter:
            smooth(painter)
            painter.setFont(scaled_font(self.font(), 0.92))
            advance, pitch = painter.fontMetrics().horizontalAdvance, self._pitch()
            names = min(max(advance(bar.name) for bar in self.bars) + 8, self.width() * 0.5)
            texts = max(advance("> 99 %"), *(advance(bar.text) for bar in self.bars)) + 8
            track = self.width() - names - texts
            unit = track / ((high - low) or 1)
            for at, bar in enumerate(self.bars):
                top, thick = at * pitch, pitch * 0.42
                write(painter, QRectF(0, top, names - 6, pitch), bar.name, "text")
                write(painter, QRectF(names + track, top, texts, pitch), bar.text, "muted", RIGHT)
                middle = top + (pitch - thick) / 2
                fill(painter, QRectF(names, middle, track, thick), colour("line", 0.5), thick / 2)
                box = QRectF(names - low * unit, middle, bar.value * unit, thick).normalized()
                fill(painter, box, bar.ink, thick / 2)
