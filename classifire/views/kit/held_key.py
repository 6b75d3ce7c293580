"""A key that acts for as long as it is down."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QWidget


class HeldKey(QObject):
    """It works anywhere in the window while `view` is shown, except where text is typed."""

    held = Signal(bool)

    def __init__(self, key: Qt.Key, view: QWidget) -> None:
        super().__init__(view)
        shortcut = QShortcut(QKeySequence(key), view)
        shortcut.setAutoRepeat(False)
        shortcut.activated.connect(self._press)

    def _press(self) -> None:
        # The release goes to whatever has the focus, so all events are watched until it comes.
        _application().installEventFilter(self)
        self.held.emit(True)

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        released = kind == QEvent.Type.KeyRelease and isinstance(event, QKeyEvent)
        if kind == QEvent.Type.WindowDeactivate or (released and not event.isAutoRepeat()):  # type: ignore[attr-defined]
            _application().removeEventFilter(self)
            self.held.emit(False)
        return False


def _application() -> QObject:
    application = QApplication.instance()
    assert application is not None
    return application
