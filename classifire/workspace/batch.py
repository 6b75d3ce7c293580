"""New images that are given to the model in use, with a row for each as it is done."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from PySide6.QtCore import QObject, Signal

from classifire.workspace.jobs import Jobs
from classifire.workspace.workspace import Workspace
from llmm_core.progress import Work

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier


class Batch(QObject):
    #: Other files were given.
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
        self.paths: list[Path] = []
        #: Whether every image has its row. A cancelled batch keeps those that it has.
        self.complete = False
        #: The model that made the rows.
        self.classifier: Classifier | None = None
        self.jobs.failed.connect(workspace.complain)
        self.jobs.advanced.connect(self.grew)
        self.jobs.changed.connect(self._note_end)
        workspace.opened.connect(self.clear)

    def clear(self) -> None:
        self.rows, self.paths, self.classifier = [], [], None
        self.reset.emit()
        self.jobs.cancel()

    def begin(self, paths: Sequence[Path]) -> None:
        """These files and folders take the place of the earlier ones."""
        classifier = self._model_in_use()
        if classifier is None:
            self._workspace.complain("Train or open a model first: then it can classify images.")
            return
        self.jobs.cancel()
        self.rows, self.paths, self.classifier = [], list(paths), classifier
        self.complete = False
        self.begun.emit()
        self.reset.emit()
        work = self._filling(classifier, self.paths, self.rows)
        self.jobs.start("Looking at the images", work, lambda _: setattr(self, "complete", True))

    def keep_up(self) -> bool:
        """Begin again if another model has come into use, and say whether it has."""
        model = self._model_in_use()
        behind = bool(self.paths and model and model is not self.classifier)
        if behind:
            self.begin(self.paths)
        return behind

    def save_table(self, path: Path) -> None:
        raise NotImplementedError

    @staticmethod
    def _filling(classifier: Classifier, paths: list[Path], rows: list[Any]) -> Work[None]:
        raise NotImplementedError

    def _note_end(self) -> None:
        if not self.jobs.busy:
            # A cancelled worker may still add a row to the old list.
            self.rows = list(self.rows)
        self.grew.emit()

    def _model_in_use(self) -> Classifier | None:
        result = self._workspace.result
        return result.classifier if result and result.finds_objects == self.FINDS_OBJECTS else None
