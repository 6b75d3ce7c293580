"""Classify, with a detector: new images with their boxes, a table of counts, and a CSV."""

from typing import TYPE_CHECKING

from classifire.views.batch_tab import BatchTab
from classifire.views.table import Table
from classifire.workspace.scene import Mode
from llmm_core.wording import counted

if TYPE_CHECKING:
    from classifire.views.window import Window


class DetectTab(BatchTab):
    def __init__(self, window: "Window") -> None:
        searches, viewer = window.session.searches, window.session.viewer
        super().__init__(window, searches, Table("Objects found", words=(0, 2)), "boxes")
        self._searches, self._viewer = searches, viewer
        viewer.finder.threshold_changed.connect(self._recount)

    def _recount(self) -> None:
        self.table.renew()
        self._grow()

    def _start_list(self) -> tuple[str, ...]:
        return "File", "Objects", "By class"

    def _take_rows(self) -> tuple[int, str]:
        rows = list(self._searches.rows)
        unreadable = sum(bool(each.problem) for each in rows)
        found = _listed(self._searches.counts(rows)) or "no objects"
        more = f"; {unreadable:,} unreadable" * bool(unreadable)
        return len(rows), f"{counted(len(rows), 'image')}: {found}{more}"

    def _cells(self, at: int) -> list[str]:
        searched = self._searches.rows[at]
        if searched.problem:
            return [searched.file.name, "", f"unreadable: {searched.problem}"]
        counts = self._searches.counts([searched])
        return [searched.file.name, f"{sum(counts.values()):,}", _listed(counts)]

    def _show(self, at: int) -> None:
        self._viewer.show(self._searches.rows[at].file)
        self._viewer.set_mode(Mode.BOXES)


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
