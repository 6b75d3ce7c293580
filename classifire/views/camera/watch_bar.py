"""Choosing a folder to watch, and saying that it is watched."""

from PySide6.QtWidgets import QFrame, QWidget

from classifire.views.kit import dialogs
from classifire.views.kit.controls import Elided, button, row
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Tab


def watch_folder(session: Session, parent: QWidget) -> None:
    if folder := dialogs.ask_folder(parent, "Choose a folder to watch"):
        session.navigation.show(Tab.CLASSIFY)
        session.navigation.leave_camera()
        session.inbox.watch(folder)


class WatchBar(QFrame):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._inbox = session.inbox
        self.text, self.stop = Elided(role="strong"), button("Stop watching", self._inbox.stop)
        self.setLayout(row((self.text, 1), self.stop, margins=(14, 6, 6, 0)))
        self._inbox.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        self.text.setText(f"● Watching for new images in {self._inbox.folder}")
        self.setVisible(self._inbox.folder is not None)
