"""The log of the window's faults, for when no console shows them.

All windows append to one file. It is cut in place and never renamed, because each process must
hold it open for the report of a crash.
"""

import faulthandler
import io
import re
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, TextIO

from llmm_core.user_folders import data_folder

MOST_BYTES = 200_000
#: Text that comes after this long a pause gets a heading with the time.
_PAUSE_SECONDS = 1.0
_EMPTY_ENTRIES = re.compile(r"^--- .* ---\n(?=\n--- |\Z)\n?", re.MULTILINE)


def log_path() -> Path:
    return data_folder("logs") / "faults.log"


def keep_log() -> None:
    """From now on, standard error and the report of a crash also go to the log.

    Python reports uncaught errors, those of threads, warnings and `logging` on standard error.
    """
    path = log_path()
    with suppress(OSError):  # A full disk must not keep the window from opening.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        file = path.open("a+b", buffering=0)
        sys.stderr = LoggedStream(file, sys.stderr)
        faulthandler.enable(file)


def read_log() -> str:
    """Oldest first, and without the starts after which nothing went wrong."""
    try:
        text = log_path().read_text("utf-8", "replace")
    except FileNotFoundError:
        return ""
    return _EMPTY_ENTRIES.sub("", text).strip()


class LoggedStream(io.TextIOBase):
    """Writes to the log's `file`, and to the `console` if there is one."""

    def __init__(self, file: BinaryIO, console: TextIO | None) -> None:
        self._file, self._console = file, console
        self._lock, self._last = threading.RLock(), -float("inf")
        # A crash cannot write the time, so its report stands under this.
        self._append(_heading("The window was started"))

    def write(self, text: str) -> int:
        with self._lock, suppress(OSError):
            paused = time.monotonic() - self._last > _PAUSE_SECONDS
            self._last = time.monotonic()
            self._append(_heading("Reported") + text if paused else text)
        if self._console:
            with suppress(OSError):
                self._console.write(text)
        return len(text)

    def _append(self, text: str) -> None:
        file = self._file
        file.write(text.encode("utf-8", "backslashreplace"))
        if file.seek(0, io.SEEK_END) > MOST_BYTES:
            file.seek(-MOST_BYTES // 2, io.SEEK_END)
            newest = file.read()
            file.truncate(0)
            file.write(newest[newest.find(b"\n", 0, -1) + 1 :])


def _heading(what: str) -> str:
    return f"\n--- {what} on {time.strftime('%Y-%m-%d at %H:%M:%S')} ---\n"
