"""Classify, with a detector: new images with their boxes, a table of counts, and a CSV."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget

from classifire.views import dialogs
from classifire.views.controls import Elided, Empty, Lazy, button, column, holding, icon_button, row
from classifire.views.stage import Stage
from classifire.views.table import Table
from classifire.workspace.summary import counted

if TYPE_CHECKING:
    from classifire.views.window import Window


class DetectTab(Lazy):
    def __init__(self, window: "Window") -> None:
        super().__init__()
        self._viewer, self._searches = window.session.viewer, window.session.searches
        self.empty = Empty(
            "Drop new images here",
            "Their objects are boxed and counted. Drop a folder for many, or paste a picture.",
            button("Choose images…", window.commands.classify_images, role="primary"),
            button("Choose a folder…", window.commands.classify_folder),
        )
        self.stage = Stage(window.session, Empty("Searching…"))
        self.table, self.summary = Table("Objects found", words=(0, 2)), Elided(role="muted")
        self.save = button("Save CSV…", self._save_table, "A row for each box that is shown.")
        clear = icon_button("close", self._searches.clear, "Clear the list")
        tools = row((self.summary, 1), self.save, clear, spacing=6)
        split = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        split.addWidget(self.stage)
        split.addWidget(holding(column(tools, self.table, margins=(10, 6, 6, 0), spacing=2)))
        split.setSizes([700, 300])
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)
        self._pages.addWidget(split)
        self.setLayout(column(self._pages))
        self.table.visited.connect(self._show)
        self._searches.reset.connect(self.invalidate)
        self._searches.grew.connect(self._grow)
        self._viewer.finder.threshold_changed.connect(self._recount)

    def showEvent(self, _event: QShowEvent) -> None:
        self._show(self.table.currentIndex().row())

    def refresh(self) -> None:
        if not self._searches.keep_up():
            self._pages.setCurrentIndex(int(bool(self._searches.paths)))
            self.table.present(("File", "Objects", "By class"), 0, self._cells)
            self._grow()

    def _recount(self) -> None:
        if self.isVisible() and self._searches.detector is self._viewer.finder.detector:
            self.table.renew()
            self._grow()
        else:
            self.invalidate()

    def _grow(self) -> None:
        if not self.isVisible():
            self.invalidate()
            return
        rows, threshold = list(self._searches.rows), self._viewer.finder.threshold
        self.table.grow_to(len(rows))
        if rows and not self.table.currentIndex().isValid():
            self.table.selectRow(0)
        if not self._searches.jobs.busy:
            self.table.resizeColumnsToContents()
        boxes = np.concatenate([np.zeros((0, 6)), *(each.above(threshold) for each in rows)])
        unreadable = sum(bool(each.problem) for each in rows)
        self.summary.setText(
            f"{counted(len(rows), 'image')}: {self._counts(boxes) or 'no objects'}"
            + f"; {unreadable:,} unreadable" * bool(unreadable)
        )
        self.save.setEnabled(bool(rows) and not self._searches.jobs.busy)

    def _counts(self, boxes: np.ndarray) -> str:
        names = self._searches.detector.classes if self._searches.detector else ()
        counts = np.bincount(boxes[:, 0].astype(int)).tolist()
        return ", ".join(f"{n:,} {name}" for name, n in zip(names, counts, strict=False) if n)

    def _cells(self, at: int) -> list[str]:
        searched = self._searches.rows[at]
        if searched.problem:
            return [searched.file.name, "", f"unreadable: {searched.problem}"]
        boxes = searched.above(self._viewer.finder.threshold)
        return [searched.file.name, f"{len(boxes):,}", self._counts(boxes)]

    def _show(self, at: int) -> None:
        if 0 <= at < len(self._searches.rows) and self.isVisible():
            self._viewer.show(self._searches.rows[at].file)
            self._viewer.set_mode("boxes")

    def _save_table(self) -> None:
        if path := dialogs.ask_target(self, "Save the boxes", "boxes.csv", "Tables"):
            self._searches.save_table(path)
