"""Sorting a pile: the grid, the answers that its keys give, and what comes next."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QWidget

from classifire.views.browser.class_names import rename_class
from classifire.views.kit.controls import (
    Elided,
    Segments,
    button,
    column,
    holding,
    passing_menu,
    row,
    rule,
    tip,
)
from classifire.views.kit.panes import Empty, Lazy, share_out, split, stack
from classifire.views.kit.staging import backstage, cue
from classifire.views.sorting.grid import LargeGrid
from classifire.views.sorting.label_bar import LabelBar
from classifire.views.sorting.panes import PANES
from classifire.views.sorting.pile_status import PileStatus
from classifire.views.sorting.preview import Preview
from classifire.views.sorting.tiles import Caption, Standing
from classifire.workspace.session import Session
from classifire.workspace.sorting.board import Board, Way
from llmm_core.data.dataset import Sample
from llmm_core.data.images.source import Source
from llmm_core.wording import chance

if TYPE_CHECKING:
    from classifire.workspace.sorting.learned import Suggestion

_FOUND = "Found"
_HINTS = {
    Way.GROUPS: "Select images or click a heading. Then type their class and press Enter.",
    Way.QUESTIONS: "Press Enter if the suggestion is right. If not, press the number of the class.",
    Way.SURE: "Correct any wrong suggestions. Then press Enter to confirm the rest of the page.",
    Way.CLASSES: "Every image is listed under its class. The least sure suggestions come first.",
    _FOUND: "Click the first image, Shift-click the last that fits, and give them their class.",
}
_NOTHING_LEFT = "Every image has its label", "Press Sort copies… to get one folder for each class."
_EMPTY = {
    Way.SURE: (
        "No suggestion is sure enough",
        "Label more images under Ask me, and come back here.",
    ),
    Way.CLASSES: ("No class yet", "Select some images under Groups, and type a name."),
}
_SIDE_SHARES = 0.24, 0.55
#: While the user only looks, the groups are made anew when this many times more are described.
_GROWTH = 4


class SortTab(Lazy):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._workspace, self._sorter = session, session.workspace, session.sorter
        self.board = Board(session.sorter, session.answers, lane := session.new_lane())
        self.grid = grid = LargeGrid(session, self._caption)
        self.bar = LabelBar(grid, self._workspace.complain)
        self._panes: dict[str, QWidget] = {}
        self._previewed: object = None
        self._lay_out()
        lane.failed.connect(self._workspace.complain)
        self.board.arranged.connect(self._show_arrangement)
        self._sorter.changed.connect(self.invalidate)
        self._sorter.picked.connect(self._show_picked)
        self.ways.chosen.connect(self._choose)
        self.bar.named.connect(self._name)
        self.bar.keys.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.bar.keys.customContextMenuRequested.connect(self._pop_up_class)
        self.preview.photo.pointed.connect(self._find_patch)
        grid.page_confirmed.connect(self._confirm_page)
        grid.selection_accepted.connect(self._accept_selected)
        grid.deleted.connect(self._take_back)
        grid.enlarged.connect(self._enlarge)
        grid.doubleClicked.connect(self._enlarge)
        grid.moved.connect(self._follow_grid)
        grid.customContextMenuRequested.connect(self._pop_up)
        QShortcut(QKeySequence("Ctrl+K"), self, self._find_alike)

    def _lay_out(self) -> None:
        helps = {way: _HINTS[way] for way in Way} | {n: pane.help for n, pane in PANES.items()}
        self.ways = cue(Segments(helps | {_FOUND: _HINTS[_FOUND]}), "sorting")
        self.ways.buttons[_FOUND].hide()
        self.ways.show_choice(Way.GROUPS)
        self.hint = Elided(role="muted")
        self.renew = button("", partial(self._choose, Way.GROUPS))
        head = row(self.ways, (self.hint, 1), self.renew, margins=(10, 6, 10, 6), spacing=12)
        self.alike = button(
            "More like this",
            self._find_alike,
            "Find images that look like the selected ones (Ctrl+K).",
        )
        self.preview, self.status = Preview(self._session, self.alike), PileStatus(self._session)
        self.preview.photo.setToolTip(tip("Click a detail to find the images that show it too."))
        self.preview.photo.setCursor(Qt.CursorShape.CrossCursor)
        self.nothing, self.empty = Empty(), Empty()
        self._tiles = stack(holding(column(self.grid, margins=(8, 0, 0, 0))), self.nothing)
        tiles = holding(column((self._tiles, 1), rule(), self.bar, spacing=0))
        side = holding(column((self.preview, 1), self.status, margins=10))
        self._split = split(tiles, side, _SIDE_SHARES[0])
        self._views = stack(self._split)
        body = column(backstage(holding(head)), rule(), (self._views, 1), spacing=0)
        self._pages = stack(self.empty, holding(body))
        self.setLayout(column(self._pages))

    def showEvent(self, _event: QShowEvent) -> None:
        self.grid.setFocus()

    def refresh(self) -> None:
        sorter, catalogue = self._sorter, self._workspace.catalogue
        self._pages.setCurrentIndex(sorter.sortable)
        if not sorter.sortable:
            tags = "Sort gives each image one class", "These images have tags or boxes instead."
            nothing = (
                "Drop a folder of unsorted images here",
                "Or press Open, and choose the folder.",
            )
            self.empty.say(*tags if catalogue else nothing)
            return
        suggested, counts = sorter.learned.counts if sorter.learned else {}, {}
        for name, given in catalogue.by_label.items() if catalogue else ():
            more = suggested.get(name, 0)
            figure = f"{len(given):,}" + f" + {more:,}" * bool(more)
            counts[name] = figure, f"{len(given):,} labelled, and {more:,} suggested"
        self.bar.present(self._session.answers.keyed, counts)
        self.status.refresh()
        self._follow_growth()
        self._follow_grid()
        self.grid.viewport().update()

    def _caption(self, tile: Sample) -> Caption | None:
        catalogue = self._workspace.catalogue
        spot = self.board.arrangement.spots.get(tile.source)
        if entry := catalogue and catalogue.by_file.get(tile.source):
            name = entry.sample.label
            return Caption(
                name, Standing.GIVEN, self.bar.key_of(name), "", f"Labelled {name}", spot
            )
        if (found := self._suggestion(tile.source)) is None:
            return spot and Caption("", Standing.UNSURE, spot=spot)
        key = self.bar.key_of(found.label)
        standing, sure = Standing.SURE if found.sure else Standing.UNSURE, chance(found.confidence)
        return Caption(found.label, standing, key, "", f"Suggested: {found.label}, {sure}", spot)

    def _suggestion(self, file: Source) -> "Suggestion | None":
        """Not of a class that has gone since it was learned."""
        found = self._sorter.learned.suggestion(file) if self._sorter.learned else None
        return found if found and found.label in self.bar.names else None

    def _choose(self, name: str) -> None:
        self.ways.show_choice(name)
        if name in PANES:
            if name not in self._panes:
                self._panes[name] = PANES[name].make(self._session)
                self._views.addWidget(self._panes[name])
            self._views.setCurrentWidget(self._panes[name])
            self.hint.setText(PANES[name].help)
            return
        self._views.setCurrentWidget(self._split)
        if isinstance(name, Way):
            self.board.show(name)

    def _show_arrangement(self) -> None:
        way, groups = self.board.way, self.board.arrangement.groups
        self.grid.arrange(groups)
        looking = self._sorter.learned is None
        self.nothing.say(*("Opening…", "") if looking else _EMPTY.get(way, _NOTHING_LEFT))  # type: ignore[arg-type]
        self._tiles.setCurrentIndex(not groups)
        if way is Way.QUESTIONS:
            self.grid.move_on()
        if self._views.currentWidget() is self._split:
            self.ways.buttons[_FOUND].setVisible(way is None)
            self.ways.show_choice(way or _FOUND)
            self.hint.setText(_HINTS[way or _FOUND])
            if self.isVisible() and not self.bar.field.text():
                self.grid.setFocus()
        self.invalidate()

    def _show_picked(self, title: str, rows: Sequence[int]) -> None:
        self._views.setCurrentWidget(self._split)
        self.board.show_picked(title, rows)
        self.grid.selectAll()

    def _follow_growth(self) -> None:
        """The tiles move by themselves only as long as the user has not begun with them."""
        sorter, then = self._sorter, self.board.arrangement.described
        now = len(sorter.learned.pile) if sorter.learned else 0
        behind = self.board.way is Way.GROUPS and now > then and not self.board.busy
        if behind and not self.grid.in_use and (sorter.whole or now >= _GROWTH * then):
            self.board.show(Way.GROUPS)
            behind = False
        self.renew.setVisible(behind)
        self.renew.setText(f"Group {now - then:,} more")

    def _follow_grid(self) -> None:
        tile, learned = self.grid.current, self._sorter.learned
        if self.board.way is Way.QUESTIONS:
            self.bar.confirm.setText("Accept (Enter)")
            self.bar.confirm.setEnabled(bool(tile and self._suggested([tile])))
        else:
            self.bar.offer_page(len(self.grid.sure_on_page()))
        tile = tile or next(iter(self.grid.page()), None)
        file = tile.source if tile else None
        self.alike.setEnabled(bool(learned and file in learned.rows))
        if self._previewed != (file, learned):
            self._previewed = file, learned
            if file and learned and learned.suggestion(file):
                self.preview.show_image(
                    file, partial(learned.suggestions.reason, learned.rows[file])
                )
            else:
                self.preview.show_image(file)

    def _name(self, name: str) -> None:
        self._answer({tile.source: name for tile in self.grid.to_be_named()})

    def _accept_selected(self) -> None:
        self._answer(self._suggested(self.grid.selected()))

    def _confirm_page(self) -> None:
        if self.board.way is Way.QUESTIONS:
            self._accept_selected()
        elif labels := self._suggested(self.grid.sure_on_page()):
            self._sorter.label(labels)
            if not self.grid.turn_page() and self.board.way is Way.SURE:
                self.board.show(Way.SURE)

    def _suggested(self, tiles: Sequence[Sample]) -> dict[Source, str]:
        """As the tiles show it."""
        catalogue = self._workspace.catalogue
        files = (t.source for t in tiles if not (catalogue and t.source in catalogue.by_file))
        return {file: found.label for file in files if (found := self._suggestion(file))}

    def _answer(self, labels: dict[Source, str]) -> None:
        if not labels:
            return
        way, laid = self.board.way, self.board.arrangement
        self._sorter.label(labels, laid.checks)
        # The rest of a page of sure suggestions still waits to be confirmed.
        if self.grid.move_on(scroll=way is not Way.SURE):
            return
        if way is Way.QUESTIONS:
            asked = laid.questions
            if (asked and asked[-1].source in labels) or not self.grid.start_over():
                # A key that comes before the next round must not change the last answer.
                self.grid.clearSelection()
                self.board.show(way)
        elif way is Way.GROUPS and self.renew.isVisible():
            self.board.show(way)

    def _take_back(self) -> None:
        self._session.answers.take_back([tile.source for tile in self.grid.selected()])

    def _find_alike(self) -> None:
        rows = self._sorter.learned.rows if self._sorter.learned else {}
        chosen = [tile.source for tile in self.grid.selected()] or [self.preview.file]
        if files := [file for file in chosen if file and file in rows]:
            self.board.show_alike(files)

    def _find_patch(self, x: float, y: float) -> None:
        file, learned = self.preview.file, self._sorter.learned
        if file and learned and file in learned.rows:
            self.hint.setText("Looking for that detail…")
            self.board.show_patch(file, x, y)

    def _enlarge(self) -> None:
        small, large = _SIDE_SHARES
        is_large = self._split.sizes()[1] > (small + large) / 2 * self._split.width()
        share_out(self._split, small if is_large else large)

    def _pop_up(self, point: QPoint) -> None:
        if self.grid.selected():
            menu = self.bar.menu()
            menu.addAction("Take the label back", self._take_back)
            menu.addAction("More like this", self._find_alike)
            menu.popup(self.grid.viewport().mapToGlobal(point))

    def _pop_up_class(self, point: QPoint) -> None:
        if (key := self.bar.keys.indexAt(point).row()) >= 0:
            menu, name = passing_menu(self), self.bar.names[key]
            menu.addAction("Rename…", partial(rename_class, self._session, self, name))
            menu.popup(self.bar.keys.viewport().mapToGlobal(point))
