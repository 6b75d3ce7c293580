"""The project's new images, with a row for each as the model in use is done with it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from classifire.workspace.jobs import Jobs
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.tasks.listing import Listed, Listing
from classifire.workspace.tasks.support import Tasks
from llmm_core.data.frames import USUAL_INTERVAL, check_interval, with_frames, with_pixels
from llmm_core.data.images.finding import batch_images
from llmm_core.data.images.source import Source
from llmm_core.progress import Progress, Work
from llmm_core.task.predictor import Predictor, next_prediction


class Predictions(QObject):
    #: Images were added. Their rows will come after all that there are now.
    begun = Signal()
    #: Rows were added, or no more will come.
    grew = Signal()
    #: The rows are others, or what they say may be.
    reset = Signal()

    def __init__(self, workspace: Workspace, tasks: Tasks) -> None:
        super().__init__()
        self._workspace, self._tasks = workspace, tasks
        self.jobs, self.finding = Jobs(), Jobs()
        self.rows: list[Listed] = []
        #: The project's new images, as they were when the rows were begun.
        self.files: tuple[Source, ...] = ()
        #: The model that made the rows, and how its task lists them.
        self._model: Predictor | None = None
        self.listing: Listing | None = None
        for jobs in (self.jobs, self.finding):
            jobs.failed.connect(workspace.complain)
        self.jobs.advanced.connect(self.grew)
        self.jobs.changed.connect(self._note_end)
        workspace.opened.connect(self.finding.cancel)
        workspace.opened.connect(self._forget)

    @property
    def complete(self) -> bool:
        """Whether every image has its row. A cancelled list keeps those that it has."""
        return len(self.rows) == len(self.files)

    def clear(self) -> None:
        self._workspace.update(new_images=())
        self._forget()

    def add(self, sources: Sequence[Source], every: float = USUAL_INTERVAL) -> None:
        """Pasted pictures, files, the images below folders, and frames `every` so many seconds."""
        if self._workspace.result is None:
            self._workspace.complain("Train or open a model first: then it can classify images.")
        else:
            self.finding.enqueue("Finding images", _finding(sources, every), self.join)

    def keep_up(self) -> bool:
        """Begin again if another model or list has come into use, and say whether one has."""
        if behind := self._is_behind():
            self.jobs.cancel()
            self.rows = []
            self._take_list()
            self._fill(list(self.files))
        return behind

    def join(self, files: list[Source], announce: bool = True) -> None:
        """One that is in the list already is looked at again, and moves down."""
        # What the user has cancelled stays undone.
        finish_others = self.jobs.busy or self._is_behind()
        self.jobs.cancel()
        fresh = set(files)
        self.rows = [] if self._is_behind() else [r for r in self.rows if r.file not in fresh]
        earlier = [file for file in self._workspace.project.new_images if file not in fresh]
        self._workspace.update(new_images=(*earlier, *files))
        judged = {row.file for row in self.rows}
        waiting = [file for file in earlier if finish_others and file not in judged]
        self._take_list()
        if announce:
            self.begun.emit()
        self._fill([*files, *waiting])

    def _take_list(self) -> None:
        result, self.files = self._workspace.result, self._workspace.project.new_images
        if result and result.predictor is not self._model:
            self._model = result.predictor
            self.listing = self._tasks.of(result.settings).listing(result.predictor)

    def _fill(self, files: list[Source]) -> None:
        self.reset.emit()
        if files and self.listing:
            work = _filling(self.listing, files, self.rows)
            self.jobs.start("Looking at the images", work, lambda _: None)

    def _is_behind(self) -> bool:
        result, files = self._workspace.result, self._workspace.project.new_images
        return result is not None and (
            result.predictor is not self._model or files is not self.files
        )

    def _forget(self) -> None:
        self.jobs.cancel()
        self.rows, self.files, self._model, self.listing = [], (), None, None
        self.reset.emit()

    def _note_end(self) -> None:
        if not self.jobs.busy:
            # A cancelled worker may still add a row to the old list.
            self.rows = list(self.rows)
        self.grew.emit()


def _finding(sources: Sequence[Source], every: float) -> Work[list[Source]]:
    check_interval(every)
    paths = [source.absolute() for source in sources if isinstance(source, Path)]
    files: dict[Source, None] = {own: None for own in sources if not isinstance(own, Path)}
    for file in with_frames(batch_images(paths, None), every, pixels=False) if paths else ():
        files[file] = None
        yield Progress("Finding images", len(files), 0)
    return list(files)


def _filling(listing: Listing, files: list[Source], rows: list[Listed]) -> Work[None]:
    total = len(rows) + len(files)
    predictions = listing.predictor.predicting_files(with_pixels(files))
    for file in files:
        prediction = yield from next_prediction(predictions)
        rows.append(listing.packed(file, replace(prediction, file=file)))
        yield Progress("Looking at the images", len(rows), total)
