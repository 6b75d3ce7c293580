"""Waiting for something that sends no signal, while the window goes on."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer

_LOOK_MILLISECONDS = 5


def once(ready: Callable[[], object], owner: QObject, then: Callable[[], object]) -> None:
    """`then` is never called at once, and not at all if its `owner` has gone."""

    def look() -> None:
        (then if ready() else partial(once, ready, owner, then))()

    QTimer.singleShot(_LOOK_MILLISECONDS, owner, look)
