"""Changing what a library offers only for the whole process, and putting it back."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ContextDecorator, ExitStack, contextmanager


class SharedSetting(ContextDecorator):
    """Like `contextmanager`, but entered by its first user and left by its last, on any thread.

    Never yield from within it: the caller's own code would run under the changed setting.
    """

    def __init__(self, change: Callable[[], Iterator[None]]) -> None:
        self._change = contextmanager(change)
        self._lock = threading.Lock()
        self._users = 0
        self._undo = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._undo.enter_context(self._change())
            self._users += 1

    def __exit__(self, *_error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()
