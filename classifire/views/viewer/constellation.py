"""A class's densities at their places in the object's box."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QResizeEvent

from classifire.views.kit.controls import tip
from classifire.views.kit.painting import CENTRE, as_image, fill, outline, smooth, write
from classifire.views.kit.pointing import Pointing
from classifire.views.kit.theme import colour
from llmm_core.inspection.constellation import DensityPlace
from llmm_core.inspection.densities import DensityOverview
from llmm_core.wording import signed

_GAP = 16
_MOST_LINES = 16
#: A patch is drawn with this many times its width of its surroundings.
_CONTEXT = 1.5


class Constellation(Pointing):
    """On the left, the mean object with an ellipse a density. On the right, a patch of each."""

    opened = Signal(object)

    def __init__(self, overview: DensityOverview, mean_object: np.ndarray) -> None:
        super().__init__()
        self.setAccessibleName("The constellation of parts")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._legend, self._mean = overview.legend, as_image(mean_object)
        self.profiles = [each for each in overview.profiles if each.telling]
        self.stars = [DensityPlace.of(each.where) for each in self.profiles]
        self._patches = [as_image(each.telling[0].glyph.values) for each in self.profiles]
        self._boxes = QRectF(), QRectF()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        shape = self._mean.width() / self._mean.height()
        height = min((self.width() - _GAP) / 2 / shape, _MOST_LINES * self.fontMetrics().height())
        left = QRectF(0, 0, shape * height, height)
        self._boxes = left, left.translated(left.width() + _GAP, 0)
        self.setFixedHeight(math.ceil(height))

    def square(self, at: int) -> QRectF:
        """Where a density's patch is drawn."""
        box = self._boxes[1]
        half = 0.3 * math.sqrt(box.width() * box.height() / len(self.stars))
        middle = self._place(at, box.adjusted(half / 2, half / 2, -half / 2, -half / 2))
        return QRectF(middle.x() - half, middle.y() - half, 2 * half, 2 * half)

    def _place(self, at: int, box: QRectF) -> QPointF:
        star = self.stars[at]
        return box.topLeft() + QPointF(star.x * box.width(), star.y * box.height())

    def paintEvent(self, _event: QPaintEvent) -> None:
        left, right = self._boxes
        with QPainter(self) as painter:
            smooth(painter)
            painter.drawImage(left, self._mean)
            fill(painter, right, colour("stage"), 0)
            # The weightiest come first in the list, and lie on top.
            for at in sorted(self.items(), key=lambda each: (each == self.pointed, -each)):
                ink = QColor(*self._legend.ink(self.profiles[at].density).rgb)
                self._draw_ellipse(painter, at, ink)
                self._draw_patch(painter, at, ink)

    def _draw_ellipse(self, painter: QPainter, at: int, ink: QColor) -> None:
        box, star, line = self._boxes[0], self.stars[at], self.fontMetrics().height()
        middle = self._place(at, box)
        painter.setPen(QPen(ink, 4 if at == self.pointed else 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(middle, star.across * box.width(), star.down * box.height())
        name = self._legend.short_name(self.profiles[at].density)
        tag = QRectF(0, 0, min(self.fontMetrics().horizontalAdvance(name) + 6, 5 * line), line)
        tag.moveCenter(middle)
        fill(painter, tag, QColor(0, 0, 0, 150))
        write(painter, tag, name, QColor(Qt.GlobalColor.white), CENTRE)

    def _draw_patch(self, painter: QPainter, at: int, ink: QColor) -> None:
        image, square = self._patches[at], self.square(at)
        rim = image.width() * (1 - min(1, _CONTEXT * self.profiles[at].telling[0].extent)) / 2
        painter.drawImage(square, image, QRectF(image.rect()).adjusted(rim, rim, -rim, -rim))
        outline(painter, square, ink, 4 if at == self.pointed else 2, 1)

    def item_at(self, point: QPointF) -> int | None:
        return next((at for at in self.items() if self.square(at).contains(point)), None)

    def items(self) -> list[int]:
        return list(range(len(self.stars)))

    def follow(self) -> None:
        if self.pointed is None:
            self.setToolTip("")
            return
        profile = self.profiles[self.pointed]
        name = self._legend.name(profile.density)
        self.setToolTip(tip(f"{name} adds {signed(profile.evidence)} to the log odds"))

    def open(self) -> None:
        self.opened.emit(self.profiles[self.pointed].telling[0])
