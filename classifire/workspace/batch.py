"""The project's new images, with a row for each as the model in use is done with it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from PySide6.QtCore import QObject, Signal

from classifire.workspace.jobs import Jobs
from classifire.workspace.workspace import Workspace
from llmm_core.data.images.finding import batch_images
from llmm_core.progress import Progress, Work

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier


def finding_images(paths: Sequence[Path]) -> Work[list[Path]]:
    files: dict[Path, None] = {}
    for file in batch_images([path.absolute() for path in paths], None):
        files[file] = None
        yield Progress("Finding images", len(files), 0)
    return list(files)


class Batch(QObject):
    #: Images were added. Their rows will come after all that there are now.
    begun = Signal()
    #: Rows were added, or no more will come.
    grew = Signal()
    #: The rows are others, or what they say may be.
    reset = Signal()

    #: Whether it is for detectors, or for models that label whole images.
    FINDS_OBJECTS: ClassVar[bool]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.jobs = workspace, Jobs()
        self.rows: list[Any] = []
        #: The project's new images, as they were when the rows were begun.
        self.files: tuple[Path, ...] = ()
        #: The model that made the rows.
        self.classifier: Classifier | None = None
        self.jobs.failed.connect(workspace.complain)
        self.jobs.advanced.connect(self.grew)
        self.jobs.changed.connect(self._note_end)
        workspace.opened.connect(self._forget)

    @property
    def complete(self) -> bool:
        """Whether every image has its row. A cancelled batch keeps those that it has."""
        return len(self.rows) == len(self.files)

    def clear(self) -> None:
        self._workspace.update(new_images=())
        self._forget()

    def add(self, files: Sequence[Path]) -> None:
        """These join the list. One that is there already is looked at again, and moves down."""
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
        self.begun.emit()
        self._fill([*files, *waiting])

    def keep_up(self) -> bool:
        """Begin again if another model or list has come into use, and say whether one has."""
        if behind := self._is_behind():
            self.jobs.cancel()
            self.rows = []
            self._take_list()
            self._fill(list(self.files))
        return behind

    def save_table(self, path: Path) -> None:
        raise NotImplementedError

    @staticmethod
    def _filling(classifier: Classifier, files: list[Path], rows: list[Any]) -> Work[None]:
        raise NotImplementedError

    def _take_list(self) -> None:
        self.classifier = self._model_in_use() or self.classifier
        self.files = self._workspace.project.new_images

    def _fill(self, files: list[Path]) -> None:
        self.reset.emit()
        if files and self.classifier:
            work = self._filling(self.classifier, files, self.rows)
            self.jobs.start("Looking at the images", work, lambda _: None)

    def _is_behind(self) -> bool:
        model, files = self._model_in_use(), self._workspace.project.new_images
        return model is not None and (model is not self.classifier or files is not self.files)

    def _forget(self) -> None:
        self.jobs.cancel()
        self.rows, self.files, self.classifier = [], (), None
        self.reset.emit()

    def _note_end(self) -> None:
        if not self.jobs.busy:
            # A cancelled worker may still add a row to the old list.
            self.rows = list(self.rows)
        self.grew.emit()

    def _model_in_use(self) -> Classifier | None:
        result = self._workspace.result
        return result.classifier if result and result.finds_objects == self.FINDS_OBJECTS else None
