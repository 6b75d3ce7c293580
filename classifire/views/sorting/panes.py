"""The views of Sort that have widgets of their own, in the place of the grid."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from classifire.views.sorting.pile_map import MapPane
from classifire.views.sorting.suspects_view import SuspectsPane
from classifire.workspace.session import Session


class Pane(NamedTuple):
    help: str
    #: Called when the pane is first shown.
    make: Callable[[Session], QWidget]


#: By the titles of their buttons.
PANES = {
    "Map": Pane("Images that look alike lie together. Draw around some to select them.", MapPane),
    "Suspects": Pane(
        "These labels may be wrong. Press Enter to take the suggestion, or K to keep the label.",
        SuspectsPane,
    ),
}
