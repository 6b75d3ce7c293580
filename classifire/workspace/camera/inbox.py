"""A folder that is watched: the images that come into it join the list under Classify."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from classifire.workspace.jobs import Lane
from classifire.workspace.predicting.predictions import Predictions
from classifire.workspace.project.workspace import Workspace
from llmm_core.batches.arrivals import Arrivals
from llmm_core.data.images.source import Source
from llmm_core.errors import InputError

_REST_MILLISECONDS = 500


class Inbox(QObject):
    #: Watching began or ended.
    changed = Signal()
    #: A file that was listed holds another picture now.
    replaced = Signal()

    def __init__(self, workspace: Workspace, predictions: Predictions, lane: Lane) -> None:
        super().__init__()
        self._workspace, self._predictions, self._lane = workspace, predictions, lane
        self.folder: Path | None = None
        self._arrivals = Arrivals(())
        #: Those that were in the list when it began, and that have not been met yet.
        self._listed: set[Source] = set()
        self._timer = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._timer.timeout.connect(self._look)

    def watch(self, folder: Path) -> None:
        self.pause()
        try:
            self._arrivals = Arrivals([folder.absolute()])
        except InputError as error:
            self._workspace.complain(str(error))
            return
        self.folder, self._listed = folder, set(self._workspace.project.new_images)
        self._remember(folder.absolute())
        self.changed.emit()
        self._look()

    def stop(self) -> None:
        self._remember(None)
        self.pause()

    def pause(self) -> None:
        """The project still names the folder, so that the user can watch it again."""
        self._timer.stop()
        self._lane.clear()
        self.folder = None
        self.changed.emit()

    def _remember(self, folder: Path | None) -> None:
        if folder != self._workspace.project.watched:
            self._workspace.update(watched=folder)

    def _look(self) -> None:
        self._lane.submit("look", self._arrivals.look, self._take, self._give_up)

    def _take(self, files: list[Path]) -> None:
        if fresh := [file for file in files if file not in self._listed]:
            if not set(fresh).isdisjoint(self._workspace.project.new_images):
                self.replaced.emit()
            self._predictions.join(list(fresh), announce=False)
        self._listed.difference_update(files)
        self._timer.start()

    def _give_up(self, problem: str) -> None:
        self.pause()
        self._workspace.complain(problem)
