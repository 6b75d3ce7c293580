"""The Help menu's entries for the program itself: its log, and its place on the desktop."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from classifire.desktop import menu_entry
from classifire.views.teaching.help_menu import AddEntry
from classifire.workspace.session import Session


def add_upkeep(menu: QMenu, add: AddEntry, window: QWidget, session: Session) -> None:
    def change(act: Callable[[], str]) -> None:
        session.documents.saves.submit("menu entry", act, session.workspace.tell)

    menu.addSeparator()
    if menu_entry.IS_NEEDED:
        add(menu, "&Add to the menu of applications", partial(change, menu_entry.add_menu_entry))
        remove = partial(change, menu_entry.remove_menu_entry)
        add(menu, "R&emove from the menu of applications", remove)
    add(menu, "Show the log of &faults", partial(_show_log, window))


def _show_log(window: QWidget) -> None:
    from classifire.views.shell.fault_dialog import FaultDialog

    dialog = FaultDialog(window)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.show()
