"""Named figures under each other, and their sum below a rule."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from classifire.views.kit.legend import Key, draw_swatch
from classifire.views.kit.painting import RIGHT, smooth, write
from classifire.views.kit.theme import colour, scaled_font


class Ledger(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.lines: list[Key] = []

    def present(self, lines: Sequence[Key]) -> None:
        """A key's detail is its figure. The last is the sum."""
        self.lines = list(lines)
        self.setAccessibleName(", ".join(f"{line.text} {line.detail}" for line in lines))
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height() * len(self.lines) + 4)

    def paintEvent(self, _event: QPaintEvent) -> None:
        pitch = self.fontMetrics().height()
        indent = pitch * any(line.ink for line in self.lines)
        with QPainter(self) as painter:
            smooth(painter)
            for at, line in enumerate(self.lines):
                last = at == len(self.lines) - 1
                box = QRectF(0, at * pitch + 4 * last, self.width(), pitch)
                painter.setFont(scaled_font(self.font(), 0.92, bold=last))
                if last:
                    painter.fillRect(QRectF(0, box.top() - 2, box.width(), 1), colour("line"))
                if line.ink:
                    draw_swatch(painter, 0, box, line.ink)
                figure = painter.fontMetrics().horizontalAdvance(line.detail) + 6
                write(painter, box.adjusted(indent, 0, -figure, 0), line.text, "text")
                write(painter, box, line.detail, "text", RIGHT)
