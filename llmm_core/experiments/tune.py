"""Tuning: one change at a time to the few settings that matter, judged on validation images."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from llmm_core.cache import Cache
from llmm_core.classifier.overrides import changed, differences
from llmm_core.data.audit.scan import scan_splits
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.unlabelled import to_learn_from
from llmm_core.encoding.store import FeatureStore
from llmm_core.errors import InputError
from llmm_core.experiments.bench import Bench, Tried
from llmm_core.experiments.rows import Row
from llmm_core.experiments.titles import titled
from llmm_core.progress import Work
from llmm_core.task.contract import Fit
from llmm_core.task.settings import Settings

#: A change must lower the validation loss by this share. Less is as likely to be chance.
_WORTHWHILE = 0.03


@dataclass(frozen=True)
class Tuning:
    #: Scanned, and without the test images.
    data: Splits = field(repr=False)
    #: All that was tried, beginning with the given settings.
    rows: tuple[Row, ...]
    best: Row
    #: The model of the best row.
    fit: Fit = field(repr=False)


def tune(
    data: Splits | Dataset,
    base: Settings,
    seconds: float,
    *,
    cache: Cache | None = None,
    store: FeatureStore | None = None,
) -> Work[Tuning]:
    """Improve on `base` until nothing helps or the time is up, yielding `Tried` for each attempt.

    Parameters:
        data: What `open_data` gives, or one set of images. Test images are never scored.
        base: The settings to begin from. They are always tried to their end.
        seconds: The time budget.
        cache: Where descriptors are kept on disk. By default, the user's cache folder.
        store: In the place of `cache`: what has been extracted from the same images.

    >>> small = changed(preset(), {"image.size": 96, "densities": 2, "steps": 5})
    >>> finish(tune(open_data("photos"), small, seconds=0)).best.settings == small
    True
    """
    deadline = time.monotonic() + seconds
    store = store or FeatureStore(cache)
    data = to_learn_from(data, base.task.unlabelled_class)
    data = yield from scan_splits(replace(data, test=None), store.cache)
    if base.validation.folds == 0 and not data.validation:
        raise InputError("validation.folds: tuning needs validation images, so it cannot be 0")
    bench = Bench(data, store)
    best, fitted = yield from titled("As given", bench.attempt(bench.row({}, base)))
    if fitted is None:
        raise InputError(best.status.removeprefix("failed: "))
    if not best.rank:
        raise InputError(f"{data.train.name}: has too few images to tune on")
    tried, moves = {base: best}, 0
    yield Tried("Tuning", 1, 0, best, fitted)
    while time.monotonic() < deadline:
        # Going on from the last move gives every setting its turn before any gets a second.
        near = list(_neighbours(best.settings))
        fresh = [(at, s) for at, s in near if s not in tried]
        if not fresh:
            break
        moves, settings = next((pair for pair in fresh if pair[0] >= moves), fresh[0])
        row = bench.row(differences(settings, base), settings)
        try:
            row, result = yield from titled(f"Try {len(tried) + 1}", bench.attempt(row), deadline)
        except TimeoutError:
            break
        tried[settings] = row
        if result and _is_better(row, best):
            best, fitted = row, result
        yield Tried("Tuning", len(tried), 0, row, result)
    return Tuning(data, tuple(tried.values()), best, fitted)


def _is_better(row: Row, best: Row) -> bool:
    """The loss sees more than the error, but may not be bought with more errors."""
    new, old = row.rank, best.rank
    return bool(new and old and new.error <= old.error and new.loss < (1 - _WORTHWHILE) * old.loss)


def _neighbours(settings: Settings) -> Iterator[tuple[int, Settings]]:
    """The valid ones, each with its number. Those that need no new features come first."""
    model, training = settings.model, settings.training
    trained = model.trainable
    fisher = model.kind == "llmm" and model.fisher_densities
    moves: list[tuple[str, Any, object]] = [
        ("model.densities", model.densities * 2, True),
        ("training.steps", training.steps * 2, trained),
        ("model.fisher_ridge", model.fisher_ridge / 4, fisher),
        ("model.fisher_ridge", model.fisher_ridge * 4, fisher),
        ("model.densities", model.densities // 2, True),
        ("training.regularisation", training.regularisation * 10 or 1e-4, trained),
        ("model.positions", "place" if model.positions == "none" else "none", True),
        ("training.mirror", training.mirror is False, trained),
        ("image.size", settings.image.size * 3 // 2, settings.image.scaling != "none"),
        ("image.size", settings.image.size * 2 // 3, settings.image.scaling != "none"),
    ]
    for number, (key, value, applies) in enumerate(moves):
        if applies:
            try:
                yield number, changed(settings, {key: value})
            except InputError:
                continue
