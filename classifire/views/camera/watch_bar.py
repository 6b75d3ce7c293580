"""Choosing a folder to watch, saying that it is watched, and offering to watch it again."""

from PySide6.QtWidgets import QFrame, QWidget

from classifire.views.kit import dialogs
from classifire.views.kit.controls import Elided, button, row
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Tab

_RESUME = "Classify the images that have arrived since then, and wait for more."


def watch_folder(session: Session, parent: QWidget) -> None:
    if folder := dialogs.ask_folder(parent, "Choose a folder to watch"):
        session.navigation.show(Tab.CLASSIFY)
        session.navigation.leave_camera()
        session.inbox.watch(folder)


class WatchBar(QFrame):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._inbox, self._workspace = session.inbox, session.workspace
        self.resume = button("Watch again", self._resume, _RESUME, "primary")
        self.text, self.stop = Elided(role="strong"), button("Stop watching", self._inbox.stop)
        self.setLayout(row((self.text, 1), self.resume, self.stop, margins=(14, 6, 6, 0)))
        self._inbox.changed.connect(self._show)
        self._workspace.opened.connect(self._show)
        self._show()

    def _show(self) -> None:
        folder, watching = self._workspace.project.watched, self._inbox.folder is not None
        state = "● Watching for new images in" if watching else "This project was watching"
        self.text.setText(f"{state} {folder}")
        self.resume.setVisible(not watching)
        self.setVisible(folder is not None)

    def _resume(self) -> None:
        if folder := self._workspace.project.watched:
            self._inbox.watch(folder)
