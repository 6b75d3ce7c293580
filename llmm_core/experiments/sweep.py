"""Training with every combination of some settings."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from llmm_core.cache import Cache
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.relevance import without_effect
from llmm_core.data.audit.check import data_warnings
from llmm_core.data.audit.scan import scan_splits
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.unlabelled import to_learn_from
from llmm_core.encoding.store import FeatureStore
from llmm_core.errors import InputError
from llmm_core.experiments.bench import Bench, Tried
from llmm_core.experiments.rows import Row, ranked
from llmm_core.experiments.sweep_table import read_rows, save_rows
from llmm_core.experiments.titles import titled
from llmm_core.experiments.workers import HERE, Workers, portable
from llmm_core.progress import Progress, Work
from llmm_core.settings_text import parse_value
from llmm_core.task.settings import Settings

MOST_COMBINATIONS = 10_000
#: A worker's piece is up to this many rows, which share what they can.
_ROWS_A_PIECE = 4
_LEAST_PIECES = 4


@dataclass(frozen=True)
class Sweep:
    #: Scanned.
    data: Splits = field(repr=False)
    #: In the order of the combinations, with the last key changing fastest.
    rows: tuple[Row, ...]
    #: Leaks and shortcuts in the data.
    warnings: tuple[str, ...]

    @property
    def best(self) -> Row | None:
        """By validation figures. Test figures choose nothing."""
        return next(iter(ranked(self.rows)), None)


def parse_variations(texts: Iterable[str]) -> dict[str, list[Any]]:
    """From `key=a,b,c`. A value that is a list stands in brackets: `sizes=[7],[7,11]`."""
    variations: dict[str, list[Any]] = {}
    for text in texts:
        key, _, listed = (part.strip() for part in text.partition("="))
        items = [item for item in re.split(r",(?![^\[{]*[\]}])", listed) if item.strip()]
        if not key or not items:
            raise InputError(f"{text}: write the values to try as key=a,b,c")
        variations.setdefault(key, []).extend(map(parse_value, items))
    return variations


def combinations(
    base: Settings, vary: Mapping[str, Sequence[Any]]
) -> dict[Settings, dict[str, Any]]:
    """All distinct settings, each with its changes. Raises `InputError` if any is invalid."""
    if not 0 < (count := math.prod(map(len, vary.values()))) <= MOST_COMBINATIONS:
        raise InputError(f"a sweep takes 1 to {MOST_COMBINATIONS:,} combinations, not {count:,}")
    distinct: dict[Settings, dict[str, Any]] = {}
    for values in itertools.product(*vary.values()):
        changes = dict(zip(vary, values, strict=True))
        distinct.setdefault(changed(base, changes), changes)
    first, *others = (without_effect(settings, vary) for settings in distinct)
    for key, reason in first.items():
        if all(key in idle for idle in others):
            raise InputError(reason)
    return distinct


def sweep(
    data: Splits | Dataset,
    base: Settings,
    vary: Mapping[str, Sequence[Any]],
    *,
    table: Path | None = None,
    resume: bool = False,
    done: Iterable[Row] = (),
    cache: Cache | None = None,
    store: FeatureStore | None = None,
    workers: Workers = HERE,
) -> Work[Sweep]:
    """Train with every combination of some settings, yielding `Tried` for each.

    Parameters:
        data: What `open_data` gives, or one set of images to train on.
        base: The settings that are not varied.
        vary: The values to try, by the keys of the settings reference.
        table: A CSV file, which is saved after every row.
        resume: Whether the rows that the `table` has are kept, and not trained again.
        done: Rows of an earlier sweep, which are not trained again.
        cache: Where descriptors are kept on disk. By default, the user's cache folder.
        store: In the place of `cache`: what has been extracted from the same images.
        workers: The processes or machines that train.

    >>> small = changed(preset(), {"image.size": 96, "steps": 5})
    >>> len(finish(sweep(open_data("photos"), small, {"densities": [1, 2]})).rows)
    2
    """
    planned = combinations(base, vary)
    store = store or FeatureStore(cache)
    data = yield from scan_splits(to_learn_from(data, base.task.unlabelled_class), store.cache)
    bench = Bench(data, store)
    rows = [bench.row(changes, settings) for settings, changes in planned.items()]
    earlier = [*done, *(read_rows(table, rows) if table and resume else ())]
    known = {row.key: row for row in earlier if row.status == "ok"}
    finished = {
        row.key: replace(known[row.key], changes=row.changes) for row in rows if row.key in known
    }

    def in_order() -> tuple[Row, ...]:
        return tuple(finished[row.key] for row in rows if row.key in finished)

    if table and finished:
        save_rows(table, in_order())
    for count, row in enumerate(in_order(), 1):
        yield Tried("Sweeping", count, len(rows), row)
    waiting = [row for row in rows if row.key not in finished]
    for progress in _here(bench, waiting) if workers.here else _away(bench, waiting, workers):
        if isinstance(progress, Tried):
            finished[progress.row.key] = progress.row
            if table and any(row.status == "ok" for row in finished.values()):
                save_rows(table, in_order())
            progress = replace(progress, done=len(finished), total=len(rows))
        yield progress
    if all(row.status != "ok" for row in finished.values()):
        raise InputError(in_order()[0].status.removeprefix("failed: "))
    return Sweep(data, in_order(), tuple(data_warnings(data, store.copies(*data.parts.values()))))


def _here(bench: Bench, rows: Sequence[Row]) -> Work[list[Row]]:
    """All rows that the features at hand serve come before any that needs others."""
    waiting = list(rows)
    finished: list[Row] = []
    while waiting:
        row = waiting.pop(next((at for at, row in enumerate(waiting) if bench.serves(row)), 0))
        title = f"Setting {len(finished) + 1} of {len(rows)}"
        row, fitted = yield from titled(title, bench.attempt(row))
        finished.append(row)
        yield Tried("Sweeping", len(finished), len(rows), row, fitted)
    return finished


def _away(bench: Bench, rows: Sequence[Row], workers: Workers) -> Work[None]:
    if not rows:
        return
    data = Splits(**{role: portable(part) for role, part in bench.data.parts.items()})
    size = min(_ROWS_A_PIECE, math.ceil(len(rows) / max(workers.jobs, _LEAST_PIECES)))
    bench = Bench(data, FeatureStore(bench.store.cache))
    pieces = [partial(_here, bench, rows[at : at + size]) for at in range(0, len(rows), size)]
    yield Progress("Sweeping", 0, len(rows))
    results = itertools.chain.from_iterable(result for _, result in workers.map(pieces))
    for count, row in enumerate(results, 1):
        yield Tried("Sweeping", count, len(rows), row)
