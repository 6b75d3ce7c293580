"""A live view, laid out for a moment as a figure: in another shape, and without its controls."""

import math
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple, TypeAlias

from PySide6.QtCore import QCoreApplication, QEvent, QSize
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QCheckBox,
    QComboBox,
    QLineEdit,
    QScrollArea,
    QSplitter,
    QWidget,
)

from classifire.views.kit.controls import Segments
from classifire.views.kit.staging import unwanted

#: A figure of any size has room for as much as a square of this many lines of text.
_SIDE_LINES = 42
#: A page that scrolls is tried at these multiples of that width.
_WIDENINGS = (1, 1.2, 1.45, 1.75)
_LAYOUT_PASSES = 3
_PICTURE_LINES = 3
#: What has been chosen or typed stays, as plain words.
_AS_WORDS = """
* { border-color: transparent; background: transparent; }
QComboBox::down-arrow, QCheckBox::indicator { image: none; width: 0; border: none; }
"""


#: The sizes of each splitter's panes, which keep their proportions.
_Shares: TypeAlias = dict[QSplitter, list[int]]


class FigureSize(NamedTuple):
    """In pixels. With no height, it is as high as its contents."""

    width: int
    height: int | None = None

    @property
    def shape(self) -> float:
        return self.width / self.height if self.height else 16 / 9


@contextmanager
def posed(view: QWidget, size: FigureSize, kept: Collection[str] = ()) -> Iterator[None]:
    """No event may be handled meanwhile, so the screen never shows it. `kept` names cues."""
    with ExitStack() as undo:
        shares = {each: each.sizes() for each in _family(view) if isinstance(each, QSplitter)}
        _remember(view, shares, undo)
        _undress(view, kept, undo)
        _fit(view, size, shares)
        yield


def _remember(view: QWidget, shares: _Shares, undo: ExitStack) -> None:
    if (focused := view.window().focusWidget()) and view.isAncestorOf(focused):
        undo.callback(focused.setFocus)
    for area in view.findChildren(QScrollArea):
        undo.callback(area.verticalScrollBar().setValue, area.verticalScrollBar().value())
    # The layouts around it would give it its old size again, or grow with it.
    outer = view.parentWidget()
    while outer:
        if layout := outer.layout():
            layout.setEnabled(False)
            undo.callback(layout.setEnabled, True)
        outer = outer.parentWidget()
    undo.callback(_lay_out, view, view.size(), shares)


def _undress(view: QWidget, kept: Collection[str], undo: ExitStack) -> None:
    shown = [each for each in view.findChildren(QWidget) if each.isVisibleTo(view)]
    for widget in (*unwanted(view, kept), *filter(_is_control, shown)):
        if widget.isVisibleTo(view):
            widget.hide()
            undo.callback(widget.show)
    for widget in shown:
        if isinstance(widget, QComboBox | QLineEdit | QCheckBox) and widget.isVisibleTo(view):
            undo.callback(widget.setStyleSheet, widget.styleSheet())
            widget.setStyleSheet(_AS_WORDS)


def _is_control(widget: QWidget) -> bool:
    """A button that is a picture, as the mistakes under Results are, is none."""
    if isinstance(widget, QCheckBox):
        return not widget.isChecked()
    if isinstance(widget, QAbstractButton):
        return widget.iconSize().height() < _PICTURE_LINES * widget.fontMetrics().height()
    return isinstance(widget, QAbstractSlider | Segments)


def _fit(view: QWidget, size: FigureSize, shares: _Shares) -> None:
    """In the figure's shape or, if that leaves something to scroll to, as near it as shows all."""
    width = _SIDE_LINES * view.fontMetrics().height() * math.sqrt(size.shape)
    tried = []
    for widening in _WIDENINGS if size.height else _WIDENINGS[:1]:
        wanted = QSize(round(width * widening), round(width * widening / size.shape))
        _lay_out(view, wanted, shares)
        areas = [area for area in view.findChildren(QScrollArea) if area.isVisibleTo(view)]
        below = max((area.verticalScrollBar().maximum() for area in areas), default=0)
        tried.append((wanted + QSize(0, below)).expandedTo(view.minimumSizeHint()))
        if tried[-1] == wanted:
            break
    least = min(tried, key=lambda each: max(each.width(), each.height() * size.shape))
    _lay_out(view, least, shares)


def _lay_out(view: QWidget, size: QSize, shares: _Shares) -> None:
    for _ in range(_LAYOUT_PASSES):
        view.resize(size)
        for splitter, sizes in shares.items():
            growth = sum(splitter.sizes()) / (sum(sizes) or 1)
            splitter.setSizes([round(growth * each) for each in sizes])
        for widget in reversed(_family(view)):
            QCoreApplication.sendPostedEvents(widget, QEvent.Type.LayoutRequest)


def _family(view: QWidget) -> list[QWidget]:
    return [view, *view.findChildren(QWidget)]
