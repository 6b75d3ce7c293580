"""How a large tile shows who has labelled it: a band for the user, and a pill for the model."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from classifire.views.browser.image_tiles import Tile, TileModel, TilePainter
from classifire.views.browser.thumbnails import Thumbnails
from classifire.views.kit.painting import RIGHT, fill, outline, write
from classifire.views.kit.theme import colour, scaled_font, series_colour

_WHITE, _BLACK, _SMOKE = QColor("white"), QColor("black"), QColor(0, 0, 0, 175)
_DOUBT = QColor("#ffd43b")
#: Black reads better than white on a colour whose grey is lighter than this.
_LIGHT = 135
#: The series colour of each number key. The evidence's blue and orange come late, and grey, which
#: looks like no class, comes last.
_KEY_SERIES = (2, 6, 3, 4, 1, 0, 5, 7)


class Standing(Enum):
    GIVEN = auto()
    SURE = auto()
    UNSURE = auto()


class Caption(NamedTuple):
    text: str
    standing: Standing
    #: The class's place among the number keys, which gives its colour.
    key: int | None = None
    figure: str = ""
    #: For the tooltip.
    note: str = ""
    #: A place to ring, in shares of the image's width and height.
    spot: tuple[float, float] | None = None
    #: A colour of the theme, in the place of the key's.
    ink: str = ""

    @property
    def colour(self) -> QColor:
        return class_ink(self.key, self.ink)


def class_ink(key: int | None, ink: str = "") -> QColor:
    """The colour of a class's number key, unless `ink` names one of the theme."""
    if ink or key is None:
        return colour(ink or "faint")
    return series_colour(_KEY_SERIES[key % len(_KEY_SERIES)])


def ink_on(ground: QColor) -> QColor:
    grey = 0.3 * ground.red() + 0.59 * ground.green() + 0.11 * ground.blue()
    return _BLACK if grey > _LIGHT else _WHITE


class CaptionPainter(TilePainter):
    def __init__(
        self, model: TileModel, thumbnails: Thumbnails, caption: Callable[[Any], Caption | None]
    ) -> None:
        super().__init__(model, thumbnails)
        self._caption = caption

    def _paint_heading(self, painter: QPainter, box: QRectF, name: str, count: int) -> None:
        plain, box = painter.font(), box.adjusted(4, 3, -4, 0)
        painter.setFont(scaled_font(plain, bold=True))
        width = min(painter.fontMetrics().horizontalAdvance(name), box.width() - 60)
        write(painter, QRectF(box.left(), box.top(), width, box.height()), name, "text")
        painter.setFont(plain)
        write(painter, box.adjusted(width + 10, 0, 0, 0), f"{count:,}", "muted")

    def _paint_tile(self, painter: QPainter, box: QRectF, tile: Tile, chosen: bool) -> None:
        if chosen:
            fill(painter, box.adjusted(-1, -1, 1, 1), colour("accent"), 8)
            fill(painter, box.adjusted(2.5, 2.5, -2.5, -2.5), colour("panel"), 6)
            box = box.adjusted(4, 4, -4, -4)
        self._thumbnails.draw(painter, box, tile.source)
        caption = self._caption(tile)
        if caption and caption.spot and (image := self._thumbnails.get(tile.source)):
            _paint_spot(painter, box, image, *caption.spot)
        if caption and caption.text:
            given = caption.standing is Standing.GIVEN
            painter.setFont(scaled_font(painter.font(), 1.1, bold=given))
            (_paint_band if given else _paint_pill)(painter, box, caption)


def _paint_spot(painter: QPainter, box: QRectF, image: QImage, x: float, y: float) -> None:
    """The tile shows the middle of `image`. A place beyond that is ringed at the tile's edge."""
    size = image.size().toSizeF().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatioByExpanding)
    radius = box.height() / 8
    across, down = box.width() / 2 - radius, box.height() / 2 - radius
    ring = QRectF(0, 0, 2 * radius, 2 * radius)
    ring.moveCenter(box.center())
    ring.translate(
        min(max((x - 0.5) * size.width(), -across), across),
        min(max((y - 0.5) * size.height(), -down), down),
    )
    outline(painter, ring, _SMOKE, 4, radius)
    outline(painter, ring, _WHITE, 2, radius)


def _paint_band(painter: QPainter, box: QRectF, caption: Caption) -> None:
    ground, height = caption.colour, painter.fontMetrics().height() + 6
    band = QRectF(box.left(), box.bottom() - height, box.width(), height)
    fill(painter, band, ground, 5)
    painter.fillRect(band.adjusted(0, 0, 0, -6), ground)
    outline(painter, box.adjusted(1, 1, -1, -1), ground, 2, 4)
    write(painter, band.adjusted(6, 0, -4, 0), f"✓ {caption.text}", ink_on(ground))


def _paint_pill(painter: QPainter, box: QRectF, caption: Caption) -> None:
    """A sure one has a full dot. An unsure one has a ring and a question mark, in yellow."""
    sure, metrics = caption.standing is Standing.SURE, painter.fontMetrics()
    text, height = caption.text + "?" * (not sure), metrics.height() + 2
    room = box.width() - 8 - height - 6
    words = min(room, metrics.horizontalAdvance(text))
    figure = metrics.horizontalAdvance(f" {caption.figure}") if caption.figure else 0
    figure = figure if words + figure <= room else 0
    pill = QRectF(box.left() + 4, box.bottom() - height - 4, height + words + figure + 6, height)
    fill(painter, pill, _SMOKE, height / 2)
    dot = QRectF(pill.left(), pill.top(), height, height).adjusted(4, 4, -4, -4)
    if sure:
        fill(painter, dot, caption.colour, dot.height() / 2)
    else:
        outline(painter, dot.adjusted(1, 1, -1, -1), caption.colour, 2, dot.height() / 2)
    line = pill.adjusted(height, 0, -6, 0)
    write(painter, line.adjusted(0, 0, -figure, 0), text, _WHITE if sure else _DOUBT)
    if figure:
        write(painter, line, caption.figure, QColor(Qt.GlobalColor.lightGray), RIGHT)
