"""A camera that is on, what the model in use says of its newest frame, and recording from it."""

import time
from collections import deque
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from classifire.workspace.camera.feed import Feed, Frame
from classifire.workspace.camera.recording import MOST_FRAMES, Recording, with_samples
from classifire.workspace.documents.documents import Documents
from classifire.workspace.jobs import Lane
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.tasks.request import Mode, Request
from classifire.workspace.tasks.support import Tasks
from classifire.workspace.viewing.scene import ImageScene, Panel, SceneMaker
from classifire.workspace.viewing.whole_image import whole_scene
from llmm_core.data.images.unfiled import InMemory
from llmm_core.data.video import Device
from llmm_core.features.picture import Picture

_TIMED_FRAMES = 20
#: A crash loses no more of a recording than this.
_AUTOSAVE_SECONDS = 1


class ShownFrame(NamedTuple):
    """A frame with what was said of this very frame, if it was judged."""

    frame: Frame
    scene: ImageScene


class LiveCamera(QObject):
    #: It was turned on or off, a recording began or ended, or something went wrong.
    changed = Signal()
    #: `sight` is newer.
    saw = Signal()

    def __init__(self, workspace: Workspace, tasks: Tasks, documents: Documents) -> None:
        super().__init__()
        self._workspace, self._tasks, self._documents = workspace, tasks, documents
        # Not one of the session's lanes, which would then never be idle.
        self.lane, self._scene_maker = Lane(), SceneMaker()
        self.feed: Feed | None = None
        self.on = False
        #: What is drawn over the frames. With `Mode.POINTS`, nothing is.
        self.mode = Mode.ALIGNMENT
        self.sight: ShownFrame | None = None
        self.recording: Recording | None = None
        #: Why the camera is off or, if it is on, why the model gives no verdict.
        self.problem = ""
        #: Until the first verdict, which may load a network, the frames are shown bare.
        self._judging = False
        self._autosaved_at = 0.0
        self._shown: deque[float] = deque(maxlen=_TIMED_FRAMES)
        workspace.results_changed.connect(self._judge_anew)
        documents.leaving.connect(self.turn_off)

    @property
    def rate(self) -> float:
        """The frames that were shown in a second, of late."""
        span = self._shown[-1] - self._shown[0] if self._shown else 0
        return (len(self._shown) - 1) / span if span else 0

    def turn_on(self, device: Device) -> None:
        self.turn_off()
        earlier, self.feed = self.feed, Feed(device)
        self.feed.arrived.connect(self._take_frame)
        self.feed.failed.connect(self._lose)
        self.feed.start(earlier)
        self.on, self.sight = True, None
        # It would slow the picture, and complain of a first recording that it is the only class.
        self._documents.postpone_check(True)
        self._judge_anew()

    def turn_off(self) -> None:
        """A recording that runs is kept."""
        if self.on and self.feed:
            self.end_recording()
            self.feed.stop()
            self.lane.clear()
            self.on, self.problem = False, ""
            self._documents.postpone_check(False)
            self.changed.emit()

    def begin_recording(self, label: str) -> None:
        if self.on and self.recording is None:
            self.recording = Recording(label)
            self._judge_anew()

    def end_recording(self) -> None:
        """Add its frames to the training images, as one edit."""
        recording, workspace = self.recording, self._workspace
        if recording is None:
            return
        self.recording = None
        self.changed.emit()
        if samples := recording.new_samples(workspace.catalogue):
            title = f"record {recording.label}"
            workspace.edit(title, catalogue=with_samples(workspace.catalogue, samples))

    def _judge_anew(self) -> None:
        self.lane.clear()
        self._shown.clear()
        self._judging = False
        self.problem = "" if self.on else self.problem
        self.changed.emit()

    def _take_frame(self) -> None:
        frame = self.feed.take() if self.feed and self.on else None
        if frame is None:
            return
        source, result = InMemory("the camera's picture", frame.pixels), self._workspace.result
        if self.recording is not None:
            self._record(self.recording, frame)
        elif result and not self.problem:
            model = self._workspace.project.named_model(result)
            request = Request(source, self.mode, self._workspace.settings, (("", model),))
            judge = partial(
                whole_scene, self._scene_maker, request, self._tasks.of(result.settings)
            )
            self.lane.submit("frame", judge, partial(self._show_verdict, frame), self._give_up)
        if not self._judging:
            bare = Panel("", Picture(frame.pixels))
            self._show(ShownFrame(frame, ImageScene(source, Mode.POINTS, frame.pixels, (bare,))))

    def _record(self, recording: Recording, frame: Frame) -> None:
        recording.offer(frame)
        project = self._workspace.project
        if len(recording) >= MOST_FRAMES:
            self.end_recording()
        elif frame.time >= self._autosaved_at + _AUTOSAVE_SECONDS and (
            samples := recording.new_samples(project.catalogue)
        ):
            self._autosaved_at, catalogue = frame.time, with_samples(project.catalogue, samples)
            self._documents.autosave_as(replace(project, catalogue=catalogue))

    def _show_verdict(self, frame: Frame, scene: ImageScene) -> None:
        if not self._judging:
            self._judging = True
            self._shown.clear()
        self._show(ShownFrame(frame, scene))

    def _show(self, sight: ShownFrame) -> None:
        self.sight = sight
        self._shown.append(time.monotonic())
        self.saw.emit()

    def _give_up(self, problem: str) -> None:
        self.lane.clear()
        self.problem, self._judging = problem, False
        self.changed.emit()

    def _lose(self, problem: str) -> None:
        if self.sender() is self.feed:
            self.turn_off()
            self.problem = problem
            self.changed.emit()
