"""Thumbnails under the headings of their classes. Only what is in view costs anything."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from classifire.views.controls import tip
from classifire.views.painting import CENTRE, RIGHT, draw_rounded, fill, outline, smooth, write
from classifire.views.theme import colour, icon, scaled_font
from classifire.views.thumbnails import Thumbnails

Index: TypeAlias = QModelIndex | QPersistentModelIndex

_TILE = 70
_BADGES = {"wrong": ("✕", "#d92d20"), "unsure": ("?", "#b7791f")}


class Tile(NamedTuple):
    file: Path
    #: Its split, or why it was left out.
    note: str


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.groups: list[tuple[str, Sequence[Tile]]] = []
        self.marks: Mapping[Path, str] = {}
        self.folded: set[str] = set()
        self.columns = 3
        #: The row of each group's heading, and then the number of rows.
        self.starts = [0]

    def lay_out(self) -> None:
        self.beginResetModel()
        self.starts = [0]
        for name, tiles in self.groups:
            rows = 0 if name in self.folded else -(-len(tiles) // self.columns)
            self.starts.append(self.starts[-1] + 1 + rows)
        self.endResetModel()

    def rowCount(self, _parent: Index | None = None) -> int:
        return self.starts[-1]

    def columnCount(self, _parent: Index | None = None) -> int:
        return self.columns

    def at(self, index: Index) -> tuple[int, Tile | None, bool]:
        """The group, the tile if there is one, and whether it is the heading."""
        group = bisect_right(self.starts, index.row()) - 1
        place = (index.row() - self.starts[group] - 1) * self.columns + index.column()
        tiles = self.groups[group][1]
        return group, tiles[place] if 0 <= place < len(tiles) else None, place < 0

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        group, tile, is_heading = self.at(index)
        text = self.groups[group][0] if is_heading else ""
        if tile:
            text = "\n".join(filter(None, [tile.file.name, tile.note, self.marks.get(tile.file)]))
        return tip(text) if role == Qt.ItemDataRole.ToolTipRole else text


class _Painter(QStyledItemDelegate):
    def __init__(self, model: _Model, thumbnails: Thumbnails) -> None:
        super().__init__(model)
        self._model, self._thumbnails = model, thumbnails

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        group, tile, is_heading = self._model.at(index)
        style: Any = option
        box, chosen = QRectF(style.rect), bool(style.state & QStyle.StateFlag.State_Selected)
        painter.save()
        smooth(painter)
        if is_heading:
            name, tiles = self._model.groups[group]
            if style.state & QStyle.StateFlag.State_HasFocus:
                fill(painter, box.adjusted(0, 3, 0, -1), colour("hover"), 5)
            arrow = icon("right" if name in self._model.folded else "down")
            arrow.paint(painter, style.rect.adjusted(3, 2, 15 - style.rect.width(), 0))
            write(painter, box.adjusted(0, 2, -4, 0), f"{len(tiles):,}", "muted", RIGHT)
            painter.setFont(scaled_font(style.font, bold=True))
            write(painter, box.adjusted(20, 2, -48, 0), name, "text")
        elif tile:
            painter.setFont(scaled_font(style.font, 0.8, bold=True))
            self._paint_tile(painter, box.adjusted(2, 2, -2, -2), tile, chosen)
        painter.restore()

    def _paint_tile(self, painter: QPainter, box: QRectF, tile: Tile, chosen: bool) -> None:
        image = self._thumbnails.get(tile.file)
        if image is None or image.isNull():
            fill(painter, box, colour("stage"), 5)
            write(
                painter,
                box.adjusted(3, 0, -3, 0),
                tile.file.name * bool(image is not None),
                "muted",
                CENTRE,
            )
        else:
            draw_rounded(painter, box, image, 5)
        height = painter.fontMetrics().height() + 2
        if tile.note in ("test", "validation"):
            text = "test" if tile.note == "test" else "val"
            width = painter.fontMetrics().horizontalAdvance(text) + 8
            tag = QRectF(box.left() + 3, box.bottom() - height - 3, width, height)
            fill(painter, tag, QColor(0, 0, 0, 150))
            write(painter, tag, text, QColor("white"), CENTRE)
        if mark := self._model.marks.get(tile.file):
            sign, ink = _BADGES[mark.partition(":")[0]]
            dot = QRectF(box.right() - height - 4, box.top() + 3, height + 1, height + 1)
            fill(painter, dot, QColor(ink), height)
            write(painter, dot, sign, QColor("white"), CENTRE)
        if chosen:
            outline(painter, box.adjusted(0.5, 0.5, -0.5, -0.5), colour("accent"), 3, 5)


class ImageGrid(QTableView):
    visited = Signal(Path)

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName("Images")
        self._model = _Model()
        self._current: Path | None = None
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self._model, thumbnails))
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

    def present(self, groups: Mapping[str, Sequence[Tile]], marks: Mapping[Path, str]) -> None:
        """A mark begins with "wrong:" or "unsure:"."""
        self._model.groups, self._model.marks = list(groups.items()), marks
        self._lay_out()

    def index_of(self, file: Path | None) -> QModelIndex:
        model = self._model
        for start, (name, tiles) in zip(model.starts, model.groups, strict=False):
            files = [] if name in model.folded else [tile.file for tile in tiles]
            # Paths compare slowly, and their texts are kept.
            if (text := str(file)) in (texts := list(map(str, files))):
                row, column = divmod(texts.index(text), model.columns)
                return model.index(start + 1 + row, column)
        return QModelIndex()

    def go_to(self, file: Path | None) -> None:
        if file != self._current:
            self._current = file
            self.setCurrentIndex(self.index_of(file))

    def scroll_to_current(self) -> None:
        self.scrollTo(self.currentIndex(), self.ScrollHint.PositionAtCenter)

    def selected_files(self) -> set[Path]:
        return {tile.file for index in self.selectedIndexes() if (tile := self._model.at(index)[1])}

    def group_at(self, point: QPoint) -> tuple[str | None, bool]:
        """The name of the group under a point of the viewport, and whether that is its heading."""
        if not (index := self.indexAt(point)).isValid():
            return None, False
        group, _, is_heading = self._model.at(index)
        return self._model.groups[group][0], is_heading

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        tile = self._model.at(current)[1] if current.isValid() else None
        if tile and tile.file != self._current:
            self._current = tile.file
            self.visited.emit(tile.file)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton:
            self._fold(self.indexAt(event.position().toPoint()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._fold(self.currentIndex())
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
        columns = max(2, self.viewport().width() // _TILE)
        if columns != self._model.columns:
            self._model.columns = columns
            self._lay_out()
        else:
            self._size_rows()

    def _fold(self, index: QModelIndex) -> None:
        if index.isValid() and self._model.at(index)[2]:
            self._model.folded ^= {self._model.groups[self._model.at(index)[0]][0]}
            self._lay_out()
            self.setCurrentIndex(self._model.index(index.row(), 0))

    def _lay_out(self) -> None:
        position = self.verticalScrollBar().value()
        self.clearSpans()
        self._model.lay_out()
        for start in self._model.starts[:-1]:
            self.setSpan(start, 0, 1, self._model.columns)
        self._size_rows()
        self.setCurrentIndex(self.index_of(self._current))
        self.updateGeometries()
        self.verticalScrollBar().setValue(position)

    def _size_rows(self) -> None:
        side = round(0.86 * self.viewport().width() / self._model.columns)
        self.verticalHeader().setDefaultSectionSize(side)
        for start in self._model.starts[:-1]:
            self.setRowHeight(start, self.fontMetrics().height() + 16)
        self.verticalScrollBar().setSingleStep(side // 3)
