"""A task is one kind of thing to learn, such as labelling images or finding objects."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from llmm_core.errors import InputError
from llmm_core.options import Options
from llmm_core.progress import Work
from llmm_core.training.step import Steering, Step

if TYPE_CHECKING:
    from llmm_core.data.dataset import Dataset, Splits
    from llmm_core.encoding.store import FeatureStore
    from llmm_core.task.evaluation import Evaluation
    from llmm_core.task.predictor import Predictor
    from llmm_core.task.settings import Settings


class Upgrade(NamedTuple):
    """A preset that usually does better than another, but needs a download."""

    preset: str
    #: What it gains, to follow its name in a sentence.
    gain: str
    #: It is likely to help from this `Rank.error` up.
    from_error: float


class Preset(NamedTuple):
    #: What it is for, in one line.
    purpose: str
    settings: Callable[[], Settings]
    upgrade: Upgrade | None = None


class Rank(NamedTuple):
    """How good some settings are. Lower is better, and the loss breaks ties."""

    error: float
    loss: float
    #: The same in words, such as "balanced error 4.0 %, log loss 0.120".
    text: str = ""


@dataclass(frozen=True, eq=False)
class Job:
    """One training, as a task is asked for it."""

    #: Scanned by the time of `Task.fit`.
    data: Splits
    settings: Settings
    store: FeatureStore
    steering: Steering = field(default_factory=Steering)
    #: A saved model to go on from.
    start: Predictor | None = None
    #: A fit to the same data and labels, from which the task takes whatever still holds.
    earlier: Fit | None = None
    #: Whether training goes on from the last step of `earlier`.
    further: bool = False
    #: Whether the baseline is measured on the test images too.
    compare: bool = False


@dataclass(frozen=True, eq=False)
class Fit:
    """What every training gives."""

    predictor: Predictor
    #: Scanned, with what was left out.
    data: Splits = field(repr=False)
    #: Under "test" and "validation", where there are such images. A validation image that is
    #: also a training image was scored by a fold model, which had not learned from it.
    evaluations: dict[str, Evaluation] = field(repr=False)
    #: What makes the figures look better than they are, and other doubts about the data.
    warnings: tuple[str, ...] = ()
    #: The last step, if the task takes steps. Training can go on from it.
    step: Step | None = field(default=None, repr=False)
    #: The Gaussian start, if there was one, and how it fares on the test images if that was asked.
    baseline: Predictor | None = field(default=None, repr=False)
    baseline_test: Evaluation | None = field(default=None, repr=False)
    seconds: float = 0.0
    #: The task's own, for when this fit comes back as `Job.earlier`.
    workings: object = field(default=None, repr=False)


class Task(Options):
    """A member of the union `Settings.task`: its fields are its settings, and `kind` is its tag.

    The program must start at once, so methods import what is slow to load when they are called.
    """

    #: What all images are taken for if the data has no label at all. With None, it is refused.
    unlabelled_class: ClassVar[str | None] = None
    #: Whether it learns from what the user has painted on the images.
    heeds_marks: ClassVar[bool] = False

    kind: str

    @classmethod
    def presets(cls) -> dict[str, Preset]:
        return {}

    def check(self, job: Job) -> None:
        """Raises `InputError` for what cannot work. No image has been read yet."""
        if job.start or job.further:
            raise InputError(
                f"start: a {self.kind} model cannot be trained further; train a new model"
            )

    def ignores(self, key: str) -> bool:
        """Whether the setting or group with this full key has no effect on the task."""
        return False

    def can_go_on(self, earlier: Settings, settings: Settings) -> bool:
        """Whether a fit with the `earlier` settings can be trained further with these."""
        return False

    @abstractmethod
    def fit(self, job: Job) -> Work[Fit]:
        """Learn from the training images, and measure the result on the others."""

    @abstractmethod
    def evaluate(self, predictor: Any, data: Dataset) -> Work[Evaluation]:
        """Measure one of this task's predictors on labelled images, which may not be scanned."""

    def evaluate_again(
        self, predictor: Any, data: Dataset, store: FeatureStore
    ) -> Work[Evaluation]:
        """`evaluate` on scanned images, for many models in turn, which may share the `store`."""
        return self.evaluate(predictor, data)

    @abstractmethod
    def load(self, tree: Mapping[str, Any], settings: Settings) -> Predictor:
        """From `Predictor.tree`. Any exception is reported as damage to the file."""

    @abstractmethod
    def rank(self, metrics: Mapping[str, float]) -> Rank:
        """By the `Evaluation.metrics` of validation images."""
