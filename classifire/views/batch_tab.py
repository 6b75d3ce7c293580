"""Classify, whatever the model: the chosen new image, over a table that fills as they are done."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter

from classifire.views import dialogs
from classifire.views.controls import Elided, button, column, holding, icon_button, row
from classifire.views.panes import Empty, Lazy, stack
from classifire.views.stage import ImageStage
from classifire.views.table import Table
from classifire.workspace.batch import Batch

if TYPE_CHECKING:
    from classifire.views.window import Window


class BatchTab(Lazy):
    def __init__(self, window: "Window", batch: Batch, table: Table, rows: str) -> None:
        """`rows` says what the saved table has a row for, such as "verdicts"."""
        super().__init__()
        self._session, self._batch, self._rows = window.session, batch, rows
        self._choose = (
            button("Choose images…", window.commands.classify_images, role="primary"),
            button("Choose a folder…", window.commands.classify_folder),
        )
        self.empty = Empty("", "", *self._choose)
        self.stage = ImageStage(window.session, Empty("No image is listed"))
        self.table, self.summary = table, Elided(role="muted")
        self.save = button("Save CSV…", self._save_table, f"A table of all the {rows}.")
        clear = icon_button("close", batch.clear, "Clear the list")
        self._tools = row((self.summary, 1), self.save, clear, spacing=6)
        split = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        split.addWidget(self.stage)
        split.addWidget(holding(column(self._tools, table, margins=(10, 6, 6, 0), spacing=2)))
        split.setSizes([700, 300])
        self._pages = stack(self.empty, split)
        self.setLayout(column(self._pages))
        #: The row to go to as soon as it is there.
        self._awaited: int | None = None
        table.visited.connect(self._visit)
        batch.reset.connect(self.invalidate)
        batch.begun.connect(self._await_new)
        batch.grew.connect(self._grow)
        window.session.workspace.results_changed.connect(self.invalidate)

    def showEvent(self, _event: QShowEvent) -> None:
        self._visit(self.table.currentIndex().row())

    def refresh(self) -> None:
        if self._batch.keep_up():
            return
        trained = self._session.workspace.result is not None
        for made in self._choose:
            made.setVisible(trained)
        if trained:
            self.empty.say("Drop new images here", "Drop a folder for many, or paste a picture.")
        else:
            self.empty.say("No model yet", "Train or open one, and it can classify images here.")
        self._pages.setCurrentIndex(int(bool(self._batch.files)))
        self.table.present(self._start_list(), 0, self._cells)
        self._grow()

    def _await_new(self) -> None:
        self._awaited = len(self._batch.rows)

    def _grow(self) -> None:
        if not self.isVisible():
            self.invalidate()
            return
        (count, summary), busy = self._take_rows(), self._batch.jobs.busy
        self.summary.setText(summary if busy or self._batch.complete else f"Stopped at {summary}")
        self.table.grow_to(count)
        if self._awaited is not None and self._awaited >= count and self._batch.complete:
            self._awaited = None
        if self._awaited is not None and self._awaited < count:
            awaited, self._awaited = self._awaited, None
            self.table.selectRow(awaited)
        elif self._awaited is None and count and not self.table.currentIndex().isValid():
            self.table.selectRow(0)
        elif not count and self._batch.files:
            self._session.viewer.show(None)
        if not busy:
            self.table.resizeColumnsToContents()
        self.save.setEnabled(bool(self._batch.rows) and not busy)

    def _visit(self, at: int) -> None:
        if at >= 0 and self.isVisible():
            self._show(at)

    def _save_table(self) -> None:
        name = self._rows
        if path := dialogs.ask_target(self, f"Save the {name}", f"{name}.csv", "Tables"):
            self._batch.save_table(path)

    def _start_list(self) -> Sequence[str]:
        """Forget the listed rows, and give the table's headings."""
        raise NotImplementedError

    def _take_rows(self) -> tuple[int, str]:
        """List the batch's new rows. Gives how many are listed, and a summary of them all."""
        raise NotImplementedError

    def _cells(self, at: int) -> list[str]:
        raise NotImplementedError

    def _show(self, at: int) -> None:
        raise NotImplementedError
