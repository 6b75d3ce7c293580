"""Trying settings one after another on the same data, sharing every stage that they can."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from llmm_core.cache import Cache, stage_key
from llmm_core.classifier.feasibility import check_feasible
from llmm_core.classifier.learning import Outcome
from llmm_core.classifier.preparation import Prepared, held_out_folds, prepare
from llmm_core.data.audit.scan import facts_of
from llmm_core.data.dataset import Splits
from llmm_core.errors import InputError
from llmm_core.experiments.rows import Row, figures_of
from llmm_core.experiments.runs import Run
from llmm_core.experiments.trial import learn_then_test
from llmm_core.progress import Progress, Work
from llmm_core.task.settings import Settings
from llmm_core.training.generative import Fitted


@dataclass(frozen=True)
class Tried(Progress):
    """One more row is finished."""

    row: Row
    #: The model and its scores, if it was trained just now and in this process.
    outcome: Outcome | None = field(default=None, repr=False)


class Bench:
    """Holds scanned `data`, and the features that were last `prepared` from it."""

    def __init__(self, data: Splits, cache: Cache | None, prepared: Prepared | None = None) -> None:
        self.data, self._cache, self._prepared = data, cache, prepared
        self._fitted: Fitted = {}
        contents = [
            [(facts_of(s).digest, s.labels, s.undecided, s.group) for s in part.samples]
            for part in data.parts.values()
        ]
        self._key = stage_key(contents, bool(data.validation))

    def row(self, changes: Mapping[str, Any], settings: Settings) -> Row:
        """One that is yet to be tried."""
        return Row(dict(changes), settings, stage_key(self._key, settings.model_dump_json())[:16])

    def serves(self, row: Row) -> bool:
        return self._prepared is not None and self._prepared.serves(row.settings)

    def attempt(self, row: Row) -> Work[tuple[Row, Outcome | None]]:
        """Train and measure. Settings that cannot work on this data give a failed row."""
        begun = time.monotonic()
        try:
            prepared = yield from self._prepare(row)
            outcome = yield from learn_then_test(prepared, row.settings, self._fitted)
        except InputError as error:
            return replace(row, status=f"failed: {error}"), None
        run = Run.of(outcome.classifier.settings, outcome.evaluations, time.monotonic() - begun)
        return replace(row, figures=figures_of(outcome.evaluations), run=run), outcome

    def _prepare(self, row: Row) -> Work[Prepared]:
        if self._prepared is None or not self.serves(row):
            self._prepared, self._fitted = None, {}  # Their memory is needed for the next.
            self._prepared = yield from prepare(self.data, row.settings, cache=self._cache)
        else:
            data, folds = self._prepared.data, self._prepared.folds
            twins = 0 if data.validation else len(held_out_folds(folds, row.settings))
            check_feasible(row.settings, data.train, 0, 1 + twins)
        return self._prepared
