"""Asking the user for the name of a class."""

from PySide6.QtWidgets import QWidget

from classifire.views.kit import dialogs
from classifire.workspace.project.catalogue import checked_name
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.session import Session
from llmm_core.errors import InputError


def ask_class_name(workspace: Workspace, parent: QWidget) -> str | None:
    """For a new class. None if the user cancels, or has been told why it cannot be a name."""
    text = dialogs.ask_text(parent, "Add a class", "Name of the new class:")
    try:
        return None if text is None else checked_name(text)
    except InputError as error:
        workspace.complain(str(error))
        return None


def rename_class(session: Session, parent: QWidget, old: str) -> None:
    if (name := dialogs.ask_text(parent, "Rename the class", "New name:", old)) is not None:
        session.answers.rename(old, name)
