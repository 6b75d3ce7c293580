"""The controls with which a lecturer records a lesson, step by step."""

from functools import partial

from PySide6.QtWidgets import QFrame, QLineEdit, QMenu

from classifire.views.kit.controls import Choice, button, column, menu_text, row
from classifire.views.teaching import cues
from classifire.workspace.project.form import sections
from classifire.workspace.session import Session
from classifire.workspace.teaching.lesson import LONGEST_TEXT, LONGEST_TITLE
from classifire.workspace.teaching.player import Player
from classifire.workspace.teaching.recording import LessonRecording


class RecorderBar(QFrame):
    def __init__(self, session: Session, player: Player) -> None:
        super().__init__()
        self._session, self._player = session, player
        self._recording = recording = LessonRecording(session, player)
        self._kept: list[str] = []
        self._shown: object = None
        self.title = QLineEdit(maxLength=LONGEST_TITLE)
        self.title.setAccessibleName("The lesson's title")
        self.text = QLineEdit(maxLength=LONGEST_TEXT)
        self.text.setAccessibleName("The step's text")
        self.text.setPlaceholderText("Set up the view, and type what the class should notice")
        self.steps = Choice("The step that you are working on", 8)
        self.keep = button("Keep in view", lambda: None, "What a presentation shows in this step.")
        self.choices = QMenu(self)
        self.keep.setMenu(self.choices)
        self.add = button("", self._capture, "Record the view with this text.", "primary")
        self.up = button("Move up", recording.move_up, role="link")
        self.remove = button("Delete", recording.remove, role="link")
        self.done = button("Done", self._finish, "Every step is in the file already.")
        head = row((self.title, 2), (self.steps, 2), self.up, self.remove, self.done)
        step = row((self.text, 1), self.keep, self.add)
        self.setLayout(column(head, step, margins=(10, 6, 10, 6), spacing=4))
        self.title.editingFinished.connect(self._retitle)
        self.text.returnPressed.connect(self._capture)
        self.steps.chosen.connect(player.show)
        self.choices.aboutToShow.connect(self._list_choices)
        player.changed.connect(self._present)
        self._present()

    def _present(self) -> None:
        lesson, step, at = self._player.lesson, self._player.step, self._player.at
        if lesson is None:
            self._shown = None
            return
        self.title.setText(lesson.title)
        names = {n: f"{n + 1}. {each.text[:40]}" for n, each in enumerate(lesson.steps)}
        self.steps.offer(names | {len(names): f"{len(names) + 1}. A new step"}, at)
        self.add.setText("Replace step" if step else "Add step")
        self.up.setEnabled(bool(step and at))
        self.remove.setEnabled(step is not None)
        if self._shown != (at, step):
            self._shown = at, step
            self.text.setText(step.text if step else "")
            self._kept = list(step.keep if step else ())

    def _list_choices(self) -> None:
        self.choices.clear()
        names = {name: name.capitalize() for name in cues.in_view(self.window())}
        for group in sections(self._session.workspace.settings):
            common = (each for each in group.settings if each.common)
            names |= {each.key: f"{group.title}: {each.title}" for each in common}
        for name, title in names.items():
            action = self.choices.addAction(menu_text(title), partial(self._toggle, name))
            action.setCheckable(True)
            action.setChecked(name in self._kept)

    def _toggle(self, name: str) -> None:
        (self._kept.remove if name in self._kept else self._kept.append)(name)

    def _retitle(self) -> None:
        if self._player.lesson:
            self._recording.retitle(self.title.text())

    def _capture(self) -> bool:
        return self._recording.capture(self.text.text(), cues.states(self.window()), self._kept)

    def _finish(self) -> None:
        """Text that was typed for a new step is not thrown away."""
        if self.text.text().strip() and not self._player.step and not self._capture():
            return
        self._recording.finish()
