"""Trying settings one after another on the same data, sharing every stage that they can."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from llmm_core.cache import stage_key
from llmm_core.data.dataset import Splits
from llmm_core.data.marks.files import mark_files
from llmm_core.encoding.store import FeatureStore
from llmm_core.errors import InputError
from llmm_core.experiments.fitting import fit
from llmm_core.experiments.rows import Row, metrics_of
from llmm_core.experiments.runs import Run
from llmm_core.progress import Progress, Work
from llmm_core.task.contract import Fit
from llmm_core.task.settings import Settings


@dataclass(frozen=True)
class Tried(Progress):
    """One more row is finished."""

    row: Row
    #: The model and its figures, if it was trained just now and in this process.
    fit: Fit | None = field(default=None, repr=False)


class Bench:
    """Holds scanned `data`, and the last fit to it."""

    def __init__(self, data: Splits, store: FeatureStore) -> None:
        self.data, self.store = data, store
        self._last: tuple[Settings, Fit] | None = None
        contents = [
            [(s.key, s.labels, s.undecided, s.group, s.boxes) for s in part.samples]
            for part in data.parts.values()
        ]
        marks = sorted(mark_files(data).items())
        self._key = stage_key(contents, bool(data.validation), *marks)

    def row(self, changes: Mapping[str, Any], settings: Settings) -> Row:
        """One that is yet to be tried."""
        return Row(dict(changes), settings, stage_key(self._key, settings.model_dump_json())[:16])

    def serves(self, row: Row) -> bool:
        """Whether the features of the last row are those that this one needs."""
        return self._last is not None and self._last[0].encoding == row.settings.encoding

    def attempt(self, row: Row) -> Work[tuple[Row, Fit | None]]:
        """Train and measure. Settings that cannot work on this data give a failed row."""
        if not self.serves(row):
            self._last = None  # Its memory is needed for the next.
        earlier = self._last[1] if self._last else None
        try:
            fitted = yield from fit(self.data, row.settings, store=self.store, earlier=earlier)
        except InputError as error:
            return replace(row, status=f"failed: {error}"), None
        self._last = row.settings, fitted
        return replace(row, metrics=metrics_of(fitted.evaluations), run=Run.of(fitted)), fitted
