"""One extraction, training or sweep, as its worker does it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from classifire.workspace.jobs import watched
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.project import Result
from classifire.workspace.tasks.support import TaskSupport
from classifire.workspace.training.history import MOST_MODELS, History
from llmm_core.data.dataset import Rejected, Splits
from llmm_core.encoding.store import FeatureStore
from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work
from llmm_core.task.contract import Fit
from llmm_core.task.settings import Settings
from llmm_core.training.step import Steering, Step


@dataclass(eq=False)
class Attempt:
    """What a worker has made so far. A cancelled worker writes only here and to the store."""

    catalogue: Catalogue
    settings: Settings
    task: TaskSupport
    store: FeatureStore
    #: Gives the catalogue of the pictures that its files hold now.
    refreshing: Callable[[Catalogue], Work[Catalogue]]
    history: History = field(default_factory=History)
    fit: Fit | None = None
    steering: Steering = field(init=False)

    def __post_init__(self) -> None:
        # The steps that are not kept for the replay need no test error.
        spacing = 2 ** (self.settings.training.steps // MOST_MODELS).bit_length()
        self.steering = Steering(test_every=spacing, interim_steps=True)

    def data(self) -> Work[Splits]:
        self.catalogue = yield from self.refreshing(self.catalogue)
        return self.task.training_data(self.catalogue)

    def extracting(self) -> Work[Splits]:
        work = self.task.extracting((yield from self.data()), self.settings)
        if work is None:
            raise InputError(
                "This kind of model extracts its features while it learns. Press Train."
            )
        return (yield from work)

    def training(self, number: int, earlier: "Attempt | None") -> Work[Result]:
        """As the run `number`, from the start or from where `earlier` ended."""
        from llmm_core.experiments.fitting import fit
        from llmm_core.experiments.runs import Run

        data, start = (yield from self.data()), None
        # If images were replaced, the earlier model does not fit their features.
        if earlier and earlier.catalogue is self.catalogue:
            start, self.history = earlier.fit, History(earlier.history)
            if earlier.settings.model.kind == "gmd":
                self.history.baseline = earlier.history.last
        steering, further = self.steering, start is not None
        work = fit(
            data, self.settings, store=self.store, steering=steering, earlier=start, further=further
        )
        self.fit = fitted = yield from watched(work, self._record)
        baseline = self.history.baseline
        return Result(
            number,
            Run.of(fitted),
            self.settings,
            fitted.predictor,
            self.catalogue,
            fitted.evaluations,
            self.history.curve(),
            fitted.baseline or (baseline.predictor() if baseline else None),
            "stopped" if steering.stop.is_set() else "trained further" * further,
            fitted.warnings,
        )

    def left_out(self, used: Splits) -> list[Rejected]:
        """Images and boxes of the catalogue that could not be used after all."""
        known = set(self.catalogue.rejected)
        return [entry for entry in used.rejected if entry not in known]

    def _record(self, progress: Progress) -> None:
        if isinstance(progress, Step):
            self.history.add(progress)
