"""The brushes as a tool of the window. They belong to no one task."""

from typing import Any

from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Tool
from classifire.workspace.tasks.support import TaskSupport


class Brushes(Tool):
    title = "Marks"
    help = "Paint what the model should look at, and what it should ignore."
    keys = "Alt+6"
    edit_title, edit_keys = "Paint marks", "Ctrl+M"
    over_evidence = True

    def __init__(self, session: Session) -> None:
        self._session = session

    def is_used_in(self, catalogue: Catalogue) -> bool:
        return catalogue.splits.train.has_marks

    def view(self, camera: Any) -> Any:
        from classifire.views.marking.marks_view import MarksView

        return MarksView(self._session, self, camera)


class MarkingSupport(TaskSupport):
    """No settings have its kind, so it brings nothing but its tool."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.tool = Brushes(session)
