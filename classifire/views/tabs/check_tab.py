"""What to know about the data before trusting a figure that was measured on it."""

from functools import partial

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QLayout

from classifire.views.kit.controls import Item, column, heading, label
from classifire.views.kit.panes import ScrollingTab
from classifire.views.kit.table import TableView
from classifire.workspace.session import Session
from llmm_core.data.audit.check import Duplicates, Report
from llmm_core.wording import counted

_MOST_ROWS = 10


class CheckTab(ScrollingTab):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._documents = session, session.documents
        self.tables: dict[str, TableView] = {}
        self._documents.checked.connect(self.invalidate)

    def refresh(self) -> None:
        report = self._documents.report
        if report is None:
            if self._session.workspace.catalogue:
                self.excuse("Checking…")
            else:
                self.excuse(
                    "There are no labelled images",
                    "This tab lists duplicates and unreadable files.",
                )
            return
        self.tables = {}
        tags = report.splits.train.labelling == "tags"
        names = counted(len(report.classes), *(("tag", "tags") if tags else ("class", "classes")))
        title = label(f"{counted(report.images, 'image')}, {names}", "title")
        notes = [label(text, "badge", wrap=True) for text in report.warnings]
        if not (notes or report.rejected or report.duplicates):
            clean = (
                "Every file can be read, and there are no duplicates. The classes cannot be told "
                "apart by image size or overall colour alone."
            )
            notes = [label(clean, "muted", wrap=True)]
        counts = [
            [name, *(f"{part.get(name, 0):,}" for part in report.counts.values())]
            for name in report.classes
        ]
        parts: list[Item] = [column(title, *notes)]
        parts.append(self._table("Images", ["Name", *map(str.capitalize, report.counts)], counts))
        parts += self._findings(report)
        self.hold(*parts, None)

    def _findings(self, report: Report) -> list[QLayout]:
        parts = []
        if report.duplicates:
            rows = [[", ".join(f.name for f in g.files), _trouble(g)] for g in report.duplicates]
            parts.append(
                self._table("Duplicates", ["Files (click to see them)", "Note"], rows, (0, 1))
            )
            for signal in (self.tables["Duplicates"].clicked, self.tables["Duplicates"].activated):
                signal.connect(partial(self._show_group, report))
        if report.rejected:
            rows = [[entry.reason, str(entry.source)] for entry in report.rejected]
            parts.append(self._table("Left out", ["Why", "File"], rows, (0, 1), 1))
        return parts

    def _table(
        self,
        title: str,
        headings: list[str],
        rows: list[list[str]],
        words: tuple[int, ...] = (0,),
        stretched: int = 0,
    ) -> QLayout:
        self.tables[title] = table = TableView(title, words, stretched)
        table.list_rows(headings, rows, _MOST_ROWS)
        return column(heading(title), table, spacing=2)

    def _show_group(self, report: Report, index: QModelIndex) -> None:
        files = set(report.duplicates[index.row()].files)
        self._session.navigation.picked.emit("Duplicates", files)


def _trouble(group: Duplicates) -> str:
    notes = {
        "in different splits": group.across_splits,
        "with different labels": group.different_labels,
    }
    return " ".join(["identical" if group.exact else "alike", *filter(notes.get, notes)])
