"""Starting, steering and replaying the training on the workspace's data."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal

from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.curve import Curve
from classifire.workspace.project.image_watch import ImageWatch
from classifire.workspace.project.project import Result
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.tasks.request import Model
from classifire.workspace.tasks.support import Tasks, TaskSupport
from classifire.workspace.training.attempt import Attempt
from classifire.workspace.training.history import History
from classifire.workspace.training.replay import Replay
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.images.source import Source
from llmm_core.progress import Work
from llmm_core.training.step import Step

if TYPE_CHECKING:
    from llmm_core.encoding.pipeline import Pipeline


class Training(Replay):
    #: Training began or ended, or features became ready.
    changed = Signal()
    began = Signal()

    def __init__(self, workspace: Workspace, watch: ImageWatch, tasks: Tasks) -> None:
        super().__init__()
        self._workspace, self._jobs, self._watch = workspace, workspace.jobs, watch
        self._tasks = tasks
        #: The training images that the last extraction or training could not use.
        self._unusable: set[Source] = set()
        self._running: Attempt | None = None
        self._finished: Attempt | None = None
        self._jobs.advanced.connect(self._follow)
        self._jobs.changed.connect(self._note_end)
        workspace.opened.connect(self._forget)
        workspace.results_changed.connect(self._announce)

    @property
    def running(self) -> bool:
        return self._running is not None

    @property
    def extracted(self) -> Pipeline | None:
        """The features of the images and settings that are shown, if they are at hand."""
        workspace = self._workspace
        if workspace.catalogue is None:
            return None
        return workspace.store.fitted(self.usable(workspace.catalogue), workspace.settings.encoding)

    def usable(self, catalogue: Catalogue) -> Dataset:
        """Its training images, less those that have turned out to be of no use."""
        train = catalogue.splits.train
        if not self._unusable:
            return train
        return train.subset(at for at, own in enumerate(train.sources) if own not in self._unusable)

    @property
    def in_view(self) -> Attempt | Result | None:
        """The training that runs, once it has made a step, or else the run in use."""
        running = self._running
        return running if running and running.history.last else self._workspace.result

    @property
    def task(self) -> TaskSupport:
        """That of the model in view or, with none, of the settings."""
        return self._tasks.of((self.in_view or self._workspace).settings)

    @property
    def history(self) -> History | None:
        """Of the training that runs, or of the last while its model is in use."""
        attempt = self._running or self._in_use()
        return attempt.history if attempt and attempt.history.last else None

    @property
    def can_go_further(self) -> bool:
        last, settings = self._in_use(), self._workspace.settings
        if self.running or last is None or last.catalogue is not self._workspace.catalogue:
            return False
        same_features = last.settings.encoding == settings.encoding
        return same_features and settings.task.can_go_on(last.settings, settings)

    def curve(self) -> Curve:
        if self._running:
            return self._running.history.curve()
        return self._workspace.result.curve if self._workspace.result else Curve()

    def models(self) -> tuple[Model | None, Model | None]:
        """The model in view, and its Gaussian start."""
        history, step, result = self.history, self.step, self._workspace.result
        if history and step:
            return step, history.baseline
        return (result.predictor, result.baseline) if result else (None, None)

    def extract(self) -> None:
        if attempt := self.attempt():
            self._jobs.start("Extracting", attempt.extracting(), partial(self._note_use, attempt))

    def train(self, *, further: bool = False, stepping: bool = False) -> None:
        earlier = self._in_use() if further else None
        if attempt := self.attempt():
            self._jobs.start(
                "Training",
                attempt.training(self._workspace.last_number + 1, earlier),
                partial(self._keep_run, attempt, self._workspace.result if earlier else None),
                is_step=lambda progress: isinstance(progress, Step),
                stepping=stepping,
            )
            self._running = attempt
            self.began.emit()
            self._announce()

    def play_or_pause(self) -> None:
        if not self.running:
            self.train()
        elif self._jobs.paused:
            self.replay(None)
            self._jobs.resume()
        else:
            self._jobs.pause()

    def one_step(self) -> None:
        if self.running:
            self.replay(None)
            self._jobs.resume(one_step=True)
        else:
            self.train(stepping=True)

    def stop(self) -> None:
        """End training here, and keep the model as it is."""
        if self._running and self.history:
            self._running.steering.stop.set()
            self._jobs.resume()
        else:
            self._jobs.cancel()

    def attempt(self) -> Attempt | None:
        """At what is shown, in the place of the job that runs."""
        workspace = self._workspace
        if workspace.catalogue is None:
            workspace.complain("Open a folder of labelled images first.")
            return None
        if not workspace.catalogue.splits.train:
            workspace.complain(
                "This project has only test images. To learn from them, choose "
                "Edit > Use the test images for training."
            )
            return None
        self._jobs.cancel()
        catalogue = workspace.catalogue.as_given()
        if catalogue is not workspace.catalogue:
            workspace.edit("learn from all images", catalogue=catalogue)
        settings = workspace.settings
        task = self._tasks.of(settings)
        return Attempt(catalogue, settings, task, workspace.store, self._refreshing)

    def _in_use(self) -> Attempt | None:
        """The last training, while its model is in use."""
        last, result = self._finished, self._workspace.result
        return (
            last
            if last and last.fit and result and last.fit.predictor is result.predictor
            else None
        )

    def _refreshing(self, catalogue: Catalogue) -> Work[Catalogue]:
        current = yield from self._watch.refreshing(catalogue)
        self._jobs.deliver(partial(self._watch.adopt, catalogue, current))
        return current

    def _note_use(self, attempt: Attempt, used: Splits) -> None:
        left_out = attempt.left_out(used)
        self._unusable = {entry.source for entry in left_out}.difference(used.train.sources)
        self._workspace.report_left_out(left_out)
        self.changed.emit()

    def _keep_run(self, attempt: Attempt, start: Result | None, result: Result) -> None:
        """Results lists all of a run's warnings, and one that is new is also said at once."""
        assert attempt.fit is not None
        known = {text for earlier in self._workspace.project.results for text in earlier.warnings}
        if fresh := [text for text in result.warnings if text not in known]:
            self._workspace.warn(fresh[0])
        self._running, self._finished = None, attempt
        names = self._workspace.project.density_names
        if start and start.number in names:
            # Training further keeps the densities, and so their names.
            self._workspace.update(density_names={**names, result.number: names[start.number]})
        self._workspace.add_result(result)
        self._note_use(attempt, attempt.fit.data)

    def _note_end(self) -> None:
        if self._running and not self._jobs.busy:
            self._running = None
            self._announce()

    def _follow(self) -> None:
        if self.running and self.history:
            self.curve_changed.emit()
            if self.replayed is None:
                self.model_changed.emit()

    def _forget(self) -> None:
        self._running = self._finished = self.replayed = None
        self._unusable = set()

    def _announce(self) -> None:
        self.replayed = None
        for signal in (self.changed, self.curve_changed, self.model_changed):
            signal.emit()
