"""The large grid of Sort and Classify, whose tiles have captions and whose keys give labels."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QPaintEvent

from classifire.views.browser.thumbnails import Thumbnails
from classifire.views.kit.keys import DELETE_KEYS, ENTER_KEYS
from classifire.views.sorting.paged_grid import PagedGrid
from classifire.views.sorting.tiles import Caption, CaptionPainter, Standing
from classifire.workspace.session import Session

#: In the order of the keyboard.
NUMBER_KEYS = "1234567890"
_THUMBNAIL_SIDE = 224
_READ_AHEAD = 56
#: In tiles. After a longer move the user would have lost their place.
_LONGEST_MOVE = 1000
_ZOOM_KEYS = {"+": 1, "=": 1, "-": -1}


class LargeGrid(PagedGrid):
    #: A number key was pressed: the class's place among the keys.
    numbered = Signal(int)
    #: The first letter of a name.
    typed = Signal(str)
    page_confirmed = Signal()
    selection_accepted = Signal()
    deleted = Signal()
    enlarged = Signal()

    def __init__(self, session: Session, caption: Callable[[Any], Caption | None]) -> None:
        self.thumbnails = Thumbnails(session, _THUMBNAIL_SIDE)
        super().__init__(self.thumbnails)
        self.caption = caption
        self.setItemDelegate(CaptionPainter(self._model, self.thumbnails, caption))
        self._model.describe = lambda tile: own.note if (own := caption(tile)) else ""
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

    def to_be_named(self) -> list[Any]:
        """Of the selected tiles, those without a label. If all have one, all."""
        selected = self.selected()
        return list(filter(self._is_open, selected)) or selected

    def sure_on_page(self) -> list[Any]:
        return [
            t for t in self.page() if (own := self.caption(t)) and own.standing is Standing.SURE
        ]

    def confirm_page(self) -> None:
        """Not before its pictures can be seen."""
        if all(self.thumbnails.get(tile.source) is not None for tile in self.page()):
            self.page_confirmed.emit()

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

    def _is_open(self, tile: Any) -> bool:
        caption = self.caption(tile)
        return caption is None or caption.standing is not Standing.GIVEN
