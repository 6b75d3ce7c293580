"""Cross-validation. Only the descriptors, which nothing is fitted to, are shared among folds."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from llmm_core.cache import Cache
from llmm_core.classifier.evaluation import Evaluation
from llmm_core.classifier.preparation import prepare
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.splits import assign_folds
from llmm_core.errors import InputError
from llmm_core.experiments.titles import titled
from llmm_core.experiments.trial import learn_then_test
from llmm_core.experiments.workers import HERE, Workers, portable
from llmm_core.progress import Progress, Work
from llmm_core.task.settings import Settings


@dataclass(frozen=True, eq=False)
class CrossValidation:
    #: Every image that was held out, scored by the model of its fold.
    pooled: Evaluation
    folds: tuple[Evaluation, ...]
    warnings: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        folds = [fold.measures.as_json() for fold in self.folds]
        return self.pooled.measures.as_json() | {"folds": folds, "warnings": list(self.warnings)}


def cross_validate(
    data: Splits | Dataset,
    settings: Settings,
    folds: int = 5,
    *,
    cache: Cache | None = None,
    workers: Workers = HERE,
) -> Work[CrossValidation]:
    """Folds are stratified, and keep duplicates and groups together. A test split is left alone."""
    warnings = []
    if isinstance(data, Splits) and data.test:
        warnings.append(f"The {len(data.test):,} images of the test split are not used.")
    images = yield from scan(_without_test(data), cache or Cache())
    if folds > len(images):
        raise InputError(
            f"{images.name}: has {len(images):,} readable images, too few for {folds} folds"
        )
    fold_of = assign_folds(images, folds, settings.seed)
    masks = [mask for fold in range(folds) if (mask := fold_of == fold).any()]
    if not masks:
        raise InputError(
            f"{images.name}: no image can be held out, as each class is one picture or one group"
        )
    if len(masks) < folds:
        warnings.append(f"There are only enough images or groups for {len(masks)} folds.")
    if kept := int((fold_of < 0).sum()):
        warnings.append(f"{kept:,} images were never held out: their class would have had none.")
    source = images if workers.here else portable(images)
    tasks = [partial(_fold, source, mask, settings, cache) for mask in masks]
    results: dict[int, Evaluation] = {}
    if workers.here:
        for at, task in enumerate(tasks):
            results[at] = yield from titled(f"Fold {at + 1} of {len(masks)}", task())
    else:
        yield Progress("Training folds", 0, len(masks))
        for at, result in workers.map(tasks):
            results[at] = result
            yield Progress("Training folds", len(results), len(masks))
    parts = tuple(results[at] for at in range(len(masks)))
    return CrossValidation(_pooled(parts), parts, tuple(warnings))


def _pooled(parts: tuple[Evaluation, ...]) -> Evaluation:
    data = Dataset.joined(*(part.data for part in parts))
    return Evaluation(data, parts[0].classes, np.concatenate([part.scores for part in parts]))


def _without_test(data: Splits | Dataset) -> Dataset:
    if isinstance(data, Dataset):
        return data
    more = data.validation
    return data.train.joined(more.labelled_as(data.train.labelling)) if more else data.train


def _fold(
    images: Dataset, held: np.ndarray, settings: Settings, cache: Cache | None
) -> Work[Evaluation]:
    """The `held` images, scored by a PCA, codebooks, model and calibration of the others."""
    train, test = (images.subset(np.flatnonzero(mask)) for mask in (~held, held))
    prepared = yield from prepare(Splits(train, test=test), settings, cache=cache)
    outcome = yield from learn_then_test(prepared, settings)
    return outcome.evaluations["test"]
