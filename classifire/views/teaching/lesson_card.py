"""Guided tours of the example: each step sets up the view and says what to notice."""

import tomllib
from typing import Any

from pydantic import BaseModel, ConfigDict
from PySide6.QtWidgets import QFrame

from classifire.examples.synthetic import example_settings
from classifire.views.kit.controls import button, column, icon_button, label, row
from classifire.views.kit.theme import RESOURCES
from classifire.workspace.documents.opening import EXAMPLE_NAME
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Mode, Tab
from classifire.workspace.viewing.viewer import PatchAddress
from llmm_core.classifier.overrides import changed


class LessonStep(BaseModel):
    """`lessons.toml` says what these mean."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    text: str
    tab: Tab = Tab.IMAGE
    mode: Mode | None = None
    set: dict[str, Any] = {}
    compare: bool = False
    extract: bool = False
    train: bool = False
    patch: bool = False
    replay: tuple[str, int] = ("", 0)


def lessons() -> dict[str, list[LessonStep]]:
    """The steps of each, by its title."""
    table = tomllib.loads((RESOURCES / "lessons.toml").read_text("utf-8"))
    return {
        lesson["title"]: [LessonStep(**step) for step in lesson["steps"]]
        for lesson in table["lessons"]
    }


class LessonCard(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("lesson")
        self.setVisible(False)
        self._session = session
        self._title, self._steps, self._at = "", list[LessonStep](), 0
        self._waiting = False
        self.heading, self.text = label(role="strong"), label(wrap=True)
        self.back = button("Back", lambda: self._go(self._at - 1))
        self.next = button("Next", lambda: self._go(self._at + 1), role="primary")
        close = icon_button("close", self.end, "End the lesson")
        words = column(self.heading, self.text, spacing=2)
        self.setLayout(row((words, 1), self.back, self.next, close, margins=(14, 8, 6, 8)))
        session.workspace.opened.connect(self.end)
        session.training.changed.connect(self._arrange_when_ready)

    def begin(self, title: str) -> None:
        project = self._session.workspace.project
        if project.name != EXAMPLE_NAME:
            self._session.documents.open_example(lambda: self.begin(title))
            return
        self._title, self._steps = title, lessons()[title]
        self.show()
        self._go(0)
        self.next.setFocus()

    def end(self) -> None:
        self._waiting = False
        if self.isVisible():
            self.window().setFocus()
        self.hide()

    def _go(self, at: int) -> None:
        if at == len(self._steps):
            self.end()
            return
        self._at, step = at, self._steps[at]
        workspace, training = self._session.workspace, self._session.training
        self.heading.setText(f"{self._title}, {at + 1} of {len(self._steps)}")
        self.text.setText(step.text)
        self.back.setEnabled(at > 0)
        self.next.setText("Finish" if at + 1 == len(self._steps) else "Next")
        self._session.viewer.restore_patches()
        self._session.viewer.set_label(None)
        self._session.navigation.show(step.tab)
        settings = changed(example_settings(), step.set)
        others = settings != workspace.settings
        if others:
            workspace.edit("lesson", settings=settings)
        self._waiting = False
        if step.train and (others or not training.running):
            if workspace.outdated() or not training.history:
                training.train()
        elif step.extract and not training.extracted:
            training.extract()
        self._waiting = True
        self._arrange_when_ready()

    def _arrange_when_ready(self) -> None:
        if not self._waiting:
            return
        step, viewer, training = self._steps[self._at], self._session.viewer, self._session.training
        self._waiting = self._session.workspace.jobs.busy
        viewer.set_mode(step.mode or viewer.mode)
        viewer.set_comparing(step.compare)
        if step.patch:
            viewer.patch = PatchAddress(0, 0, 0)
        if not self._waiting:
            event, which = step.replay
            numbers = [number for number, name in training.curve().events if name == event]
            training.replay(numbers[which] if which < len(numbers) else None)
