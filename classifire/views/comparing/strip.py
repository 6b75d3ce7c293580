"""A row of small pictures to choose one from."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from classifire.views.browser.thumbnails import Thumbnails
from classifire.views.kit.controls import tip
from classifire.views.kit.painting import outline, smooth
from classifire.views.kit.table import Index
from classifire.views.kit.theme import colour
from llmm_core.data.images.source import Source, short_name

_TILE = QSize(68, 52)


class _Files(QAbstractListModel):
    files: Sequence[Source] = ()

    def rowCount(self, _parent: Index | None = None) -> int:
        return len(self.files)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        name = short_name(self.files[index.row()])
        texts = {Qt.ItemDataRole.ToolTipRole: tip(name), Qt.ItemDataRole.AccessibleTextRole: name}
        return texts.get(Qt.ItemDataRole(role))


class _Tiles(QStyledItemDelegate):
    def __init__(self, files: _Files, thumbnails: Thumbnails) -> None:
        super().__init__(files)
        self._files, self._thumbnails = files, thumbnails

    def sizeHint(self, _option: QStyleOptionViewItem, _index: Index) -> QSize:
        return _TILE

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        smooth(painter)
        box = QRectF(option.rect).adjusted(3, 3, -3, -3)
        self._thumbnails.draw(painter, box, self._files.files[index.row()])
        if option.state & QStyle.StateFlag.State_Selected:
            outline(painter, box, colour("accent"), 3, 4)


class Strip(QListView):
    #: The user went to this place.
    visited = Signal(int)

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__(flow=QListView.Flow.LeftToRight, uniformItemSizes=True)
        self.setAccessibleName("The images that are compared")
        self.setFrameShape(QListView.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.ensurePolished()
        self.setFixedHeight(_TILE.height() + self.horizontalScrollBar().sizeHint().height())
        self._files = _Files()
        self.setModel(self._files)
        self.setItemDelegate(_Tiles(self._files, thumbnails))
        thumbnails.arrived.connect(self.viewport().update)

    def present(self, files: Sequence[Source], current: int) -> None:
        self._files.beginResetModel()
        self._files.files = files
        self._files.endResetModel()
        self.setCurrentIndex(self._files.index(current))

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid():
            self.visited.emit(current.row())
