"""A device that is read all the time, so that its buffers never hold old frames."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from classifire.workspace.jobs import THREAD_NAME, explained
from llmm_core.data.images.scaling import resized, zoomed
from llmm_core.data.video import Device, Video, device_name
from llmm_core.errors import InputError

#: Frames are judged and recorded at one size, so that a model meets what it has learned from.
LONGEST_SIDE = 640


class Frame(NamedTuple):
    #: (height, width, RGB)
    pixels: np.ndarray
    #: When it was read, by `time.monotonic`.
    time: float


class Feed(QObject):
    """Reads on a thread of its own, and keeps only the newest frame. A file plays in a loop."""

    #: There is a frame to `take`. It is not said again until that is done.
    arrived = Signal()
    failed = Signal(str)

    def __init__(self, device: Device) -> None:
        super().__init__()
        self.device = device
        self._newest: Frame | None = None
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, earlier: "Feed | None" = None) -> None:
        """Once the `earlier` feed has let go, as a camera has only one reader."""
        awaited = earlier._thread if earlier else None
        self._thread = threading.Thread(target=self._run, args=(awaited,), name=THREAD_NAME)
        self._thread.start()

    def stop(self) -> None:
        """The device is released as soon as the frame that is being read has come."""
        self._stop.set()

    def take(self) -> Frame | None:
        with self._lock:
            frame, self._newest = self._newest, None
        return frame

    def _run(self, awaited: threading.Thread | None) -> None:
        if awaited:
            awaited.join()
        try:
            while not self._stop.is_set():
                self._play()
        except Exception as error:
            if not self._stop.is_set():
                self.failed.emit(explained(error))

    def _play(self) -> None:
        is_file, played = isinstance(self.device, Path), False
        with Video(self.device) as video:
            for pixels in self._paced(video) if is_file else video.frames():
                # A program that ends without closing its window must not wait for this thread.
                if not threading.main_thread().is_alive():
                    self.stop()
                if self._stop.is_set():
                    return
                self._offer(Frame(_fitted(pixels), time.monotonic()))
                played = True
        if not (is_file and played):
            raise InputError(f"{device_name(self.device)} gives no {'more ' * played}pictures.")

    def _paced(self, video: Video) -> Iterator[np.ndarray]:
        """A file's frames at their own times, as a camera would give them."""
        due = time.monotonic()
        for pixels in video.frames():
            due = max(due + 1 / video.rate, time.monotonic())
            self._stop.wait(due - time.monotonic())
            yield pixels

    def _offer(self, frame: Frame) -> None:
        with self._lock:
            announced, self._newest = self._newest is not None, frame
        if not announced:
            self.arrived.emit()


def _fitted(pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape[:2]
    zoom = min(1, LONGEST_SIDE / max(width, height))
    return resized(pixels, *zoomed(width, height, zoom))
