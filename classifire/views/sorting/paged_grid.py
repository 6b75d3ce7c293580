"""A grid of large tiles that selects as text does, and is read a page at a time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QWheelEvent

from classifire.views.browser.image_grid import ImageGrid
from classifire.views.browser.thumbnails import Thumbnails
from llmm_core.data.images.source import Source

_SIDES = (72, 88, 104, 128, 160, 208)
_USUAL_LINE = 16
_Flag: TypeAlias = QItemSelectionModel.SelectionFlag
#: A row and a column.
_Cell: TypeAlias = tuple[int, int]


class PagedGrid(ImageGrid):
    """Its tiles stay where they are until it is given other groups."""

    #: Other tiles are selected, or in view.
    moved = Signal()

    tile_side = 104

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__(thumbnails)
        #: The selection as it was when a whole group was last selected.
        self._group_blocks: list[tuple[int, int, int, int]] = []
        self.selectionModel().selectionChanged.connect(self.moved)
        self.verticalScrollBar().valueChanged.connect(self.moved)
        self.verticalScrollBar().rangeChanged.connect(self.moved)

    @property
    def tiles(self) -> list[Any]:
        return [tile for _, tiles in self._model.groups for tile in tiles]

    @property
    def current(self) -> Any:
        index = self.currentIndex()
        return self._model.at(index)[1] if index.isValid() else None

    @property
    def in_use(self) -> bool:
        """Whether the user has scrolled or selected, and would lose their place."""
        return self.verticalScrollBar().value() > 0 or self.selectionModel().hasSelection()

    def arrange(self, groups: Mapping[str, Sequence[Any]]) -> None:
        """Begin at the top, with nothing selected."""
        self._current = None
        self.present(groups, {})
        self.scrollToTop()
        self.moved.emit()

    def extend(self, groups: Mapping[str, Sequence[Any]]) -> None:
        """Show `groups` that have only grown at their end, and keep what is selected."""
        corners = self._blocks()
        self.present(groups, {})
        selection, index = QItemSelection(), self._model.index
        for top, left, bottom, right in corners:
            selection.select(index(top, left), index(bottom, right))
        self.selectionModel().select(selection, _Flag.ClearAndSelect)

    def selected(self) -> list[Any]:
        """In the order of the grid."""
        cells = {
            (row, column)
            for top, left, bottom, right in self._blocks()
            for row in range(top, bottom + 1)
            for column in range(left, right + 1)
        }
        return [tile for cell in sorted(cells) if (tile := self._model.tile(*cell))]

    def visit(self, file: Source) -> None:
        """Select its tile alone, as a click would."""
        if (index := self.index_of(file)).isValid():
            self._current = None
            self.selectionModel().clearCurrentIndex()
            self._visit((index.row(), index.column()))

    def page(self) -> list[Any]:
        """The tiles that are wholly in view."""
        return [tile for _, tile in self._tiles_in(self._whole_rows())]

    def turn_page(self) -> bool:
        """Bring the first tiles below the page to the top. Says whether there are any."""
        below = range(self._whole_rows().stop, self._model.rowCount())
        if found := next(self._tiles_in(below), None):
            self._show_at_top(found[0][0])
            self._visit(found[0])
        return found is not None

    def setSelection(self, rect: QRect, command: _Flag) -> None:
        """The rectangle's corners are where the run begins and ends, in either order."""
        last_row, right = self._model.rowCount() - 1, self.viewport().width() - 1
        ends = []
        for point in (rect.topLeft(), rect.bottomRight()):
            row = self.rowAt(point.y())
            row = row if row >= 0 else last_row * (point.y() > 0)
            ends.append((row, max(0, self.columnAt(min(max(point.x(), 0), right)))))
        self.selectionModel().select(self._run(min(ends), max(ends)), command)

    def selectAll(self) -> None:
        """The group of the current tile and, if that is selected already, all groups."""
        if self._model.groups:
            before = self.selected()
            self._select_group(self._model.group_of(max(0, self.currentIndex().row())))
            if self.selected() == before or len(before) == len(self.tiles):
                self._select_rows(0, self._model.rowCount() - 1)

    def moveCursor(self, action: ImageGrid.CursorAction, keys: Qt.KeyboardModifier) -> QModelIndex:
        """From tile to tile, past headings and the gaps at the ends of groups."""
        ways, rows, now = self.CursorAction, self._model.rowCount(), self.currentIndex()
        if not now.isValid():
            first = next(self._tiles_in(self._whole_rows()), None)
            return self._model.index(*first[0]) if first else now
        row, column = here = now.row(), now.column()
        back = action in (ways.MoveLeft, ways.MoveUp, ways.MovePageUp, ways.MoveEnd)
        page = max(1, len(self._whole_rows()))
        starts = {ways.MoveUp: row - 1, ways.MoveDown: row + 1, ways.MoveHome: 0}
        starts |= {ways.MovePageUp: max(1, row - page), ways.MoveEnd: rows - 1}
        starts |= {ways.MovePageDown: min(rows - 1, row + page)}
        start = starts.get(action, row)
        for cell, _ in self._tiles_in(range(start, -1, -1) if back else range(start, rows), back):
            if action in (ways.MoveLeft, ways.MoveRight):
                if cell < here if back else cell > here:
                    return self._model.index(*cell)
            elif action in (ways.MoveHome, ways.MoveEnd):
                return self._model.index(*cell)
            else:
                cells = [own for own, _ in self._tiles_in(range(cell[0], cell[0] + 1))]
                return self._model.index(*cells[min(column, len(cells) - 1)])
        return now

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(round(event.angleDelta().y() / 120))
        else:
            super().wheelEvent(event)

    def zoom(self, steps: int) -> None:
        at = _SIDES.index(self.tile_side) + steps
        self.tile_side = _SIDES[min(max(at, 0), len(_SIDES) - 1)]
        self._fit_columns()

    def _blocks(self) -> list[tuple[int, int, int, int]]:
        """The top, left, bottom and right of each rectangle of the selection."""
        ranges = self.selectionModel().selection()
        return [(own.top(), own.left(), own.bottom(), own.right()) for own in ranges]  # type: ignore[attr-defined]

    def _fit_columns(self) -> None:
        """At another size, the same tile is at the top, and the same ones are selected."""
        columns, top, chosen = self._model.columns, self.page()[:1], self.selected()
        scrolled, row = self.verticalScrollBar().value() > 0, self._whole_rows().start
        super()._fit_columns()
        if columns != self._model.columns:
            self._select_tiles(chosen)
            row = self.index_of(top[0].source).row() if top else row
        if scrolled:
            self.updateGeometries()
            self._show_at_top(row)

    def _tile_width(self) -> int:
        """Larger type needs larger tiles."""
        return max(self.tile_side, self.tile_side * self.fontMetrics().height() // _USUAL_LINE)

    def _tile_height(self) -> int:
        """So that a page is of whole rows."""
        room, usual = self.viewport().height() - self._heading_height() - 1, super()._tile_height()
        return room // round(room / usual) if room > usual > 0 else usual

    def _select_tiles(self, tiles: Sequence[Any]) -> None:
        wanted, selection, index = set(map(id, tiles)), QItemSelection(), self._model.index
        for row in range(self._model.rowCount() if tiles else 0):
            own = [cell for cell, tile in self._tiles_in(range(row, row + 1)) if id(tile) in wanted]
            whole = len(own) == self._model.columns
            for first, last in [(own[0], own[-1])] if whole else zip(own, own, strict=True):
                selection.select(index(*first), index(*last))
        self.selectionModel().select(selection, _Flag.ClearAndSelect)

    def _use_heading(self, index: QModelIndex) -> None:
        """Select its group."""
        if index.isValid() and self._model.at(index)[2]:
            self._select_group(self._model.group_of(index.row()))

    def _select_group(self, group: int) -> None:
        heading, end = self._model.starts[group : group + 2]
        if heading + 1 < end:
            position = self.verticalScrollBar().value()
            if not heading < self.currentIndex().row() < end:
                self._visit((heading + 1, 0))
            self._select_rows(heading + 1, end - 1)
            self._group_blocks = self._blocks()
            self.verticalScrollBar().setValue(position)

    def _select_rows(self, first: int, last: int) -> None:
        run = self._run((first, 0), (last, self._model.columns - 1))
        self.selectionModel().select(run, _Flag.ClearAndSelect)

    def _run(self, first: _Cell, last: _Cell) -> QItemSelection:
        top, bottom, end = first[0], last[0], self._model.columns - 1
        blocks = [(first, last)]
        if top < bottom:
            blocks = [(first, (top, end)), ((bottom, 0), last)]
            blocks += [((top + 1, 0), (bottom - 1, end))] * (top + 1 < bottom)
        selection = QItemSelection()
        for one, other in blocks:
            selection.select(self._model.index(*one), self._model.index(*other))
        return selection

    def _tiles_in(self, rows: range, backwards: bool = False) -> Iterator[tuple[_Cell, Any]]:
        columns = range(self._model.columns)[:: -1 if backwards else 1]
        for row in rows:
            for column in columns:
                if tile := self._model.tile(row, column):
                    yield (row, column), tile

    def _whole_rows(self) -> range:
        """Those that neither an edge nor the heading at the top cuts."""
        if not self._model.groups:
            return range(0)
        top, bottom = self.rowHeight(0), self.viewport().height()
        first, last = self.rowAt(top), self.rowAt(bottom)
        if first < 0:
            return range(0)
        first += self.rowViewportPosition(first) < top
        return range(first, self._model.rowCount() if last < 0 else last)

    def _show_at_top(self, row: int) -> None:
        place = self.verticalHeader().sectionPosition(row)
        self.verticalScrollBar().setValue(place - self.rowHeight(0))

    def _visit(self, cell: _Cell) -> None:
        self.selectionModel().setCurrentIndex(self._model.index(*cell), _Flag.ClearAndSelect)
