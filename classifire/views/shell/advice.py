"""What the window says unasked: of unsaved work, and of the data that has been opened."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from PySide6.QtCore import QSettings

from classifire.views.commands import Commands
from classifire.views.kit import dialogs
from classifire.views.shell.notice_bar import NoticeBar
from classifire.workspace.documents.recovery import Unsaved, discard, unsaved_work
from classifire.workspace.project.workspace import Notice, left_out
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Tab


class Advice:
    def __init__(self, session: Session, notices: NoticeBar, memory: QSettings) -> None:
        self._session, self._notices, self._memory = session, notices, memory
        self._workspace, self._documents = session.workspace, session.documents
        self._recovery: Notice | None = None
        self._warned = False
        self._workspace.opened.connect(self._greet)
        self._documents.checked.connect(self._report_check)
        self._notices.closed.connect(self._report_check)

    def offer_recovery(self) -> None:
        """Once for each piece of work: after that it waits in the File menu."""
        found, memory = unsaved_work(), self._memory
        if found and (mark := f"{found[0].path}{found[0].time}") != memory.value("offered"):
            memory.setValue("offered", mark)
            self._recovery = self._offer(found[0], "warning")
            self._notices.present(self._recovery)

    def discard(self, unsaved: Sequence[Unsaved]) -> None:
        names = "\n".join(map(str, unsaved[:10]))
        if dialogs.confirm(self._notices, f"Delete this unsaved work for good?\n\n{names}"):
            for each in unsaved:
                if not discard(each):
                    self._workspace.tell(f"A window has restored {each.name} since, so it stays.")

    def _offer(self, unsaved: Unsaved, level: Literal["news", "warning"]) -> Notice:
        actions = (
            ("Restore", partial(self._documents.recover, unsaved)),
            ("Discard", partial(self.discard, [unsaved])),
        )
        return Notice(f"Unsaved work was kept: {unsaved}.", level, actions)

    def _greet(self) -> None:
        """The offer made at the start outlasts the opening of the first project."""
        catalogue, missing = self._workspace.catalogue, self._documents.missing
        self._warned, sorted_here = False, bool(self._workspace.project.pile.names)
        if missing:
            first = min(map(str, missing))
            text = f"{len(missing):,} images are no longer where they were, such as {first}."
            self._workspace.warn(text, ("Locate…", Commands(self._session).locate))
        elif catalogue and len(catalogue.classes) == 1 and not (catalogue.has_boxes or sorted_here):
            text = "These images are of one class. Add another, box objects, or find defects."
            tools = (tool for tool in self._session.tasks.tools if not tool.over_evidence)
            edit = self._session.navigation.edit_with
            self._workspace.warn(text, *((tool.edit_title, partial(edit, tool)) for tool in tools))
        elif self._documents.left_behind:
            self._notices.present(self._offer(self._documents.left_behind, "news"))
        elif self._notices.notice is not self._recovery:
            self._notices.dismiss()

    def _report_check(self) -> None:
        """Once for a project, as soon as nothing else is being said."""
        report = self._documents.report
        if self._warned or self._notices.notice or not report:
            return
        # The reading has a card of its own.
        warnings = [each for each in report.warnings if each not in report.splits.warnings]
        if warnings or report.rejected:
            self._warned = True
            text = warnings[0] if warnings else left_out(report.rejected)
            self._workspace.warn(
                text, ("Show all", partial(self._session.navigation.show, Tab.CHECK))
            )
