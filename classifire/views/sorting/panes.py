"""The views of Sort that have widgets of their own, in the place of the grid."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from classifire.workspace.session import Session


class Pane(NamedTuple):
    help: str
    #: Called when the pane is first shown.
    make: Callable[[Session], QWidget]


#: By the titles of their buttons.
PANES: dict[str, Pane] = {}
