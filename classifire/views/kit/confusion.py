"""The confusion matrix. A cell leads to its images."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from classifire.views.kit.controls import tip
from classifire.views.kit.keys import STEP_KEYS
from classifire.views.kit.painting import CENTRE, RIGHT, fill, outline, smooth, write
from classifire.views.kit.pointing import Pointing
from classifire.views.kit.theme import colour, scaled_font

_LARGEST_CELL = 3.2
#: Smaller cells have their names in the tooltip alone.
_LEAST_NAMED = 11


class ConfusionMatrix(Pointing):
    #: The true class and the answer.
    opened = Signal(int, int)

    def __init__(self, counts: np.ndarray, classes: Sequence[str]) -> None:
        super().__init__()
        self.setAccessibleName("Confusion matrix")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._counts, self._classes = counts, classes

    def _measures(self) -> tuple[float, float, float]:
        """The room for names at the left and at the top, and a cell's side."""
        metrics = self.fontMetrics()
        longest = max(map(metrics.horizontalAdvance, self._classes)) + 8
        left = min(longest, self.width() * 0.3)
        slant = 0.5 * left
        side = min(
            (self.width() - left - slant) / len(self._classes), _LARGEST_CELL * metrics.height()
        )
        if side < _LEAST_NAMED:
            return 0, 0, self.width() / len(self._classes)
        return left, 0.72 * left + 10, side

    def cell(self, truth: int, answer: int) -> QRectF:
        left, top, side = self._measures()
        return QRectF(left + answer * side, top + truth * side, side, side)

    def paintEvent(self, _event: QPaintEvent) -> None:
        left, top, side = self._measures()
        shares = self._counts / np.maximum(self._counts.sum(1, keepdims=True), 1)
        with QPainter(self) as painter:
            smooth(painter)
            painter.setFont(scaled_font(self.font(), 0.92))
            legible, gap = side >= painter.fontMetrics().height(), min(1, side / 10)
            everything = QRectF(left, top, side * len(shares), side * len(shares))
            fill(painter, everything, colour("window"), 4)
            for truth, answer in np.argwhere(self._counts).tolist():
                box = QRectF(left + answer * side, top + truth * side, side, side)
                strength = 0.14 + 0.86 * shares[truth, answer] ** 0.7
                ink = colour("against" if truth == answer else "for", strength)
                fill(painter, box.adjusted(gap, gap, -gap, -gap), ink, 3 * gap)
                if legible:
                    count = str(self._counts[truth, answer])
                    write(
                        painter, box, count, QColor("white") if strength > 0.65 else "text", CENTRE
                    )
            for at, name in enumerate(self._classes if left else ()):
                write(
                    painter,
                    QRectF(0, top + at * side - 9, left - 6, side + 18),
                    name,
                    "text",
                    RIGHT,
                )
                painter.save()
                painter.translate(left + (at + 0.5) * side, top - 7)
                painter.rotate(-45)
                write(painter, QRectF(0, -12, left - 6, 24), name, "muted")
                painter.restore()
            if self.pointed:
                outline(painter, self.cell(*self.pointed), colour("text"), 1.5)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self.setFixedHeight(round(self.cell(len(self._classes), 0).top()) + 2)

    def item_at(self, point: QPointF) -> tuple[int, int] | None:
        left, top, side = self._measures()
        at = (point - QPointF(left, top)) / side
        inside = min(at.x(), at.y()) >= 0 and max(at.x(), at.y()) < len(self._classes)
        return (int(at.y()), int(at.x())) if inside else None

    def items(self) -> list[tuple[int, ...]]:
        return list(np.ndindex(self._counts.shape))

    def steps(self) -> dict[int, int]:
        return STEP_KEYS | {Qt.Key.Key_Up: -len(self._classes), Qt.Key.Key_Down: len(self._classes)}

    def follow(self) -> None:
        names = " taken for ".join(self._classes[at] for at in self.pointed or ())
        self.setToolTip(tip(names and f"{self._counts[self.pointed]} of {names}"))

    def open(self) -> None:
        if self._counts[self.pointed]:
            self.opened.emit(*self.pointed)
