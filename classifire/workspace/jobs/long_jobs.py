"""Long work, one job at a time. It shows its progress, and can be paused or cancelled."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import Signal

from classifire.workspace.jobs.dispatching import (
    SECONDS_BETWEEN_REPORTS,
    THREAD_NAME,
    Dispatcher,
    explained,
)
from llmm_core.progress import Progress, Watcher, Work, relayed

T = TypeVar("T")


def watched(work: Work[T], watch: Watcher) -> Work[T]:
    """`work`, with each of its reports shown to `watch` first."""

    def shown(progress: Progress) -> Progress:
        watch(progress)
        return progress

    return relayed(work, shown)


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


class Jobs(Dispatcher):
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
                    late = now - reported > SECONDS_BETWEEN_REPORTS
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
