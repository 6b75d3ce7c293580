"""Taking the height from widgets, and giving it back.

They are not hidden, since their own views show and hide them as they please.
"""

from collections.abc import Mapping
from typing import NamedTuple

from PySide6.QtWidgets import QSizePolicy, QSplitter, QWidget
from shiboken6 import isValid


class _Room(NamedTuple):
    height: int
    least: int
    most: int
    policy: QSizePolicy.Policy

    @classmethod
    def of(cls, widget: QWidget) -> "_Room":
        policy = widget.sizePolicy().verticalPolicy()
        return cls(widget.height(), widget.minimumHeight(), widget.maximumHeight(), policy)

    def give_to(self, widget: QWidget) -> None:
        policy = widget.sizePolicy()
        policy.setVerticalPolicy(self.policy)
        widget.setSizePolicy(policy)
        widget.setMaximumHeight(self.most)
        widget.setMinimumHeight(self.least)
        if isinstance(splitter := widget.parentWidget(), QSplitter):
            # The other panes ask for nothing, and so get what is left, whatever that will be.
            panes = map(splitter.widget, range(splitter.count()))
            splitter.setSizes([self.height if pane is widget else 1 for pane in panes])


_NO_ROOM = _Room(0, 0, 0, QSizePolicy.Policy.Ignored)


class Squeezer:
    def __init__(self) -> None:
        self._own: dict[QWidget, _Room] = {}
        self._given: Mapping[QWidget, int] = {}

    def give(self, heights: Mapping[QWidget, int]) -> None:
        """A splitter's pane can have any height, and others only 0. The rest get their own back."""
        for widget in self._own.keys() - heights.keys():
            own = self._own.pop(widget)
            if isValid(widget):
                own.give_to(widget)
        for widget, height in heights.items() - self._given.items():
            own = self._own.setdefault(widget, _Room.of(widget))
            (own._replace(height=height) if height else _NO_ROOM).give_to(widget)
        self._given = heights
