"""Where the thumbnails and the headings of their classes lie, and how they are drawn."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from PySide6.QtCore import QAbstractTableModel, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from classifire.views.browser.thumbnails import Thumbnails
from classifire.views.kit.controls import tip
from classifire.views.kit.painting import CENTRE, RIGHT, fill, outline, smooth, write
from classifire.views.kit.table import Index
from classifire.views.kit.theme import colour, icon, scaled_font
from classifire.workspace.project.catalogue import Entry
from classifire.workspace.project.flags import Flag
from llmm_core.data.dataset import Rejected
from llmm_core.data.images.source import Source

_WRONG, _UNSURE = ("✕", "#d92d20"), ("?", "#b7791f")
_ROLE_TAGS = {"test": "test", "validation": "val"}


class Tile(Protocol):
    @property
    def source(self) -> Source: ...


class TileModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.groups: list[tuple[str, Sequence[Tile]]] = []
        self.flagged: Mapping[Source, Flag] = {}
        #: What a tile's tooltip says below the name of its file.
        self.describe: Callable[[Any], str] = self._role_and_flag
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
        row, group = index.row(), self.group_of(index.row())
        return group, self.tile(row, index.column()), row == self.starts[group]

    def group_of(self, row: int) -> int:
        return bisect_right(self.starts, row) - 1

    def tile(self, row: int, column: int) -> Tile | None:
        group = self.group_of(row)
        place = (row - self.starts[group] - 1) * self.columns + column
        tiles = self.groups[group][1]
        return tiles[place] if 0 <= place < len(tiles) else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        group, tile, is_heading = self.at(index)
        text = self.groups[group][0] if is_heading else ""
        if tile:
            text = f"{tile.source.name}\n{self.describe(tile)}".rstrip()
        return tip(text) if role == Qt.ItemDataRole.ToolTipRole else text

    def _role_and_flag(self, tile: Entry | Rejected) -> str:
        note, flag = (
            tile.role if isinstance(tile, Entry) else tile.reason,
            self.flagged.get(tile.source),
        )
        return f"{note}\n{flag.text}" if flag else note


class TilePainter(QStyledItemDelegate):
    def __init__(self, model: TileModel, thumbnails: Thumbnails) -> None:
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
            painter.setFont(style.font)
            self._paint_heading(painter, box, name, len(tiles))
        elif tile:
            painter.setFont(scaled_font(style.font, 0.8, bold=True))
            self._paint_tile(painter, box.adjusted(2, 2, -2, -2), tile, chosen)
        painter.restore()

    def _paint_heading(self, painter: QPainter, box: QRectF, name: str, count: int) -> None:
        arrow = icon("right" if name in self._model.folded else "down")
        arrow.paint(painter, box.adjusted(3, 2, 15 - box.width(), 0).toRect())
        write(painter, box.adjusted(0, 2, -4, 0), f"{count:,}", "muted", RIGHT)
        painter.setFont(scaled_font(painter.font(), bold=True))
        write(painter, box.adjusted(20, 2, -48, 0), name, "text")

    def _paint_tile(self, painter: QPainter, box: QRectF, tile: Tile, chosen: bool) -> None:
        self._thumbnails.draw(painter, box, tile.source)
        height = painter.fontMetrics().height() + 2
        if isinstance(tile, Entry) and (text := _ROLE_TAGS.get(tile.role)):
            width = painter.fontMetrics().horizontalAdvance(text) + 8
            tag = QRectF(box.left() + 3, box.bottom() - height - 3, width, height)
            fill(painter, tag, QColor(0, 0, 0, 150))
            write(painter, tag, text, QColor("white"), CENTRE)
        if flag := self._model.flagged.get(tile.source):
            sign, ink = _WRONG if flag.wrong else _UNSURE
            dot = QRectF(box.right() - height - 4, box.top() + 3, height + 1, height + 1)
            fill(painter, dot, QColor(ink), height)
            write(painter, dot, sign, QColor("white"), CENTRE)
        if chosen:
            outline(painter, box.adjusted(0.5, 0.5, -0.5, -0.5), colour("accent"), 3, 5)
