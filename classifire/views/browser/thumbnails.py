"""Small pictures of files, read behind the window when they are first drawn."""

from collections import OrderedDict, deque
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QImage, QPainter

from classifire.views.kit.painting import CENTRE, as_image, draw_rounded, fill, write
from classifire.views.kit.theme import colour
from classifire.workspace.session import Session
from llmm_core.data.frames import VideoFrame, with_pixels
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.data.images.source import Source, UnreadableImageError
from llmm_core.inspection.glyphs import read_photo

_MOST_KEPT = 800
#: What has scrolled out of view drops off the end of the queue.
_MOST_WAITING = 120
_A_BATCH = 6


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, session: Session, side: int = 176) -> None:
        super().__init__()
        self._side = side
        self._lane = session.new_lane()
        self._kept: OrderedDict[Source, QImage] = OrderedDict()
        self._waiting: deque[Source] = deque(maxlen=_MOST_WAITING)
        self._under_way: list[Source] = []
        self._workspace = session.workspace
        self._reading = self._workspace.image_settings.reading
        session.workspace.changed.connect(self._follow_reading)
        session.workspace.opened.connect(self._forget)
        session.watch.replaced.connect(self._forget)

    def get(self, file: Source) -> QImage | None:
        """None until it has been read. A file that cannot be read gives a null image."""
        if file in self._kept:
            self._kept.move_to_end(file)
            return self._kept[file]
        if file not in self._under_way:
            # What is in view is asked for last, and so overtakes what is only read ahead.
            with suppress(ValueError):
                self._waiting.remove(file)
            self._waiting.append(file)
            self._read_next()
        return None

    def draw(self, painter: QPainter, box: QRectF, file: Source) -> None:
        """Fill `box` with the middle of the picture. A file that cannot be read shows its name."""
        image = self.get(file)
        if image is not None and not image.isNull():
            draw_rounded(painter, box, image, 5)
            return
        fill(painter, box, colour("stage"), 5)
        if image is not None:
            write(painter, box.adjusted(3, 0, -3, 0), file.name, "muted", CENTRE)

    def _read_next(self) -> None:
        if self._waiting and not self._under_way:
            files = [self._waiting.pop() for _ in range(min(_A_BATCH, len(self._waiting)))]
            self._under_way = files
            read = partial(_read_all, files, self._side, self._reading)
            self._lane.submit("batch", read, self._keep)

    def _keep(self, images: dict[Source, QImage]) -> None:
        self._kept.update(images)
        while len(self._kept) > _MOST_KEPT:
            self._kept.popitem(last=False)
        self._under_way = []
        self._read_next()
        self.arrived.emit()

    def _follow_reading(self) -> None:
        if (reading := self._workspace.image_settings.reading) != self._reading:
            self._reading = reading
            self._forget()

    def _forget(self) -> None:
        self._lane.clear()
        self._kept.clear()
        self._waiting.clear()
        self._under_way = []
        self.arrived.emit()


def _read_all(files: list[Source], side: int, reading: DecodingSettings) -> dict[Source, QImage]:
    """A video is opened once for all its frames, and read forwards."""
    files = sorted(files, key=lambda f: (f.video, f.seconds) if isinstance(f, VideoFrame) else ())
    images = (_read(file, side, reading) for file in with_pixels(files))
    return dict(zip(files, images, strict=True))


def _read(file: Source, side: int, reading: DecodingSettings) -> QImage:
    try:
        return as_image(read_photo(file, side, reading))
    except UnreadableImageError:
        return QImage()
