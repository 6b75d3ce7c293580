"""Qt's application object, as the desktop knows it."""

import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, qInstallMessageHandler
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication


class Application(QApplication):
    def __init__(self) -> None:
        self._early_files: list[Path] = []
        self._open: Callable[[Path], object] = self._early_files.append
        # If Qt finds no screen, it says why and aborts. That must reach the log.
        usual = qInstallMessageHandler(lambda _kind, _place, text: print(text, file=sys.stderr))
        super().__init__(["classifire"])
        qInstallMessageHandler(usual)
        # Wayland finds the icon by the name of the menu entry.
        self.setDesktopFileName("classifire")

    def deliver_files(self, open_file: Callable[[Path], object]) -> None:
        """Also those that came while the window was being put up."""
        self._open = open_file
        for path in self._early_files:
            open_file(path)

    def event(self, event: QEvent) -> bool:
        """macOS hands over a double-clicked file in an event, and not as an argument."""
        if isinstance(event, QFileOpenEvent):
            self._open(Path(event.file()))
            return True
        return super().event(event)
