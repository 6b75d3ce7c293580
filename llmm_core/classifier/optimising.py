"""From examples to a calibrated classifier: the schedule, the fold models and the choices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from llmm_core.classifier.calibration import Calibration, group_scores, is_fisher
from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.examples import Examples, held_out_folds
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.schedule import schedule_for
from llmm_core.errors import InputError
from llmm_core.models.corpus import Corpus
from llmm_core.models.model import Model
from llmm_core.progress import Progress, Work, relayed
from llmm_core.task.predictor import Predictor
from llmm_core.task.settings import Settings
from llmm_core.training.criterion import error_rate, image_weights, mmi
from llmm_core.training.discriminative import Blend
from llmm_core.training.focus import DIVISIONS
from llmm_core.training.generative import FitGmd, Fitted
from llmm_core.training.patch_criterion import speaking_classes
from llmm_core.training.stage import Learner, Prior
from llmm_core.training.step import Steering, Step
from llmm_core.training.trainer import Fold, Trainer

_IMAGES_A_BLOCK = 128
#: In the log likelihood of one validation answer. One more unit in all allows for chance.
_CLEAR_GAIN = 0.01


@dataclass(frozen=True, eq=False)
class Start:
    """The models that training goes on from. A fold without one begins anew."""

    model: Model
    fold_models: Sequence[Model] = ()
    #: The number of the first new step.
    number: int = 0
    #: How many images they have learned from that are not among the examples.
    other_images: int = 0

    @classmethod
    def after(cls, step: Step) -> "Start":
        return cls(step.model, step.fold_models, step.number + 1)

    def seat(self, learner: Learner, model: Model) -> None:
        # Fisher parts are not trained further but fitted anew.
        learner.model = replace(model, parts=tuple(p for p in model.parts if not is_fisher(p)))
        learner.prior = Prior(model, self.other_images) if self.other_images else None


class Optimised(NamedTuple):
    classifier: Classifier
    #: The last step, with the calibrated validation error. It has not been yielded.
    step: Step
    #: The last step of the Gaussian start, if there was one.
    gmd: Step | None


@dataclass(frozen=True, eq=False)
class Optimisation:
    """Models for one set of `examples`. Settings must have their features and mirroring."""

    examples: Examples
    steering: Steering = field(default_factory=Steering)
    #: Gaussian starts to share with other optimisations of the same examples.
    gaussians: Fitted | None = None
    #: Makes the task's predictor of a classifier, for replaying steps.
    wrap: Callable[[Classifier], Predictor] = lambda classifier: classifier
    #: Whether the probabilities are promises to the user. A detector calibrates its own.
    promises: bool = True

    def run(self, settings: Settings, start: Start | None = None) -> Work[Optimised]:
        """Yields a `Step` for every move, and plain `Progress` in between."""
        if start is None:
            settings = yield from self._with_focus(settings)
            settings = yield from self._chosen(settings)
        elif not settings.model.trainable:
            raise InputError(f"model.kind: a {settings.model.kind} model cannot be trained further")
        learner, folds = self._learners(settings)
        if start:
            for fold, model in zip(folds, start.fold_models, strict=False):
                start.seat(fold.learner, model)
            start.seat(learner, start.model)
        trainer = Trainer(
            learner,
            folds,
            self.examples.corpora.get("test"),
            patch_share=settings.training.patch_share,
            patience=settings.validation.patience,
            first_number=start.number if start else 0,
            steering=self.steering,
            restore=partial(self._predictor_at, settings),
        )
        schedule, gmd = schedule_for(settings, self.examples.pipeline.codebooks), None
        if isinstance(first := schedule[0], FitGmd) and len(schedule) > 1:
            del schedule[0]
            gmd = yield from trainer.run_stage(replace(first, fitted=self.gaussians))
        last = yield from trainer.run([*schedule, Blend()] if learner.prior else schedule)
        classifier, errors = yield from self._calibrated(settings, last)
        last = replace(last, stage="Calibrating", done=1, total=1, number=last.number + 1)
        return Optimised(classifier, replace(last, event="calibrated", errors=errors), gmd)

    def _learners(self, settings: Settings) -> tuple[Learner, list[Fold]]:
        corpora = self.examples.corpora
        train = corpora["train"]
        learner = Learner(train, np.random.default_rng([settings.seed, 2]))
        if "validation" in corpora:
            return learner, [Fold(learner, corpora["validation"])]
        return learner, [
            Fold(
                Learner(train.subset(~mask), np.random.default_rng([settings.seed, 3, index])),
                train.subset(mask),
            )
            for index, mask in enumerate(held_out_folds(self.examples.folds, settings))
        ]

    def _uncalibrated(self, settings: Settings, model: Model) -> Classifier:
        examples = self.examples
        return Classifier(
            examples.classes,
            settings.with_features(examples.pipeline.image, examples.pipeline.features),
            examples.labelling,
            examples.pipeline,
            model,
            Calibration.identity(len(model.bias)),
            examples.familiarity,
        )

    def _predictor_at(self, settings: Settings, step: Step) -> Predictor:
        classifier = self._uncalibrated(settings, step.model)
        if step.held_out:
            scores, truth = step.held_out
            calibration = self._cautious(settings, scores[..., None], truth)
            classifier = replace(classifier, calibration=calibration)
        return self.wrap(classifier)

    def _calibrated(self, settings: Settings, step: Step) -> Work[tuple[Classifier, dict]]:
        """The classifier of `step`, and the step's errors with the exact one of validation."""
        classifier, held = (
            self._uncalibrated(settings, step.model),
            self.examples.held_out(settings)[0],
        )
        if not held:
            if settings.validation.folds != 0:
                classifier = replace(classifier, calibration=self._modest(step.model))
            return classifier, step.errors
        folds = []
        for model, corpus in zip(step.fold_models, held, strict=True):
            folds.append(
                (yield from in_blocks("Calibrating", corpus, partial(group_scores, model)))
            )
        grouped, truth = np.concatenate(folds), np.concatenate([corpus.truth for corpus in held])
        if self.examples.labelling == "classes" and len(np.unique(truth)) == 1:
            calibration = self._modest(step.model)
        else:
            calibration = self._cautious(settings, grouped, truth)
        scores = calibration.apply(grouped)
        held_out = classifier.by_class(scores), truth
        errors = step.errors | {"validation": error_rate(scores, truth)}
        return replace(classifier, calibration=calibration, held_out=held_out), errors

    def _cautious(self, settings: Settings, grouped: np.ndarray, truth: np.ndarray) -> Calibration:
        """What users are promised. Settings are compared without this caution."""
        fitted = self._calibration(settings, grouped, truth)
        cautious = self.promises and self.examples.labelling == "classes"
        return fitted.cautious(grouped) if cautious else fitted

    def _calibration(
        self, settings: Settings, grouped: np.ndarray, truth: np.ndarray
    ) -> Calibration:
        """Each tag gets a threshold of its own. Rare classes get one common lift, if asked for."""
        corpus, balance = self.examples.corpora["train"], settings.training.balance
        if self.examples.labelling == "tags":
            directions = np.tile([0.0, 1.0], (corpus.questions, 1))
            return Calibration.fit(grouped, truth, directions, False)
        rarity = -np.log(corpus.members().sum(0))
        # A class that was never held out has only the other classes' images to speak against it.
        held_out = np.isin(np.arange(corpus.choices), truth)
        directions = ((rarity - rarity.min()) * held_out)[None] * balance
        return Calibration.fit(grouped, truth, directions, balance)

    def _modest(self, model: Model) -> Calibration:
        """For when no two classes could spare an image. Nothing is proven, so none is promised."""
        scores = model.scores(self.examples.corpora["train"])
        spread = np.abs(scores - scores.mean(1, keepdims=True)).mean() or 1.0
        return Calibration(np.array([0.3 / spread]), np.zeros(len(model.bias)))

    def _with_focus(self, settings: Settings) -> Work[Settings]:
        """The first focus gives the clearest densities, so a later one has to earn its place."""
        listed = settings.validation.choose_focus
        if not listed or settings.model.kind != "llmm" or settings.training.start != "parts":
            return settings
        train, held = self.examples.corpora["train"], self.examples.held_out(settings)[0]
        images = np.median(train.members()[:, speaking_classes(train)].sum(0))
        values = [each for each in listed if images >= DIVISIONS[each].least_images] or [listed[0]]
        if len(values) == 1 or not held:
            return changed(settings, {"training.focus": values[0]})
        answers = sum(int((corpus.truth >= 0).sum()) for corpus in held)
        margin, to_beat, best = 1 + _CLEAR_GAIN * answers, -np.inf, settings
        for value in values:
            candidate = changed(settings, {"training.focus": value})
            merit = yield from self._merit(candidate, f"Trying training.focus = {value}")
            if merit > to_beat:
                best, to_beat = candidate, merit + margin
            if to_beat >= 0:
                break
        return best

    def _chosen(self, settings: Settings) -> Work[Settings]:
        """Choose the densities, then the regularisation, by the validation likelihood."""
        choices = {
            "model.densities": settings.validation.choose_densities,
            "training.regularisation": settings.validation.choose_regularisation,
        }
        if not any(choices.values()) or not self.examples.held_out(settings)[0]:
            return settings
        merits: dict[Settings, float] = {}
        settings = changed(settings, {"choose_densities": [], "choose_regularisation": []})
        for key, values in choices.items():
            candidates = [changed(settings, {key: value}) for value in values]
            for value, candidate in zip(values, candidates, strict=True):
                if candidate.encoding != settings.encoding:
                    raise InputError(
                        f"validation: {key} cannot be chosen for a {settings.model.kind} model"
                    )
                if candidate not in merits:
                    merits[candidate] = yield from self._merit(candidate, f"Trying {key} = {value}")
            settings = max(candidates, key=merits.__getitem__, default=settings)
        return settings

    def _merit(self, settings: Settings, stage: str) -> Work[float]:
        whole, folds = self._learners(settings)
        share, patience = settings.training.patch_share, settings.validation.patience
        trainer = Trainer(
            folds[0].learner,
            folds,
            patch_share=share,
            patience=patience,
            steering=Steering(watched=False),
        )
        last = yield from relayed(
            trainer.run(schedule_for(settings, self.examples.pipeline.codebooks)),
            lambda progress: Progress(stage, progress.done, progress.total),
        )
        assert last.held_out is not None
        scores, truth = last.held_out[0][..., None], last.held_out[1]
        calibrated = self._calibration(settings, scores, truth).apply(scores)
        weights = image_weights(truth, whole.corpus.choices, settings.training.balance)
        return mmi(calibrated, truth, weights)[0]


def in_blocks(
    stage: str, corpus: Corpus, score: Callable[[Corpus], np.ndarray]
) -> Work[np.ndarray]:
    """`score(corpus)`, with progress."""
    blocks = []
    for start in range(0, len(corpus), _IMAGES_A_BLOCK):
        blocks.append(score(corpus.subset(slice(start, start + _IMAGES_A_BLOCK))))
        yield Progress(stage, start + len(blocks[-1]), len(corpus))
    return np.concatenate(blocks)
