"""The project's new images, with a row for each as the model in use is done with it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from classifire.workspace.jobs import Jobs
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.tasks.listing import Listed, Listing
from classifire.workspace.tasks.support import Tasks
from llmm_core.data.frames import (
    USUAL_INTERVAL,
    Footage,
    VideoFrame,
    check_interval,
    file_of,
    with_pixels,
)
from llmm_core.data.images.finding import batch_images, is_video
from llmm_core.data.images.source import Source
from llmm_core.progress import Progress, Work
from llmm_core.task.predictor import Predictor

_LOOKING = "Looking at the images"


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
        #: The project's new images, as they were when the rows were begun. A video is `Footage`.
        self.files: tuple[Source, ...] = ()
        #: The videos that have been read to their end.
        self._ended: set[Source] = set()
        #: What the last job was given.
        self._begun: list[Source] = []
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
        return not (self.jobs.busy or self._unjudged())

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
            self.rows, self._ended = [], set()
            self._take_list()
            self._fill(list(self.files))
        return behind

    def join(self, files: list[Source], announce: bool = True) -> None:
        """One that is in the list already is looked at again, and moves down. So is a video."""
        # What the user has cancelled stays undone.
        wanted = set(self._begun if self.jobs.busy else ())
        self.jobs.cancel()
        fresh, listed = set(map(file_of, files)), self._workspace.project.new_images
        if self._is_behind():
            self.rows, self._ended, wanted = [], set(), set(listed)
        self.rows = [row for row in self.rows if file_of(row.file) not in fresh]
        self._ended -= fresh
        earlier = [file for file in listed if file_of(file) not in fresh]
        if other_frames := set(listed).difference(earlier, files):
            video = min(file_of(frame).name for frame in other_frames)
            self._workspace.tell(f"{video} was in the list already. Its frames are replaced.")
        self._workspace.update(new_images=(*earlier, *files))
        self._take_list()
        wanted.difference_update(files)
        waiting = [file for file in self._unjudged() if file in wanted]
        if announce:
            self.begun.emit()
        self._fill([*files, *waiting])

    def _unjudged(self) -> list[Source]:
        judged = self._ended.union(row.file for row in self.rows)
        return [file for file in self.files if file not in judged and file_of(file) not in judged]

    def _take_list(self) -> None:
        result, self.files = self._workspace.result, self._workspace.project.new_images
        if result and result.predictor is not self._model:
            self._model = result.predictor
            self.listing = self._tasks.of(result.settings).listing(result.predictor)

    def _fill(self, files: list[Source]) -> None:
        self.reset.emit()
        if files and self.listing:
            self._begun = files
            work = _filling(self.listing, files, self.rows, self._note_video_end)
            self.jobs.start(_LOOKING, work, lambda _: None)

    def _note_video_end(self, video: Path) -> None:
        """On the job's thread."""
        self.jobs.deliver(partial(self._ended.add, video))

    def _is_behind(self) -> bool:
        result, files = self._workspace.result, self._workspace.project.new_images
        return result is not None and (
            result.predictor is not self._model or files is not self.files
        )

    def _forget(self) -> None:
        self.jobs.cancel()
        self.rows, self.files, self._model, self.listing = [], (), None, None
        self._ended = set()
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
    for file in batch_images(paths, None) if paths else ():
        files[Footage.starting(file, 0, every) if is_video(file) else file] = None
        yield Progress("Finding images", len(files), 0)
    return list(files)


def _filling(
    listing: Listing, files: list[Source], rows: list[Listed], ended: Callable[[Path], object]
) -> Work[None]:
    """A video that has rows already goes on after the last of them."""
    reached = {row.file.video: row.file.seconds for row in rows if isinstance(row.file, VideoFrame)}
    runs: list[tuple[Footage | None, Iterable[Source], int]] = []
    for footage, run in groupby(files, lambda file: file if isinstance(file, Footage) else None):
        if isinstance(footage, Footage):
            runs.append((footage, *_rest_of(footage, reached.get(footage.video))))
        else:
            images = list(run)
            runs.append((None, with_pixels(images), len(images)))
    to_come = sum(count for _, _, count in runs)
    for footage, pictures, count in runs:
        total, to_come = len(rows) + to_come, to_come - count
        for result in listing.predictor.predicting_files(pictures):
            if isinstance(result, Progress):
                yield result
                continue
            file = result.file
            assert file is not None
            if isinstance(file, VideoFrame):
                file = replace(file, pixels=None)
            rows.append(listing.packed(file, replace(result, file=file)))
            # A video may state no length, or one that is too short.
            yield Progress(_LOOKING, len(rows), total if len(rows) <= total else 0)
        if footage:
            ended(footage.video)


def _rest_of(footage: Footage, reached: float | None) -> tuple[Iterator[Source], int]:
    """Its frames after the one at that time, and about how many they are."""
    if reached is None:
        return footage.frames(), footage.expected()
    rest = replace(footage, seconds=reached)
    return islice(rest.frames(), 1, None), max(0, rest.expected() - 1)
