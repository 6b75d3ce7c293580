"""What the window says unasked: how to begin, what work was kept, and what the data is like."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QSettings

from classifire.views.commands import Commands
from classifire.views.kit import dialogs
from classifire.views.shell.notice_bar import NoticeBar
from classifire.workspace.documents.recovery import Unsaved, discard, unsaved_work
from classifire.workspace.project.workspace import Notice, left_out
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Tab
from llmm_core.wording import counted

_WELCOME = (
    "This is a built-in example: press Train to try it. Or open a folder of your own images. "
    "They can be unsorted, sorted into one subfolder for each class, or all of good parts."
)


class Advice:
    def __init__(self, session: Session, notices: NoticeBar, memory: QSettings) -> None:
        self._session, self._notices, self._memory = session, notices, memory
        self._workspace, self._documents = session.workspace, session.documents
        self._recovery: Notice | None = None
        self._welcome: Notice | None = None
        #: What was said about the check of this project's data.
        self._warning: Notice | None = None
        #: The project file that was watching a folder when the last window was closed.
        self._was_watching = str(memory.value("watching", ""))
        self._documents.changed.connect(self._note_watching)
        self._workspace.opened.connect(self._greet)
        self._documents.checked.connect(self._report_check)
        self._notices.closed.connect(self._report_check)

    def welcome(self) -> None:
        """Beside the example, until the user has opened something of their own."""
        if not (self._notices.notice or self._memory.contains("recent")):
            own_images = "Open a folder…", Commands(self._session).open_folder
            self._welcome = Notice(_WELCOME, "question", (own_images,))
            self._notices.present(self._welcome)

    def end_welcome(self) -> None:
        if self._notices.notice is self._welcome:
            self._notices.dismiss()

    def offer_recovery(self) -> None:
        """Once for each piece of work: after that it waits in the File menu."""
        found, memory = unsaved_work(), self._memory
        if found and (mark := f"{found[0].path}{found[0].time}") != memory.value("offered"):
            memory.setValue("offered", mark)
            self._recovery = self._offer(found[0], "warning")
            self._notices.present(self._recovery)
        elif (project := Path(self._was_watching)).is_file():
            text = f"The project {project.stem} was watching a folder when ClassiFIRE was closed."
            reopen = "Open the project", partial(self._documents.open, project)
            self._recovery = Notice(text, "question", (reopen,))
            self._notices.present(self._recovery)

    def _note_watching(self) -> None:
        watching = str((self._workspace.project.watched and self._documents.path) or "")
        if watching != self._memory.value("watching", ""):
            self._memory.setValue("watching", watching)

    def discard(self, unsaved: Sequence[Unsaved]) -> None:
        names = "\n".join(map(str, unsaved[:10]))
        if dialogs.confirm(self._notices, f"Delete this unsaved work permanently?\n\n{names}"):
            for each in unsaved:
                if not discard(each):
                    self._workspace.tell(f"{each.name} was not deleted: a window has restored it.")

    def _offer(self, unsaved: Unsaved, level: Literal["news", "warning"]) -> Notice:
        actions = (
            ("Restore", partial(self._documents.recover, unsaved)),
            ("Discard", partial(self.discard, [unsaved])),
        )
        return Notice(
            f"Your unsaved work on {unsaved} was kept. You can restore it.", level, actions
        )

    def _greet(self) -> None:
        """The offer made at the start outlasts the opening of the first project."""
        catalogue, missing = self._workspace.catalogue, self._documents.missing
        self._warning, project = None, self._workspace.project
        if project.watched and self._documents.path == Path(self._was_watching):
            self._recovery = None
        # Whoever has sorted the images here, or has a model, knows what one class is for.
        new = not (project.pile.names or project.results)
        if missing:
            first = min(map(str, missing))
            text = f"ClassiFIRE cannot find {counted(len(missing), 'image')}, such as {first}."
            self._workspace.warn(text, ("Locate…", Commands(self._session).locate))
        elif catalogue and len(catalogue.classes) == 1 and new and not catalogue.has_boxes:
            text = (
                "All these images are of one class. You can add a second class, draw boxes around "
                "objects, or use the images as good parts to find defects."
            )
            tools = (tool for tool in self._session.tasks.tools if not tool.over_evidence)
            edit = self._session.navigation.edit_with
            self._workspace.warn(text, *((tool.edit_title, partial(edit, tool)) for tool in tools))
        elif self._documents.left_behind:
            self._notices.present(self._offer(self._documents.left_behind, "news"))
        elif self._notices.notice is not self._recovery:
            self._notices.dismiss()

    def _report_check(self) -> None:
        """Once for a project, as soon as nothing else is being said, and only while it is true."""
        report = self._documents.report
        if not (report and report.splits.train):
            return
        # The reading has a card of its own.
        warnings = [each for each in report.warnings if each not in report.splits.warnings]
        warnings += [left_out(report.rejected)] if report.rejected else []
        if (shown := self._notices.notice) and shown is self._warning:
            if shown.text not in warnings:
                self._notices.dismiss()
        elif warnings and not (shown or self._warning):
            show_all = "Show all", partial(self._session.navigation.show, Tab.CHECK)
            self._warning = Notice(warnings[0], "warning", (show_all,))
            self._workspace.noticed.emit(self._warning)
