"""The second half of training: from prepared data to a classifier and its figures."""

from dataclasses import replace

import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.congealing import without_fold
from llmm_core.classifier.evaluation import LabelEvaluation
from llmm_core.classifier.examples import Examples
from llmm_core.classifier.optimising import Optimisation, Start, in_blocks
from llmm_core.classifier.preparation import Prepared
from llmm_core.classifier.small_signs import optimise
from llmm_core.data.splits import NEVER_HELD_OUT
from llmm_core.errors import InputError
from llmm_core.progress import Work
from llmm_core.task.contract import Fit
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.settings import FOLDS, Settings
from llmm_core.training.step import Steering, Step


def learn(
    prepared: Prepared,
    settings: Settings | None = None,
    start: Step | Classifier | None = None,
    *,
    steering: Steering | None = None,
    compare: bool = False,
    share_gaussians: bool = False,
) -> Work[Fit]:
    """Train a classifier on extracted features, yielding a `Step` for every move.

    Parameters:
        prepared: What `prepare` gives.
        settings: By default those of `prepared`. Others must ask for the same features.
        start: A step of an earlier call, or a saved classifier, to train further.
        steering: How often the test images are scored, and when to stop. By default, every step
            has a test error.
        compare: Whether the Gaussian start is measured on the test images too.
        share_gaussians: Whether to take the Gaussian start of an earlier call, if one suits.

    >>> settings = changed(preset("thesis-baseline"), {"steps": 30})
    >>> fit = finish(learn(finish(prepare(open_data("photos"), settings))))
    >>> fit.evaluations["test"].measures.error_rate < 0.5
    True
    """
    settings = settings or prepared.settings
    if not prepared.serves(settings):
        raise InputError("these settings need other features than were extracted")
    examples, beginning = prepared.examples, None
    if isinstance(start, Step):
        beginning = Start.after(start)
    elif start:
        examples, beginning = _continuing(prepared, start)
    gaussians = prepared.gaussians if share_gaussians else None
    optimisation = Optimisation(examples, steering or Steering(test_every=1), gaussians)
    classifier, step, gmd = yield from optimise(
        optimisation, settings.with_mirror(prepared.mirror), beginning
    )
    evaluations: dict[str, Evaluation] = {}
    validation = _validation(prepared, examples, classifier, step)
    if isinstance(start, Classifier):
        classifier = classifier.with_density_names(start.density_names)
    if isinstance(start, Classifier) and beginning and beginning.other_images:
        classifier = _with_knowledge_of(start, classifier, prepared, beginning.other_images)
    baseline, baseline_test = gmd.predictor() if gmd else None, None
    if prepared.data.test:
        evaluations["test"] = tested = yield from _tested(prepared, classifier)
        step = replace(step, errors=step.errors | {"test": tested.measures.error_rate})
        if compare and baseline:
            baseline_test = yield from _tested(prepared, baseline)
    if validation:
        evaluations["validation"] = validation
    yield step
    return Fit(
        classifier,
        prepared.data,
        evaluations,
        step=step,
        baseline=baseline,
        baseline_test=baseline_test,
        workings=prepared,
    )


def _tested(prepared: Prepared, classifier: Classifier) -> Work[LabelEvaluation]:
    assert prepared.data.test
    scores = yield from in_blocks(
        "Classifying", prepared.examples.corpora["test"], classifier.scores
    )
    seen = list(prepared.known.get("test", ()))
    return LabelEvaluation(prepared.data.test, classifier.classes, scores, seen=seen)


def _validation(
    prepared: Prepared, examples: Examples, classifier: Classifier, step: Step
) -> LabelEvaluation | None:
    if not classifier.held_out:
        return None
    data, scores = prepared.data, classifier.held_out[0]
    if data.validation:
        seen = list(prepared.known.get("validation", ()))
        return LabelEvaluation(data.validation, classifier.classes, scores, seen=seen)
    held, rows = examples.held_out(classifier.settings)
    judges: list[Classifier] = []
    for model, corpus in zip(step.fold_models, held, strict=True):
        pipeline = without_fold(classifier.pipeline, examples.folds[rows[len(judges)]])
        judges += [replace(classifier, model=model, pipeline=pipeline)] * len(corpus)
    return LabelEvaluation(data.train.subset(rows), classifier.classes, scores, judges=judges)


def _continuing(prepared: Prepared, start: Classifier) -> tuple[Examples, Start]:
    """No fold model may have learned from the images that it is measured on.

    If the data holds most of what `start` knows, they begin anew. Otherwise they go on from it
    too, and only new images are held out.
    """
    if start.switches.off:
        raise InputError("start: switch the model's densities on before training it further")
    examples = prepared.examples
    known = prepared.known.get("train", np.ones(len(examples.folds), bool))
    others = max(0, start.images_learned - int(known.sum())) if prepared.known else 0
    if others <= known.sum():
        return examples, Start(start.model, other_images=others)
    examples = replace(examples, folds=np.where(known, NEVER_HELD_OUT, examples.folds))
    return examples, Start(start.model, [start.model] * FOLDS, other_images=others)


def _with_knowledge_of(
    start: Classifier, classifier: Classifier, prepared: Prepared, other_images: int
) -> Classifier:
    """With the images that were familiar to `start`, and its share of the calibration."""
    new = prepared.signatures["train"][~prepared.known["train"]]
    calibration = classifier.calibration
    if start.held_out:
        share = len(prepared.data.train) / (len(prepared.data.train) + other_images)
        calibration = start.calibration.towards(calibration, share if classifier.held_out else 0)
    return replace(
        classifier,
        calibration=calibration,
        familiarity=start.familiarity.extended(new),
        held_out=classifier.held_out or start.held_out,
    )
