"""Starting the application, and ending it."""

import gc
import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from classifire.desktop.fault_log import keep_log

if TYPE_CHECKING:
    from classifire.views.shell.application import Application
    from classifire.views.shell.window import Window

_SECONDS_TO_END = 1.5
#: A worker in Python code gives way to the window this soon.
_SWITCH_SECONDS = 0.001
#: Often, since the compiler leaves much garbage and each collection holds up the window.
_COLLECT_MILLISECONDS = 300
_COLLECTIONS_A_FULL_ONE = 200


def run(path: Path | None) -> int:
    """Show a project, a folder, a table or a model, or else the example, until the user quits."""
    keep_log()
    if sys.platform == "linux":
        from classifire.views.linux import obstacle

        if problem := obstacle():
            print(f"classifire: {problem}", file=sys.stderr)
            return 1
    application = new_application()
    try:
        window = launch(path)
    except Exception:
        _show_failed_start()
        return 1
    application.deliver_files(window.session.documents.open)
    code = application.exec()
    window.memory.sync()
    if not _workers_have_ended():
        # A compiler or a decoder cannot be interrupted, and all that matters is on the disk.
        os._exit(code)
    gc.freeze()
    return code


def new_application() -> "Application":
    gc.disable()
    # Before Qt, which reads the source of every module that is imported after it. An import that
    # fails here fails again in `launch`, when a dialog can say so.
    with suppress(ImportError):
        import llmm_core.data.opening
        import llmm_core.registry  # noqa: F401
    from classifire.views.shell.application import Application

    return Application()


def launch(path: Path | None) -> "Window":
    """Put the window up, and load and compile the rest behind it."""
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from classifire.views.shell.window import Window
    from classifire.workspace.jobs import explained

    QApplication.setApplicationName("ClassiFIRE")
    sys.setswitchinterval(_SWITCH_SECONDS)
    window = Window()
    session = window.session
    sys.excepthook = lambda _kind, error, _trace: session.workspace.complain(explained(error))  # type: ignore[arg-type]
    window.show()
    QApplication.processEvents()
    # numba and pyqtgraph enter this package by different modules, which fails on two threads.
    import colorama  # noqa: F401

    if path:
        session.documents.open(path)
    else:
        session.documents.open_example(window.advice.welcome)
    QTimer.singleShot(0, window, window.advice.offer_recovery)
    # The first picture comes first.
    session.viewer.changed.connect(lambda: _warm_up(window))
    _collect_on_this_thread(window)
    return window


def _show_failed_start() -> None:
    """There is no window, and so no Help menu to find the log in."""
    traceback.print_exc()
    from classifire.views.shell.fault_dialog import FaultDialog

    FaultDialog(None, "ClassiFIRE could not start.").exec()


def _warm_up(window: "Window") -> None:
    from classifire.views.tabs.makers import common_tab

    def load() -> None:
        import classifire.views.tabs.densities_tab
        import classifire.views.viewer.curves
        import classifire.workspace.documents.project_file  # noqa: F401

        for tab in window.TABS:
            common_tab(tab)

    if window.session.viewer.scene and not window.property("warm"):
        window.setProperty("warm", True)
        window.session.backstage.submit("imports", load, lambda _: gc.freeze())
        window.session.warm_up()


def _collect_on_this_thread(window: "Window") -> None:
    """Python's collector runs on any thread, and Qt's objects may die only on their own."""
    from itertools import count

    from PySide6.QtCore import QTimer

    turns = count(1)

    def collect() -> None:
        full = next(turns) % _COLLECTIONS_A_FULL_ONE == 0 and window.session.idle
        gc.collect(2 if full else 1)

    gc.disable()
    gc.freeze()
    timer = QTimer(window, interval=_COLLECT_MILLISECONDS)
    timer.timeout.connect(collect)
    timer.start()


def _workers_have_ended() -> bool:
    from classifire.workspace.jobs import THREAD_NAME

    deadline = time.monotonic() + _SECONDS_TO_END
    workers = [thread for thread in threading.enumerate() if thread.name == THREAD_NAME]
    for worker in workers:
        worker.join(max(0, deadline - time.monotonic()))
    return not any(worker.is_alive() for worker in workers)
