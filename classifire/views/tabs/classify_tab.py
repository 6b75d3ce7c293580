"""New images: a grid that fills as they are judged, beside the chosen one with its reasons."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QWidget

from classifire.views.camera.choosing import classify_video
from classifire.views.camera.watch_bar import WatchBar, watch_folder
from classifire.views.commands import Commands
from classifire.views.kit import dialogs
from classifire.views.kit.controls import (
    Choice,
    Elided,
    below,
    button,
    column,
    holding,
    icon_button,
    row,
    rule,
    set_role,
)
from classifire.views.kit.panes import Empty, Lazy, split, stack
from classifire.views.kit.staging import backstage
from classifire.views.sorting.grid import LargeGrid
from classifire.views.sorting.label_bar import LabelBar
from classifire.views.sorting.tiles import Caption, Standing
from classifire.views.viewer.stage import ImageStage
from classifire.workspace.predicting.export import Decider
from classifire.workspace.predicting.ordering import Order, in_order
from classifire.workspace.predicting.review import Status
from classifire.workspace.project.flags import as_named_now
from classifire.workspace.session import Session
from classifire.workspace.tasks.listing import Listed
from classifire.workspace.tasks.request import Mode
from llmm_core.data.images.source import Source
from llmm_core.wording import counted

_PILES = {None: "All"} | {pile: pile.capitalize() for pile in Status if pile is not Status.OK}
_CAMERA = "Classify the pictures of a camera, or record examples with it."
_NEW = "Just classified"


class ClassifyTab(Lazy):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._list, self._review = session, session.predictions, session.review
        #: The size of each pile, as far as the rows have been seen.
        self._counts: Counter[Status] = Counter()
        #: The tiles that are in order, and those that have come since.
        self._groups: dict[str, Sequence[Listed]] = {}
        self._new: list[Listed] = []
        #: The row to go to as soon as it is there.
        self._awaited: int | None = None
        #: Where that led. If the user is still there at the end, the first new tile is chosen.
        self._first: Source | None = None
        self._below = session.workspace.unsure_below
        self.grid = grid = LargeGrid(session, self._caption)
        self.bar = LabelBar(grid, session.workspace.complain)
        self._lay_out(Commands(session))
        self.pile.chosen.connect(self.invalidate)
        self.order.chosen.connect(self.invalidate)
        self.bar.named.connect(self._name)
        grid.visited.connect(self._visit)
        grid.moved.connect(self._offer_confirming)
        grid.page_confirmed.connect(self._confirm_page)
        grid.selection_accepted.connect(self._accept)
        grid.customContextMenuRequested.connect(self._pop_up)
        self._list.reset.connect(self.invalidate)
        self._list.begun.connect(self._await_new)
        self._list.grew.connect(self._grow)
        session.workspace.results_changed.connect(self.invalidate)
        session.workspace.data_changed.connect(self._recount)
        session.workspace.settings_changed.connect(self._follow_threshold)
        for task in session.tasks:
            task.relisted.connect(self._recount)

    def _lay_out(self, commands: Commands) -> None:
        camera = self._session.navigation.show_camera
        sources: dict[str, Callable[[], object]] = {
            "Choose images…": commands.classify_images,
            "Choose a folder…": commands.classify_folder,
            "Choose a video…": partial(classify_video, self._session, self),
            "Watch a folder…": partial(watch_folder, self._session, self),
        }
        self._choose, self.more = [button(*source) for source in sources.items()], QMenu(self)
        set_role(self._choose[0], "primary")
        for text, act in sources.items():
            self.more.addAction(text, act)
        add: QWidget = button("Add…", lambda: self.more.popup(below(add)), "Classify more images.")
        self.empty = Empty("", "", *self._choose, button("Live camera", camera, _CAMERA))
        self.stage = ImageStage(self._session, Empty("No image is listed"))
        self.summary = Elided(role="muted")
        self.pile = Choice("Which images are listed", 8)
        self.order = Choice("The order of the images", 14)
        self.pile.offer(_PILES)
        self.accept = button(
            "Accept",
            self._accept,
            "Use the verdicts of the selected images as their labels (Shift+Enter).",
        )
        self.save = button(
            "Save CSV…", self._save_table, "Save a table with the results for all images."
        )
        self.sort = button(
            "Sort copies…",
            self._sort,
            "Copy each image into a folder for its class. Unsure images get their own folder.",
        )
        clear = icon_button("close", self._list.clear, "Clear the list")
        actions = self.accept, self.save, self.sort, button("Live camera", camera, _CAMERA), clear
        tools = row(add, self.pile, self.order, (self.summary, 1), *actions, margins=6, spacing=6)
        both = split(holding(column(self.grid, margins=(8, 0, 0, 0))), self.stage, 0.45)
        body = column(backstage(holding(tools)), rule(), (both, 1), backstage(self.bar), spacing=0)
        self._pages = stack(self.empty, holding(body))
        self.setLayout(column(WatchBar(self._session, self), (self._pages, 1), spacing=0))

    @property
    def listed(self) -> list[Listed]:
        """The rows of the chosen pile, in the order of the grid."""
        return self.grid.tiles

    def showEvent(self, _event: QShowEvent) -> None:
        self.grid.setFocus()
        if tile := self.grid.current:
            self._visit(tile.source)

    def refresh(self) -> None:
        if self._list.keep_up():
            return
        trained, listing = self._session.workspace.result is not None, self._list.listing
        for made in self._choose:
            made.setVisible(trained)
        if trained:
            self.empty.say(
                "Drop new images here", "You can also drop a folder, or paste a picture."
            )
        else:
            self.empty.say(
                "No model yet", "Train or open a model first. Then classify images here."
            )
        self._pages.setCurrentIndex(int(bool(self._list.files)))
        reviewable = listing is not None and listing.reviewable
        for control in (self.pile, self.accept, self.sort, self.bar):
            control.setVisible(reviewable)
        self.pile.offer(_PILES, self.pile.value if reviewable else None)
        ranking = {Order.RANK: listing.ranking} if listing else {}
        self.order.offer({order: order.value for order in Order} | ranking, self.order.value)
        self._groups, self._new, self._counts = {}, [], Counter()
        self._take_rows()
        self._put_in_order()
        self._grow()

    def _await_new(self) -> None:
        self.pile.offer(_PILES)
        self._awaited = len(self._list.rows)

    def _follow_threshold(self) -> None:
        if self._below != self._session.workspace.unsure_below:
            self._below = self._session.workspace.unsure_below
            self.invalidate()

    def _recount(self) -> None:
        """An answer moves no tile, so that the user keeps their place."""
        if self.isVisible():
            self._counts = Counter(map(self._review.pile, self._list.rows[: self._counts.total()]))
            self.grid.viewport().update()
        self._grow()

    def _take_rows(self) -> bool:
        """Say whether any more are listed."""
        before = len(self._new)
        for new in self._list.rows[self._counts.total() :]:
            self._counts[pile := self._review.pile(new)] += 1
            if self.pile.value in (None, pile):
                self._new.append(new)
        return len(self._new) > before

    def _put_in_order(self) -> None:
        rows = [*(own for tiles in self._groups.values() for own in tiles), *self._new]
        self._groups, self._new = in_order(rows, self.order.value, self._list, self._review), []
        self.grid.arrange(self._groups)
        self.grid.go_to(self._session.viewer.file)

    def _grow(self) -> None:
        if not self.isVisible():
            self.invalidate()
            return
        rows, busy, grown = self._list.rows, self._list.jobs.busy, self._take_rows()
        if grown:
            self.grid.extend({**self._groups, _NEW: list(self._new)})
        if self._awaited is not None and self._awaited < self._counts.total():
            self._first, self._awaited = rows[self._awaited].file, None
            self.grid.visit(self._first)
        elif self._list.complete:
            self._awaited = None
        if self._new and not busy and len(self.grid.selected()) <= 1:
            new = set(map(id, self._new))
            self._put_in_order()
            if self._session.viewer.file == self._first:
                self.grid.visit(next(row.file for row in self.listed if id(row) in new))
        if self._awaited is None and not self.grid.current:
            first = next(iter(self.grid.groups.values()), None)
            if first:
                self.grid.visit(first[0].source)
            elif self._list.files:
                self._session.viewer.show(None)
        self._summarise(busy)

    def _summarise(self, busy: bool) -> None:
        rows, listing = self._list.rows[: self._counts.total()], self._list.listing
        piles = [f"{self._counts[pile]:,} {pile}" for pile in _PILES if pile and self._counts[pile]]
        totals = listing.totals(rows) if listing else []
        summary = ", ".join([counted(len(rows), "image"), *totals, *piles])
        self.summary.setText(summary if busy or self._list.complete else f"Stopped at {summary}")
        for made in (self.save, self.sort):
            made.setEnabled(bool(rows) and not busy)
        self.accept.setEnabled(bool(self.grid.groups))
        # A model that has learned only from good parts also answers "defect".
        answers = (
            as_named_now(self._session.workspace, listing.predictor.classes) if listing else ()
        )
        names = tuple(dict.fromkeys([*self._session.answers.keyed, *answers]))
        self.bar.present(names, {}, listing.ink if listing else None)
        self._offer_confirming()

    def _offer_confirming(self) -> None:
        self.bar.offer_page(len(self.grid.sure_on_page()))

    def _caption(self, listed: Listed) -> Caption | None:
        if (listing := self._list.listing) is None:
            return None
        verdict, decider, labels = self._review.decision(listed)
        if not verdict.readable:
            return Caption("unreadable", Standing.UNSURE, note=verdict.problem)
        words, figure = listing.caption(listed)
        if decider is not Decider.MODEL:
            text = ", ".join(labels) or "no tag"
            note = f"Corrected from {words}" if decider is Decider.CORRECTED else "Accepted"
            return Caption(
                text, Standing.GIVEN, self.bar.key_of(text), note=note, ink=listing.ink(text)
            )
        status = self._review.status(listed)
        standing = Standing.SURE if status == Status.OK else Standing.UNSURE
        note = ", ".join(filter(None, [words, figure, status]))
        return Caption(
            words, standing, self.bar.key_of(words), figure, note, ink=listing.ink(words)
        )

    def _visit(self, file: Source) -> None:
        """The first of the new images comes with its reasons; then the choice is the user's."""
        viewer = self._session.viewer
        if not self.isVisible():
            return
        if viewer.mode is Mode.POINTS or not self.grid.index_of(viewer.file).isValid():
            viewer.show_answers()
        viewer.show(file)

    def _pop_up(self, point: QPoint) -> None:
        if self.bar.isVisible() and self.grid.selected():
            self.bar.menu().popup(self.grid.viewport().mapToGlobal(point))

    def _name(self, name: str) -> None:
        self._answer(self.grid.to_be_named(), name)

    def _accept(self) -> None:
        self._answer(self.grid.selected())

    def _answer(self, rows: Sequence[Listed], name: str | None = None) -> None:
        if self.bar.isVisible():
            self._review.accept(rows, name)
            # Under the headings of classes, the rest of the page still waits to be confirmed.
            self.grid.move_on(scroll=self.order.value is not Order.ANSWER)

    def _confirm_page(self) -> None:
        if self.bar.isVisible() and (rows := self.grid.sure_on_page()):
            self._review.accept(rows)
            self.grid.turn_page()

    def _save_table(self) -> None:
        name = self._list.listing and self._list.listing.noun
        if path := dialogs.ask_target(self, f"Save the {name}", f"{name}.csv", "Tables"):
            self._review.save_table(path)

    def _sort(self) -> None:
        if folder := dialogs.ask_folder(self, "Choose a folder for the sorted copies"):
            self._review.sort_into(folder)
