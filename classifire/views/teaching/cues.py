"""Reading and setting the controls that views have named for lessons."""

from collections.abc import Mapping

from PySide6.QtWidgets import QAbstractButton, QWidget

from classifire.views.kit.controls import Choice, Segments
from classifire.views.kit.staging import cued

#: One control may bring another into view, or reset it.
_PASSES = 3


def in_view(window: QWidget) -> dict[str, QWidget]:
    return {name: widget for name, widget in cued(window) if widget.isVisibleTo(window)}


def states(window: QWidget) -> dict[str, str | bool]:
    found = {name: _state(widget) for name, widget in in_view(window).items()}
    return {name: state for name, state in found.items() if state}


def set_states(window: QWidget, wanted: Mapping[str, str | bool]) -> None:
    """Buttons that are not named come up. A choice is made anew, even if it is shown already."""
    done: set[str] = set()
    for _ in range(_PASSES):
        for name, widget in in_view(window).items():
            state = wanted.get(name, False)
            if _state(widget) != state or (isinstance(state, str) and name not in done):
                _set(widget, state)
            done.add(name)


def _state(widget: QWidget) -> str | bool:
    if isinstance(widget, Segments):
        return next((str(name) for name, each in widget.buttons.items() if each.isChecked()), "")
    if isinstance(widget, Choice):
        return widget.currentText()
    return isinstance(widget, QAbstractButton) and widget.isChecked()


def _set(widget: QWidget, state: str | bool) -> None:
    """As the user would, so that the view hears of it."""
    if isinstance(widget, Segments):
        for name, each in widget.buttons.items():
            if str(name) == state:
                each.click()
    elif isinstance(widget, Choice) and (at := widget.findText(str(state))) >= 0:
        widget.setCurrentIndex(at)
        widget.activated.emit(at)
    elif isinstance(widget, QAbstractButton) and widget.isCheckable() and isinstance(state, bool):
        widget.click()
