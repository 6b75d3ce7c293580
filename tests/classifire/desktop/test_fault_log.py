"""What goes wrong without a console is in the log, and the log stays small."""

import io
import subprocess
import sys

import pytest

from classifire.desktop.fault_log import MOST_BYTES, LoggedStream, log_path, read_log

_PRELUDE = """
import ctypes, logging, sys, threading
from classifire.desktop.fault_log import keep_log
sys.stdout = sys.stderr = sys.__stdout__ = sys.__stderr__ = None
keep_log()
"""


@pytest.fixture(autouse=True)
def own_log(tmp_path, monkeypatch):
    for name in ("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path))


def without_console(code):
    return subprocess.run([sys.executable, "-c", _PRELUDE + code], cwd=log_path().parents[2])


def opened():
    log_path().parent.mkdir(parents=True, exist_ok=True)
    return log_path().open("a+b", buffering=0)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("threading.Thread(target=lambda: {}['Käfer']).start()", "KeyError: 'Käfer'"),
        ("logging.getLogger('job').error('lost \\udcff')", "lost \\udcff"),
        ("ctypes.string_at(0)", "in string_at"),
    ],
)
def test_every_kind_of_fault_is_kept(code, expected):
    without_console(code)
    assert expected in read_log() and read_log().startswith("--- ")


def test_starts_without_a_fault_are_not_shown():
    assert read_log() == ""
    with opened() as file:
        LoggedStream(file, None), LoggedStream(file, None)
        assert read_log() == ""
        print("first\nsecond", file=LoggedStream(file, None))
        LoggedStream(file, None)
    heading, *lines = read_log().splitlines()
    assert heading.startswith("--- Reported on 20") and lines == ["first", "second"]


def test_a_console_still_gets_all_of_it():
    with opened() as file:
        print("a fault", file=LoggedStream(file, console := io.StringIO()))
    assert console.getvalue() == "a fault\n"


def test_two_windows_keep_the_newest_lines_within_the_limit():
    with opened() as one, opened() as other:
        streams = LoggedStream(one, None), LoggedStream(other, None)
        for number in range(5000):
            streams[number % 2].write(f"{number} {'é' * 100}\n")
            assert log_path().stat().st_size <= MOST_BYTES
        numbers = [int(line.split()[0]) for line in read_log().splitlines() if "é" in line]
        assert len(numbers) > 400 and numbers == list(range(numbers[0], 5000))
        streams[0].write("x" * 3 * MOST_BYTES + " the end\n")
    assert log_path().stat().st_size <= MOST_BYTES and read_log().endswith("the end")


def test_a_log_that_cannot_be_opened_stops_nothing():
    log_path().mkdir(parents=True)
    assert without_console("sys.exit(7)").returncode == 7


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
def test_only_the_user_can_read_it():
    without_console("")
    assert log_path().stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("library", ["cv2", "pydantic", "PIL"])
def test_a_broken_library_is_named_in_a_dialog(library, monkeypatch):
    pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    code = f"""
import os, sys
sys.modules[{library!r}] = None
from PySide6.QtWidgets import QDialog
QDialog.exec = lambda _: os._exit(5)
from classifire.views.app import run
run(None)
"""
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 5
    assert f"import of {library} halted" in read_log()
