"""Small square pictures in rows: descriptors, or training patches that lead to their images."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from classifire.views.kit.controls import tip
from classifire.views.kit.keys import ENTER_KEYS, STEP_KEYS
from classifire.views.kit.painting import CENTRE, draw_glyph, outline, smooth, write
from classifire.views.kit.theme import colour, scaled_font
from llmm_core.inspection.glyphs import CONTEXT, Glyph

if TYPE_CHECKING:
    from llmm_core.inspection.bank import Exhibit

_GAP = 4


class Gallery(QWidget):
    """As wide as it is allowed, and as high as that makes it."""

    opened = Signal(object)

    def __init__(self, columns: int) -> None:
        super().__init__(mouseTracking=True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._columns, self._pointed = columns, -1
        self.glyphs: list[Glyph] = []
        self.exhibits: list[Exhibit] = []
        self._captions: list[str] = []

    def present(self, glyphs: Sequence[Glyph], captions: Sequence[str] = ()) -> Gallery:
        self.glyphs, self._captions, self.exhibits = list(glyphs), list(captions), []
        self._fit()
        self.update()
        return self

    def exhibit(self, exhibits: Sequence[Exhibit]) -> Gallery:
        self.present([each.glyph for each in exhibits])
        self.exhibits = list(exhibits)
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
                if self.exhibits:
                    self._dim_context(painter, box, at == self._pointed)
            for at, caption in enumerate(self._captions):
                under = self.box(at).translated(0, self.box(at).height())
                under.setHeight(self.fontMetrics().height() + 2)
                write(painter, under, caption, "muted", CENTRE)

    def _dim_context(self, painter: QPainter, box: QRectF, pointed: bool) -> None:
        rim = box.width() * (1 - 1 / CONTEXT) / 2
        patch, around = box.adjusted(rim, rim, -rim, -rim), QPainterPath()
        around.addRoundedRect(box, 4, 4)
        around.addRect(patch)
        painter.fillPath(around, QColor(0, 0, 0, 0 if pointed else 70))
        outline(painter, patch, QColor(255, 255, 255, 190), 1, 0)
        if pointed:
            outline(painter, box.adjusted(1, 1, -1, -1), colour("accent"), 2, 4)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        under = (at for at in range(len(self.exhibits)) if self.box(at).contains(event.position()))
        self._point(next(under, -1))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        self._open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in STEP_KEYS and self.exhibits:
            self._point((self._pointed + STEP_KEYS[event.key()]) % len(self.exhibits))
        elif event.key() in ENTER_KEYS:
            self._open()
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit()
        elif event.type() in (QEvent.Type.Leave, QEvent.Type.FocusOut, QEvent.Type.FocusIn):
            self._point(0 if event.type() == QEvent.Type.FocusIn and self.exhibits else -1)
        return super().event(event)

    def _point(self, at: int) -> None:
        self._pointed = at
        sample = self.exhibits[at].sample if at >= 0 else None
        self.setToolTip(tip(f"{sample.label}\n{sample.source.name}") if sample else "")
        self.update()

    def _open(self) -> None:
        if 0 <= self._pointed < len(self.exhibits):
            self.opened.emit(self.exhibits[self._pointed])
