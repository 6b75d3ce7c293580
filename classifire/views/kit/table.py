"""A read-only table that asks for a row's texts only when the row is in view."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableView

from classifire.views.kit.controls import tip
from classifire.views.kit.painting import LEFT, RIGHT

Index: TypeAlias = QModelIndex | QPersistentModelIndex


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.headings: Sequence[str] = ()
        self.count = 0
        self.words: tuple[int, ...] = ()
        self.cells: Callable[[int], Sequence[str]] = lambda _: ()

    def rowCount(self, _parent: Index | None = None) -> int:
        return self.count

    def columnCount(self, _parent: Index | None = None) -> int:
        return len(self.headings)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return LEFT if index.column() in self.words else RIGHT
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = self.cells(index.row())[index.column()]
        return text if role == Qt.ItemDataRole.DisplayRole else tip(text)

    def headerData(self, at: int, way: Qt.Orientation, role: int = 0) -> Any:
        if way == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole:
            return self.headings[at]
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return LEFT if at in self.words else RIGHT
        return None


class TableView(QTableView):
    #: The user went to this row.
    visited = Signal(int)

    def __init__(self, name: str, words: tuple[int, ...] = (0,), stretched: int = 0) -> None:
        """The columns of `words` are set to the left, and those of figures to the right."""
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setAccessibleName(name)
        self._model, self._stretched = _Model(), stretched
        self.set_words(words)
        self.setModel(self._model)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setResizeContentsPrecision(400)

    def set_words(self, words: tuple[int, ...]) -> None:
        self._model.words = words

    def present(
        self, headings: Sequence[str], count: int, cells: Callable[[int], Sequence[str]]
    ) -> None:
        model = self._model
        model.beginResetModel()
        model.headings, model.count, model.cells = headings, count, lru_cache(256)(cells)
        model.endResetModel()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.resizeColumnsToContents()
        self.horizontalHeader().setSectionResizeMode(
            self._stretched, QHeaderView.ResizeMode.Stretch
        )

    def list_rows(
        self, headings: Sequence[str], rows: Sequence[Sequence[str]], most: int = 0
    ) -> None:
        """With `most`, the table is just high enough for that many."""
        self.ensurePolished()
        self.present(headings, len(rows), rows.__getitem__)
        if most:
            pitch = self.verticalHeader().defaultSectionSize()
            self.setFixedHeight(
                pitch * min(most, len(rows)) + self.horizontalHeader().sizeHint().height() + 2
            )

    def resizeColumnsToContents(self) -> None:
        """Qt's own would shrink the stretched column too."""
        for at in set(range(self._model.columnCount())) - {self._stretched}:
            self.resizeColumnToContents(at)

    def renew(self) -> None:
        """The same rows have other texts."""
        self._model.cells.cache_clear()  # type: ignore[attr-defined]
        self.viewport().update()

    def grow_to(self, count: int) -> None:
        if (old := self._model.count) < count:
            self._model.beginInsertRows(QModelIndex(), old, count - 1)
            self._model.count = count
            self._model.endInsertRows()
            if not old:
                self.resizeColumnsToContents()

    def selected_rows(self) -> list[int]:
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        return sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and current.row() != previous.row():
            self.visited.emit(current.row())
