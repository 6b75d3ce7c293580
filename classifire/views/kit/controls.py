"""The small controls that every view is made of. Text in them is never read as markup."""

import re
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any, TypeAlias

from PySide6.QtCore import QPoint, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QSizePolicy,
    QSlider,
    QToolButton,
    QWidget,
)

from classifire.views.kit.theme import icon

#: None stands for a stretch, and a pair gives a widget's or layout's share of the room.
Item: TypeAlias = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
Margins: TypeAlias = int | tuple[int, int, int, int]


def tip(text: str) -> str:
    """A tooltip that wraps, and shows `text` as it is."""
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>" if text else ""


def breakable(text: str) -> str:
    """A line may end at the underscores of a folder's name, and not within "> 99 %"."""
    return re.sub(r"(?<=[<>]) | (?=%)", "\u00a0", text).replace("_", "_\u200b")


def menu_text(text: str) -> str:
    return text.replace("&", "&&")


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


def heading(text: str) -> QLabel:
    return label(text.upper(), "heading")


def button(text: str, act: Callable[[], object], help: str = "", role: str = "") -> QPushButton:
    made = QPushButton(menu_text(text))
    made.setToolTip(tip(help))
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.clicked.connect(lambda: act())
    return made


def icon_button(name: str, act: Callable[[], object], help: str) -> QToolButton:
    made = QToolButton()
    made.setIcon(icon(name))
    made.setToolTip(tip(help))
    made.setAccessibleName(help)
    made.clicked.connect(lambda: act())
    return made


def passing_menu(parent: QWidget) -> QMenu:
    """A context menu, which is deleted when it closes."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def below(widget: QWidget) -> QPoint:
    """Where a button's menu opens."""
    return widget.mapToGlobal(widget.rect().bottomLeft())


def set_role(widget: QWidget, role: str, name: str = "role") -> None:
    if widget.property(name) != role:
        widget.setProperty(name, role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def rule() -> QFrame:
    line = QFrame()
    line.setObjectName("rule")
    line.setFixedHeight(1)
    return line


def row(*items: Item, margins: Margins = 0, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, margins, spacing)


def column(*items: Item, margins: Margins = 0, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, margins, spacing)


def _box(
    direction: QBoxLayout.Direction, items: Iterable[Item], margins: Margins, spacing: int
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    box.setSpacing(spacing)
    for item in items:
        part, share = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part, share)
        else:
            box.addWidget(part, share)
    return box


def holding(layout: QLayout, name: str = "") -> QFrame:
    """A widget around `layout`, which the style sheet can find by `name`."""
    frame = QFrame()
    frame.setObjectName(name)
    frame.setLayout(layout)
    return frame


def tile(name: str, figure: str, note: str) -> QWidget:
    parts = (
        label(name, "muted", wrap=True),
        label(figure, "figure"),
        label(note, "caption", wrap=True),
    )
    return holding(column(*parts, None, margins=(14, 10, 10, 10), spacing=1), "card")


class Elided(QLabel):
    """One line that gives way when there is no room, and is whole in its tooltip."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(tip(text))

    def paintEvent(self, _event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), shown)


class Choice(QComboBox):
    """A drop-down of values. Only the user's own choices are signalled."""

    chosen = Signal(object)

    def __init__(self, help: str = "", letters: int = 6) -> None:
        super().__init__(maxVisibleItems=20)
        self.setToolTip(tip(help))
        self.setAccessibleName(help)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self._options: dict[Any, str] = {}
        self.activated.connect(lambda at: self.chosen.emit(list(self._options)[at]))

    @property
    def value(self) -> Any:
        return list(self._options)[self.currentIndex()] if self.currentIndex() >= 0 else None

    def offer(self, options: Mapping[Any, str], value: Any = None) -> None:
        """Show `value` if it is among the `options`, and otherwise the first."""
        if list(options.items()) != list(self._options.items()):
            self._options = dict(options)
            self.clear()
            self.addItems(list(options.values()))
            self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        self.setCurrentIndex(list(options).index(value) if value in options else 0)

    def minimumSizeHint(self) -> QSize:
        """In a narrow window it gives way. Its list stays as wide as the options."""
        return super().minimumSizeHint().boundedTo(QSize(4 * self.fontMetrics().height(), 999))

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past a setting must not change it."""
        event.ignore()


class Slider(QSlider):
    #: The new tick, and whether it continues a drag.
    slid = Signal(int, bool)

    def __init__(self, ticks: int, name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(ticks)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._dragging = False
        self.valueChanged.connect(self._slide)
        self.sliderReleased.connect(lambda: setattr(self, "_dragging", False))

    def show_value(self, tick: float) -> None:
        with QSignalBlocker(self):
            self.setValue(round(tick))

    def _slide(self, tick: int) -> None:
        continues, self._dragging = self._dragging, self.isSliderDown()
        self.slid.emit(tick, continues)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past a setting must not change it."""
        event.ignore()


class Segments(QFrame):
    """A row of buttons of which one is down."""

    chosen = Signal(object)

    def __init__(self, options: Mapping[Any, str]) -> None:
        """`options` gives each one's tooltip."""
        super().__init__()
        self.setObjectName("segments")
        self.buttons, group = {}, QButtonGroup(self)
        for name, help in options.items():
            made = button(str(name).capitalize(), lambda name=name: self.chosen.emit(name), help)  # type: ignore[misc]
            made.setCheckable(True)
            group.addButton(made)
            self.buttons[name] = made
        self.setLayout(row(*self.buttons.values(), margins=2, spacing=0))

    def show_choice(self, name: Any) -> None:
        with QSignalBlocker(self):
            self.buttons[name].setChecked(True)
