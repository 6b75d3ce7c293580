"""New images: a verdict with its reasons for one, and a table and sorted copies for many."""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from classifire.views import dialogs
from classifire.views.batch_tab import BatchTab
from classifire.views.controls import (
    Choice,
    button,
    menu_text,
)
from classifire.views.table import Table
from classifire.workspace.inbox import Judged
from classifire.workspace.scene import Mode
from classifire.workspace.verdict_export import Source
from llmm_core.wording import chance, counted

if TYPE_CHECKING:
    from classifire.views.window import Window

_PILES = {"all": "All", "unsure": "Unsure", "unfamiliar": "Unfamiliar", "unreadable": "Unreadable"}


class ClassifyTab(BatchTab):
    def __init__(self, window: "Window") -> None:
        inbox = window.session.inbox
        super().__init__(window, inbox, Table("Verdicts", words=(0, 1, 3)), "verdicts")
        self._inbox = inbox
        #: The rows of the chosen pile, and the size of each pile, as far as they have been seen.
        self.listed: list[Judged] = []
        self._counts: Counter[str] = Counter()
        self.pile = Choice("Which pile is listed", 8)
        self.accept = button("Accept", self._accept, "Add the chosen images to the labelled ones.")
        self.sort = button("Sort copies…", self._sort, "A folder for each class, and for unsure.")
        for at, control in ((0, self.pile), (2, self.accept), (4, self.sort)):
            self._tools.insertWidget(at, control)
        self.pile.offer(_PILES)
        self.pile.chosen.connect(self.invalidate)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(
            lambda at: self.label_menu().popup(self.table.viewport().mapToGlobal(at))
        )
        inbox.begun.connect(lambda: self.pile.offer(_PILES, "all"))
        inbox.reviewed.connect(self._relist)

    def _relist(self) -> None:
        """The user stays at the same place, so that the next image of a pile moves up to it."""
        at = self.table.currentIndex().row()
        if at >= 0 and self.isVisible():
            piles = self._inbox.piles(self._inbox.rows)
            count = sum(self.pile.value in ("all", pile) for pile in piles)
            self._awaited = min(at, count - 1) if count else None
        self.invalidate()

    def _start_list(self) -> tuple[str, ...]:
        self.listed, self._counts = [], Counter()
        tags = self._inbox.classifier and self._inbox.classifier.labelling == "tags"
        return "File", "Verdict", "Confidence" if tags else "Probability", "Status"

    def _take_rows(self) -> tuple[int, str]:
        fresh = self._inbox.rows[self._counts.total() :]
        for judged, pile in zip(fresh, self._inbox.piles(fresh), strict=True):
            self._counts[pile] += 1
            if self.pile.value in ("all", pile):
                self.listed.append(judged)
        counts = [f"{self._counts[name]:,} {name}" for name in _PILES if self._counts[name]]
        self.sort.setEnabled(bool(self._counts) and not self._inbox.jobs.busy)
        self.accept.setEnabled(bool(self.listed))
        return len(self.listed), ", ".join([counted(self._counts.total(), "image"), *counts])

    def _cells(self, at: int) -> list[str]:
        name, decision = self.listed[at].file.name, self._inbox.decision(self.listed[at])
        verdict, labels = decision.verdict, ", ".join(decision.final.labels)
        if decision.source is Source.CORRECTED:
            return [name, labels, "", f"corrected from {', '.join(verdict.labels) or 'no tag'}"]
        sure = chance(verdict.confidence) if verdict.readable else ""
        status = verdict.status if decision.source is Source.MODEL else decision.source.value
        return [name, labels, sure, status]

    def _show(self, at: int) -> None:
        """The first of the new images comes with its evidence; then the choice is the user's."""
        viewer = self._session.viewer
        if viewer.mode is Mode.POINTS or all(row.file != viewer.file for row in self.listed):
            viewer.set_mode(Mode.EVIDENCE)
        viewer.show(self.listed[at].file)

    def label_menu(self) -> QMenu:
        menu, known = QMenu(self), self._session.workspace.catalogue or self._inbox.classifier
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Accept the verdict", self._accept)
        others = menu.addMenu("Label as")
        for name in known.classes if known else ():
            others.addAction(menu_text(name), partial(self._accept, name))
        return menu

    def _accept(self, name: str | None = None) -> None:
        self._inbox.accept([self.listed[at] for at in self.table.selected_rows()], name)

    def _sort(self) -> None:
        if folder := dialogs.ask_folder(self, "Choose a folder for the sorted copies"):
            self._inbox.sort_into(folder)
