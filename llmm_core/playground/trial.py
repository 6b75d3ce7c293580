"""A drawing, learned by the same schedule and trainer as images are."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from llmm_core.classifier.schedule import schedule_for
from llmm_core.models.corpus import Corpus
from llmm_core.models.model import Model
from llmm_core.models.settings import GmdSettings, ModelSettings
from llmm_core.playground.drawing import Drawing
from llmm_core.progress import Work
from llmm_core.task.settings import Settings
from llmm_core.training.criterion import error_rate, image_weights, mmi
from llmm_core.training.settings import TrainingSettings
from llmm_core.training.stage import Learner
from llmm_core.training.step import Steering, Step
from llmm_core.training.trainer import Trainer

_STEPS, _EM_STEPS = 80, 6
#: A split moves its halves far enough apart to be seen.
_SPLIT_EPSILON = 0.04


@dataclass(frozen=True, eq=False)
class Trial:
    drawing: Drawing
    #: (bags, size): see `Drawing.dealt`.
    bags: np.ndarray = field(repr=False)
    steps: list[Step] = field(default_factory=list, repr=False)

    @property
    def tested(self) -> np.ndarray:
        """(bags,): every other one is kept from training."""
        return np.arange(len(self.bags)) % 2 == 1

    @property
    def fitted(self) -> Step:
        """The last step of the Gaussians, which are trained for the fit alone."""
        return [step for step in self.steps if step.gaussians][-1]

    @cached_property
    def corpus(self) -> Corpus:
        return self.drawing.corpus(self.bags)

    def log_odds(self, model: Model) -> np.ndarray:
        """(bags,): for the second class against the first."""
        return np.asarray(model.scores(self.corpus) @ (-1, 1))


def try_out(drawing: Drawing, densities: int, bag_size: int) -> Work[Trial]:
    """Raises `InputError` if a class has too few dots."""
    trial = Trial(drawing, drawing.dealt(bag_size))
    settings = Settings(
        model=ModelSettings(densities=densities),
        gmd=GmdSettings(iterations=_EM_STEPS, epsilon=_SPLIT_EPSILON),
        training=TrainingSettings(steps=_STEPS),
    )
    learner = Learner(trial.corpus.subset(~trial.tested), np.random.default_rng(0))
    trainer = Trainer(learner, steering=Steering(interim_steps=True))
    for progress in trainer.run(schedule_for(settings, {})):
        if isinstance(progress, Step):
            trial.steps.append(_measured(trial, progress))
        yield progress
    return trial


def _measured(trial: Trial, step: Step) -> Step:
    """So few bags can be scored at every step, those of EM too."""
    scores, truth = step.model.scores(trial.corpus), trial.corpus.truth
    train, test = ((scores[rows], truth[rows]) for rows in (~trial.tested, trial.tested))
    errors = {"train": error_rate(*train), "test": error_rate(*test)}
    return replace(step, criterion=mmi(*train, image_weights(train[1], 2, False))[0], errors=errors)
