"""Small square pictures in rows: descriptors, or training patches that lead to their images."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from classifire.views.kit.controls import tip
from classifire.views.kit.painting import CENTRE, draw_glyph, outline, smooth, write
from classifire.views.kit.pointing import Pointing
from classifire.views.kit.theme import colour, scaled_font
from llmm_core.inspection.glyphs import Glyph

if TYPE_CHECKING:
    from llmm_core.inspection.bank import TrainingPatch

_GAP = 4


class Gallery(Pointing):
    """As wide as it is allowed, and as high as that makes it."""

    opened = Signal(object)

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._columns = columns
        self.glyphs: list[Glyph] = []
        self.training_patches: list[TrainingPatch] = []
        self._captions: list[str] = []

    def present(self, glyphs: Sequence[Glyph], captions: Sequence[str] = ()) -> Gallery:
        self.glyphs, self._captions, self.training_patches = list(glyphs), list(captions), []
        self._fit()
        self.update()
        return self

    def training_patch(self, training_patches: Sequence[TrainingPatch]) -> Gallery:
        self.present([each.glyph for each in training_patches])
        self.training_patches = list(training_patches)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        return self

    def sizeHint(self) -> QSize:
        return QSize(40 * self._columns, self.minimumHeight())

    def box(self, at: int) -> QRectF:
        pitch = (self.width() + _GAP) / self._columns
        down, across = divmod(at, self._columns)
        return QRectF(across * pitch, down * pitch, pitch - _GAP, pitch - _GAP)

    def _fit(self) -> None:
        caption = self.fontMetrics().height() + 2 if self._captions else 0
        last = self.box(len(self.glyphs) - 1)
        self.setFixedHeight(round(last.bottom()) + caption + 1 if self.glyphs else 0)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            smooth(painter)
            painter.setFont(scaled_font(self.font(), 0.88))
            for at, glyph in enumerate(self.glyphs):
                draw_glyph(painter, box := self.box(at), glyph)
                if self.training_patches:
                    self._dim_context(
                        painter, box, self.training_patches[at].extent, at == self.pointed
                    )
            for at, caption in enumerate(self._captions):
                under = self.box(at).translated(0, self.box(at).height())
                under.setHeight(self.fontMetrics().height() + 2)
                write(painter, under, caption, "muted", CENTRE)

    def _dim_context(self, painter: QPainter, box: QRectF, extent: float, pointed: bool) -> None:
        rim = box.width() * (1 - extent) / 2
        patch, around = box.adjusted(rim, rim, -rim, -rim), QPainterPath()
        around.addRoundedRect(box, 4, 4)
        around.addRect(patch)
        painter.fillPath(around, QColor(0, 0, 0, 0 if pointed else 30))
        outline(painter, patch.adjusted(-1, -1, 1, 1), QColor(0, 0, 0, 130), 1, 0)
        outline(painter, patch, QColor(255, 255, 255, 220), 1, 0)
        if pointed:
            outline(painter, box.adjusted(1, 1, -1, -1), colour("accent"), 2, 4)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._fit()

    def item_at(self, point: QPointF) -> int | None:
        return next((at for at in self.items() if self.box(at).contains(point)), None)

    def items(self) -> list[int]:
        return list(range(len(self.training_patches)))

    def follow(self) -> None:
        sample = None if self.pointed is None else self.training_patches[self.pointed].sample
        self.setToolTip(tip(f"{sample.label}\n{sample.source.name}") if sample else "")

    def open(self) -> None:
        if self.pointed < len(self.training_patches):
            self.opened.emit(self.training_patches[self.pointed])
