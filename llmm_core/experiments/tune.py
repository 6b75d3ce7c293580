"""Tuning: one change at a time to the few settings that matter, judged on validation images."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from llmm_core.cache import Cache
from llmm_core.classifier.learning import Outcome
from llmm_core.classifier.overrides import changed, differences
from llmm_core.classifier.preparation import Prepared
from llmm_core.data.audit.check import scan_splits
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.errors import InputError
from llmm_core.experiments.bench import Bench, Tried
from llmm_core.experiments.rows import Row
from llmm_core.experiments.titles import titled
from llmm_core.progress import Work
from llmm_core.task.settings import Settings

#: A change must lower the validation log loss by this share. Less is as likely to be chance.
_WORTHWHILE = 0.03


@dataclass(frozen=True)
class Tuning:
    #: Scanned, and without the test images.
    data: Splits = field(repr=False)
    #: All that was tried, beginning with the given settings.
    rows: tuple[Row, ...]
    best: Row
    #: The model of the best row.
    outcome: Outcome = field(repr=False)


def tune(
    data: Splits | Dataset,
    base: Settings,
    seconds: float,
    *,
    prepared: Prepared | None = None,
    cache: Cache | None = None,
) -> Work[Tuning]:
    """Improve on `base` until nothing helps or the time is up, yielding `Tried` for each attempt.

    `base` is always tried to its end. Test images are never scored.
    """
    deadline = time.monotonic() + seconds
    data = replace(data, test=None) if isinstance(data, Splits) else Splits(data)
    data = yield from scan_splits(data, cache or Cache())
    if base.validation.folds == 0 and not data.validation:
        raise InputError("validation.folds: tuning needs validation images, so it cannot be 0")
    bench = Bench(data, cache, prepared and prepared.without_test())
    best, outcome = yield from titled("As given", bench.attempt(bench.row({}, base)))
    if outcome is None:
        raise InputError(best.status.removeprefix("failed: "))
    if "validation" not in outcome.evaluations:
        raise InputError(f"{data.train.name}: has too few images to tune on")
    tried, moves = {base: best}, 0
    yield Tried("Tuning", 1, 0, best, outcome)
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
            best, outcome = row, result
        yield Tried("Tuning", len(tried), 0, row, result)
    return Tuning(data, tuple(tried.values()), best, outcome)


def _is_better(row: Row, best: Row) -> bool:
    """The log loss sees more than the error, but may not be bought with more errors."""
    (error, loss), (least_error, least_loss) = row.badness, best.badness
    return error <= least_error and loss < (1 - _WORTHWHILE) * least_loss


def _neighbours(settings: Settings) -> Iterator[tuple[int, Settings]]:
    """The valid ones, each with its number. Those that need no new features come first."""
    model, training = settings.model, settings.training
    trained = model.kind in ("llmm", "words")
    fisher = model.kind == "llmm" and model.fisher_densities
    moves: list[tuple[str, Any, object]] = [
        ("model.densities", model.densities * 2, True),
        ("training.steps", training.steps * 2, trained),
        ("model.fisher_ridge", model.fisher_ridge / 4, fisher),
        ("model.fisher_ridge", model.fisher_ridge * 4, fisher),
        ("model.densities", model.densities // 2, True),
        ("training.regularisation", training.regularisation * 10 or 1e-4, trained),
        ("model.positions", "place" if model.positions == "none" else "none", True),
        ("training.mirror", not training.mirror, trained),
        ("image.size", settings.image.size * 3 // 2, settings.image.scaling != "none"),
        ("image.size", settings.image.size * 2 // 3, settings.image.scaling != "none"),
    ]
    for number, (key, value, applies) in enumerate(moves):
        if applies:
            try:
                yield number, changed(settings, {key: value})
            except InputError:
                continue
