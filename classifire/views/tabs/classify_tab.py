"""New images: the chosen one with its reasons, over a table that fills as they are done."""

from collections import Counter
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QSplitter

from classifire.views.commands import Commands
from classifire.views.kit import dialogs
from classifire.views.kit.controls import (
    Choice,
    Elided,
    button,
    column,
    holding,
    icon_button,
    menu_text,
    row,
)
from classifire.views.kit.panes import Empty, Lazy, stack
from classifire.views.kit.table import TableView
from classifire.views.viewer.stage import ImageStage
from classifire.workspace.predicting.export import Decider
from classifire.workspace.predicting.review import Pile
from classifire.workspace.session import Session
from classifire.workspace.tasks.listing import Listed
from classifire.workspace.tasks.request import Mode
from llmm_core.wording import counted

_PILES = {None: "All"} | {pile: pile.capitalize() for pile in Pile if pile is not Pile.OK}


class ClassifyTab(Lazy):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._list, self._review = session, session.predictions, session.review
        #: The rows of the chosen pile, and the size of each pile, as far as they have been seen.
        self.listed: list[Listed] = []
        self._counts: Counter[Pile] = Counter()
        #: The row to go to as soon as it is there.
        self._awaited: int | None = None
        self._below = session.workspace.unsure_below
        self._lay_out(Commands(session))
        self.pile.chosen.connect(self.invalidate)
        self.table.visited.connect(self._visit)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._pop_up)
        self._list.reset.connect(self.invalidate)
        self._list.begun.connect(self._await_new)
        self._list.grew.connect(self._grow)
        session.workspace.results_changed.connect(self.invalidate)
        session.workspace.data_changed.connect(self._relist)
        session.workspace.settings_changed.connect(self._follow_threshold)
        for task in session.tasks:
            task.relisted.connect(self.table.renew)
            task.relisted.connect(self._grow)

    def _lay_out(self, commands: Commands) -> None:
        self._choose = (
            button("Choose images…", commands.classify_images, role="primary"),
            button("Choose a folder…", commands.classify_folder),
        )
        self.empty = Empty("", "", *self._choose)
        self.stage = ImageStage(self._session, Empty("No image is listed"))
        self.table, self.summary = TableView("New images"), Elided(role="muted")
        self.pile = Choice("Which pile is listed", 8)
        self.pile.offer(_PILES)
        self.accept = button("Accept", self._accept, "Add the chosen images to the labelled ones.")
        self.save = button("Save CSV…", self._save_table, "A table of all the answers.")
        self.sort = button("Sort copies…", self._sort, "A folder for each class, and for unsure.")
        clear = icon_button("close", self._list.clear, "Clear the list")
        tools = row(
            self.pile, (self.summary, 1), self.accept, self.save, self.sort, clear, spacing=6
        )
        split = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        split.addWidget(self.stage)
        split.addWidget(holding(column(tools, self.table, margins=(10, 6, 6, 0), spacing=2)))
        split.setSizes([700, 300])
        self._pages = stack(self.empty, split)
        self.setLayout(column(self._pages))

    def showEvent(self, _event: QShowEvent) -> None:
        self._visit(self.table.currentIndex().row())

    def refresh(self) -> None:
        if self._list.keep_up():
            return
        trained, listing = self._session.workspace.result is not None, self._list.listing
        for made in self._choose:
            made.setVisible(trained)
        if trained:
            self.empty.say("Drop new images here", "Drop a folder for many, or paste a picture.")
        else:
            self.empty.say("No model yet", "Train or open one, and it can classify images here.")
        self._pages.setCurrentIndex(int(bool(self._list.files)))
        reviewable = listing is not None and listing.reviewable
        for control in (self.pile, self.accept, self.sort):
            control.setVisible(reviewable)
        self.pile.offer(_PILES, self.pile.value if reviewable else None)
        self.listed, self._counts = [], Counter()
        self.table.set_words(listing.words if listing else ())
        self.table.present(listing.headings if listing else ["File"], 0, self._cells)
        self._grow()

    def _await_new(self) -> None:
        self.pile.offer(_PILES)
        self._awaited = len(self._list.rows)

    def _follow_threshold(self) -> None:
        if self._below != self._session.workspace.unsure_below:
            self._below = self._session.workspace.unsure_below
            self.invalidate()

    def _relist(self) -> None:
        """The user stays at the same place, so that the next image of a pile moves up to it."""
        at = self.table.currentIndex().row()
        if at >= 0 and self.isVisible():
            count = sum(self.pile.value in (None, self._review.pile(r)) for r in self._list.rows)
            self._awaited = min(at, count - 1) if count else None
        self.invalidate()

    def _grow(self) -> None:
        if not self.isVisible():
            self.invalidate()
            return
        summary, busy = self._take_rows(), self._list.jobs.busy
        count = len(self.listed)
        self.summary.setText(summary if busy or self._list.complete else f"Stopped at {summary}")
        self.table.grow_to(count)
        if self._awaited is not None and self._awaited >= count and self._list.complete:
            self._awaited = None
        if self._awaited is not None and self._awaited < count:
            awaited, self._awaited = self._awaited, None
            self.table.selectRow(awaited)
        elif self._awaited is None and count and not self.table.currentIndex().isValid():
            self.table.selectRow(0)
        elif not count and self._list.files:
            self._session.viewer.show(None)
        if not busy:
            self.table.resizeColumnsToContents()
        for made in (self.save, self.sort):
            made.setEnabled(bool(self._counts) and not busy)
        self.accept.setEnabled(bool(count))

    def _take_rows(self) -> str:
        """List the new rows, and give a summary of them all."""
        rows, listing, chosen = list(self._list.rows), self._list.listing, self.pile.value
        for new in rows[self._counts.total() :]:
            self._counts[pile := self._review.pile(new)] += 1
            if chosen in (None, pile):
                self.listed.append(new)
        piles = [f"{self._counts[pile]:,} {pile}" for pile in _PILES if pile and self._counts[pile]]
        totals = listing.totals(rows) if listing else []
        return ", ".join([counted(len(rows), "image"), *totals, *piles])

    def _cells(self, at: int) -> list[str]:
        listed, listing = self.listed[at], self._list.listing
        assert listing is not None
        verdict, decider, labels = self._review.decision(listed)
        if decider is Decider.CORRECTED:
            was = ", ".join(verdict.labels) or "no tag"
            return [listed.file.name, ", ".join(labels), "", f"corrected from {was}"]
        status = self._review.status(listed) if decider is Decider.MODEL else decider
        return [listed.file.name, *listing.cells(listed, str(status))]

    def _visit(self, at: int) -> None:
        """The first of the new images comes with its reasons; then the choice is the user's."""
        viewer = self._session.viewer
        if at < 0 or not self.isVisible():
            return
        if viewer.mode is Mode.POINTS or all(each.file != viewer.file for each in self.listed):
            viewer.show_answers()
        viewer.show(self.listed[at].file)

    def _pop_up(self, point: QPoint) -> None:
        if self.accept.isVisible():
            self.label_menu().popup(self.table.viewport().mapToGlobal(point))

    def label_menu(self) -> QMenu:
        menu, listing = QMenu(self), self._list.listing
        known = self._session.workspace.catalogue or (listing and listing.predictor)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Accept the verdict", self._accept)
        others = menu.addMenu("Label as")
        for name in known.classes if known else ():
            others.addAction(menu_text(name), partial(self._accept, name))
        return menu

    def _accept(self, name: str | None = None) -> None:
        self._review.accept([self.listed[at] for at in self.table.selected_rows()], name)

    def _save_table(self) -> None:
        name = self._list.listing and self._list.listing.noun
        if path := dialogs.ask_target(self, f"Save the {name}", f"{name}.csv", "Tables"):
            self._review.save_table(path)

    def _sort(self) -> None:
        if folder := dialogs.ask_folder(self, "Choose a folder for the sorted copies"):
            self._review.sort_into(folder)
