"""Messages and errors, in place and never in a box."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QPushButton

from classifire.views.kit.controls import button, icon_button, label, row, set_role
from classifire.workspace.project.workspace import Notice

_NEWS_MILLISECONDS = 9000


class NoticeBar(QFrame):
    #: A notice has had its time, or the user has sent it away.
    closed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.setVisible(False)
        self.notice: Notice | None = None
        self._text, self._buttons = label(wrap=True), row(spacing=4)
        # A long path cannot be wrapped, and must not widen the window.
        self._text.setMinimumWidth(1)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = icon_button("close", self._close, "Dismiss")
        self.setLayout(row((self._text, 1), self._buttons, close, margins=(14, 4, 6, 4)))
        self._timer = QTimer(self, singleShot=True, interval=_NEWS_MILLISECONDS)
        self._timer.timeout.connect(close.click)

    def present(self, notice: Notice) -> None:
        """News goes away by itself."""
        self.dismiss()
        self.notice = notice
        self._text.setText(notice.text)
        set_role(self, notice.level, "level")
        for text, act in notice.actions:
            self._buttons.addWidget(button(text, partial(self._act, act)))
        if notice.level == "news":
            self._timer.start()
        self.show()

    def dismiss(self) -> None:
        self.notice = None
        self._timer.stop()
        self.hide()
        for old in self.findChildren(QPushButton):
            old.hide()
            old.deleteLater()

    def _close(self) -> None:
        notice = self.notice
        self.dismiss()
        self.closed.emit(notice)

    def _act(self, act: Callable[[], object]) -> None:
        self.dismiss()
        act()
