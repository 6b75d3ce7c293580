"""Arrays and descriptors on a painter."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from classifire.views.kit.theme import colour
from llmm_core.inspection.glyphs import Glyph, Look

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter

_FORMATS = {
    1: QImage.Format.Format_Grayscale8,
    3: QImage.Format.Format_RGB888,
    4: QImage.Format.Format_RGBA8888,
}


def as_image(pixels: np.ndarray) -> QImage:
    """A copy of grey, RGB or RGBA bytes, in the format that is quickest to draw."""
    pixels = np.ascontiguousarray(pixels)
    height, width, channels = (*pixels.shape, 1)[:3]
    shared = QImage(pixels.data, width, height, pixels.strides[0], _FORMATS[channels])
    return shared.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def as_grey_image(pixels: np.ndarray) -> QImage:
    plain = as_image(pixels)
    return plain.convertToFormat(QImage.Format.Format_Grayscale8).convertToFormat(plain.format())


class PhotoCache:
    """Converts the photo in view only once, however often its overlays change."""

    def __init__(self) -> None:
        self._pixels: np.ndarray | None = None
        self.coloured = self.grey = QImage()

    def take(self, pixels: np.ndarray) -> None:
        if pixels is not self._pixels:
            self._pixels, self.coloured, self.grey = pixels, as_image(pixels), as_grey_image(pixels)


def smooth(painter: QPainter) -> None:
    painter.setRenderHints(
        QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
    )


def fitted(size: QSize | QSizeF, room: QRectF) -> QRectF:
    """The largest rectangle of the shape of `size` in the middle of `room`."""
    frame = QRectF(QPointF(), QSizeF(size).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
    frame.moveCenter(room.center())
    return frame


def fill(painter: QPainter, box: QRectF, paint: QColor, radius: float = 3) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(paint)
    painter.drawRoundedRect(box, radius, radius)


def outline(painter: QPainter, box: QRectF, ink: QColor, width: float, radius: float = 3) -> None:
    painter.setPen(QPen(ink, width))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(box, radius, radius)


def write(
    painter: QPainter, box: QRectF, text: str, ink: str | QColor, align: Qt.AlignmentFlag = LEFT
) -> None:
    """One line. If it does not fit its middle goes, since names often differ only at their ends."""
    painter.setPen(colour(ink) if isinstance(ink, str) else ink)
    room = math.ceil(box.width()) + 1
    painter.drawText(
        box, align, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, room)
    )


def draw_rounded(painter: QPainter, box: QRectF, image: QImage, radius: float = 4) -> None:
    """Fill `box` with the middle of `image`."""
    zoom = min(image.width() / box.width(), image.height() / box.height())
    source = QRectF(0, 0, box.width() * zoom, box.height() * zoom)
    source.moveCenter(QRectF(image.rect()).center())
    shape = QPainterPath()
    shape.addRoundedRect(box, radius, radius)
    painter.save()
    painter.setClipPath(shape, Qt.ClipOperation.IntersectClip)
    painter.drawImage(box, image, source)
    painter.restore()


def draw_glyph(painter: QPainter, box: QRectF, glyph: Glyph) -> None:
    """Pixels stay square, so that one sees what the model sees."""
    painter.save()
    if glyph.look is Look.PIXELS:
        enlarged = box.width() > 2 * len(glyph.values)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not enlarged)
        draw_rounded(painter, box, as_image(glyph.values))
    else:
        fill(painter, box, colour("stage"), 4)
        (_draw_stars if glyph.look is Look.STARS else _draw_bars)(painter, box, glyph.values)
    painter.restore()


def _draw_stars(painter: QPainter, box: QRectF, strengths: np.ndarray) -> None:
    cell = box.width() / len(strengths)
    rays: dict[bool, list[QLineF]] = {True: [], False: []}
    for (down, across, turn), strength in np.ndenumerate(strengths):
        centre = box.topLeft() + QPointF(across + 0.5, down + 0.5) * cell
        ray = QLineF.fromPolar(0.5 * cell * abs(strength), -45.0 * turn)
        rays[bool(strength >= 0)].append(ray.translated(centre))
    for positive, ink in ((True, "for" if rays[False] else "text"), (False, "against")):
        painter.setPen(QPen(colour(ink), max(1, cell / 18), c=Qt.PenCapStyle.RoundCap))
        painter.drawLines(rays[positive])


def _draw_bars(painter: QPainter, box: QRectF, values: np.ndarray) -> None:
    inner, signed = box.adjusted(4, 4, -4, -4), bool(values.min() < 0)
    base = inner.center().y() if signed else inner.bottom()
    pitch, reach = inner.width() / len(values), base - inner.top()
    for at, value in enumerate(values.tolist()):
        bar = QRectF(inner.left() + at * pitch, base, pitch * 0.85, -value * reach)
        painter.fillRect(bar.normalized(), colour("muted"))
