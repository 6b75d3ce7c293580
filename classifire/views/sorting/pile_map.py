"""All images as dots, coloured by class. A loop drawn around some selects them in the grid."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QPolygonF,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from classifire.views.kit.controls import breakable, column, holding, label
from classifire.views.kit.painting import CENTRE, fill, smooth, write
from classifire.views.kit.panes import Empty, Lazy, split, stack
from classifire.views.kit.theme import colour
from classifire.views.sorting.preview import Preview
from classifire.views.sorting.tiles import class_ink, ink_on
from classifire.workspace.session import Session
from llmm_core.progress import Work
from llmm_core.wording import chance

if TYPE_CHECKING:
    from classifire.workspace.sorting.learned import Learned
    from llmm_core.labelling.pile import Pile

_MARGIN, _REACH, _MOST_ZOOM = 24, 14, 30
#: More dots than this are small squares, which are quick to draw.
_ROUND_DOTS = 4000
_MOST_NAMES = 40
_KEY = (
    "Point at a dot to see its image. Large dots have a label, and small ones only a suggestion. "
    "Zoom with the mouse wheel."
)


def inside(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """(points,): whether the loop through the (corners, 2) winds around each."""
    x, y = points.T
    turns = np.zeros(len(points), int)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, -1, 0), strict=True):
        side = (x1 - x0) * (y - y0) - (x - x0) * (y1 - y0)
        turns += ((y0 <= y) & (y < y1) & (side > 0)).view(np.int8)
        turns -= ((y1 <= y) & (y < y0) & (side < 0)).view(np.int8)
    return turns != 0


class MapDots(QWidget):
    hovered = Signal(int)
    #: The rows within a loop, or the one that was clicked.
    lassoed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("A map of all images")
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.CrossCursor)
        #: From 0 to 1; the number key of each one's class, or −1; and whether that was given.
        self._places, self.keys, self.given = np.zeros((0, 2)), np.zeros(0, int), np.zeros(0, bool)
        self._names: tuple[str, ...] = ()
        self._zoom, self._corner = 1.0, np.zeros(2)
        self._loop: list[QPointF] = []
        self._under: int | None = None
        self._picture: QPixmap | None = None

    def place(self, places: np.ndarray) -> None:
        self._places, self._under, self._zoom, self._corner = places, None, 1.0, np.zeros(2)
        self.tint(np.full(len(places), -1), np.zeros(len(places), bool), ())

    def tint(self, keys: np.ndarray, given: np.ndarray, names: tuple[str, ...]) -> None:
        self.keys, self.given, self._names = keys, given, names
        self._redraw()

    @property
    def on_screen(self) -> np.ndarray:
        return _MARGIN + (self._places - self._corner) * self._zoom * self._room

    @property
    def _room(self) -> np.ndarray:
        return np.maximum(np.array([self.width(), self.height()]) - 2 * _MARGIN, 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._loop = [event.position()] if event.button() == Qt.MouseButton.LeftButton else []
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._loop:
            if (event.position() - self._loop[-1]).manhattanLength() > 4:
                self._loop.append(event.position())
        elif (near := self._nearest(event.position())) not in (None, self._under):
            self._under = near
            self.hovered.emit(near)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        loop, self._loop, rows = self._loop, [], []
        if len(loop) > 2:
            corners = np.array([(point.x(), point.y()) for point in loop])
            rows = np.flatnonzero(inside(self.on_screen, corners)).tolist()
        elif loop and (near := self._nearest(event.position())) is not None:
            rows = [near]
        self.update()
        if rows:
            self.lassoed.emit(rows)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The place under the pointer stays there."""
        at = (np.array([event.position().x(), event.position().y()]) - _MARGIN) / self._room
        zoom = float(np.clip(self._zoom * 1.002 ** event.angleDelta().y(), 1, _MOST_ZOOM))
        self._corner = (self._corner + at / self._zoom - at / zoom).clip(0, 1 - 1 / zoom)
        self._zoom = zoom
        self._redraw()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._redraw()

    def paintEvent(self, _event: QPaintEvent) -> None:
        self._picture = self._picture or self._drawn()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            smooth(painter)
            painter.setPen(QPen(colour("text"), 2))
            if self._under is not None:
                painter.drawEllipse(QPointF(*self.on_screen[self._under].tolist()), 9, 9)
            (shade := colour("accent").toRgb()).setAlpha(50)
            painter.setPen(QPen(colour("accent"), 2))
            painter.setBrush(shade)
            painter.drawPolygon(QPolygonF(self._loop), Qt.FillRule.WindingFill)

    def _redraw(self) -> None:
        self._picture = None
        self.update()

    def _nearest(self, point: QPointF) -> int | None:
        gaps = np.hypot(*(self.on_screen - [point.x(), point.y()]).T)
        return int(gaps.argmin()) if gaps.min(initial=_REACH) < _REACH else None

    def _drawn(self) -> QPixmap:
        """Without a ground, so that it suits the light and the dark theme."""
        picture, places = QPixmap(self.size() * self.devicePixelRatioF()), self.on_screen
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        picture.fill(Qt.GlobalColor.transparent)
        few = len(places) <= _ROUND_DOTS
        small = float(np.clip(200 * self._zoom / max(1, len(places)) ** 0.5, 2, 7))
        cap = Qt.PenCapStyle.RoundCap if few else Qt.PenCapStyle.SquareCap
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, few)
            for given, width in ((False, small), (True, 1.8 * small)):
                for key in np.unique(self.keys[self.given == given]).tolist():
                    painter.setPen(QPen(class_ink(key if key >= 0 else None), width, c=cap))
                    x, y = places[(self.keys == key) & (self.given == given)].T.copy()
                    painter.drawPointsNp(x, y)
            smooth(painter)
            for key, name in enumerate(self._names[:_MOST_NAMES]):
                if len(own := places[self.keys == key]):
                    self._write_name(painter, own, key, name)
        return picture

    def _write_name(self, painter: QPainter, dots: np.ndarray, key: int, name: str) -> None:
        """Over the dot nearest to the middle of its class. Colours alone would not tell many."""
        x, y = dots[np.hypot(*(dots - np.median(dots, 0)).T).argmin()].tolist()
        metrics = self.fontMetrics()
        box = QRectF(0, 0, min(metrics.horizontalAdvance(name), 160) + 12, metrics.height() + 2)
        box.moveCenter(QPointF(x, y - box.height()))
        if self.rect().contains(round(x), round(y)):
            box.moveTopLeft(
                QPointF(min(max(0, box.left()), self.width() - box.width()), max(0, box.top()))
            )
            painter.setFont(self.font())
            fill(painter, box.adjusted(-1, -1, 1, 1), colour("panel"), 6)
            fill(painter, box, class_ink(key), 5)
            write(painter, box, name, ink_on(class_ink(key)), CENTRE)


class MapPane(Lazy):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._sorter, self._answers, self._lane = (
            session.sorter,
            session.answers,
            session.new_lane(),
        )
        #: The pile that is being laid out, and what was last learned of the one in view.
        self._asked: Pile | None = None
        self._learned: Learned | None = None
        self.dots, self.preview, self.words = MapDots(), Preview(session), label(wrap=True)
        self._empty = Empty()
        side = column((self.preview, 1), self.words, label(_KEY, "caption", wrap=True), margins=10)
        self._pages = stack(self._empty, split(self.dots, holding(side), 0.24))
        self.setLayout(column(self._pages))
        self._lane.failed.connect(session.workspace.complain)
        self._sorter.changed.connect(self.invalidate)
        self._sorter.restarted.connect(self._forget)
        self.dots.hovered.connect(self._look_at)
        self.dots.lassoed.connect(self._pick)

    def refresh(self) -> None:
        learned, waiting = (
            self._sorter.learned,
            ("There is no map yet", "Click Groups, and let it analyse the images first."),
        )
        self._empty.say(*("Drawing the map…", "") if learned or self._sorter.jobs.busy else waiting)
        if learned is None:
            return
        # While images are being described, the first map stays until all are.
        if learned.pile is not self._asked and (self._sorter.whole or self._asked is None):
            self._asked = learned.pile
            self._lane.submit("map", partial(_laid_out, learned.pile), partial(self._take, learned))
        if self._learned and learned.pile is self._learned.pile:
            self._tint(learned)

    def _take(self, learned: Learned, places: np.ndarray) -> None:
        self.dots.place(places)
        self._tint(learned)
        self._pages.setCurrentIndex(1)
        self.invalidate()

    def _tint(self, learned: Learned) -> None:
        self._learned, found, keyed = learned, learned.suggestions, self._answers.keyed
        keys = np.array([*(keyed.index(n) if n in keyed else -1 for n in found.classes), -1])
        suggested = found.suggested if learned.suggesting else found.given
        given = found.given >= 0
        self.dots.tint(keys[np.where(given, found.given, suggested)], given, keyed)

    def _look_at(self, row: int) -> None:
        if (learned := self._learned) is None:
            return
        found, file = learned.suggestions, learned.pile.samples[row].source
        if suggestion := learned.suggestion(file):
            self.preview.show_image(file, partial(found.reason, row))
            words = f"Suggested: {suggestion.label}, {chance(suggestion.confidence)}"
        else:
            self.preview.show_image(file)
            words = f"Labelled {found.classes[found.given[row]]}" if found.given[row] >= 0 else ""
        self.words.setText(breakable(words))

    def _pick(self, rows: list[int]) -> None:
        """The pile may have grown since the map was drawn."""
        if self._learned and (now := self._sorter.learned):
            samples = self._learned.pile.samples
            self._sorter.pick("From the map", [now.rows[samples[row].source] for row in rows])

    def _forget(self) -> None:
        self._lane.clear()
        self._asked = self._learned = None
        self._pages.setCurrentIndex(0)
        self.preview.show_image(None)


def _laid_out(pile: Pile) -> Work[np.ndarray]:
    from llmm_core.labelling.layout import lay_out

    return lay_out(pile)
