"""The Help menu: the chapters of the manual, the keys and the lessons."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Protocol

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from classifire.views.kit.controls import menu_text
from classifire.views.teaching.contents import START, chapters
from classifire.views.teaching.lesson_card import LessonCard
from classifire.workspace.teaching.built_in import titles

if TYPE_CHECKING:
    from classifire.views.teaching.manual import Manual


class AddEntry(Protocol):
    def __call__(self, menu: QMenu, text: str, act: Callable[[], object], keys: str = "") -> object:
        """Puts an entry into a menu."""


class Help:
    def __init__(self, window: QMainWindow, lesson: LessonCard) -> None:
        self._window, self._lesson = window, lesson
        self.manual: Manual | None = None

    def fill(self, menu: QMenu, add: AddEntry) -> None:
        add(menu, "&Manual", partial(self.open_at, START), "F1")
        for chapter in chapters()[1:]:
            page, title = next(iter(chapter.titles.items()))
            add(menu, menu_text(title), partial(self.open_at, page))
        add(menu, "&Keys", partial(self.open_at, "keys.md"))
        menu.addSeparator()
        lessons = menu.addMenu("&Lessons")
        for title in titles():
            add(lessons, menu_text(title), partial(self._lesson.begin, title))
        add(menu, "&Open a lesson…", self._lesson.choose_file)
        add(menu, "&Record a lesson…", self._lesson.record)

    def open_at(self, page: str) -> None:
        from classifire.views.teaching.manual import Manual

        self.manual = self.manual or Manual(self._window, self._keys())
        self.manual.open_at(page)

    def _keys(self) -> str:
        """As Markdown, from the menus themselves."""
        lines = []
        for menu in self._window.menuBar().findChildren(QMenu):
            if menu.menuAction() not in self._window.menuBar().actions():
                continue
            lines += ["", f"## The menu {_plain(menu.title())}", ""]
            lines += ["| Keys | What they do |", "|---|---|"]
            for action in _with_keys(menu):
                keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
                lines.append(f"| {_plain(keys)} | {_plain(action.text())} |")
        return "\n".join(lines)


def _with_keys(menu: QMenu) -> Iterator[QAction]:
    inner = {each.menuAction(): each for each in menu.findChildren(QMenu)}
    for action in menu.actions():
        if action in inner:
            yield from _with_keys(inner[action])
        elif not action.shortcut().isEmpty():
            yield action


def _plain(text: str) -> str:
    """Without the mark of the underlined letter, and with nothing that Markdown would read."""
    return re.sub(r"([^\w\s])", r"\\\1", re.sub(r"&(.)", r"\1", text).rstrip("…"))
