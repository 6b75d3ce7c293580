"""Handing results and faults from a worker to the window's thread."""

import logging
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal

from llmm_core.errors import InputError

THREAD_NAME = "classifire"
SECONDS_BETWEEN_REPORTS = 0.2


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


class Dispatcher(QObject):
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
