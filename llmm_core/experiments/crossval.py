"""Cross-validation. Only the descriptors, which nothing is fitted to, are shared among folds."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from llmm_core.cache import Cache
from llmm_core.data.audit.check import data_warnings
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.splits import assign_folds
from llmm_core.data.unlabelled import to_learn_from
from llmm_core.encoding.store import FeatureStore
from llmm_core.errors import InputError
from llmm_core.experiments.fitting import fit
from llmm_core.experiments.titles import titled
from llmm_core.experiments.workers import HERE, Workers, portable
from llmm_core.progress import Progress, Work
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.settings import Settings


@dataclass(frozen=True, eq=False)
class CrossValidation:
    #: Every image that was held out, scored by the model of its fold.
    pooled: Evaluation
    folds: tuple[Evaluation, ...]
    warnings: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        folds = [fold.as_json() for fold in self.folds]
        return self.pooled.as_json() | {"folds": folds, "warnings": list(self.warnings)}


def cross_validate(
    data: Splits | Dataset,
    settings: Settings,
    folds: int = 5,
    *,
    cache: Cache | None = None,
    workers: Workers = HERE,
) -> Work[CrossValidation]:
    """Measure settings on every image once, by a model that was fitted to the other folds.

    Parameters:
        data: What `open_data` gives, or one set of images. A test split is left alone.
        settings: Those of every fold's model.
        folds: How many there are. They are stratified, and keep copies and groups together.
        cache: Where descriptors are kept on disk. By default, the user's cache folder.
        workers: The processes or machines that train.

    >>> small = changed(preset(), {"image.size": 96, "densities": 2, "steps": 5})
    >>> finish(cross_validate(open_data("photos"), small, folds=3)).pooled.measures.images
    45
    """
    data, warnings = to_learn_from(data, settings.task.unlabelled_class), []
    if data.test:
        warnings.append(f"The {len(data.test):,} images of the test split are not used.")
    store = FeatureStore(cache)
    images = yield from scan(_without_test(data), store.cache)
    if folds > len(images):
        raise InputError(
            f"{images.name}: has {len(images):,} readable images, too few for {folds} folds"
        )
    copies = store.copies(images)
    warnings += data_warnings(Splits(images), copies)
    fold_of = assign_folds(images, folds, settings.seed, copies)
    masks = [mask for fold in range(folds) if (mask := fold_of == fold).any()]
    if not masks:
        raise InputError(
            f"{images.name}: no image can be held out, as each class is one picture or one group"
        )
    if len(masks) < folds:
        warnings.append(f"There are only enough images or groups for {len(masks)} folds.")
    if kept := int((fold_of < 0).sum()):
        warnings.append(
            f"{kept:,} images were never held out for testing, because their class would then have "
            "had no training image."
        )
    given = images if workers.here else portable(images)
    pieces = [partial(_fold, given, mask, settings, store) for mask in masks]
    results: dict[int, Evaluation] = {}
    if workers.here:
        for at, piece in enumerate(pieces):
            results[at] = yield from titled(f"Fold {at + 1} of {len(masks)}", piece())
    else:
        yield Progress("Training folds", 0, len(masks))
        for at, result in workers.map(pieces):
            results[at] = result
            yield Progress("Training folds", len(results), len(masks))
    parts = tuple(results[at] for at in range(len(masks)))
    return CrossValidation(type(parts[0]).pooled(parts), parts, tuple(warnings))


def _without_test(data: Splits) -> Dataset:
    more = data.validation
    return data.train.joined(more.labelled_as(data.train.labelling)) if more else data.train


def _fold(
    images: Dataset, held: np.ndarray, settings: Settings, store: FeatureStore
) -> Work[Evaluation]:
    """The `held` images, scored by a PCA, codebooks, model and calibration of the others."""
    train, test = (images.subset(np.flatnonzero(mask)) for mask in (~held, held))
    fitted = yield from fit(Splits(train, test=test), settings, store=store)
    return fitted.evaluations["test"]
