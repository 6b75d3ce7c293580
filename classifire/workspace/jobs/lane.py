"""Short work for the views, of which only the newest request matters."""

import threading
import time
from collections.abc import Callable, Generator, Hashable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, Signal

from classifire.workspace.jobs.dispatching import (
    SECONDS_BETWEEN_REPORTS,
    THREAD_NAME,
    Dispatcher,
    explained,
)
from llmm_core.errors import InputError
from llmm_core.progress import Progress


@dataclass(eq=False)
class _Request:
    compute: Callable[[], Any]
    done: Callable[[Any], object]
    failed: Callable[[str], object]
    era: int


class Lane(Dispatcher):
    """Short computations in turn. A request replaces the one that still waits on its channel.

    `compute` may return `Work`, which is given up as soon as it is replaced.
    """

    #: The `progress` of such work has changed.
    advanced = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.progress: Progress | None = None
        self._cancelled = False
        self._lock = threading.Lock()
        self._waiting: dict[Hashable, _Request] = {}
        self._thread: threading.Thread | None = None
        self._drains = self._era = 0

    @property
    def idle(self) -> bool:
        """Whether every result has been delivered."""
        return not self._drains

    def submit(
        self,
        channel: Hashable,
        compute: Callable[[], Any],
        done: Callable[[Any], object] = lambda _: None,
        failed: Callable[[str], object] | None = None,
    ) -> None:
        with self._lock:
            self._waiting[channel] = _Request(compute, done, failed or self.failed.emit, self._era)
            if self._thread is None:
                self._drains += 1
                self._thread = threading.Thread(target=self._drain, name=THREAD_NAME)
                self._thread.start()

    def clear(self) -> None:
        """Drop all that has been asked so far, even if it is finished."""
        with self._lock:
            self._waiting.clear()
            self._era += 1

    def cancel(self) -> None:
        """Let the work that is running fail."""
        self._cancelled = True

    def finish(self) -> None:
        """Wait for all that has been asked, and deliver it."""
        if thread := self._thread:
            thread.join()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.MetaCall)

    def _drain(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._thread = None
                    break
                channel = next(iter(self._waiting))
                request = self._waiting.pop(channel)
            self._serve(channel, request)
        self._post(self._drained)

    def _serve(self, channel: Hashable, request: _Request) -> None:
        try:
            result = request.compute()
            if not isinstance(result, Generator):
                self._post(self._deliver, request, request.done, result)
                return
            self._cancelled, reported = False, time.monotonic()
            with closing(result):
                while channel not in self._waiting and request.era == self._era:
                    progress, now = next(result), time.monotonic()
                    if now - reported > SECONDS_BETWEEN_REPORTS:
                        reported = now
                        self._post(self._report, progress)
                    if self._cancelled:
                        raise InputError("You cancelled it.")
        except StopIteration as end:
            self._post(self._deliver, request, request.done, end.value)
        except Exception as error:
            self._post(self._deliver, request, request.failed, explained(error))

    def _deliver(self, request: _Request, receive: Callable[[Any], object], result: object) -> None:
        if request.era == self._era:
            receive(result)

    def _report(self, progress: Progress | None) -> None:
        if progress is not self.progress:
            self.progress = progress
            self.advanced.emit()

    def _drained(self) -> None:
        self._drains -= 1
        self._report(None)
