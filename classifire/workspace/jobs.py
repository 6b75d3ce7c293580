"""Work off the window's thread: one job at a time, and lanes where the newest request wins."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Hashable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal

from llmm_core.errors import InputError
from llmm_core.progress import Progress, Watcher, Work, relayed

T = TypeVar("T")

THREAD_NAME = "classifire"
_SECONDS_BETWEEN_REPORTS = 0.2


def explained(error: Exception) -> str:
    """One line for the user. What is not their fault is also logged in full."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use smaller images, fewer points or fewer densities."
    if isinstance(error, OSError):
        return ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    logging.getLogger(__name__).error("unexpected fault", exc_info=error)
    return (
        "This is a fault in ClassiFIRE; your work is safe. Help > Show the log of faults has the "
        f"details. {type(error).__name__}: {error}"
    )


def watched(work: Work[T], watch: Watcher) -> Work[T]:
    """`work`, with each of its reports shown to `watch` first."""

    def shown(progress: Progress) -> Progress:
        watch(progress)
        return progress

    return relayed(work, shown)


class _Dispatcher(QObject):
    """Runs calls from any thread on the thread that made it."""

    failed = Signal(str)
    _posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def _post(self, call: Callable[..., object], *arguments: object) -> None:
        self._posted.emit(partial(call, *arguments))

    def _call(self, call: Callable[[], object]) -> None:
        call()


@dataclass(eq=False)
class _Job:
    done: Callable[[Any], object]
    #: Which reports end a single step.
    is_step: Callable[[Progress], bool] | None
    progress: Progress
    #: It gives way to the next of its kind.
    replaceable: bool = False
    cancelled: bool = False
    stepping: bool = False
    #: It is paused, and its last progress has been reported.
    resting: bool = False
    #: Cleared while it is paused.
    going: threading.Event = field(default_factory=threading.Event)


class Jobs(_Dispatcher):
    """The one long job. Starting another cancels it; a cancelled job's result is dropped."""

    #: It began, paused, went on or ended.
    changed = Signal()
    #: At most a few times a second, however often the job yields.
    advanced = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._job: _Job | None = None
        self._own = threading.local()
        self._queue: deque[tuple[_Job, Work[Any]]] = deque()

    @property
    def busy(self) -> bool:
        return self._job is not None

    @property
    def paused(self) -> bool:
        return self._job is not None and not self._job.going.is_set()

    @property
    def working(self) -> bool:
        return self._job is not None and not self._job.resting

    @property
    def progress(self) -> Progress | None:
        return self._job.progress if self._job else None

    def start(
        self,
        title: str,
        work: Work[Any],
        done: Callable[[Any], object],
        *,
        is_step: Callable[[Progress], bool] | None = None,
        stepping: bool = False,
    ) -> None:
        self.cancel()
        self._begin(_Job(done, is_step, Progress(title, 0, 0), stepping=stepping), work)

    def enqueue(
        self,
        title: str,
        work: Work[Any],
        done: Callable[[Any], object],
        *,
        replaceable: bool = False,
    ) -> None:
        """Start once the earlier jobs have ended. A `replaceable` one ends others that are."""
        if replaceable:
            self._queue = deque(entry for entry in self._queue if not entry[0].replaceable)
            if self._job and self._job.replaceable:
                self._cancel_running()
        self._queue.append((_Job(done, None, Progress(title, 0, 0), replaceable), work))
        if not self.busy:
            self._begin(*self._queue.popleft())

    def _begin(self, job: _Job, work: Work[Any]) -> None:
        self._job = job
        job.going.set()
        threading.Thread(target=self._run, args=(job, work), name=THREAD_NAME).start()
        self.changed.emit()

    def pause(self) -> None:
        if self._job:
            self._job.going.clear()
            self.changed.emit()

    def resume(self, *, one_step: bool = False) -> None:
        if self._job:
            self._job.stepping, self._job.resting = one_step, False
            self._job.going.set()
            self.changed.emit()

    def cancel(self) -> None:
        self._queue.clear()
        self._cancel_running()

    def _cancel_running(self) -> None:
        if job := self._job:
            self._job, job.cancelled = None, True
            job.going.set()
            self.changed.emit()

    def deliver(self, call: Callable[[], object]) -> None:
        """From within a job: make `call` on the window's thread, unless the job is cancelled."""
        job = self._own.job
        self._post(lambda: job is self._job and call())

    def _run(self, job: _Job, work: Work[Any]) -> None:
        reported, self._own.job = 0.0, job
        try:
            with closing(work):
                while not job.cancelled:
                    stage, job.progress = job.progress.stage, next(work)
                    if job.stepping and job.is_step and job.is_step(job.progress):
                        job.going.clear()
                    waiting, now = not job.going.is_set(), time.monotonic()
                    late = now - reported > _SECONDS_BETWEEN_REPORTS
                    if waiting or late or stage != job.progress.stage:
                        reported = now
                        self._post(self._report, job)
                    # A cancel may have come just before a step closed the gate.
                    if waiting and not job.cancelled:
                        job.going.wait()
        except StopIteration as end:
            self._post(self._end, job, job.done, end.value)
        except Exception as error:
            self._post(self._end, job, self.failed.emit, explained(error))

    def _report(self, job: _Job) -> None:
        if job is self._job:
            self.advanced.emit()
            if self.paused:
                job.resting = True
                self.changed.emit()

    def _end(self, job: _Job, receive: Callable[[Any], object], result: object) -> None:
        if job is self._job:
            self._job = None
            receive(result)
            if self._queue and not self.busy:
                self._begin(*self._queue.popleft())
            self.changed.emit()


@dataclass(eq=False)
class _Request:
    compute: Callable[[], Any]
    done: Callable[[Any], object]
    failed: Callable[[str], object]
    era: int


class Lane(_Dispatcher):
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
                    if now - reported > _SECONDS_BETWEEN_REPORTS:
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
