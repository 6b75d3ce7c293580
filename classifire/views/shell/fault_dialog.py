"""Showing the log of faults, so that the user can pass it on."""

import platform
from importlib.metadata import version

from PySide6.QtGui import QFontDatabase, QShowEvent, QTextCursor
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget

from classifire.desktop.fault_log import log_path, read_log
from classifire.views.kit.controls import breakable, button, column, label, row

_ADVICE = (
    "The newest entry is at the end. This log stays on your computer. It can hold the names of "
    "your files, so read it before you pass it on."
)


class FaultDialog(QDialog):
    def __init__(self, parent: QWidget | None, news: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle("ClassiFIRE's log of faults")
        self.text = QPlainTextEdit(read_log() or "No fault has been recorded.", readOnly=True)
        self.text.setAccessibleName("The log")
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.copy = button("Copy", self._copy, "Copy the log, with the version of ClassiFIRE")
        place = label(breakable(str(log_path())), "muted", wrap=True)
        foot = row((place, 1), self.copy, button("Close", self.accept))
        advice = label(f"{news} {_ADVICE}".strip(), wrap=True)
        self.setLayout(column(advice, (self.text, 1), foot, margins=12))
        self.resize(self.screen().availableSize() * 0.7)

    def showEvent(self, event: QShowEvent) -> None:
        """Only now is it known where the lines wrap."""
        super().showEvent(event)
        self.text.moveCursor(QTextCursor.MoveOperation.End)

    def _copy(self) -> None:
        system = f"ClassiFIRE {version('classifire')} on {platform.platform()}"
        QApplication.clipboard().setText(f"{system}\n\n{self.text.toPlainText()}")
