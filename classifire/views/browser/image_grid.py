"""Thumbnails under the headings of their classes. Only what is in view costs anything."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QModelIndex, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyleOptionViewItem, QTableView

from classifire.views.browser.image_tiles import Tile, TileModel, TilePainter
from classifire.views.browser.thumbnails import Thumbnails
from classifire.views.kit.keys import ENTER_KEYS
from classifire.views.kit.table import Index
from classifire.views.kit.theme import colour
from classifire.workspace.project.flags import Flag
from llmm_core.data.images.source import Source

_TILE = 70
#: With more, a screen would hold more thumbnails than are kept.
_MOST_COLUMNS = 20


class ImageGrid(QTableView):
    visited = Signal(object)

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName("Images")
        self._model = TileModel()
        self._current: Source | None = None
        self.setModel(self._model)
        self.setItemDelegate(TilePainter(self._model, thumbnails))
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()
            header.setMinimumSectionSize(8)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        thumbnails.arrived.connect(self.viewport().update)

    @property
    def groups(self) -> dict[str, Sequence[Tile]]:
        return dict(self._model.groups)

    def present(self, groups: Mapping[str, Sequence[Tile]], flags: Mapping[Source, Flag]) -> None:
        self._model.groups, self._model.flagged = list(groups.items()), flags
        self._lay_out()

    def index_of(self, file: Source | None) -> QModelIndex:
        # Paths compare slowly, and the catalogue has hashed them already.
        model, code = self._model, hash(file)
        for start, (name, tiles) in zip(model.starts, model.groups, strict=False):
            for place, tile in enumerate(tiles if file and name not in model.folded else ()):
                if hash(tile.source) == code and tile.source == file:
                    row, column = divmod(place, model.columns)
                    return model.index(start + 1 + row, column)
        return QModelIndex()

    def go_to(self, file: Source | None) -> None:
        if file != self._current:
            self._current = file
            self.setCurrentIndex(self.index_of(file))

    def scroll_to_current(self) -> None:
        self.scrollTo(self.currentIndex(), self.ScrollHint.PositionAtCenter)

    def selected_files(self) -> set[Source]:
        return {
            tile.source for index in self.selectedIndexes() if (tile := self._model.at(index)[1])
        }

    def group_at(self, point: QPoint) -> tuple[str | None, bool]:
        """The name of the group under a point of the viewport, and whether that is its heading."""
        if not (index := self.indexAt(point)).isValid():
            return None, False
        group, _, is_heading = self._model.at(index)
        return self._model.groups[group][0], is_heading

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        tile = self._model.at(current)[1] if current.isValid() else None
        if tile and tile.source != self._current:
            self._current = tile.source
            self.visited.emit(tile.source)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton:
            self._use_heading(self.indexAt(event.position().toPoint()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self._use_heading(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def scrollTo(
        self, index: Index, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible
    ) -> None:
        """Clear of the heading that stays at the top."""
        super().scrollTo(index, hint)
        if index.isValid() and index.row() not in self._model.starts:
            bar, hidden = self.verticalScrollBar(), self.rowHeight(0) - self.visualRect(index).top()
            bar.setValue(bar.value() - max(0, hidden))

    def scrollContentsBy(self, across: int, down: int) -> None:
        super().scrollContentsBy(across, down)
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """The heading of the class at the top stays in view."""
        super().paintEvent(event)
        if (index := self._pinned()).isValid():
            option = QStyleOptionViewItem()
            self.initViewItemOption(option)
            box = QRect(0, 0, self.viewport().width(), self.rowHeight(index.row()))
            option.rect, option.state = box, QStyle.StateFlag.State_None
            with QPainter(self.viewport()) as painter:
                painter.fillRect(box, colour("panel"))
                self.itemDelegate().paint(painter, option, index)

    def indexAt(self, point: QPoint) -> QModelIndex:
        pinned = self._pinned()
        covered = pinned.isValid() and 0 <= point.y() < self.rowHeight(pinned.row())
        return pinned if covered else super().indexAt(point)

    def _pinned(self) -> QModelIndex:
        starts, top = self._model.starts, self.rowAt(0)
        if top < 0 or top in starts:
            return QModelIndex()
        return self._model.index(starts[bisect_right(starts, top) - 1], 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        columns = min(max(2, self.viewport().width() // self._tile_width()), _MOST_COLUMNS)
        if columns != self._model.columns:
            self._model.columns = columns
            self._lay_out()
        else:
            self._size_rows()

    def _use_heading(self, index: QModelIndex) -> None:
        """Fold or unfold its group, if `index` is a heading."""
        if index.isValid() and self._model.at(index)[2]:
            self._model.folded ^= {self._model.groups[self._model.at(index)[0]][0]}
            self._lay_out()
            self.setCurrentIndex(self._model.index(index.row(), 0))

    def _lay_out(self) -> None:
        position = self.verticalScrollBar().value()
        self.clearSpans()
        # A row keeps its own height through a reset, though its heading may have moved.
        for start in self._model.starts[:-1]:
            self.setRowHeight(start, self.verticalHeader().defaultSectionSize())
        self._model.lay_out()
        for start in self._model.starts[:-1]:
            self.setSpan(start, 0, 1, self._model.columns)
        self._size_rows()
        self.setCurrentIndex(self.index_of(self._current))
        self.updateGeometries()
        self.verticalScrollBar().setValue(position)

    def _tile_width(self) -> int:
        """The least."""
        return _TILE

    def _tile_height(self) -> int:
        return round(0.86 * self.viewport().width() / self._model.columns)

    def _heading_height(self) -> int:
        return self.fontMetrics().height() + 16

    def _size_rows(self) -> None:
        side = self._tile_height()
        self.verticalHeader().setDefaultSectionSize(side)
        for start in self._model.starts[:-1]:
            self.setRowHeight(start, self._heading_height())
        self.verticalScrollBar().setSingleStep(side // 3)
