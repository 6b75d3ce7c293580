"""The moving picture with its verdict. The camera is on only while this can be seen."""

from heapq import nlargest
from operator import itemgetter
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHideEvent, QPainter, QTransform
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from classifire.views.camera.choosing import ask_video
from classifire.views.camera.recorder import ExampleRecorder
from classifire.views.kit.bars import Bar, Bars
from classifire.views.kit.controls import (
    Choice,
    Elided,
    Segments,
    button,
    column,
    holding,
    icon_button,
    row,
)
from classifire.views.kit.painting import CENTRE, fill, outline, write
from classifire.views.kit.panes import Empty, stack
from classifire.views.kit.staging import backstage, cue
from classifire.views.kit.theme import colour
from classifire.views.viewer.canvas import Camera
from classifire.views.viewer.scene_pane import ScenePane
from classifire.views.viewer.verdict_strip import verdict_in, verdict_text
from classifire.workspace.camera.live_camera import LiveCamera
from classifire.workspace.project.project import Project
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Mode
from classifire.workspace.viewing.scene import ImageScene
from llmm_core.data.video import Device, device_name
from llmm_core.wording import chance, counted

_MODES = {"photo": Mode.POINTS, "alignment": Mode.ALIGNMENT, "evidence": Mode.EVIDENCE}
_HELP = {
    "photo": "Show the verdict with the plain picture.",
    "alignment": "Colour the evidence for the verdict by the density that fits each patch best.",
    "evidence": "Show the evidence for and against the verdict.",
}
#: They are offered without a search, since that would open each of them.
_CAMERAS = range(3)
_SHOWN_CLASSES = 3
_RED = QColor("#c92a2a")


class _Lamp:
    """Says on the picture that the camera is on, and frames it while it records."""

    def __init__(self, text: str, recording: bool) -> None:
        self.text, self._recording = text, recording

    def paint(self, painter: QPainter, _to_screen: QTransform) -> None:
        room = painter.clipBoundingRect().intersected(QRectF(painter.window()))
        metrics = painter.fontMetrics()
        if self._recording:
            outline(painter, room, _RED, 10, 0)
        width = min(metrics.horizontalAdvance(self.text) + 16, room.width() - 20)
        box = QRectF(0, 0, width, metrics.height() + 6).translated(room.topLeft() + QPointF(10, 10))
        fill(painter, box, _RED, 5)
        write(painter, box, self.text, QColor("white"), CENTRE)


class CameraView(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._session = session
        self.camera = LiveCamera(session.workspace, session.tasks, session.documents)
        self.device: Device = _CAMERAS[0]
        self.pane, self.recorder = ScenePane(Camera()), ExampleRecorder(session, self.camera)
        self.title, self.detail = Elided(role="title"), Elided(role="muted")
        self.bars = Bars(full=1)
        self.bars.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.off = Empty(
            "",
            "",
            button("Turn on", self.turn_on, role="primary"),
            button("Play a video…", self._choose_video),
        )
        words = column(None, self.title, self.detail, None, spacing=0)
        self._verdict = holding(row((words, 1), self.bars, margins=(14, 2, 12, 2)))
        self._picture = holding(column(self._verdict, (self.pane, 1), spacing=0), "panel")
        self._pages = stack(self.off, self._picture)
        self.setLayout(column(self._make_tools(), (self._pages, 1), self.recorder, spacing=0))
        self.camera.changed.connect(self._show_state)
        self.camera.saw.connect(self._show_sight)
        session.predictions.begun.connect(session.navigation.leave_camera)
        self._show_state()

    def _make_tools(self) -> QWidget:
        self.switch = button("", self._toggle, "The camera is also turned off when you leave.")
        self.devices = Choice("The camera, or a video that plays in its place", 8)
        self.devices.chosen.connect(self._choose_device)
        self.modes = cue(Segments(_HELP), "camera mode")
        self.modes.show_choice("alignment")
        self.modes.chosen.connect(lambda name: setattr(self.camera, "mode", _MODES[name]))
        self.new_project = button(
            "New project", self._begin_anew, "Begin with no images and no model.", "link"
        )
        close = icon_button("close", self._session.navigation.leave_camera, "Back to the files")
        parts = self.switch, self.devices, self.modes, None, self.new_project, close
        return backstage(holding(row(*parts, margins=(10, 6, 6, 4), spacing=6)))

    def figure(self) -> QWidget:
        return self._picture

    def turn_on(self, device: Device | None = None) -> None:
        """By default, the device that was chosen last."""
        self.device = self.device if device is None else device
        if self.isVisible():
            self.camera.turn_on(self.device)
            self.pane.canvas.setFocus(Qt.FocusReason.OtherFocusReason)

    def hideEvent(self, _event: QHideEvent) -> None:
        self.camera.turn_off()

    def _toggle(self) -> None:
        if self.camera.on:
            self.camera.turn_off()
        else:
            self.turn_on()

    def _choose_device(self, device: Device | None) -> None:
        if device is None:
            self._choose_video()
        else:
            self.turn_on(device)

    def _choose_video(self) -> None:
        if file := ask_video(self):
            self.turn_on(file)
        self._show_state()

    def _begin_anew(self) -> None:
        was_on = self.camera.on

        def come_back() -> None:
            self._session.navigation.show_camera()
            if was_on:
                self.turn_on()

        self._session.documents.open_project(Project("untitled"), come_back)

    def _show_state(self) -> None:
        camera, name = self.camera, device_name(self.device)
        devices = {each: device_name(each) for each in (*_CAMERAS, self.device)}
        self.devices.offer({**devices, None: "A video file…"}, self.device)
        self.switch.setText("Turn off" if camera.on else "Turn on")
        self.modes.setVisible(self._session.workspace.result is not None)
        aligns = Mode.ALIGNMENT in self._session.training.task.modes
        self.modes.buttons["alignment"].setEnabled(aligns)
        if camera.mode is Mode.ALIGNMENT:
            self.modes.show_choice("alignment" if aligns else "evidence")
        if camera.on:
            self.off.say(f"Opening {name}…")
        else:
            privacy = "Nothing is kept unless you record it, and nothing leaves this computer."
            self.off.say("The camera is off", camera.problem or privacy)
        self._pages.setCurrentIndex(int(camera.on and camera.sight is not None))

    def _show_sight(self) -> None:
        camera = self.camera
        assert camera.sight is not None
        self._pages.setCurrentWidget(self._picture)
        text = "● Video" if isinstance(self.device, Path) else "● Camera on"
        if (recording := camera.recording) is not None:
            text = f"● Recording {recording.label}: {counted(len(recording), 'frame')}"
        self.pane.present(camera.sight.scene, [_Lamp(text, recording is not None)])
        self._show_verdict(camera.sight.scene)

    def _show_verdict(self, scene: ImageScene) -> None:
        verdict, workspace = verdict_in(scene.panels[-1]), self._session.workspace
        # The picture keeps its place while verdicts come and go.
        self._verdict.setMinimumHeight(_SHOWN_CLASSES * (self.fontMetrics().height() + 2) + 8)
        if verdict is None:
            self.bars.present([])
            self.title.setText(self._why_no_verdict())
            self.detail.setText(self.camera.problem)
            return
        likeliest = nlargest(_SHOWN_CLASSES, verdict.probabilities.items(), itemgetter(1))
        self.bars.present(
            [
                Bar(name, p, chance(p), colour("accent" if name in verdict.labels else "faint"))
                for name, p in sorted(likeliest)
            ]
        )
        doubt = f"  ({verdict.status})" * (verdict.status != "ok")
        self.title.setText(verdict_text(scene.panels[-1]) + doubt)
        outdated = "Out of date: train again · " * bool(workspace.outdated())
        self.detail.setText(f"{outdated}{self.camera.rate:.0f} frames a second")

    def _why_no_verdict(self) -> str:
        if self.camera.recording is not None:
            return "Recording…"
        if self._session.workspace.result is None:
            return "Record examples, and then train"
        return (
            "The model cannot classify this picture"
            if self.camera.problem
            else "Loading the model…"
        )
