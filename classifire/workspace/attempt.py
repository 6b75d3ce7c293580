"""One extraction or training, as its worker does it."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeGuard

from classifire.workspace.annotation import with_fitting_boxes, without_pending
from classifire.workspace.catalogue import Catalogue
from classifire.workspace.history import History, Trace
from classifire.workspace.jobs import watched
from classifire.workspace.project import Result
from llmm_core.cache import Cache
from llmm_core.data.dataset import Rejected, Splits
from llmm_core.progress import Progress, Work
from llmm_core.task.settings import Settings

if TYPE_CHECKING:
    from llmm_core.classifier.preparation import Prepared
    from llmm_core.training.trainer import Step


def is_step(progress: Progress) -> TypeGuard[Step]:
    """Without importing the trainer, which would load the compiler."""
    return hasattr(progress, "model")


@dataclass(eq=False)
class Attempt:
    """What a worker has made so far. A cancelled worker writes only here."""

    catalogue: Catalogue
    settings: Settings
    cache: Cache
    prepared: Prepared | None
    #: Gives the catalogue of the pictures that its files hold now.
    refreshing: Callable[[Catalogue], Work[Catalogue]]
    history: History | None = None
    #: The history or, of a detector, which cannot be replayed, the curve alone.
    trace: Trace | None = None
    result: Result | None = None
    #: Images of the catalogue that could not be used after all.
    left_out: tuple[Rejected, ...] = ()
    stop_asked: bool = False

    def catching_up(self) -> Work[None]:
        """The features of replaced images are of no more use."""
        current = yield from self.refreshing(self.catalogue)
        if current is not self.catalogue:
            self.catalogue, self.prepared = current, None

    def extracting(self) -> Work[Prepared]:
        from llmm_core.classifier.preparation import prepare

        yield from self.catching_up()
        self.prepared = self.prepared or (
            yield from prepare(self.catalogue.splits, self.settings, cache=self.cache)
        )
        self._note_losses(self.prepared.data)
        return self.prepared

    def training(self, number: int, earlier: History | None) -> Work[None]:
        """As the run `number`, from the start or from where `earlier` ended."""
        from llmm_core.inspection.watching import learn_watching

        from llmm_core.classifier.learning import conclude
        from llmm_core.experiments.runs import Run

        begun = time.monotonic()
        prepared, settings = (yield from self.extracting()), self.settings
        # If images were replaced, the earlier model does not fit the new features.
        earlier = earlier if earlier and earlier.prepared is prepared else None
        remark = "trained further" if earlier else ""
        self.trace = self.history = history = History(prepared, settings, earlier)
        learning = learn_watching(prepared, settings, earlier.last if earlier else None)
        with closing(watched(learning, self._record)) as steps:
            while not (self.stop_asked and history.last):
                try:
                    yield next(steps)
                except StopIteration as end:
                    outcome = end.value
                    break
            else:
                outcome, remark = (yield from conclude(prepared, settings, history.last)), "stopped"
                history.add(outcome.step)
        classifier, evaluations = outcome.classifier, outcome.evaluations
        run = Run.of(classifier.settings, evaluations, time.monotonic() - begun)
        result = Result(number, run, settings, classifier, self.catalogue, evaluations)
        gmd = history.classifier(history.gmd) if history.gmd else None
        self.result = replace(result, curve=history.curve(), gmd=gmd, remark=remark)

    def detecting(self, number: int) -> Work[None]:
        """Train a detector. On test images that are crops it counts as a classifier."""
        from llmm_core.detection.training import fit
        from llmm_core.experiments.runs import Run

        begun, self.trace = time.monotonic(), Trace()
        yield from self.catching_up()
        data = with_fitting_boxes(without_pending(self.catalogue).splits)
        learning = fit(data, self.settings, cache=self.cache)
        outcome = yield from watched(learning, self._record)
        self._note_losses(outcome.data)
        detector, test, crops = outcome.classifier, outcome.data.test, {}
        if test and test.labelling == "classes":
            crops["test"] = yield from detector.evaluating(test)
        figures = {name: each.as_json() for name, each in outcome.evaluations.items()}
        figures |= {name: each.measures.as_json() for name, each in crops.items()}
        run = Run(detector.settings, figures, time.monotonic() - begun)
        result = Result(number, run, self.settings, detector, self.catalogue, crops)
        self.result = replace(result, curve=self.trace.curve(), boxes=outcome.evaluations)

    def _record(self, progress: Progress) -> None:
        if self.trace and is_step(progress):
            self.trace.add(progress)

    def _note_losses(self, used: Splits) -> None:
        known = set(self.catalogue.rejected)
        self.left_out = tuple(entry for entry in used.rejected if entry not in known)
