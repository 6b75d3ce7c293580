"""New images: a verdict with its reasons for one, and a table and sorted copies for many."""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QSplitter, QStackedWidget

from classifire.views import dialogs
from classifire.views.controls import (
    Choice,
    Elided,
    Empty,
    Lazy,
    button,
    column,
    holding,
    icon_button,
    menu_text,
    row,
)
from classifire.views.painting import chance
from classifire.views.stage import Stage
from classifire.views.table import Table
from classifire.workspace.inbox import Judged

if TYPE_CHECKING:
    from classifire.views.window import Window

_PILES = {"all": "All", "unsure": "Unsure", "unfamiliar": "Unfamiliar", "unreadable": "Unreadable"}


class ClassifyTab(Lazy):
    def __init__(self, window: "Window") -> None:
        super().__init__()
        self._session, self._inbox = window.session, window.session.inbox
        #: The rows of the chosen pile, and the size of each pile, as far as they have been seen.
        self.listed: list[Judged] = []
        self._counts: Counter[str] = Counter()
        self._choose = (
            button("Choose images…", window.commands.classify_images, role="primary"),
            button("Choose a folder…", window.commands.classify_folder),
        )
        self.empty, self.stage = (
            Empty("", "", *self._choose),
            Stage(self._session, Empty("Classifying…")),
        )
        self.table, self.pile = (
            Table("Verdicts", words=(0, 1, 3)),
            Choice("Which pile is listed", 8),
        )
        self.summary = Elided(role="muted")
        self.accept = button("Accept", self._accept, "Add the chosen images to the labelled ones.")
        self.save = button("Save CSV…", self._save_table)
        self.sort = button(
            "Sort copies…", self._sort, "A folder for each class, and an unsure pile."
        )
        clear = icon_button("close", self._inbox.clear, "Clear the list")
        tools = row(
            self.pile, (self.summary, 1), self.accept, self.save, self.sort, clear, spacing=6
        )
        self._split = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self._split.addWidget(self.stage)
        self._split.addWidget(holding(column(tools, self.table, margins=(10, 6, 6, 0), spacing=2)))
        self._split.setSizes([700, 300])
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)
        self._pages.addWidget(self._split)
        self.setLayout(column(self._pages))
        self.pile.offer(_PILES)
        self.pile.chosen.connect(self.invalidate)
        self.table.visited.connect(self._show)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(
            lambda at: self.label_menu().popup(self.table.viewport().mapToGlobal(at))
        )
        self._inbox.reset.connect(self.invalidate)
        self._inbox.grew.connect(self._grow)
        self._session.workspace.results_changed.connect(self.invalidate)

    def showEvent(self, _event: QShowEvent) -> None:
        self._show(self.table.currentIndex().row())

    def refresh(self) -> None:
        if self._inbox.keep_up():
            return
        trained = self._session.workspace.result is not None
        for made in self._choose:
            made.setVisible(trained)
        if trained:
            self.empty.say(
                "Drop new images here", "Drop a folder to sort many, or paste a picture."
            )
        else:
            self.empty.say(
                "No model yet", "Train or open one, and it can classify new images here."
            )
        self._pages.setCurrentIndex(int(bool(self._inbox.paths)))
        self.listed, self._counts = [], Counter()
        tags = self._inbox.classifier and self._inbox.classifier.task == "tags"
        sure = "Confidence" if tags else "Probability"
        self.table.present(("File", "Verdict", sure, "Status"), 0, self._cells)
        self._grow()

    def _grow(self) -> None:
        if not self.isVisible():
            self.invalidate()
            return
        fresh = self._inbox.rows[self._counts.total() :]
        for judged, pile in zip(fresh, self._inbox.piles(fresh), strict=True):
            self._counts[pile] += 1
            if self.pile.value in ("all", pile):
                self.listed.append(judged)
        self.table.grow_to(len(self.listed))
        if self.listed and not self.table.currentIndex().isValid():
            self.table.selectRow(0)
        if not self._inbox.jobs.busy:
            self.table.resizeColumnsToContents()
        counts = [f"{self._counts[name]:,} {name}" for name in _PILES if self._counts[name]]
        total = self._counts.total()
        self.summary.setText(", ".join([f"{total:,} image{'s' * (total != 1)}", *counts]))
        for made in (self.save, self.sort, self.accept):
            made.setEnabled(bool(total) and not self._inbox.jobs.busy)

    def _cells(self, at: int) -> list[str]:
        verdict = self._inbox.verdict(self.listed[at])
        sure = chance(verdict.confidence) if verdict.readable else ""
        return [self.listed[at].file.name, ", ".join(verdict.labels), sure, verdict.status]

    def _show(self, at: int) -> None:
        viewer = self._session.viewer
        if 0 <= at < len(self.listed) and self.isVisible():
            if self.listed[at].file != viewer.file and self._first_look():
                viewer.set_mode("evidence")
            viewer.show(self.listed[at].file)

    def _first_look(self) -> bool:
        """Whether the image in view is none of the new ones."""
        file = self._session.viewer.file
        return self._session.viewer.mode == "points" or all(r.file != file for r in self.listed)

    def label_menu(self) -> QMenu:
        menu, classifier = QMenu(self), self._inbox.classifier
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Accept the verdict", self._accept)
        others = menu.addMenu("Label as")
        for name in classifier.classes if classifier else ():
            others.addAction(menu_text(name), partial(self._accept, name))
        return menu

    def _accept(self, name: str | None = None) -> None:
        self._inbox.accept([self.listed[at] for at in self.table.selected_rows()], name)

    def _save_table(self) -> None:
        if path := dialogs.ask_target(self, "Save the verdicts", "verdicts.csv", "Tables"):
            self._inbox.save_table(path)

    def _sort(self) -> None:
        if folder := dialogs.ask_folder(self, "Choose a folder for the sorted copies"):
            self._inbox.sort_into(folder)
