"""Extracting, training, replaying and sweeping the workspace's data."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from classifire.workspace.catalogue import Catalogue
from classifire.workspace.history import Curve, History, Trace
from classifire.workspace.project import Result
from classifire.workspace.workspace import Workspace
from llmm_core.classifier.settings import Settings
from llmm_core.progress import Progress, Work

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier
    from llmm_core.classifier.preparation import Prepared
    from llmm_core.training.trainer import Step


@dataclass(eq=False)
class _Attempt:
    """What a worker has made so far. A cancelled worker writes only here."""

    catalogue: Catalogue
    settings: Settings
    prepared: Prepared | None
    history: History | None = None
    #: The history or, of a detector, which cannot be replayed, the curve alone.
    trace: Trace | None = None
    result: Result | None = None
    stop_asked: bool = False


class Training(QObject):
    #: The curve has grown or is another.
    curve_changed = Signal()
    #: The model to show is another: a newer step, a replayed one or another run's.
    model_changed = Signal()
    #: Training began or ended, or features became ready.
    changed = Signal()
    began = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._jobs = workspace, workspace.jobs
        self._extracted: _Attempt | None = None
        self._running: _Attempt | None = None
        self._finished: _Attempt | None = None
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
        for attempt in (self._running, self._extracted):
            same = attempt and attempt.catalogue is self._workspace.catalogue
            if (
                attempt
                and same
                and attempt.prepared
                and not self._workspace.settings.detection.enabled
            ):
                return (
                    attempt.prepared if attempt.prepared.serves(self._workspace.settings) else None
                )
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
        elif attempt := self._attempt():
            self._jobs.start("Extracting", self._extracting(attempt), self._keep_features)

    def train(self, *, further: bool = False, stepping: bool = False) -> None:
        earlier = self.history if further else None
        if attempt := self._attempt():
            number, finds = self._workspace.last_number + 1, attempt.settings.detection.enabled
            work = (
                self._detecting(attempt, number)
                if finds
                else self._training(attempt, earlier, number)
            )
            self._jobs.start("Training", work, self._keep_run, is_step=_is_step, stepping=stepping)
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

    def sweep(self, text: str) -> None:
        """Try every combination of `key=a,b,c` variations, which semicolons divide."""
        done = self._workspace.project.sweep

        def work(attempt: _Attempt) -> Work[Any]:
            from llmm_core.experiments.sweep import parse_variations, sweep

            vary, cache = (
                parse_variations(filter(str.strip, text.split(";"))),
                self._workspace.cache,
            )
            data, prepared = attempt.catalogue.splits, attempt.prepared
            return sweep(data, attempt.settings, vary, done=done, prepared=prepared, cache=cache)

        self._try("Sweeping", work, lambda _: None)

    def tune(self, seconds: float) -> None:
        """Search for better settings, and then train with them."""

        def work(attempt: _Attempt) -> Work[Any]:
            from llmm_core.experiments.tune import tune

            data, cache = attempt.catalogue.splits, self._workspace.cache
            return tune(data, attempt.settings, seconds, prepared=attempt.prepared, cache=cache)

        def adopt(tuning: Any) -> None:
            self._workspace.edit("tune", settings=tuning.best.settings)
            found = ", ".join(f"{key} = {value}" for key, value in tuning.best.changes.items())
            self.train()
            self._workspace.tell(
                f"Of {len(tuning.rows)} tries, the best on validation images: "
                f"{found or 'the settings as they were'}."
            )

        self._try("Tuning", work, adopt)

    def _try(
        self, title: str, work: Callable[[_Attempt], Work[Any]], done: Callable[[Any], object]
    ) -> None:
        rows = []

        def collecting(attempt: _Attempt) -> Work[Any]:
            with closing(work(attempt)) as steps:
                while True:
                    try:
                        progress = next(steps)
                    except StopIteration as end:
                        return end.value
                    if row := getattr(progress, "row", None):
                        rows.append(row)
                        self._jobs.deliver(partial(self._workspace.update, sweep=tuple(rows)))
                    yield Progress(progress.stage, progress.done, progress.total)

        if self._workspace.settings.detection.enabled:
            self._workspace.tell(f"{title} is for classifiers. Compare detectors run by run.")
        elif attempt := self._attempt():
            self._jobs.start(title, collecting(attempt), done)

    def _attempt(self) -> _Attempt | None:
        catalogue = self._workspace.catalogue
        if catalogue is None:
            self._workspace.complain("Open a folder of labelled images first.")
            return None
        self._jobs.cancel()
        return _Attempt(catalogue, self._workspace.settings, self.prepared)

    def _extracting(self, attempt: _Attempt) -> Work[_Attempt]:
        from llmm_core.classifier.preparation import prepare

        data, cache = attempt.catalogue.splits, self._workspace.cache
        attempt.prepared = attempt.prepared or (
            yield from prepare(data, attempt.settings, cache=cache)
        )
        return attempt

    def _training(self, attempt: _Attempt, earlier: History | None, number: int) -> Work[_Attempt]:
        from llmm_core.classifier.learning import conclude
        from llmm_core.experiments.runs import Run
        from llmm_core.inspection.watching import learn_watching

        begun, remark = time.monotonic(), "trained further" if earlier else ""
        prepared, settings = (yield from self._extracting(attempt)).prepared, attempt.settings
        assert prepared is not None
        attempt.trace = attempt.history = history = History(prepared, settings, earlier)
        with closing(
            learn_watching(prepared, settings, earlier.last if earlier else None)
        ) as steps:
            while not (attempt.stop_asked and history.last):
                try:
                    progress = next(steps)
                except StopIteration as end:
                    outcome = end.value
                    break
                if _is_step(progress):
                    history.add(progress)  # type: ignore[arg-type]
                yield progress
            else:
                outcome, remark = (yield from conclude(prepared, settings, history.last)), "stopped"
                history.add(outcome.step)
        classifier, evaluations = outcome.classifier, outcome.evaluations
        run = Run.of(classifier.settings, evaluations, time.monotonic() - begun)
        result = Result(number, run, settings, classifier, attempt.catalogue, evaluations)
        gmd = history.classifier(history.gmd) if history.gmd else None
        attempt.result = replace(result, curve=history.curve(), gmd=gmd, remark=remark)
        return attempt

    def _detecting(self, attempt: _Attempt, number: int) -> Work[_Attempt]:
        from classifire.workspace.detector_run import detector_run

        attempt.trace, cache = Trace(), self._workspace.cache
        attempt.result = yield from detector_run(
            number, attempt.catalogue, attempt.settings, attempt.trace, cache
        )
        return attempt

    def _keep_features(self, attempt: _Attempt) -> None:
        self._extracted = attempt
        self.changed.emit()

    def _keep_run(self, attempt: _Attempt) -> None:
        assert attempt.result is not None
        self._running, self._extracted, self._finished = None, attempt, attempt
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


def _is_step(progress: Progress) -> bool:
    return hasattr(progress, "model")
