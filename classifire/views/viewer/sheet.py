"""Many pictures at their own shapes, in rows that fill the width."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent

from classifire.views.kit.controls import tip
from classifire.views.kit.painting import as_image, draw_rounded, outline, smooth
from classifire.views.kit.pointing import Pointing
from classifire.views.kit.theme import colour
from llmm_core.inspection.sheet import AlignedImage

_GAP = 4
#: A row is closed once it is no higher than this many lines of text.
_ROW_LINES = 8


class ContactSheet(Pointing):
    opened = Signal(object)

    def __init__(self, aligned_images: Sequence[AlignedImage]) -> None:
        super().__init__()
        self.setAccessibleName("The alignment on many images")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.aligned_images, self.boxes = aligned_images, list[QRectF]()
        self._images = [as_image(aligned_image.pixels) for aligned_image in aligned_images]

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self.boxes, top, shapes = [], 0.0, []
        highest = _ROW_LINES * self.fontMetrics().height()
        for count, image in enumerate(self._images, 1):
            shapes.append(image.width() / image.height())
            height = (self.width() - _GAP * (len(shapes) - 1)) / sum(shapes)
            if height > highest and count < len(self._images):
                continue
            if height > highest:
                height = self.boxes[-1].height() if self.boxes else highest
            left = 0.0
            for shape in shapes:
                self.boxes.append(QRectF(left, top, shape * height, height))
                left += shape * height + _GAP
            top, shapes = top + height + _GAP, []
        self.setFixedHeight(round(top))

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            smooth(painter)
            for at, box in enumerate(self.boxes):
                draw_rounded(painter, box, self._images[at], 3)
                if at == self.pointed:
                    outline(painter, box.adjusted(1, 1, -1, -1), colour("accent"), 2)

    def item_at(self, point: QPointF) -> int | None:
        return next((at for at, box in enumerate(self.boxes) if box.contains(point)), None)

    def items(self) -> list[int]:
        return list(range(len(self.aligned_images)))

    def follow(self) -> None:
        pointed = self.pointed
        self.setToolTip(
            "" if pointed is None else tip(self.aligned_images[pointed].sample.source.name)
        )

    def open(self) -> None:
        self.opened.emit(self.aligned_images[self.pointed].sample)
