"""Spreading work over the cores, with BLAS held to one thread inside.

The work must release the GIL (numba `nogil`, OpenCV, Pillow, large NumPy calls). Results come
back in order, so they never depend on the number of threads.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ContextDecorator, ExitStack
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_SECONDS_A_BATCH = 0.01
_LARGEST_BATCH = 16
_BATCHES_A_THREAD = 4


@cache
def thread_count() -> int:
    """The cores this process may use, or `CLASSIFIRE_THREADS`."""
    asked = os.environ.get("CLASSIFIRE_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@cache
def _blas() -> ThreadpoolController:
    """NumPy's is the one that matters, and it is loaded by now."""
    return ThreadpoolController().select(user_api="blas")


@cache
def _keep_freed_memory() -> None:
    """glibc returns freed blocks to the system until it has seen one this large freed.

    Without this, the page faults of each image's scratch arrays cost a third of the time.
    """
    np.empty(30 * 2**20, np.uint8)


class _SingleBlas(ContextDecorator):
    """Holds BLAS to one thread until the last user, on any thread, has left."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                _keep_freed_memory()
                # As a context: otherwise threadpoolctl ignores every later thread's limit.
                self._limit.enter_context(_blas().limit(limits=1))
            self._users += 1

    def __exit__(self, *_error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


single_blas = _SingleBlas()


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

    Quick items go in batches: each hand-over takes the GIL from the workers.
    """
    waiting, size = iter(items), 1

    def run(batch: list[T]) -> list[R]:
        nonlocal size
        begun = time.perf_counter()
        results = [work(item) for item in batch]
        each = (time.perf_counter() - begun) / len(batch)
        size = 1 + int(_SECONDS_A_BATCH / max(each, _SECONDS_A_BATCH / _LARGEST_BATCH))
        return results

    ahead: deque[Future[list[R]]] = deque()
    pool = ThreadPoolExecutor(thread_count(), "llmm-stream")
    try:
        with single_blas:
            while batch := list(islice(waiting, size)):
                ahead.append(pool.submit(run, batch))
                if len(ahead) >= _BATCHES_A_THREAD * thread_count():
                    yield from ahead.popleft().result()
            while ahead:
                yield from ahead.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
