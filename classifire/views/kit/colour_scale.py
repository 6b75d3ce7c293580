"""What an overlay's stronger and weaker colours mean."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from classifire.views.kit.controls import tip
from classifire.views.kit.painting import RIGHT, smooth, write
from classifire.views.kit.theme import scaled_font

#: It stands for the photograph under the colours.
_GREY = QColor(140, 140, 140)


class ColourScale(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.ends, self._stops = ("", ""), list[QColor]()

    def present(self, low: str, stops: Sequence[QColor], high: str, help: str) -> None:
        self.ends, self._stops = (low, high), list(stops)
        self.setToolTip(tip(help))
        self.setAccessibleName(f"Colour scale from {low} to {high}")
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        line = self.fontMetrics().height()
        return QSize(sum(self._widths()) + 3 * line, line + 8)

    def _widths(self) -> list[int]:
        return [round(0.9 * self.fontMetrics().horizontalAdvance(end)) + 6 for end in self.ends]

    def paintEvent(self, _event: QPaintEvent) -> None:
        (left, right), whole, rim = self._widths(), QRectF(self.rect()), self.height() * 0.3
        bar = whole.adjusted(left, rim, -right, -rim)
        ramp = QLinearGradient(bar.topLeft(), bar.topRight())
        for at, stop in enumerate(self._stops):
            ramp.setColorAt(at / (len(self._stops) - 1), stop)
        with QPainter(self) as painter:
            smooth(painter)
            painter.fillRect(bar, _GREY)
            painter.fillRect(bar, ramp)
            painter.setFont(scaled_font(self.font(), 0.88))
            write(painter, whole, self.ends[0], "muted")
            write(painter, whole, self.ends[1], "muted", RIGHT)
