"""What a view tells figures, the presentation and lessons about its parts.

A view needs none of this: its figure is then all of it, without buttons, lists and fields.
"""

from collections.abc import Collection
from typing import Protocol, TypeVar, runtime_checkable

from PySide6.QtWidgets import QWidget

W = TypeVar("W", bound=QWidget)

#: The name of the training curves, which a replay keeps in view.
CURVES = "curves"
_BACKSTAGE, _CUE = "backstage", "cue"


@runtime_checkable
class HasFigure(Protocol):
    def figure(self) -> QWidget:
        """The part that makes the figure now. It is laid out anew, at the figure's size."""


def backstage(widget: W) -> W:
    """Mark a row of tools or a hint. Figures leave it out, and the presentation folds it away."""
    widget.setProperty(_BACKSTAGE, True)
    return widget


def is_backstage(widget: QWidget) -> bool:
    return bool(widget.property(_BACKSTAGE))


def cue(widget: W, name: str) -> W:
    """Give a pane or a control the name by which a lesson keeps it in view.

    Lessons also record and set a `Segments`, a `Choice` or a button that stays down. They come
    from anyone, so name only controls that change what is shown: no file, camera or download.
    """
    widget.setProperty(_CUE, name)
    return widget


def cued(root: QWidget) -> list[tuple[str, QWidget]]:
    named = ((widget.property(_CUE), widget) for widget in root.findChildren(QWidget))
    return [(name, widget) for name, widget in named if name]


def unwanted(root: QWidget, kept: Collection[str]) -> list[QWidget]:
    """What is backstage, and neither has one of the `kept` names nor holds anything that has."""
    wanted = [widget for name, widget in cued(root) if name in kept]
    marked = filter(is_backstage, root.findChildren(QWidget))
    return [each for each in marked if not any(map(each.isAncestorOf, wanted))]


def figure_of(view: QWidget) -> QWidget:
    while isinstance(view, HasFigure) and (part := view.figure()) is not view:
        view = part
    return view
