"""Small pictures of files, read behind the window when they are first drawn."""

from collections import OrderedDict, deque

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from classifire.views.kit.painting import as_image
from classifire.workspace.session import Session
from classifire.workspace.viewing.scene import read_photo
from llmm_core.data.images.source import Source, UnreadableImageError
from llmm_core.data.images.white import WhiteLevels

_SIDE = 176
_MOST_KEPT = 800
#: What has scrolled out of view drops off the end of the queue.
_MOST_WAITING = 120
_A_BATCH = 6


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._lane = session.new_lane()
        self._kept: OrderedDict[Source, QImage] = OrderedDict()
        self._waiting: deque[Source] = deque(maxlen=_MOST_WAITING)
        self._reading: list[Source] = []
        session.workspace.opened.connect(self._forget)
        session.watch.replaced.connect(self._forget)

    def get(self, file: Source) -> QImage | None:
        """None until it has been read. A file that cannot be read gives a null image."""
        if file in self._kept:
            self._kept.move_to_end(file)
            return self._kept[file]
        if file not in self._waiting and file not in self._reading:
            self._waiting.append(file)
            self._read_next()
        return None

    def _read_next(self) -> None:
        if self._waiting and not self._reading:
            files = [self._waiting.pop() for _ in range(min(_A_BATCH, len(self._waiting)))]
            self._reading = files
            self._lane.submit("batch", lambda: {file: _read(file) for file in files}, self._keep)

    def _keep(self, images: dict[Source, QImage]) -> None:
        self._kept.update(images)
        while len(self._kept) > _MOST_KEPT:
            self._kept.popitem(last=False)
        self._reading = []
        self._read_next()
        self.arrived.emit()

    def _forget(self) -> None:
        self._lane.clear()
        self._kept.clear()
        self._waiting.clear()
        self._reading = []
        self.arrived.emit()


def _read(file: Source) -> QImage:
    try:
        return as_image(read_photo(file, _SIDE, WhiteLevels()))
    except UnreadableImageError:
        return QImage()
