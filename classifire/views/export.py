"""Views as pictures, exactly as they are shown, and the replay as an animation."""

from pathlib import Path

from PIL import Image
from PySide6.QtCore import QBuffer, QObject, QPoint
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from classifire.views.kit.theme import colour
from classifire.workspace.session import Session
from llmm_core.atomic import replacing
from llmm_core.progress import Progress, Work

_SHARPNESS = 2
_MOST_FRAMES = 48
_WIDEST_FRAME = 900
_FRAME_MILLISECONDS, _EVENT_MILLISECONDS, _LAST_MILLISECONDS = 120, 800, 2000


def rendered(view: QWidget, zoom: float) -> QImage:
    image = QImage(view.size() * zoom, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(zoom)
    image.fill(colour("panel"))
    view.render(image)
    return image


def png_bytes(image: QImage) -> bytes:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def save_png(view: QWidget, path: Path) -> None:
    contents = png_bytes(rendered(view, max(_SHARPNESS, view.devicePixelRatioF())))
    with replacing(path) as file:
        file.write(contents)


def save_svg(view: QWidget, path: Path) -> None:
    buffer, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    generator.setOutputDevice(buffer)
    generator.setSize(view.size())
    generator.setViewBox(view.rect())
    generator.setResolution(view.logicalDpiX())
    generator.setTitle("ClassiFIRE")
    generator.setDescription("")
    with QPainter(generator) as painter:
        view.render(painter, QPoint())
    with replacing(path) as file:
        file.write(buffer.data().data())


class Recorder(QObject):
    """Replays the training in the window, takes a frame at each step, and writes a GIF."""

    def __init__(self, session: Session, view: QWidget, path: Path) -> None:
        super().__init__(view)
        self._session, self._view, self._path = session, view, path
        self._history = history = session.training.history
        steps = history.steps() if history else []
        # Most happens early, so the frames thin out as the training goes on.
        spread = {round(len(steps) ** (at / _MOST_FRAMES)) - 1 for at in range(_MOST_FRAMES + 1)}
        self._waiting = [s for at, s in enumerate(steps) if s.event or at in spread]
        self._frames: list[tuple[QImage, int]] = []

    def record(self) -> None:
        session = self._session
        if session.training.history is not self._history or not self._view.isVisible():
            session.workspace.complain("The recording was interrupted, and nothing was written.")
        elif self._waiting:
            session.training.replay(self._waiting[0].number)
            # The lane answers in order, so this comes back after the step's scene.
            session.viewer.lane.submit("frame", lambda: None, self._take_frame)
            return
        else:
            work = _writing(self._frames, self._path)
            session.workspace.exports.enqueue("Writing the GIF", work, session.workspace.tell)
        self.deleteLater()

    def _take_frame(self, _: None) -> None:
        step = self._waiting.pop(0)
        pause = _EVENT_MILLISECONDS if step.event else _FRAME_MILLISECONDS
        frame = rendered(self._view, min(1, _WIDEST_FRAME / self._view.width()))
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
