"""The application as a process: starting, being killed, and ending in mid-job."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from classifire.views import linux
from classifire.workspace.documents.project_file import load_project
from classifire.workspace.documents.recovery import unsaved_work

_PRELUDE = """
import os, sys
from pathlib import Path
from PySide6.QtCore import QTimer
from classifire.views import app

launch = app.launch

def watched(path):
    window = launch(path)
    session = window.session
    def when(condition, act):
        timer = QTimer(window, interval=10)
        timer.timeout.connect(lambda: condition() and (timer.stop(), act()))
        timer.start()
    script(window, session, when)
    return window

app.launch = watched
"""


def run(script, path):
    ending = "sys.exit(app.run(Path(sys.argv[1])))"
    code = f"{_PRELUDE}\ndef script(window, session, when):\n{script}\n{ending}"
    return subprocess.run(
        [sys.executable, "-c", code, path], capture_output=True, text=True, timeout=200
    )


def test_closing_in_mid_job_exits_cleanly(shapes):
    script = """
    when(lambda: session.workspace.catalogue, session.training.train)
    when(lambda: session.training.running, window.close)
    """
    ended = run(script, shapes)
    assert ended.returncode == 0 and "Traceback" not in ended.stderr


def test_it_needs_no_console(shapes):
    """On Windows the entry point for the desktop has neither stream."""
    script = """
    sys.stdout = sys.stderr = sys.__stdout__ = sys.__stderr__ = None
    def fault():
        session.workspace.set("steps", 1)
        session.training.train()
        raise ValueError("on purpose")
    when(lambda: session.workspace.catalogue, fault)
    told = lambda: "on purpose" in window.notices.notice.text
    when(lambda: session.workspace.result, lambda: os._exit(7 if told() else 1))
    """
    assert run(script, shapes).returncode == 7


def test_autosave_brings_back_the_labels_after_a_crash(shapes, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    script = """
    rename = lambda: session.workspace.edit_data("", lambda data: data.renamed("rings", "hoops"))
    when(lambda: session.workspace.catalogue, lambda: (rename(), session.documents.autosave()))
    when(lambda: list(Path(os.environ["XDG_DATA_HOME"]).rglob("*.classifire")), lambda: os._exit(9))
    """
    assert run(script, shapes).returncode == 9
    (unsaved,) = unsaved_work()
    assert load_project(unsaved.path).catalogue.classes == ("crosses", "hoops", "stripes")


def test_the_window_needs_no_slow_library():
    code = "import sys, classifire.views.shell.window; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "PySide6" in loaded
    assert not {"numba", "scipy", "sklearn", "pyqtgraph", "onnxruntime"} & set(loaded.split())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems need no packages")
def test_without_a_screen_it_says_so():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    bare = {name: value for name, value in os.environ.items() if name not in hidden}
    ended = subprocess.run(
        [sys.executable, "-m", "classifire"], env=bare, capture_output=True, text=True
    )
    assert ended.returncode == 1 and ended.stderr.count("\n") == 1 and "no screen" in ended.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems need no packages")
def test_the_library_that_is_really_missing_is_named(tmp_path):
    import PySide6

    plugin = Path(PySide6.__file__).parent / "Qt/plugins/platforms/libqoffscreen.so"
    assert linux.missing_libraries(plugin) == []
    contents = plugin.read_bytes().replace(b"libc.so.6\0", b"libQ.so.6\0")
    (tmp_path / "plugin.so").write_bytes(contents)
    assert "libQ.so.6" in linux.missing_libraries(tmp_path / "plugin.so")


@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libxcb-icccm.so.4", "libxcb-icccm4"),
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libEGL.so.1", "libegl1"),
        ("libdbus-1.so.3", "libdbus-1-3"),
        ("libglib-2.0.so.0", "libglib2.0-0"),
    ],
)
def test_libraries_are_named_by_their_debian_packages(library, package):
    assert linux.package_of(library) == package
