"""The second half of training: from prepared data to a calibrated classifier."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from llmm_core.classifier.calibration import Calibration, group_scores, is_fisher
from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.evaluation import Evaluation
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.preparation import Prepared, held_out_folds
from llmm_core.classifier.schedule import schedule_for
from llmm_core.errors import InputError
from llmm_core.models.corpus import Corpus
from llmm_core.models.model import Model
from llmm_core.progress import Progress, Work
from llmm_core.task.settings import Settings
from llmm_core.training.criterion import error_rate, image_weights, mmi
from llmm_core.training.generative import FitGmd, Fitted
from llmm_core.training.stage import Learner
from llmm_core.training.trainer import Fold, Step, Trainer

_IMAGES_A_BLOCK = 128


@dataclass(frozen=True, eq=False)
class Outcome:
    """A classifier and how it fares."""

    classifier: Classifier
    #: Under "validation" and "test", where there are such images. Validation images of a fold
    #: are scored by the twin that did not see them.
    evaluations: dict[str, Evaluation]
    #: The last step, with the calibrated classifier's error rates. Training can go on from it.
    step: Step = field(repr=False)
    #: The last step of the Gaussian start, if there was one.
    gmd: Step | None = field(default=None, repr=False)


def learn(
    prepared: Prepared,
    settings: Settings | None = None,
    start: Step | Model | None = None,
    fitted: Fitted | None = None,
) -> Work[Outcome]:
    """Train, yielding a `Step` for every move and plain `Progress` in between.

    With a `start` its model is trained further. A bare model has seen every image, so its twins
    begin anew; those of a step go on. Calls with one `prepared` can share their `fitted` Gaussians.
    """
    settings = settings or prepared.settings
    if not prepared.serves(settings):
        raise InputError("these settings need other features than were extracted")
    if start is None:
        settings = yield from _chosen(prepared, settings)
    elif settings.model.kind not in ("llmm", "words"):
        raise InputError(f"model.kind: a {settings.model.kind} model cannot be trained further")
    learner = Learner(prepared.corpora["train"], np.random.default_rng([settings.seed, 2]))
    twins = _twins(prepared, settings, learner)
    if isinstance(start, Step):
        for twin, model in zip(twins, start.fold_models, strict=False):
            twin.learner.model = _without_fisher(model)
    if start is not None:
        learner.model = _without_fisher(start.model if isinstance(start, Step) else start)
    first_number = start.number + 1 if isinstance(start, Step) else 0
    trainer = _trainer(settings, learner, twins, prepared.corpora.get("test"), first_number)
    schedule, gmd = schedule_for(settings, prepared.pipeline.codebooks), None
    if isinstance(first := schedule[0], FitGmd) and len(schedule) > 1:
        del schedule[0]
        gmd = yield from trainer.run_stage(replace(first, fitted=fitted))
    last = yield from trainer.run(schedule)
    outcome = yield from conclude(prepared, settings, last)
    yield outcome.step
    return replace(outcome, gmd=gmd)


def conclude(prepared: Prepared, settings: Settings, step: Step) -> Work[Outcome]:
    """Calibrate and evaluate the model of any `step`, as when training is stopped there."""
    classifier, data = _classifier(prepared, settings, step.model), prepared.data
    evaluations, errors = {}, dict(step.errors)
    held, rows = _held_out(prepared, settings)
    if held:
        folds = []
        for model, corpus in zip(step.fold_models, held, strict=True):
            folds.append(
                (yield from _in_blocks("Calibrating", corpus, partial(group_scores, model)))
            )
        grouped, truth = np.concatenate(folds), np.concatenate([corpus.truth for corpus in held])
        one_sided = data.train.labelling == "classes" and len(np.unique(truth)) == 1
        calibration = (
            _modest(prepared, step.model)
            if one_sided
            else _calibration(prepared, settings, grouped, truth)
        )
        calibrated = calibration.apply(grouped)
        errors["validation"] = error_rate(calibrated, truth)
        scores = classifier.by_class(calibrated)
        classifier = replace(classifier, calibration=calibration, held_out=(scores, truth))
        images = data.validation or data.train.subset(rows)
        judges: tuple[Classifier, ...] = ()
        for model, corpus in zip(step.fold_models, held, strict=True):
            judges += (replace(classifier, model=model) if rows else classifier,) * len(corpus)
        evaluations["validation"] = Evaluation(images, classifier.classes, scores, judges=judges)
    elif settings.validation.folds != 0:
        classifier = replace(classifier, calibration=_modest(prepared, step.model))
    if data.test:
        evaluations["test"] = yield from evaluate_split(prepared, classifier, "test")
        errors["test"] = evaluations["test"].measures.error_rate
    last = replace(step, stage="Calibrating", done=1, total=1, number=step.number + 1)
    return Outcome(classifier, evaluations, replace(last, event="calibrated", errors=errors))


def classifier_at(prepared: Prepared, settings: Settings, step: Step) -> Classifier:
    """The classifier of any `step` within milliseconds, for a replay. It is roughly calibrated."""
    classifier = _classifier(prepared, settings, step.model)
    if step.held_out is None:
        return classifier
    scores, truth = step.held_out
    return replace(
        classifier, calibration=_calibration(prepared, settings, scores[..., None], truth)
    )


def evaluate_split(prepared: Prepared, classifier: Classifier, split: str) -> Work[Evaluation]:
    """Score the prepared "train", "validation" or "test" images, without reading them again."""
    scores = yield from _in_blocks("Classifying", prepared.corpora[split], classifier.scores)
    return Evaluation(getattr(prepared.data, split), classifier.classes, scores)


def _classifier(prepared: Prepared, settings: Settings, model: Model) -> Classifier:
    train, plain = prepared.data.train, Calibration.identity(len(model.bias))
    recorded = prepared.recorded(settings)
    return Classifier(
        train.classes,
        train.labelling,
        recorded,
        prepared.pipeline,
        model,
        plain,
        prepared.familiarity,
    )


def _calibration(
    prepared: Prepared, settings: Settings, grouped: np.ndarray, truth: np.ndarray
) -> Calibration:
    """Each tag gets a threshold of its own. Rare classes get one common lift, if asked for."""
    corpus = prepared.corpora["train"]
    if prepared.data.train.labelling == "tags":
        return Calibration.fit(grouped, truth, np.tile([0.0, 1.0], (corpus.questions, 1)), False)
    rarity = -np.log(corpus.members().sum(0))
    # A class that was never held out has only the other classes' images to speak against it.
    held_out = np.isin(np.arange(corpus.choices), truth)
    directions = ((rarity - rarity.min()) * held_out)[None] * settings.training.balance
    return Calibration.fit(grouped, truth, directions, settings.training.balance)


def _modest(prepared: Prepared, model: Model) -> Calibration:
    """For when no two classes could spare an image. Nothing is proven, so nothing is promised."""
    scores = model.scores(prepared.corpora["train"])
    spread = np.abs(scores - scores.mean(1, keepdims=True)).mean() or 1.0
    return Calibration(np.array([0.3 / spread]), np.zeros(len(model.bias)))


def _held_out(prepared: Prepared, settings: Settings) -> tuple[list[Corpus], list[int]]:
    """Each twin's validation images, and which training images they are, if any."""
    if "validation" in prepared.corpora:
        return [prepared.corpora["validation"]], []
    masks = held_out_folds(prepared.folds, settings)
    rows = [row for mask in masks for row in np.flatnonzero(mask).tolist()]
    return [prepared.corpora["train"].subset(mask) for mask in masks], rows


def _twins(prepared: Prepared, settings: Settings, learner: Learner) -> list[Fold]:
    if "validation" in prepared.corpora:
        return [Fold(learner, prepared.corpora["validation"])]
    corpus = prepared.corpora["train"]
    return [
        Fold(
            Learner(corpus.subset(~mask), np.random.default_rng([settings.seed, 3, index])),
            corpus.subset(mask),
        )
        for index, mask in enumerate(held_out_folds(prepared.folds, settings))
    ]


def _trainer(
    settings: Settings, learner: Learner, twins: list[Fold], test: Corpus | None, first_number: int
) -> Trainer:
    return Trainer(
        learner,
        twins,
        test,
        patch_share=settings.training.patch_share,
        patience=settings.validation.patience,
        first_number=first_number,
    )


def _chosen(prepared: Prepared, settings: Settings) -> Work[Settings]:
    """Choose the densities, then the regularisation, by the twins' validation likelihood."""
    choices = {
        "model.densities": settings.validation.choose_densities,
        "training.regularisation": settings.validation.choose_regularisation,
    }
    if not any(choices.values()) or not _held_out(prepared, settings)[0]:
        return settings
    merits: dict[Settings, float] = {}
    settings = changed(settings, {"choose_densities": [], "choose_regularisation": []})
    for key, values in choices.items():
        candidates = [changed(settings, {key: value}) for value in values]
        for value, candidate in zip(values, candidates, strict=True):
            if not prepared.serves(candidate):
                raise InputError(
                    f"validation: {key} cannot be chosen for a {settings.model.kind} model"
                )
            if candidate not in merits:
                merits[candidate] = yield from _merit(
                    prepared, candidate, f"Trying {key} = {value}"
                )
        settings = max(candidates, key=merits.__getitem__, default=settings)
    return settings


def _merit(prepared: Prepared, settings: Settings, stage: str) -> Work[float]:
    whole = Learner(prepared.corpora["train"], np.random.default_rng([settings.seed, 2]))
    twins = _twins(prepared, settings, whole)
    trainer, last = _trainer(settings, twins[0].learner, twins, None, 0), None
    for progress in trainer.run(schedule_for(settings, prepared.pipeline.codebooks)):
        last = progress if isinstance(progress, Step) else last
        yield Progress(stage, progress.done, progress.total)
    assert last is not None and last.held_out is not None
    scores, truth = last.held_out[0][..., None], last.held_out[1]
    calibrated = _calibration(prepared, settings, scores, truth).apply(scores)
    weights = image_weights(truth, whole.corpus.choices, settings.training.balance)
    return mmi(calibrated, truth, weights)[0]


def _without_fisher(model: Model) -> Model:
    """Fisher parts are not trained further but fitted anew."""
    return replace(model, parts=tuple(part for part in model.parts if not is_fisher(part)))


def _in_blocks(
    stage: str, corpus: Corpus, score: Callable[[Corpus], np.ndarray]
) -> Work[np.ndarray]:
    blocks = []
    for start in range(0, len(corpus), _IMAGES_A_BLOCK):
        blocks.append(score(corpus.subset(slice(start, start + _IMAGES_A_BLOCK))))
        yield Progress(stage, start + len(blocks[-1]), len(corpus))
    return np.concatenate(blocks)
