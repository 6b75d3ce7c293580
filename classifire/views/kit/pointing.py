"""A drawing whose items are pointed at by the mouse or by keys, and opened by a click or Enter."""

from typing import Any

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QWidget

from classifire.views.kit.keys import ENTER_KEYS, STEP_KEYS


class Pointing(QWidget):
    def __init__(self) -> None:
        super().__init__(mouseTracking=True, focusPolicy=Qt.FocusPolicy.TabFocus)
        self.pointed: Any = None

    def item_at(self, point: QPointF) -> Any:
        raise NotImplementedError

    def items(self) -> list[Any]:
        """In the order of the arrow keys. The focus comes to the first."""
        raise NotImplementedError

    def steps(self) -> dict[int, int]:
        return STEP_KEYS

    def follow(self) -> None:
        """Another item is pointed at, or none."""

    def open(self) -> None:
        raise NotImplementedError

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point(self.item_at(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if self.pointed is not None:
            self.open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (step := self.steps().get(event.key())) and (items := self.items()):
            now = items.index(self.pointed) if self.pointed in items else -step
            self._point(items[(now + step) % len(items)])
        elif event.key() in ENTER_KEYS and self.pointed is not None:
            self.open()
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Leave, QEvent.Type.FocusOut):
            self._point(None)
        elif event.type() == QEvent.Type.FocusIn:
            self._point(next(iter(self.items()), None))
        return super().event(event)

    def _point(self, item: Any) -> None:
        if item != self.pointed:
            self.pointed = item
            self.follow()
            self.update()
