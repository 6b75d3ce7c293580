"""Choosing a class, and recording examples of it while a key or a button is held down."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from classifire.views.browser.class_names import ask_class_name
from classifire.views.kit.controls import Choice, Elided, button, column, icon_button, label, row
from classifire.views.kit.held_key import HeldKey
from classifire.views.kit.staging import backstage
from classifire.workspace.camera.live_camera import LiveCamera
from classifire.workspace.camera.recording import recordings_in
from classifire.workspace.session import Session
from llmm_core.data.names import spelled_like
from llmm_core.data.splits import classes_of_one_group
from llmm_core.wording import counted, listed

_FIRST_NAMES = "class 1", "class 2"


class ExampleRecorder(QFrame):
    def __init__(self, session: Session, camera: LiveCamera) -> None:
        super().__init__()
        self._workspace, self._camera = session.workspace, camera
        #: Classes that the user has named, and that may have no image yet.
        self._named: list[str] = []
        self.classes = Choice("The class that is recorded", 12)
        self.add = icon_button("add", self._name_class, "Name a new class")
        self.record = button(
            "Hold to record (R)",
            lambda: None,
            "While you hold this or the key R, frames are added to the class. It can be undone.",
        )
        self.train = button("Train", session.training.train, role="primary")
        self.count, self.advice = Elided(role="muted"), label(role="caption", wrap=True)
        tools = row(self.classes, self.add, self.record, (self.count, 1), self.train, spacing=6)
        self.setLayout(column(tools, backstage(self.advice), margins=(10, 6, 10, 8), spacing=4))
        self.record.pressed.connect(partial(self._hold, True))
        self.record.released.connect(partial(self._hold, False))
        HeldKey(Qt.Key.Key_R, self).held.connect(self._hold)
        self.classes.chosen.connect(self.refresh)
        self._workspace.opened.connect(self._named.clear)
        for signal in (self._workspace.changed, session.training.changed, camera.changed):
            signal.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        catalogue, names = self._workspace.catalogue, self._class_names()
        self.classes.offer({name: name for name in names}, self.classes.value)
        self.record.setEnabled(self._camera.on)
        self.record.setDown(self._camera.recording is not None)
        self.train.setEnabled(catalogue is not None and not self._workspace.jobs.busy)
        entries = catalogue.by_label.get(self.classes.value, []) if catalogue else []
        recordings = recordings_in(entry.sample for entry in entries)
        images = counted(len(entries), "image")
        self.count.setText(images + f", {counted(recordings, 'recording')}" * bool(recordings))
        self.advice.setText(self._next_step())

    def _class_names(self) -> list[str]:
        catalogue, result = self._workspace.catalogue, self._workspace.result
        known = catalogue.classes if catalogue else result.predictor.classes if result else ()
        names = list(dict.fromkeys([*known, *self._named]))
        if self._named or result:
            return names
        if usual := self._workspace.settings.task.unlabelled_class:
            return list(dict.fromkeys([usual, *names]))
        return [*names, *(name for name in _FIRST_NAMES if name not in names)][: max(2, len(names))]

    def _next_step(self) -> str:
        catalogue = self._workspace.catalogue
        if catalogue is None:
            return "Choose a class, or add one with +. Then hold R while you move an example about."
        if catalogue.has_boxes:
            return "The model learns from recorded frames only after you have drawn their boxes."
        if single := classes_of_one_group(catalogue.splits):
            return (
                f"Only one recording shows {listed(single)}. Record it again in another pose, "
                "so that the model can be measured."
            )
        return "Several short recordings, in other poses and places, teach more than a long one."

    def _name_class(self) -> None:
        if (name := ask_class_name(self._workspace, self)) is None:
            return
        name = spelled_like(name, self._class_names())
        self._named.append(name)
        self.classes.offer({name: name}, name)
        self.refresh()

    def _hold(self, down: bool) -> None:
        if down:
            self._camera.begin_recording(self.classes.value)
        else:
            self._camera.end_recording()
