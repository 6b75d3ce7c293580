"""One set of settings tried: its metrics, and how it ranks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from llmm_core.experiments.runs import Run
from llmm_core.task.contract import Rank
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.settings import Settings

#: What the names of a row's metrics begin with, in the order of a table's columns.
SPLITS = ("validation", "test")


@dataclass(frozen=True)
class Row:
    #: The values of the varied settings, by the keys that the user gave.
    changes: dict[str, Any]
    settings: Settings = field(repr=False)
    #: Stands for the data and the settings together.
    key: str = field(repr=False)
    #: As "validation_error_rate": each of `SPLITS` with each of its `Evaluation.metrics`.
    metrics: dict[str, float] = field(default_factory=dict, repr=False)
    #: "ok" or "failed: reason".
    status: str = "ok"
    #: The full record, unless the row failed or was read from a table.
    run: Run | None = field(default=None, repr=False, compare=False)

    @property
    def rank(self) -> Rank | None:
        """By the validation metrics alone, if it has those that its task ranks by."""
        own = {name.removeprefix("validation_"): value for name, value in self.metrics.items()}
        try:
            return self.settings.task.rank(own)
        except KeyError:
            return None


def ranked(rows: Iterable[Row]) -> list[Row]:
    """Those that have a rank, the best first."""
    pairs = [(rank[:2], row) for row in rows if (rank := row.rank)]
    return [row for _, row in sorted(pairs, key=lambda pair: pair[0])]


def metrics_of(evaluations: Mapping[str, Evaluation]) -> dict[str, float]:
    """Rounded as a table holds them, so that a resumed sweep ranks as an unbroken one does."""
    return {
        f"{split}_{name}": round(value, 6)
        for split in SPLITS
        if split in evaluations
        for name, value in evaluations[split].metrics.items()
    }
