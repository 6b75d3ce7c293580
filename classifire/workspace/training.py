"""Starting, steering and replaying the training on the workspace's data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from classifire.workspace.attempt import Attempt, is_step
from classifire.workspace.catalogue import Catalogue
from classifire.workspace.history import Curve, History, Trace
from classifire.workspace.image_watch import ImageWatch
from classifire.workspace.workspace import Workspace
from llmm_core.progress import Work

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier
    from llmm_core.classifier.preparation import Prepared
    from llmm_core.training.trainer import Step


class Training(QObject):
    #: The curve has grown or is another.
    curve_changed = Signal()
    #: The model to show is another: a newer step, a replayed one or another run's.
    model_changed = Signal()
    #: Training began or ended, or features became ready.
    changed = Signal()
    began = Signal()

    def __init__(self, workspace: Workspace, watch: ImageWatch) -> None:
        super().__init__()
        self._workspace, self._jobs, self._watch = workspace, workspace.jobs, watch
        self._extracted: Attempt | None = None
        self._running: Attempt | None = None
        self._finished: Attempt | None = None
        #: The step that is being replayed.
        self.replayed: Step | None = None
        self._jobs.advanced.connect(self._follow)
        self._jobs.changed.connect(self._note_end)
        workspace.opened.connect(self._forget)
        workspace.results_changed.connect(self._announce)

    @property
    def running(self) -> bool:
        return self._running is not None

    @property
    def prepared(self) -> Prepared | None:
        """The features of the data and settings that are shown, if they have been extracted."""
        catalogue, settings = self._workspace.catalogue, self._workspace.settings
        for attempt in () if settings.detection.enabled else (self._running, self._extracted):
            if attempt and attempt.prepared and attempt.catalogue is catalogue:
                return attempt.prepared if attempt.prepared.serves(settings) else None
        return None

    @property
    def history(self) -> History | None:
        """Of the training that runs, or of the last while its model is in use."""
        if self._running:
            history = self._running.history
            return history if history and history.last else None
        if self._finished and self._finished.result is self._workspace.result:
            return self._finished.history
        return None

    @property
    def trace(self) -> Trace | None:
        """Of the training that runs, once it has made a step."""
        trace = self._running.trace if self._running else None
        return trace if trace and trace.last else None

    @property
    def step(self) -> Step | None:
        """The step in view, unless that is a finished model."""
        return self.replayed or (self.history.last if self.running and self.history else None)

    @property
    def can_go_further(self) -> bool:
        history, kind = self.history, self._workspace.settings.model.kind
        if history is None or self.running or history.prepared is not self.prepared:
            return False
        old = history.settings.model
        old = old.model_copy(update={"kind": "llmm"}) if old.kind == "gmd" else old
        return kind in ("llmm", "words") and old == self._workspace.settings.model

    def curve(self) -> Curve:
        result = self._workspace.result
        if self.running:
            return self.trace.curve() if self.trace else Curve()
        return result.curve if result else Curve()

    def models(self) -> tuple[Callable[[], Classifier] | None, Callable[[], Classifier] | None]:
        """How to get the model in view and its Gaussian start. They may be called on any thread."""
        history, step, result = self.history, self.step, self._workspace.result
        if history and step:
            gmd = partial(history.classifier, history.gmd) if history.gmd else None
            return partial(history.classifier, step), gmd
        if result is None:
            return None, None
        start = result.gmd
        return lambda: result.classifier, (lambda: start) if start else None

    def extract(self) -> None:
        if self._workspace.settings.detection.enabled:
            self._workspace.tell("A detector cuts its windows while it learns: press Train.")
        elif attempt := self.attempt():
            work = attempt.extracting()
            self._jobs.start("Extracting", work, lambda _: self._keep_features(attempt))

    def train(self, *, further: bool = False, stepping: bool = False) -> None:
        earlier = self.history if further else None
        if attempt := self.attempt():
            number, finds = self._workspace.last_number + 1, attempt.settings.detection.enabled
            self._jobs.start(
                "Training",
                attempt.detecting(number) if finds else attempt.training(number, earlier),
                lambda _: self._keep_run(attempt),
                is_step=is_step,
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
        if self._running and self._running.settings.detection.enabled:
            self._workspace.tell("A detector cannot be kept half trained. Let it end, or cancel.")
        elif self._running and self.history:
            self._running.stop_asked = True
            self._jobs.resume()
        else:
            self._jobs.cancel()

    def replay(self, number: float | None) -> None:
        """Show the model of the kept step nearest to `number` or, with none, the newest."""
        history = self.history
        step = history.nearest(number) if history and number is not None else None
        if history and history.last and step and step.number == history.last.number:
            step = None
        if step is not self.replayed:
            self.replayed = step
            self.model_changed.emit()

    def attempt(self) -> Attempt | None:
        """At what is shown, in the place of the job that runs."""
        workspace = self._workspace
        if workspace.catalogue is None:
            workspace.complain("Open a folder of labelled images first.")
            return None
        self._jobs.cancel()
        catalogue = workspace.catalogue.as_given()
        if catalogue is not workspace.catalogue:
            workspace.edit("learn from all images", catalogue=catalogue)
        settings, cache = workspace.settings, workspace.cache
        return Attempt(catalogue, settings, cache, self.prepared, self._refreshing)

    def _refreshing(self, catalogue: Catalogue) -> Work[Catalogue]:
        current = yield from self._watch.refreshing(catalogue)
        self._jobs.deliver(partial(self._watch.adopt, catalogue, current))
        return current

    def _keep_features(self, attempt: Attempt) -> None:
        self._extracted = attempt
        self._workspace.report_left_out(attempt.left_out)
        self.changed.emit()

    def _keep_run(self, attempt: Attempt) -> None:
        assert attempt.result is not None
        self._running, self._extracted, self._finished = None, attempt, attempt
        self._workspace.report_left_out(attempt.left_out)
        self._workspace.add_result(attempt.result)

    def _note_end(self) -> None:
        """After a cancel or a failure the features are still good."""
        if self._running and not self._jobs.busy:
            if self._running.prepared:
                self._extracted = replace(self._running, history=None, trace=None)
            self._running = None
            self._announce()

    def _follow(self) -> None:
        if self.trace:
            self.curve_changed.emit()
            if self.history and self.replayed is None:
                self.model_changed.emit()

    def _forget(self) -> None:
        self._extracted = self._running = self._finished = None

    def _announce(self) -> None:
        self.replayed = None
        for signal in (self.changed, self.curve_changed, self.model_changed):
            signal.emit()
