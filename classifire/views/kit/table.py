"""A read-only table of texts."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from classifire.views.kit.controls import tip
from classifire.views.kit.painting import LEFT, RIGHT

Index: TypeAlias = QModelIndex | QPersistentModelIndex


class _Model(QAbstractTableModel):
    def __init__(self, words: tuple[int, ...]) -> None:
        super().__init__()
        self.headings: Sequence[str] = ()
        self.rows: Sequence[Sequence[str]] = ()
        self.words = words

    def rowCount(self, _parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, _parent: Index | None = None) -> int:
        return len(self.headings)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return LEFT if index.column() in self.words else RIGHT
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = self.rows[index.row()][index.column()]
        return text if role == Qt.ItemDataRole.DisplayRole else tip(text)

    def headerData(self, at: int, way: Qt.Orientation, role: int = 0) -> Any:
        if way == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole:
            return self.headings[at]
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return LEFT if at in self.words else RIGHT
        return None


class TableView(QTableView):
    def __init__(self, name: str, words: tuple[int, ...] = (0,), stretched: int = 0) -> None:
        """The columns of `words` are set to the left, and those of figures to the right."""
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setAccessibleName(name)
        self._model, self._stretched = _Model(words), stretched
        self.setModel(self._model)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setResizeContentsPrecision(400)

    def list_rows(
        self, headings: Sequence[str], rows: Sequence[Sequence[str]], most: int = 0
    ) -> None:
        """With `most`, the table is just high enough for that many."""
        self.ensurePolished()
        model, header, pitch = (
            self._model,
            self.horizontalHeader(),
            self.fontMetrics().height() + 10,
        )
        model.beginResetModel()
        model.headings, model.rows = headings, rows
        model.endResetModel()
        self.verticalHeader().setDefaultSectionSize(pitch)
        for at in set(range(len(headings))) - {self._stretched}:
            self.resizeColumnToContents(at)
        header.setSectionResizeMode(self._stretched, QHeaderView.ResizeMode.Stretch)
        if most:
            self.setFixedHeight(pitch * min(most, len(rows)) + header.sizeHint().height() + 2)

    def selected_rows(self) -> list[int]:
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        return sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})
