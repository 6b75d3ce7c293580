"""The log of faults and the menu entry, from the window."""

import subprocess
import sys

import pytest
from PySide6.QtWidgets import QApplication

from classifire.desktop.fault_log import log_path, read_log
from classifire.views.shell.fault_dialog import FaultDialog


@pytest.fixture(autouse=True)
def own_log(tmp_path, monkeypatch):
    for name in ("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path))


def python(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


def test_the_help_menu_shows_the_end_of_the_log_as_text(user):
    log_path().parent.mkdir(parents=True)
    log = f"{'an old and long line ' * 50}\n" * 30 + "KeyError: '<b>rings</b>'"
    log_path().write_text(log)
    user.do("Show the log of faults")
    dialog = user.window.findChild(FaultDialog)
    assert dialog.isVisible() and dialog.text.toPlainText() == log
    end = dialog.text.cursorRect()
    assert dialog.text.textCursor().atEnd() and dialog.text.viewport().rect().contains(end)
    dialog.copy.click()
    copied = QApplication.clipboard().text()
    assert copied.startswith("ClassiFIRE 0.") and copied.endswith("</b>'")


@pytest.mark.skipif(sys.platform != "linux", reason="it would change the real desktop")
def test_the_menu_entry_comes_only_when_asked_for(user):
    entry = log_path().parents[2] / "applications" / "classifire.desktop"
    assert not entry.exists()
    user.do("Add to the menu of applications")
    assert entry.exists() and "is now in the menu" in user.window.notices.notice.text
    user.do("Remove from the menu of applications")
    assert not entry.exists()


def test_a_fault_at_the_start_is_shown_in_place_of_the_window(tmp_path):
    code = """
import sys
from classifire.views import app
from classifire.views.shell.fault_dialog import FaultDialog
FaultDialog.exec = lambda dialog: print(dialog.text.toPlainText())
app.launch = lambda path: 1 / 0
sys.stderr = None
sys.exit(app.run(None))
"""
    ended = python(code, tmp_path)
    assert ended.returncode == 1 and "ZeroDivisionError" in ended.stdout


def test_why_qt_gave_up_is_in_the_log(tmp_path, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "missing")
    code = """
from classifire.desktop.fault_log import keep_log
from classifire.views.shell.application import Application
keep_log(), Application()
"""
    assert python(code, tmp_path).returncode != 0
    assert 'platform plugin "missing"' in read_log()


def test_files_that_come_as_events_are_opened(tmp_path):
    code = """
from PySide6.QtGui import QFileOpenEvent
from classifire.views.shell.application import Application
application = Application()
application.sendEvent(application, QFileOpenEvent("early.llmm"))
application.deliver_files(print)
application.sendEvent(application, QFileOpenEvent("late.classifire"))
"""
    assert python(code, tmp_path).stdout.split() == ["early.llmm", "late.classifire"]
