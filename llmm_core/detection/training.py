"""Training a detector: an ordinary classifier of windows, which then learns from its mistakes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from llmm_core.cache import Cache
from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.learning import Outcome, learn
from llmm_core.classifier.preparation import filled_in, held_out_folds
from llmm_core.data.audit.check import scan_splits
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
from llmm_core.detection.evaluation import BoxEvaluation, check_boxes, evaluating
from llmm_core.detection.examples import (
    Labelled,
    augmented,
    false_alarms,
    first_windows,
    tiles_to_search,
)
from llmm_core.detection.feasibility import check_feasible
from llmm_core.detection.lattice import Lattice, Tile
from llmm_core.detection.planning import check_slides, planned, window_classes
from llmm_core.detection.regions import start_by_regions
from llmm_core.detection.search import Search
from llmm_core.errors import InputError
from llmm_core.progress import Work
from llmm_core.task.settings import FOLDS, Settings
from llmm_core.threads import stream_threads
from llmm_core.training.trainer import Step

#: Calibration wants about this many held-out objects.
_HELD_OUT = 60
_ALARMS_A_ROUND = 4000


@dataclass(frozen=True, eq=False)
class DetectorOutcome:
    """A detector and how it fares."""

    classifier: Classifier
    #: Scanned, with the files and boxes that were left out.
    data: Splits = field(repr=False)
    #: Under "validation" if objects could be held out, and under "test" if those images have boxes.
    evaluations: dict[str, BoxEvaluation]
    #: The last step. Its error rates are those of windows.
    step: Step = field(repr=False)


def fit(
    data: Splits | Dataset, settings: Settings, *, cache: Cache | None = None
) -> Work[DetectorOutcome]:
    """Learn from crops or from images with boxes, yielding a `Step` for every move."""
    check_slides(settings)
    cache = cache or Cache()
    data = yield from scan_splits(data if isinstance(data, Splits) else Splits(data), cache)
    for part in data.parts.values():
        if not part and part.rejected:
            raise InputError(f"{part.name}: none of its images can be used ({part.rejected[0]})")
    classes = window_classes(data.train)
    for other in (data.validation, data.test):
        if other and other.has_boxes:
            check_boxes(other, classes)
    if data.test and data.test.labelling == "classes":
        data.test.truth(classes)
    settings = yield from filled_in(settings, data.train)
    settings = _with_folds(planned(settings, data.train, classes), data.train)
    random = np.random.default_rng([settings.seed, 4])
    folds = assign_folds(data.train, FOLDS, settings.seed)
    images = annotated_images(data.train, folds, settings, random)
    spared = []
    if data.validation:
        spared = annotated_images(
            data.validation, np.full(len(data.validation), VALIDATION), settings, random
        )
    windows = yield from _first_collection(data.train, images, spared, classes, settings, random)
    prepared = windows.prepared(settings)
    by_regions = settings.detection.regions and settings.model.positions != "none"
    start = start_by_regions(prepared, settings, random) if by_regions else None
    outcome = yield from learn(prepared, settings, start)
    for _ in range(settings.detection.rounds):
        # Crops meet new neighbours in every round.
        shuffled = annotated_images(data.train, folds, settings, random)
        if (yield from _add_false_alarms(windows, shuffled, outcome, random)):
            prepared = windows.prepared(settings)
            outcome = yield from learn(prepared, outcome.classifier.settings, outcome.step)
    held = [int(prepared.folds[mask][0]) for mask in held_out_folds(prepared.folds, settings)]
    unseen = [spared] if spared else [[s for s in images if s.fold == fold] for fold in held]
    fold_models = list(zip(outcome.step.fold_models, unseen, strict=True))
    classifier, validation = yield from calibrate(outcome.classifier, fold_models)
    evaluations = {} if validation is None else {"validation": validation}
    if data.test and data.test.has_boxes:
        evaluations["test"] = yield from evaluating(classifier, data.test, cache)
    return DetectorOutcome(classifier, data, evaluations, outcome.step)


def refuse_start(start: Classifier | None) -> None:
    if start is not None:
        raise InputError("start: a detector cannot go on from a saved model; train it anew")


def _with_folds(settings: Settings, train: Dataset) -> Settings:
    """Windows are plenty, so it is the number of objects that decides how many folds there are."""
    if settings.validation.folds is not None:
        return settings
    exhaustive = train.subset(at for at, own in enumerate(train.samples) if is_exhaustive(own))
    objects = objects_of(exhaustive if exhaustive.has_boxes else train)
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

    def examples_of(own: Sequence[AnnotatedImage]) -> list[tuple[AnnotatedImage, Labelled]]:
        chosen = first_windows(own, classes, lattice, random) if own else []
        return [pair for pair in zip(own, chosen, strict=True) if len(pair[1].labels)]

    examples = examples_of(images)
    shown = {label for _, own in examples for label in own.labels.tolist()}
    for name in (name for at, name in enumerate(classes) if at not in shown):
        cause = (
            "leave no room for background" if name == classes[-1] else f"of {name!r} fit no window"
        )
        raise InputError(f"{train.name}: the boxes {cause}")
    most = sum(len(own.labels) for _, own in examples) + settings.detection.rounds * _ALARMS_A_ROUND
    check_feasible(
        lattice, len(classes), most, 1 + (0 if spared else settings.validation.folds or 0)
    )
    pipeline = yield from fit_pipeline(examples, lattice, random)
    windows = Collection(classes, lattice, pipeline, train.origin or Path())
    examples += examples_of(spared)

    def encode(
        job: tuple[tuple[AnnotatedImage, Labelled], np.random.Generator],
    ) -> list[EncodedWindows]:
        (image, chosen), own = job
        alter = partial(augmented, random=own)
        return windows.encode(image, image.open(lattice.finest), chosen, alter)

    encoded = stream_threads(encode, zip(examples, random.spawn(len(examples)), strict=True))
    yield from windows.add("Cutting windows", encoded, len(examples))
    return windows


def _add_false_alarms(
    windows: Collection,
    images: Sequence[AnnotatedImage],
    outcome: Outcome,
    random: np.random.Generator,
) -> Work[int]:
    search = Search(outcome.classifier)
    jobs = tiles_to_search(images, search.lattice, random)
    most = math.ceil(_ALARMS_A_ROUND / max(1, len(jobs)))

    def mine(job: tuple[AnnotatedImage, list[Tile]]) -> list[EncodedWindows]:
        image, pyramid = job[0], job[0].open(search.lattice.finest)
        return windows.encode(image, pyramid, false_alarms(search, image, pyramid, job[1], most))

    return (yield from windows.add("Seeking false alarms", stream_threads(mine, jobs), len(jobs)))
