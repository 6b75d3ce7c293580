"""A lesson's text above the picture, with the settings that it names. Or else its recording."""

from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QFrame, QWidget

from classifire.views.commands import Commands
from classifire.views.kit import dialogs
from classifire.views.kit.controls import (
    breakable,
    button,
    column,
    holding,
    icon_button,
    label,
    row,
)
from classifire.views.kit.waiting import once
from classifire.views.settings.fields import Field
from classifire.views.teaching import cues
from classifire.workspace.documents.documents import LESSON_SUFFIX
from classifire.workspace.project.form import sections
from classifire.workspace.session import Session
from classifire.workspace.teaching.lesson import LONGEST_TITLE, Lesson
from classifire.workspace.teaching.player import Player
from llmm_core.errors import InputError

if TYPE_CHECKING:
    from classifire.views.teaching.recorder_bar import RecorderBar

_MOST_FIELDS = 3
_TRIES = 2


class LessonCard(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("lesson")
        self.setVisible(False)
        self._session, self.player = session, Player(session)
        self.changed = self.player.changed
        self.recorder: RecorderBar | None = None
        self._recording = False
        self.fields: dict[str, Field] = {}
        self.heading, self.text = label(role="caption"), label(wrap=True)
        for words in (self.heading, self.text):
            words.setMinimumWidth(1)
        self.back = button("Back", partial(self.go, -1), "Go to the step before (Page Up).", "link")
        self.next = button("Next", partial(self.go, 1), "Go to the next step (Page Down).", "link")
        self.next.setObjectName("next")
        self.edit = button("Edit", self._begin_recording, "Change this lesson's file.", "link")
        close = icon_button("close", self.player.end, "End the lesson")
        self._settings: QWidget = QWidget()
        head = row((self.heading, 1), self.edit, self.back, self.next, close)
        self._body = column(head, self.text, self._settings, margins=(14, 2, 6, 6), spacing=0)
        self._reading = holding(self._body)
        self._whole = column(self._reading, spacing=0)
        self.setLayout(self._whole)
        self.player.changed.connect(self._present)
        self.player.arranged.connect(self._set_controls)
        session.workspace.settings_changed.connect(self._show_values)

    @property
    def playing(self) -> bool:
        return self.player.step is not None and not self._recording

    @property
    def kept(self) -> tuple[str, ...]:
        return self.player.step.keep if self.player.step else ()

    def begin(self, title: str) -> None:
        self.player.begin(title)

    def choose_file(self) -> None:
        if path := dialogs.ask_file(self, "Open a lesson", f"Lessons (*{LESSON_SUFFIX})"):
            self.player.open(path)

    def record(self) -> None:
        if self._session.workspace.catalogue is None:
            self._session.workspace.complain("Open the labelled images of your lesson first.")
        elif path := Commands(self._session).target("Record a lesson", LESSON_SUFFIX, "Lessons"):
            self.player.take(Lesson(path.stem[:LONGEST_TITLE], path=path))
            self._begin_recording()

    def go(self, by: int) -> None:
        lesson, at = self.player.lesson, self.player.at + by
        if lesson and at == len(lesson.steps):
            self.player.end()
        elif at >= 0:
            self.player.show(at)

    def _begin_recording(self) -> None:
        from classifire.views.teaching.recorder_bar import RecorderBar

        if self.recorder is None:
            self.recorder = RecorderBar(self._session, self.player)
            self._whole.addWidget(self.recorder)
        self._recording = True
        self._present()
        self.recorder.text.setFocus()

    def _present(self) -> None:
        lesson, at = self.player.lesson, self.player.at
        self._recording &= lesson is not None
        if lesson is None and self.isAncestorOf(self.window().focusWidget() or self.window()):
            self.window().setFocus()
        self.setVisible(self.playing or self._recording)
        self._reading.setVisible(self.playing)
        if self.recorder:
            self.recorder.setVisible(self._recording)
        if lesson and self.playing:
            self.heading.setText(f"{lesson.title}, {at + 1} of {len(lesson.steps)}")
            self.text.setText(breakable(self.player.text))
            self.edit.setVisible(lesson.path is not None)
            self.back.setEnabled(at > 0)
            self.next.setText("Finish" if at + 1 == len(lesson.steps) else "Next")
            self._show_values()

    def _set_controls(self, tries: int = _TRIES) -> None:
        """A view may offer a control only once it has drawn something."""
        if not (step := self.player.step):
            return

        def again() -> None:
            if step is self.player.step:
                self._set_controls(tries - 1)

        cues.set_states(self.window(), step.controls)
        if tries and not step.controls.items() <= cues.states(self.window()).items():
            once(lambda: self._session.settled, self, again)

    def _show_values(self) -> None:
        """Of the settings that the step names, which can be changed here."""
        if not self.playing:
            return
        groups = sections(self._session.workspace.settings)
        known = {each.key: each for group in groups for each in group.settings}
        named = [known[key] for key in self.kept if key in known][:_MOST_FIELDS]
        if named != [field.setting for field in self.fields.values()]:
            self.fields, line = {each.key: Field(each) for each in named}, row(spacing=10)
            for key, field in self.fields.items():
                field.edited.connect(partial(self._set, key))
                line.addWidget(label(field.setting.title, "strong"))
                line.addWidget(field, 1)
            line.addStretch(_MOST_FIELDS - len(named))
            line.setContentsMargins(0, 4 * bool(named), 8, 0)
            old, self._settings = self._settings, holding(line)
            self._body.replaceWidget(old, self._settings)
            old.hide()
            old.deleteLater()
        for each in named:
            self.fields[each.key].show_value(each.value)

    def _set(self, key: str, value: Any, continues: bool) -> None:
        try:
            self._session.workspace.set(key, value, continues=continues)
        except InputError as error:
            self._show_values()
            self._session.workspace.complain(str(error))
