"""What is drawn over a picture. To draw something new, add an `Overlay` in `overlays_for`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF, QTransform

from classifire.views.kit.painting import CENTRE, as_image, fill, write
from classifire.views.kit.theme import faded, scaled_font
from classifire.workspace.tasks.request import Mode, Tool
from classifire.workspace.viewing.judgement import Judgement
from classifire.workspace.viewing.scene import Panel
from llmm_core.inspection.layers import PatchLayer

_FEATURES = ("#3fe0ff", "#ffd43b", "#f783ff", "#69f0ae", "#ff922b", "#ffffff", "#91a7ff", "#c0eb75")
_CROWD = 700
_CLEAR_SIDE = 28
#: A patch gets the large dot if it says more for the class than patches do on average.
_SMALL_DOT, _LARGE_DOT = 3, 5.5
_CROSS_ARM = 3.5
#: In lines of text: a smaller picture has no room for the names of its regions.
_ROOM_FOR_NAMES = 12


class Overlay(Protocol):
    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        """`to_screen` maps the picture, whose top left corner is (0, 0), to the painter."""


def squares(places: np.ndarray, to_screen: QTransform) -> tuple[list[QRectF], list[QPolygonF]]:
    """The upright patches and the turned ones, on the screen."""
    scale = np.array([to_screen.m11(), to_screen.m22()])
    centres = (places[:, :2] + 0.5) * scale + (to_screen.dx(), to_screen.dy())
    upright, sides = places[:, 3] == 0, places[:, 2:3] * scale
    boxes = np.hstack([centres - sides / 2, sides])[upright].round()
    turns = np.exp(1j * np.radians(places[~upright, 3:])) * places[~upright, 2:3] / 2
    # From the centre along the patch's direction, and then around it.
    path = turns * np.array([1, 1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j, 1, 0])
    corners = np.stack([path.real, path.imag], -1) * scale + centres[~upright, None]
    return (
        [QRectF(*box) for box in boxes.tolist()],
        [QPolygonF([QPointF(*point) for point in shape]) for shape in corners.tolist()],
    )


@dataclass(frozen=True, eq=False)
class Squares:
    """Patches at their true size and angle."""

    places: np.ndarray
    ink: QColor
    filling: float = 0.16
    width: float = 1.6

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        boxes, shapes = squares(self.places, to_screen)
        painter.setPen(QPen(self.ink, self.width, j=Qt.PenJoinStyle.MiterJoin))
        painter.setBrush(faded(self.ink, self.filling) if self.filling else Qt.BrushStyle.NoBrush)
        # Smoothing thousands of outlines takes ten times as long.
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, self.width > 1)
        painter.drawRects(boxes)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for shape in shapes:
            # A few large squares would otherwise cross out all the small ones.
            side = shape.boundingRect().width() / to_screen.m11()
            painter.setOpacity(1 if len(shapes) == 1 else min(1, max(0.2, _CLEAR_SIDE / side)))
            painter.drawPolygon(shape)


@dataclass(frozen=True, eq=False)
class Tiles:
    """The patches of a lattice overlap many times, so each is drawn as its own cell."""

    places: np.ndarray
    pitch: tuple[float, float]
    ink: QColor
    share: float = 0.66

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        scale = np.array([to_screen.m11(), to_screen.m22()])
        sides = np.broadcast_to(scale * self.pitch * self.share, (len(self.places), 2))
        corners = (self.places[:, :2] + 0.5) * scale + (to_screen.dx(), to_screen.dy()) - sides / 2
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self.ink)
        for box in np.hstack([corners, sides]).tolist():
            painter.drawRoundedRect(QRectF(*box), box[2] / 4, box[2] / 4)


@dataclass(frozen=True, eq=False)
class Wash:
    """Colours that are stretched over the whole picture."""

    image: QImage
    picture: QRectF

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        painter.drawImage(to_screen.mapRect(self.picture), self.image)


@dataclass(frozen=True, eq=False)
class Dots:
    """The centres of scattered patches."""

    places: np.ndarray
    ink: QColor
    width: float

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        centres = to_screen.map(
            QPolygonF([QPointF(*at) for at in (self.places[:, :2] + 0.5).tolist()])
        )
        rim = QColor(0, 0, 0, self.ink.alpha() // 3)
        for ink, width in ((rim, self.width + 1.5), (self.ink, self.width)):
            painter.setPen(QPen(ink, width, c=Qt.PenCapStyle.RoundCap))
            painter.drawPoints(centres)


@dataclass(frozen=True, eq=False)
class Crosses:
    """The centres of erased patches."""

    places: np.ndarray

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        scale, shift = (to_screen.m11(), to_screen.m22()), (to_screen.dx(), to_screen.dy())
        centres = (self.places[:, :2] + 0.5) * scale + shift
        # Dense patches would otherwise hide the picture under their crosses.
        centres = centres[np.unique(centres // (3 * _CROSS_ARM), axis=0, return_index=True)[1]]
        arms = _CROSS_ARM * np.array([[-1, -1, 1, 1], [-1, 1, 1, -1]])
        lines = [QLineF(*ends) for ends in np.vstack(np.tile(centres, 2)[:, None] + arms).tolist()]
        for ink, width in ((QColor(0, 0, 0, 170), 3.2), (QColor("white"), 1.4)):
            painter.setPen(QPen(ink, width, c=Qt.PenCapStyle.RoundCap))
            painter.drawLines(lines)


@dataclass(frozen=True, eq=False)
class Names:
    """Words on the regions, which then need no colour to be told apart."""

    spots: list[tuple[str, QPointF]]
    picture: QRectF

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        painter.setFont(scaled_font(painter.font(), 0.85, bold=True))
        frame, line = to_screen.mapRect(self.picture), painter.fontMetrics().height()
        if max(frame.width(), frame.height()) < _ROOM_FOR_NAMES * line:
            return
        for text, spot in self.spots:
            draw_tag(painter, text, to_screen.map(spot), frame, 0.45)


def draw_tag(painter: QPainter, text: str, centre: QPointF, room: QRectF, opacity: float) -> None:
    """White words on a dark ground, moved to lie within `room`."""
    metrics = painter.fontMetrics()
    width, height = metrics.horizontalAdvance(text) + 9, metrics.height() + 1
    left = max(room.left(), min(centre.x() - width / 2, room.right() - width))
    top = max(room.top(), min(centre.y() - height / 2, room.bottom() - height))
    fill(painter, box := QRectF(left, top, width, height), faded(QColor("black"), opacity), 5)
    write(painter, box, text, QColor("white"), CENTRE)


class Shade:
    """Dims the picture, so that bright colours show on its whites too."""

    def paint(self, painter: QPainter, _to_screen: QTransform) -> None:
        painter.fillRect(painter.clipBoundingRect(), QColor(0, 0, 0, 56))


def feature_colour(feature: int) -> QColor:
    return QColor(_FEATURES[feature])


def class_colour(index: int) -> QColor:
    """Of a class's boxes: bright, since they lie on a photograph."""
    return feature_colour(index % len(_FEATURES))


def overlays_for(
    panel: Panel, mode: Mode | Tool, layers: Sequence[PatchLayer], lifted: int | None = None
) -> list[Overlay]:
    """`lifted` is the density that stands out, if any."""
    judgement, drawn = panel.judgement, list[Overlay]([Shade()] if layers else [])
    if judgement and judgement.heat is not None:
        return [Wash(as_image(judgement.heat), _whole(panel)), *erased_marks(panel, judgement)]
    if judgement and mode is not Mode.POINTS:
        return _alignment(panel, judgement, layers, lifted) + erased_marks(panel, judgement)
    crowded = sum(len(layer.rows) for layer in layers) > _CROWD
    width, filling = (1, 0.03) if crowded else (1.4, 0.06)
    for layer in layers:
        places, ink = panel.places[layer.rows], feature_colour(layer.feature)
        if layer.pitch and layer.size and layer.size > 1.2 * layer.pitch[0]:
            middle = np.abs(places[:, :2] - places[:, :2].mean(0)).sum(1).argmin()
            drawn += [Tiles(places, layer.pitch, ink, 0.22), Squares(places[[middle]], ink)]
        else:
            drawn.append(Squares(places, ink, filling * _smallness(panel, places), width))
    return drawn


def _alignment(
    panel: Panel, judgement: Judgement, layers: Sequence[PatchLayer], lifted: int | None
) -> list[Overlay]:
    regions, picture = judgement.regions, _whole(panel)
    legend, drawn = regions.legend, list[Overlay]()
    drawn.append(Wash(as_image(regions.tint(lifted).colours), picture))
    for layer in (layer for layer in layers if not layer.pitch and len(layer.rows) <= _CROWD):
        # Scattered patches leave gaps, so each also shows where it is, with or without a say.
        rows = layer.rows[~judgement.erased[layer.rows]]
        loud = judgement.evidence[rows] > np.abs(judgement.evidence[rows]).sum() / max(1, len(rows))
        for density in np.unique(judgement.densities[rows]).tolist():
            ink = faded(QColor(*legend.ink(density).rgb), 1 if lifted in (None, density) else 0.15)
            own = judgement.densities[rows] == density
            drawn.append(Dots(panel.places[rows[own & ~loud]], ink, _SMALL_DOT))
            drawn.append(Dots(panel.places[rows[own & loud]], ink, _LARGE_DOT))
    spots = [
        (legend.short_name(density), QPointF(x * picture.width(), y * picture.height()))
        for density, x, y in regions.spots()
        if lifted in (None, density)
    ]
    return [*drawn, Names(spots, picture)]


def erased_marks(panel: Panel, judgement: Judgement) -> list[Overlay]:
    return [Crosses(panel.places[judgement.erased])] if judgement.erased.any() else []


def _whole(panel: Panel) -> QRectF:
    return QRectF(0, 0, panel.picture.width, panel.picture.height)


def _smallness(panel: Panel, places: np.ndarray) -> float:
    """0 where patches are so large that filling them would hide the picture, and otherwise 1."""
    return float(np.square(places[:, 2]).sum() < 3 * panel.picture.width * panel.picture.height)
