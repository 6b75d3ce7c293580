"""Under a large grid: the classes with their number keys, and the field for a name."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial

from PySide6.QtCore import QRectF, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import (
    QCompleter,
    QFrame,
    QLineEdit,
    QListWidget,
    QMenu,
    QSizePolicy,
)

from classifire.views.kit.controls import button, menu_text, passing_menu, row, tip
from classifire.views.kit.painting import CENTRE, fill, smooth, write
from classifire.views.sorting.grid import NUMBER_KEYS, LargeGrid
from classifire.views.sorting.tiles import class_ink, ink_on
from classifire.workspace.project.catalogue import checked_name
from llmm_core.errors import InputError

_MOST_LINES = 3
_ICON_SIDE = 48


class ClassKeys(QListWidget):
    """As many lines as the classes need, up to a few."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Classes")
        self.setFlow(self.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(self.ResizeMode.Adjust)
        self.setIconSize(QSize(*[self.fontMetrics().height() + 2] * 2))
        self.setSpacing(3)
        self.setFrameShape(self.Shape.NoFrame)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def present(self, classes: Sequence[tuple[str, str, str]]) -> None:
        """Each class's words, its tooltip, and the theme's colour if it has one of those."""
        while self.count() > len(classes):
            self.takeItem(self.count() - 1)
        for key, (text, help, ink) in enumerate(classes):
            if key == self.count():
                self.addItem("")
            self.item(key).setIcon(_key_icon(key, class_ink(key, ink).name()))
            self.item(key).setText(text)
            self.item(key).setToolTip(tip(help))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        self.doItemsLayout()
        line = max(self.sizeHintForRow(0), self.fontMetrics().height()) + 2 * self.spacing()
        tops = {self.visualItemRect(self.item(at)).top() for at in range(self.count())}
        self.setFixedHeight(min(max(1, len(tops)), _MOST_LINES) * line + 2)


@lru_cache(64)
def _key_icon(key: int, ground: str) -> QIcon:
    picture, box = QPixmap(_ICON_SIDE, _ICON_SIDE), QRectF(0, 0, _ICON_SIDE, _ICON_SIDE)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        smooth(painter)
        font = painter.font()
        font.setPixelSize(3 * _ICON_SIDE // 4)
        font.setBold(True)
        painter.setFont(font)
        fill(painter, box, QColor(ground), _ICON_SIDE / 5)
        write(painter, box, NUMBER_KEYS[key : key + 1], ink_on(QColor(ground)), CENTRE)
    return QIcon(picture)


class LabelBar(QFrame):
    #: The class for the selected tiles, by its key, by a click or as it was typed.
    named = Signal(str)

    def __init__(self, grid: LargeGrid, complain: Callable[[str], object]) -> None:
        super().__init__()
        self._grid, self._complain = grid, complain
        self.names: Sequence[str] = ()
        self.keys, self._known = ClassKeys(), QStringListModel(self)
        self.field = QLineEdit(placeholderText="Type a name")
        self.field.setAccessibleName("The class of the selected images")
        self.field.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        completer = QCompleter(self._known, self)
        completer.setCompletionMode(completer.CompletionMode.InlineCompletion)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.field.setCompleter(completer)
        self.confirm = button("", grid.confirm_page)
        self.setLayout(row(self.field, (self.keys, 1), self.confirm, margins=(10, 4, 10, 4)))
        grid.numbered.connect(self._choose)
        grid.typed.connect(self._begin_name)
        self.field.returnPressed.connect(self._take_name)
        self.keys.clicked.connect(lambda index: self._choose(index.row()))

    def present(
        self,
        names: Sequence[str],
        counts: Mapping[str, tuple[str, str]],
        ink_of: Callable[[str], str] | None = None,
    ) -> None:
        """The classes in the order of their keys, each with a figure and what that means."""
        if names != self.names:
            self.names = names
            self._known.setStringList(sorted(names, key=len))
        classes = []
        for name in names:
            figure, help = counts.get(name, ("", ""))
            classes.append((f"{name}  {figure}".rstrip(), help, ink_of(name) if ink_of else ""))
        self.keys.present(classes)

    def offer_page(self, sure: int) -> None:
        self.confirm.setText(f"Confirm {sure} sure (Enter)")
        self.confirm.setToolTip(tip("Turn the sure answers on this page into labels."))
        self.confirm.setEnabled(sure > 0)

    def key_of(self, name: str) -> int | None:
        return self.names.index(name) if name in self.names else None

    def menu(self) -> QMenu:
        """For the selected tiles."""
        menu = passing_menu(self)
        menu.addAction("Accept", self._grid.selection_accepted.emit)
        classes = menu.addMenu("Label as")
        for key, name in enumerate(self.names):
            icon = self.keys.item(key).icon()
            classes.addAction(icon, menu_text(name), partial(self._choose, key))
        return menu

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._end_name()
        else:
            super().keyPressEvent(event)

    def _take_name(self) -> None:
        try:
            if not self.field.text() or self._name(checked_name(self.field.text())):
                self._end_name()
        except InputError as error:
            self._complain(str(error))

    def _end_name(self) -> None:
        self.field.clear()
        self._grid.setFocus()

    def _choose(self, key: int) -> None:
        if key < len(self.names):
            self._name(self.names[key])
            self._grid.setFocus()

    def _name(self, name: str) -> bool:
        if selected := self._grid.selectionModel().hasSelection():
            self.named.emit(name)
        else:
            self._complain(f"First select the images that are {name}.")
        return selected

    def _begin_name(self, letter: str) -> None:
        if self.isVisible():
            self.field.setFocus()
            self.field.setText(letter)
