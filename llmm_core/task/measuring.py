"""Measuring any predictor, without the images that would make its figures too good."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from llmm_core.data.audit.scan import scan_splits
from llmm_core.data.dataset import Dataset, Rejected, Splits
from llmm_core.data.opening import open_to_measure
from llmm_core.encoding.store import FeatureStore
from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.prediction import Prediction
from llmm_core.task.predictor import Predictor, next_prediction

T = TypeVar("T")


def evaluating(
    predictor: Predictor, data: Dataset | Splits | Path | str, store: FeatureStore | None = None
) -> Work[Evaluation]:
    """`Predictor.evaluate`, step by step.

    A model holds no pictures, so it finds altered copies of its training images only if `data`
    has those beside its test images.
    """
    if not isinstance(data, Path | str) and not any(Splits.of(data).parts.values()):
        # An unsorted folder may be called after one of the model's classes.
        data = Splits.of(data).train.origin or data
    if isinstance(data, Path | str):
        data = open_to_measure(data, classes=predictor.classes)
    seen = predictor.learned
    if isinstance(data, Splits) and data.test:
        store = store or FeatureStore()
        data = yield from scan_splits(data, store.cache)
        yield Progress("Looking for duplicates", 0, 0)
        # A model of format 1 does not say what it learned from.
        seen |= with_copies(data, seen or data.train.keys, store)
    if isinstance(data, Splits):
        data = data.train if data.test is None else data.test
    return unseen((yield from predictor.settings.task.evaluate(predictor, data)), seen)


def predicting_all(
    stage: str, predictor: Predictor, data: Dataset, keep: Callable[[Prediction], T]
) -> Work[tuple[Dataset, list[T]]]:
    """`data` without the images that cannot be read, and what `keep` takes of each prediction."""
    kept, rejected = {}, list(data.rejected)
    predictions = predictor.predicting_files(data.sources)
    for row, source in enumerate(data.sources):
        prediction = yield from next_prediction(predictions)
        if prediction.readable:
            kept[row] = keep(prediction)
        else:
            rejected.append(Rejected(source, prediction.problem))
        yield Progress(stage, row + 1, len(data))
    if not kept:
        raise InputError(f"{data.name}: none of its images can be read")
    return replace(data.subset(kept), rejected=tuple(rejected)), list(kept.values())


def with_copies(data: Splits, keys: frozenset[str], store: FeatureStore) -> frozenset[str]:
    """The content keys of all images of scanned `data` that show a picture with one of `keys`."""
    parts = data.parts.values()
    own = [sample.key for part in parts for sample in part.samples]
    pairs = list(zip(own, store.copies(*parts).first.tolist(), strict=True))
    pictures = {picture for key, picture in pairs if key in keys}
    return frozenset(key for key, picture in pairs if picture in pictures)


def unseen(evaluation: Evaluation, seen: frozenset[str]) -> Evaluation:
    """Without the images that the task recognised, or whose content keys are among `seen`."""
    samples = evaluation.data.samples
    return evaluation.without_seen([bool(s.facts) and s.key in seen for s in samples])
