"""Spreading work over the cores, with BLAS held to one thread inside.

The work must release the GIL (numba `nogil`, OpenCV, Pillow, large NumPy calls). Results come
back in order, so they never depend on the number of threads.
"""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache
from itertools import islice
from typing import Any, Generic, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from llmm_core.machine import usable_cores
from llmm_core.progress import Watcher, Work, finish
from llmm_core.shared_setting import SharedSetting

T = TypeVar("T")
R = TypeVar("R")

_SECONDS_A_BATCH = 0.02
_LARGEST_BATCH = 32
_BATCHES_A_THREAD = 4
_SECONDS_A_ROUND = 0.2
_WINDOWS_A_ROUND = 4


@cache
def thread_count() -> int:
    """The cores this process may use, or `CLASSIFIRE_THREADS`."""
    asked = os.environ.get("CLASSIFIRE_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    return usable_cores()


def _blas() -> ThreadpoolController:
    return _loaded_blas("scipy.linalg" in sys.modules)


@cache
def _loaded_blas(_with_scipy: bool) -> ThreadpoolController:
    """Searching is slow. NumPy's is loaded by now, and SciPy brings another."""
    return ThreadpoolController().select(user_api="blas")


@cache
def _keep_freed_memory() -> None:
    """glibc returns freed blocks to the system until it has seen one this large freed.

    Without this, the page faults of each image's scratch arrays cost a third of the time.
    """
    np.empty(30 * 2**20, np.uint8)


@SharedSetting
def single_blas() -> Iterator[None]:
    """Holds BLAS to one thread."""
    _keep_freed_memory()
    # As a context: otherwise threadpoolctl ignores every later thread's limit.
    with _blas().limit(limits=1):
        yield


@cache
def _assistants(_process: int) -> ThreadPoolExecutor:
    """One pool a process: threads do not survive a fork."""
    return ThreadPoolExecutor(max(1, thread_count() - 1), "llmm")


@single_blas
def map_threads(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`[work(item) for item in items]` on all cores.

    The caller works too and waits only for assistants that have begun, so calls can nest.
    """
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def drain() -> None:
        for index in waiting:
            results[index] = work(items[index])

    pool = _assistants(os.getpid())
    assistants = [pool.submit(drain) for _ in range(min(thread_count(), len(items)) - 1)]
    try:
        drain()
    finally:
        deque(waiting, maxlen=0)
        for assistant in assistants:
            if not assistant.cancel():
                assistant.result()
    return results


def stream_threads(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map(work, items)` on all cores, only a few items ahead, so memory stays constant.

    BLAS has one limit for the whole process. If the caller's is not 1 already, the work goes in
    rounds and rests between them, so that the caller's loop has all of its threads.
    """
    stream = _Stream(work, items)
    in_rounds = any(library.num_threads > 1 for library in _blas().lib_controllers)
    try:
        while results := stream.whole_round() if in_rounds else stream.next_batch():
            yield from results
    finally:
        stream.close()


class _Stream(Generic[T, R]):
    """Quick items go in batches: each hand-over takes the GIL from the workers."""

    def __init__(self, work: Callable[[T], R], items: Iterable[T]) -> None:
        self._work, self._waiting, self._size = work, iter(items), 1
        self._ahead: deque[Future[list[R]]] = deque()
        self._window = _BATCHES_A_THREAD * thread_count()
        self._pool = ThreadPoolExecutor(thread_count(), "llmm-stream")

    def next_batch(self) -> list[R]:
        """Empty at the end. Work on later batches goes on."""
        while len(self._ahead) < self._window:
            if not (batch := list(islice(self._waiting, self._size))):
                break
            self._ahead.append(self._pool.submit(self._run, batch))
        return self._ahead.popleft().result() if self._ahead else []

    @single_blas
    def whole_round(self) -> list[R]:
        """Several batches, after which no work goes on. Empty at the end."""
        results: list[R] = []
        end = time.perf_counter() + _SECONDS_A_ROUND
        try:
            for _ in range(_WINDOWS_A_ROUND * self._window):
                results += self.next_batch()
                if time.perf_counter() > end:
                    break
            while self._ahead:
                results += self._ahead.popleft().result()
        except Exception:
            self._pool.shutdown(cancel_futures=True)
            raise
        return results

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    @single_blas
    def _run(self, batch: list[T]) -> list[R]:
        begun = time.perf_counter()
        results = [self._work(item) for item in batch]
        each = (time.perf_counter() - begun) / len(batch)
        self._size = 1 + int(_SECONDS_A_BATCH / max(each, _SECONDS_A_BATCH / _LARGEST_BATCH))
        return results


def finish_for_caller(work: Work[R], watch: Watcher | None) -> R:
    """`finish`. With no `watch`, none of the caller's code runs meanwhile, so no stream rests."""
    with nullcontext() if watch else single_blas:
        return finish(work, watch)
