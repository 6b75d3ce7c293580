"""The keys that mean the same in every view."""

from PySide6.QtCore import Qt

STEP_KEYS: dict[int, int] = {Qt.Key.Key_Right: 1, Qt.Key.Key_Left: -1}
ENTER_KEYS = Qt.Key.Key_Return, Qt.Key.Key_Enter
#: The key that a Mac's keyboard calls "delete" is Backspace.
DELETE_KEYS = Qt.Key.Key_Delete, Qt.Key.Key_Backspace
