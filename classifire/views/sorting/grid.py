"""The large grid of Sort and Classify. It selects as text does, and its keys give labels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeAlias

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPaintEvent, QWheelEvent

from classifire.views.browser.image_grid import ImageGrid
from classifire.views.browser.thumbnails import Thumbnails
from classifire.views.kit.keys import DELETE_KEYS, ENTER_KEYS
from classifire.views.sorting.tiles import Caption, CaptionPainter, Standing
from classifire.workspace.session import Session
from llmm_core.data.images.source import Source

#: In the order of the keyboard.
NUMBER_KEYS = "1234567890"
_SIDES = (72, 88, 104, 128, 160, 208)
_USUAL_LINE = 16
_THUMBNAIL_SIDE = 224
_READ_AHEAD = 56
#: In tiles. After a longer move the user would have lost their place.
_LONGEST_MOVE = 1000
_ZOOM_KEYS = {"+": 1, "=": 1, "-": -1}
_Flag: TypeAlias = QItemSelectionModel.SelectionFlag
#: A row and a column.
_Cell: TypeAlias = tuple[int, int]


class LargeGrid(ImageGrid):
    """Its tiles stay where they are until it is given other groups. Only their captions change."""

    #: A number key was pressed: the class's place among the keys.
    numbered = Signal(int)
    #: The first letter of a name.
    typed = Signal(str)
    page_confirmed = Signal()
    selection_accepted = Signal()
    deleted = Signal()
    enlarged = Signal()
    #: Other tiles are selected, or in view.
    moved = Signal()

    tile_side = 104

    def __init__(self, session: Session, caption: Callable[[Any], Caption | None]) -> None:
        self.thumbnails = Thumbnails(session, _THUMBNAIL_SIDE)
        super().__init__(self.thumbnails)
        self.caption = caption
        #: The selection as it was when a whole group was last selected.
        self._group_blocks: list[tuple[int, int, int, int]] = []
        self.setItemDelegate(CaptionPainter(self._model, self.thumbnails, caption))
        self._model.describe = lambda tile: own.note if (own := caption(tile)) else ""
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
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

    def to_be_named(self) -> list[Any]:
        """Of the selected tiles, those without a label. If all have one, all."""
        selected = self.selected()
        return list(filter(self._is_open, selected)) or selected

    def page(self) -> list[Any]:
        """The tiles that are wholly in view."""
        return [tile for _, tile in self._tiles_in(self._whole_rows())]

    def sure_on_page(self) -> list[Any]:
        return [
            t for t in self.page() if (own := self.caption(t)) and own.standing is Standing.SURE
        ]

    def confirm_page(self) -> None:
        """Not before its pictures can be seen."""
        if all(self.thumbnails.get(tile.source) is not None for tile in self.page()):
            self.page_confirmed.emit()

    def turn_page(self) -> bool:
        """Bring the first tiles below the page to the top. Says whether there are any."""
        below = range(self._whole_rows().stop, self._model.rowCount())
        if found := next(self._tiles_in(below), None):
            self._show_at_top(found[0][0])
            self._visit(found[0])
        return found is not None

    def move_on(self, *, scroll: bool = True) -> bool:
        """Select the next tile without a label, and say whether one is near.

        After a whole group the next whole group is selected, if all of it can be seen.
        """
        blocks, model = self._blocks(), self._model
        last = max(((bottom, right) for _, _, bottom, right in blocks), default=(0, -1))
        rows = range(last[0], model.rowCount() if scroll else self._whole_rows().stop)
        ahead = islice(self._tiles_in(rows), _LONGEST_MOVE)
        cell = next((at for at, tile in ahead if at > last and self._is_open(tile)), None)
        if cell is None:
            return False
        group = model.group_of(cell[0])
        by_groups = bool(blocks) and blocks == self._group_blocks
        end = model.starts[group + 1] - 1 if by_groups else cell[0]
        if scroll and not (cell[0] in self._whole_rows() and end in self._whole_rows()):
            self._show_at_top(cell[0])
        self._visit(cell)
        if by_groups and end in self._whole_rows():
            self._select_group(group)
        return True

    def start_over(self) -> bool:
        """Select the first tile without a label, and say whether there is one."""
        self.clearSelection()
        return self.move_on()

    def paintEvent(self, event: QPaintEvent) -> None:
        """The next page is read ahead. What was asked for last is read first."""
        below = self._tiles_in(range(self._whole_rows().stop, self._model.rowCount()))
        for _, tile in reversed(list(islice(below, _READ_AHEAD))):
            self.thumbnails.get(tile.source)
        super().paintEvent(event)

    def _is_open(self, tile: Any) -> bool:
        caption = self.caption(tile)
        return caption is None or caption.standing is not Standing.GIVEN

    def _blocks(self) -> list[tuple[int, int, int, int]]:
        """The top, left, bottom and right of each rectangle of the selection."""
        ranges = self.selectionModel().selection()
        return [(own.top(), own.left(), own.bottom(), own.right()) for own in ranges]  # type: ignore[attr-defined]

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
            if self.selected() == before:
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

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, text, held = event.key(), event.text(), event.modifiers()
        if key in ENTER_KEYS:
            # A key that is held down would confirm pages that nobody has seen.
            if not event.isAutoRepeat():
                shifted = held & Qt.KeyboardModifier.ShiftModifier
                (self.selection_accepted.emit if shifted else self.confirm_page)()
        elif key in DELETE_KEYS:
            self.deleted.emit()
        elif key == Qt.Key.Key_Space:
            self.enlarged.emit()
        elif not (text and text.isprintable()) or held == Qt.KeyboardModifier.ControlModifier:
            super().keyPressEvent(event)
        elif text in _ZOOM_KEYS:
            self.zoom(_ZOOM_KEYS[text])
        elif text in NUMBER_KEYS:
            self.numbered.emit(NUMBER_KEYS.index(text))
        else:
            self.typed.emit(text)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(round(event.angleDelta().y() / 120))
        else:
            super().wheelEvent(event)

    def zoom(self, steps: int) -> None:
        at = _SIDES.index(self.tile_side) + steps
        self.tile_side = _SIDES[min(max(at, 0), len(_SIDES) - 1)]
        self._fit_columns()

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
