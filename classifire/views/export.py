"""Views as figures, and the replay as an animation."""

from collections.abc import Collection
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QBuffer, QObject, QPoint, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from classifire.views.kit.posing import FigureSize, posed
from classifire.views.kit.staging import CURVES
from classifire.views.kit.strokes import thickened
from classifire.views.kit.svg import svg_of
from classifire.views.kit.theme import colour
from classifire.views.kit.waiting import once
from classifire.workspace.session import Session
from classifire.workspace.training.replay import Replay
from llmm_core.atomic import replacing
from llmm_core.progress import Progress, Work

_MOST_FRAMES = 48
#: The frames of a GIF wait in memory, so there are fewer of a very large one.
_MOST_PIXELS = 120_000_000
_FRAME_MILLISECONDS, _EVENT_MILLISECONDS, _LAST_MILLISECONDS = 120, 800, 2000


def figure_image(view: QWidget, size: FigureSize, kept: Collection[str] = ()) -> QImage:
    with posed(view, size, kept):
        pixels, sheet = _sheet(view, size)
        image, zoom = QImage(pixels, QImage.Format.Format_RGB32), pixels.width() / sheet.width()
        image.setDevicePixelRatio(zoom)
        image.fill(colour("panel"))
        with thickened(view, zoom):
            view.render(image, -sheet.topLeft().toPoint())
    image.setDevicePixelRatio(1)
    return image


def figure_svg(view: QWidget, size: FigureSize, kept: Collection[str] = ()) -> bytes:
    with posed(view, size, kept), thickened(view, 1):
        return svg_of(view, *_sheet(view, size), colour("panel"))


def _sheet(view: QWidget, size: FigureSize) -> tuple[QSize, QRectF]:
    """The figure's pixels, and what they cover in the view's own points: it lies in the middle."""
    pixels = QSize(size.width, size.height or round(size.width * view.height() / view.width()))
    cover = Qt.AspectRatioMode.KeepAspectRatioByExpanding
    sheet = QRectF(QPoint(), QSizeF(pixels).scaled(QSizeF(view.size()), cover))
    sheet.moveCenter(QRectF(view.rect()).center())
    return pixels, sheet


def png_bytes(image: QImage) -> bytes:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


class Recorder(QObject):
    """Replays the training in the window, takes a frame at each step, and writes a GIF."""

    def __init__(
        self, session: Session, replay: Replay, view: QWidget, size: FigureSize, path: Path
    ) -> None:
        super().__init__(view)
        self._session, self._replay, self._view = session, replay, view
        self._size, self._path = size, path
        self._history = history = replay.history
        steps = history.steps() if history else []
        most = max(2, min(_MOST_FRAMES, round(_MOST_PIXELS * size.shape / size.width**2)))
        # Most happens early, so the frames thin out as the training goes on.
        spread = {round(len(steps) ** (at / most)) - 1 for at in range(most + 1)}
        self._waiting = [s for at, s in enumerate(steps) if s.event or at in spread]
        self._frames: list[tuple[QImage, int]] = []

    def record(self) -> None:
        workspace = self._session.workspace
        if self._replay.history is not self._history or not self._view.isVisible():
            workspace.complain("The recording was interrupted, and nothing was written.")
        elif self._waiting:
            self._replay.replay(self._waiting[0].number)
            once(lambda: self._session.settled, self, self._take_frame)
            return
        else:
            work = _writing(self._frames, self._path)
            workspace.exports.enqueue("Writing the GIF", work, workspace.tell)
        self.deleteLater()

    def _take_frame(self) -> None:
        step = self._waiting.pop(0)
        pause = _EVENT_MILLISECONDS if step.event else _FRAME_MILLISECONDS
        frame = figure_image(self._view, self._size, [CURVES])
        self._frames.append((frame, pause if self._waiting else _LAST_MILLISECONDS))
        self.record()


def _writing(frames: list[tuple[QImage, int]], path: Path) -> Work[str]:
    pictures: list[Image.Image] = []
    for frame, _ in frames:
        size, layout = (frame.width(), frame.height()), ("BGRX", frame.bytesPerLine())
        picture = Image.frombytes("RGB", size, bytes(frame.constBits()), "raw", *layout)
        picture = picture.resize(pictures[0].size) if pictures else picture
        pictures.append(picture.quantize(dither=Image.Dither.NONE))
        yield Progress("Writing the GIF", len(pictures), len(frames))
    pauses = [pause for _, pause in frames]
    with replacing(path) as file:
        pictures[0].save(
            file, "GIF", save_all=True, append_images=pictures[1:], duration=pauses, loop=0
        )
    return f"Wrote {path}."
