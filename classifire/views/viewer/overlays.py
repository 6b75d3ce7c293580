"""What is drawn over a picture. To draw something new, add an `Overlay` in `overlays_for`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF, QTransform

from classifire.views.kit.painting import as_image
from classifire.views.kit.theme import faded, tone_colour
from classifire.workspace.tasks.request import Mode, Tool
from classifire.workspace.viewing.scene import Panel
from llmm_core.inspection.layers import Layer

MOST_COLOURED = 8
OTHER = -1
GREY = QColor(150, 155, 165)
_FEATURES = ("#3fe0ff", "#ffd43b", "#f783ff", "#69f0ae", "#ff922b", "#ffffff", "#91a7ff", "#c0eb75")
_CROWD = 700
_CLEAR_SIDE = 28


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
class Heat:
    image: QImage

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        painter.drawImage(to_screen.mapRect(QRectF(self.image.rect())), self.image)


class Shade:
    """Dims the picture, so that bright colours show on its whites too."""

    def paint(self, painter: QPainter, _to_screen: QTransform) -> None:
        painter.fillRect(painter.clipBoundingRect(), QColor(0, 0, 0, 56))


def feature_colour(feature: int) -> QColor:
    return QColor(_FEATURES[feature])


def class_colour(index: int) -> QColor:
    """Of a class's boxes: bright, since they lie on a photograph."""
    return feature_colour(index % len(_FEATURES))


def density_groups(panel: Panel, layer: Layer) -> dict[int, tuple[QColor, np.ndarray]]:
    """The colour and the rows of each of the commonest densities, and of the rest as `OTHER`."""
    assert panel.reading is not None
    tones = panel.reading.tones[layer.feature]
    rows = layer.rows[~panel.reading.erased[layer.rows]]
    densities = panel.reading.densities[rows]
    counts = np.bincount(densities, minlength=len(tones))
    top = np.sort(np.argsort(-counts, kind="stable")[:MOST_COLOURED]).tolist()
    groups = {at: (tone_colour(float(tones[at])), rows[densities == at]) for at in top}
    if len(rest := rows[~np.isin(densities, top)]):
        groups[OTHER] = GREY, rest
    return groups


def overlays_for(
    panel: Panel, mode: Mode | Tool, layers: Sequence[Layer], lifted: int | None = None
) -> list[Overlay]:
    """`lifted` is the density that stands out, if any."""
    reading, drawn = panel.reading, list[Overlay]([Shade()] if layers else [])
    if reading and reading.heat is not None:
        return [Heat(as_image(reading.heat))]
    crowded = sum(len(layer.rows) for layer in layers) > _CROWD
    width, filling = (1, 0.03) if crowded else (1.4, 0.06)
    for layer in layers:
        if mode is Mode.POINTS or reading is None:
            places, ink = panel.places[layer.rows], feature_colour(layer.feature)
            if layer.pitch and layer.size and layer.size > 1.2 * layer.pitch[0]:
                middle = np.abs(places[:, :2] - places[:, :2].mean(0)).sum(1).argmin()
                drawn += [Tiles(places, layer.pitch, ink, 0.22), Squares(places[[middle]], ink)]
            else:
                drawn.append(Squares(places, ink, filling * _smallness(panel, places), width))
            continue
        groups = density_groups(panel, layer)
        for density in sorted(groups, key=lambda at: (at == lifted, at != OTHER)):
            (ink, rows), strength = groups[density], 1 if lifted in (None, density) else 0.12
            places = panel.places[rows]
            if layer.pitch:
                opacity = (0.3 if density == OTHER and lifted is None else 0.8) * strength
                drawn.append(Tiles(places, layer.pitch, faded(ink, opacity)))
            else:
                shade = filling * (4 if lifted == density else strength) * _smallness(panel, places)
                drawn.append(Squares(places, faded(ink, strength), shade, width))
    return drawn


def _smallness(panel: Panel, places: np.ndarray) -> float:
    """0 where patches are so large that filling them would hide the picture, and otherwise 1."""
    return float(np.square(places[:, 2]).sum() < 3 * panel.picture.width * panel.picture.height)
