"""Training a detector: an ordinary classifier of windows, which then learns from its mistakes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.examples import held_out_folds, mirrors
from llmm_core.classifier.optimising import Optimisation, Optimised, Start
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.splits import assign_folds
from llmm_core.detection.annotated import (
    AnnotatedImage,
    annotated_images,
    is_exhaustive,
    objects_of,
)
from llmm_core.detection.calibration import calibrate
from llmm_core.detection.collection import VALIDATION, Collection, EncodedWindows, fit_pipeline
from llmm_core.detection.detector import ObjectDetector
from llmm_core.detection.examples import (
    LabelledWindows,
    augmented,
    false_alarms,
    first_windows,
    tiles_to_search,
)
from llmm_core.detection.feasibility import check_feasible
from llmm_core.detection.measuring import check_classes, evaluating
from llmm_core.detection.planning import planned, window_classes
from llmm_core.detection.sliding.lattice import Lattice, NodeBlock
from llmm_core.detection.sliding.search import Search
from llmm_core.detection.task import detection_of
from llmm_core.errors import InputError
from llmm_core.models.corpus import Corpus
from llmm_core.progress import Work
from llmm_core.task.contract import Fit, Job
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.settings import FOLDS, Settings
from llmm_core.threads import stream_threads
from llmm_core.training.regions import model_by_regions
from llmm_core.training.step import Steering

#: Calibration wants about this many held-out objects.
_HELD_OUT = 60
_ALARMS_A_ROUND = 4000
_GUESSED = (
    "The model found no object in images that it had not learned from, so the threshold is a guess."
)


def fit(job: Job) -> Work[Fit]:
    """Learn from crops or from images with boxes, yielding a `Step` for every move.

    The error rates of the steps are those of windows.
    """
    data, settings, store = job.data, job.settings, job.store
    classes = _checked_classes(data, settings.image.region)
    plan = yield from settings.encoding.filled_in(data.train.facts, adapt=False)
    settings = planned(settings.with_features(plan.image, plan.features), data.train, classes)
    settings, random = _with_folds(settings, data.train), np.random.default_rng([settings.seed, 4])
    folds = assign_folds(data.train, FOLDS, settings.seed, store.copies(data.train))
    compose = partial(annotated_images, data.train, folds, settings, random, store.cache)
    images, spared = compose(), []
    if settings.backbones:
        # New sheets would have to pass through the network again.
        compose = partial(list, images)
    if data.validation:
        apart = np.full(len(data.validation), VALIDATION)
        spared = annotated_images(data.validation, apart, settings, random, store.cache)
    windows = yield from _first_collection(data.train, images, spared, classes, settings, random)
    last = yield from _learn_in_rounds(windows, compose, settings, job.steering, random)
    window_folds = windows.folds()
    held = [int(window_folds[mask][0]) for mask in held_out_folds(window_folds, settings)]
    unseen = [spared] if spared else [[own for own in images if own.fold == fold] for fold in held]
    fold_models = list(zip(last.step.fold_models, unseen, strict=True))
    detector, validation = yield from calibrate(last.classifier, fold_models)
    store.cache.trim()
    evaluations: dict[str, Evaluation] = {}
    if data.test:
        evaluations["test"] = yield from evaluating(detector, data.test, store.cache)
    if validation:
        evaluations["validation"] = validation
    return Fit(detector, data, evaluations, () if validation else (_GUESSED,), last.step)


def _checked_classes(data: Splits, region: Sequence[float]) -> tuple[str, ...]:
    """Those of the windows. Raises `InputError` unless all of scanned `data` goes with them."""
    for part in data.parts.values():
        if not part and part.rejected:
            raise InputError(f"{part.name}: none of its images can be used ({part.rejected[0]})")
    classes = window_classes(data.train, region)
    for other in (data.validation, data.test):
        if other and other.has_boxes:
            check_classes(other, classes, region)
    if data.test and not data.test.has_boxes:
        data.test.truth(classes)
    return classes


def _learn_in_rounds(
    windows: Collection,
    compose: Callable[[], Sequence[AnnotatedImage]],
    settings: Settings,
    steering: Steering,
    random: np.random.Generator,
) -> Work[Optimised]:
    """`compose` gives the training images, in which crops meet new neighbours every time."""
    examples, detection = windows.examples(), detection_of(settings)
    corpus = examples.corpora["train"]
    settings = settings.with_mirror(mirrors(corpus, examples.folds, settings))
    by_regions = detection.regions and settings.model.positions != "none"
    start = _start_by_regions(corpus, settings, random) if by_regions else None
    optimisation = Optimisation(examples, steering, wrap=ObjectDetector.of, promises=False)
    last = yield from optimisation.run(settings, start)
    for _ in range(detection.rounds):
        if steering.stop.is_set():
            break
        if (yield from _add_false_alarms(windows, compose(), last.classifier, random)):
            yield last.step
            optimisation = replace(optimisation, examples=windows.examples())
            last = yield from optimisation.run(last.classifier.settings, Start.after(last.step))
    yield last.step
    return last


def _start_by_regions(corpus: Corpus, settings: Settings, random: np.random.Generator) -> Start:
    shape = float(np.exp(np.log(detection_of(settings).shapes).mean()))
    start = model_by_regions(corpus, settings.model, random, shape)
    return Start(start, (start,) * FOLDS)


def _with_folds(settings: Settings, train: Dataset) -> Settings:
    """Windows are plenty, so it is the number of objects that decides how many folds there are."""
    if settings.validation.folds is not None:
        return settings
    exhaustive = train.subset(at for at, own in enumerate(train.samples) if is_exhaustive(own))
    objects = objects_of(exhaustive if exhaustive.has_boxes else train, settings.image.region)
    folds = min(FOLDS, math.ceil(_HELD_OUT * FOLDS / max(1, len(objects))))
    validation = settings.validation.model_copy(update={"folds": folds})
    return settings.model_copy(update={"validation": validation})


def _first_collection(
    train: Dataset,
    images: Sequence[AnnotatedImage],
    spared: Sequence[AnnotatedImage],
    classes: tuple[str, ...],
    settings: Settings,
    random: np.random.Generator,
) -> Work[Collection]:
    lattice = Lattice(settings)

    def examples_of(own: Sequence[AnnotatedImage]) -> list[tuple[AnnotatedImage, LabelledWindows]]:
        chosen = first_windows(own, classes, lattice, random) if own else []
        return [pair for pair in zip(own, chosen, strict=True) if len(pair[1].labels)]

    examples = examples_of(images)
    shown = {label for _, own in examples for label in own.labels.tolist()}
    for name in (name for at, name in enumerate(classes) if at not in shown):
        cause = (
            "leave no room for background" if name == classes[-1] else f"of {name!r} fit no window"
        )
        raise InputError(f"{train.name}: the boxes {cause}")
    most = (
        sum(len(own.labels) for _, own in examples)
        + detection_of(settings).rounds * _ALARMS_A_ROUND
    )
    check_feasible(
        lattice, len(classes), most, 1 + (0 if spared else settings.validation.folds or 0)
    )
    pipeline = yield from fit_pipeline(examples, lattice, random)
    windows = Collection(classes, lattice, pipeline)
    examples += examples_of(spared)

    def encode(
        job: tuple[tuple[AnnotatedImage, LabelledWindows], np.random.Generator],
    ) -> list[EncodedWindows]:
        (image, chosen), own = job
        alter = partial(augmented, random=own)
        return windows.encode(image, image.open(lattice.finest_view), chosen, alter)

    encoded = stream_threads(encode, zip(examples, random.spawn(len(examples)), strict=True))
    yield from windows.add("Cutting windows", encoded, len(examples))
    return windows


def _add_false_alarms(
    windows: Collection,
    images: Sequence[AnnotatedImage],
    classifier: Classifier,
    random: np.random.Generator,
) -> Work[int]:
    search = Search(classifier)
    jobs = tiles_to_search(images, search.lattice, random)
    most = math.ceil(_ALARMS_A_ROUND / max(1, len(jobs)))

    def mine(job: tuple[AnnotatedImage, list[NodeBlock]]) -> list[EncodedWindows]:
        image, pyramid = job[0], job[0].open(search.lattice.finest_view)
        return windows.encode(image, pyramid, false_alarms(search, image, pyramid, job[1], most))

    return (yield from windows.add("Seeking false alarms", stream_threads(mine, jobs), len(jobs)))
