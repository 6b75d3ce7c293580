"""Where the window opens, and how its columns share it, on a screen of any size."""

from PySide6.QtCore import QMargins, QRect, QSettings, QSize
from PySide6.QtWidgets import QMainWindow, QSplitter

_USUAL = QSize(1440, 900)
#: Set outright, so that nothing in the window can push it off the screen.
_LEAST = QSize(800, 460)
#: For the title bar and the border, whose true size is known only once the window is shown.
_FRAME = QMargins(4, 40, 4, 4)
#: The usual width of the left and of the right column, and the most of the window that each gets.
_SIDES = (240, 0.17), (290, 0.26)


def place(window: QMainWindow, columns: QSplitter, memory: QSettings) -> None:
    """As it was left, as far as that fits the screen. The first time, in the middle."""
    remembered = memory.contains("geometry") and window.restoreGeometry(memory.value("geometry"))
    screen = window.screen().availableGeometry()
    room = screen.marginsRemoved(_FRAME)
    window.setMinimumSize(_LEAST.boundedTo(room.size()))
    if not window.isMaximized():
        box = QRect(window.geometry())
        box.setSize(room.size().boundedTo(box.size() if remembered else _USUAL))
        if not remembered:
            box.moveCenter(room.center())
        box.moveLeft(max(room.left(), min(box.left(), room.right() + 1 - box.width())))
        box.moveTop(max(room.top(), min(box.top(), room.bottom() + 1 - box.height())))
        window.setGeometry(box)
    width = screen.width() if window.isMaximized() else window.width()
    if remembered and 0 < int(str(memory.value("width", 0))) <= screen.width():
        columns.restoreState(memory.value("columns"))
    else:
        left, right = (min(usual, round(share * width)) for usual, share in _SIDES)
        columns.setSizes([left, width - left - right, right])


def remember(window: QMainWindow, columns: QSplitter, memory: QSettings) -> None:
    memory.setValue("geometry", window.saveGeometry())
    memory.setValue("columns", columns.saveState())
    memory.setValue("width", window.width())
