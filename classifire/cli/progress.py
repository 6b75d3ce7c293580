"""Running long work with its progress on standard error."""

import sys
import time
from typing import Any, TypeVar

from classifire.cli.console import printable, warn
from llmm_core.progress import Progress, Watcher, Work, finish

T = TypeVar("T")

#: Work that ends sooner shows no bar, and does not wait for rich to be imported.
_SECONDS_BEFORE_BAR = 0.4
_SECONDS_BETWEEN_BARS = 0.1
_SECONDS_BETWEEN_LINES = 20.0


def run(work: Work[T], watch: Watcher | None = None, *, quiet: bool = False) -> T:
    """Finish `work`, with a bar on a terminal and an occasional line in a log."""
    display = _Bar() if sys.stderr.isatty() else _Lines()

    def show(progress: Progress) -> None:
        if watch:
            watch(progress)
        if not quiet and (now := time.monotonic()) >= display.due:
            display.show(progress, now)

    try:
        return finish(work, show)
    finally:
        display.close()


def _count(progress: Progress) -> str:
    return f"{progress.done:,}/{progress.total:,}" if progress.total else ""


class _Lines:
    def __init__(self) -> None:
        self.due = time.monotonic() + _SECONDS_BETWEEN_LINES

    def show(self, progress: Progress, now: float) -> None:
        self.due = now + _SECONDS_BETWEEN_LINES
        warn(f"{progress.stage} {_count(progress)}")

    def close(self) -> None:
        pass


class _Bar:
    def __init__(self) -> None:
        self.due = time.monotonic() + _SECONDS_BEFORE_BAR
        self._live: Any = None

    def show(self, progress: Progress, now: float) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        self.due = now + _SECONDS_BETWEEN_BARS
        if self._live is None:
            console = Console(file=sys.stderr, markup=False, emoji=False, highlight=False)
            self._live = Live(
                console=console, auto_refresh=False, transient=True, redirect_stdout=False
            )
            self._live.start()
        line = Table.grid(padding=(0, 1))
        bar = ProgressBar(progress.total or None, progress.done, width=30)
        line.add_row(bar, Text(f"{printable(progress.stage)} {_count(progress)}", no_wrap=True))
        self._live.update(line, refresh=True)

    def close(self) -> None:
        if self._live is not None:
            self._live.stop()
