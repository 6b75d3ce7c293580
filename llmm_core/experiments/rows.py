"""One set of settings tried: its figures, and how it ranks."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from llmm_core.classifier.evaluation import Evaluation
from llmm_core.experiments.runs import Run
from llmm_core.task.settings import Settings
from llmm_core.training.criterion import image_weights, mmi

SPLITS = ("validation", "test")
#: In the order of a table's columns. `error_low` and `error_high` bound the error rate at 95 %.
FIGURES = (
    *("error_rate", "error_low", "error_high", "balanced_error", "log_loss"),
    *("eer", "auc", "mean_auc", "mean_average_precision", "images"),
)


@dataclass(frozen=True)
class Row:
    #: The values of the varied settings, by the keys that the user gave.
    changes: dict[str, Any]
    settings: Settings = field(repr=False)
    #: Stands for the data and the settings together.
    key: str = field(repr=False)
    #: As "validation_error_rate": each of `SPLITS` with each of `FIGURES` that is defined.
    figures: dict[str, float] = field(default_factory=dict, repr=False)
    #: "ok" or "failed: reason".
    status: str = "ok"
    #: The full record, unless the row failed or was read from a table.
    run: Run | None = field(default=None, repr=False, compare=False)

    @property
    def badness(self) -> tuple[float, float]:
        """By validation figures alone: the balanced error or 1 − mean AUC, then the log loss."""
        error = self.figures.get("validation_balanced_error", math.inf)
        if "validation_mean_auc" in self.figures:
            error = 1 - self.figures["validation_mean_auc"]
        return error, self.figures.get("validation_log_loss", math.inf)


def best_row(rows: Iterable[Row]) -> Row | None:
    """None if no row has validation figures."""
    ranked = (row for row in rows if math.isfinite(row.badness[0]))
    return min(ranked, key=lambda row: row.badness, default=None)


def figures_of(evaluations: Mapping[str, Evaluation]) -> dict[str, float]:
    """Rounded as a table holds them, so that a resumed sweep ranks as an unbroken one does."""
    figures: dict[str, float] = {}
    for split, evaluation in evaluations.items():
        known = evaluation.measures.as_json()
        known["log_loss"] = log_loss(evaluation)
        known["error_low"], known["error_high"] = known["error_interval"]
        figures |= {f"{split}_{n}": round(known[n], 6) for n in FIGURES if known.get(n) is not None}
    return figures


def log_loss(evaluation: Evaluation) -> float:
    """The mean of −log p(right answer), with every class counting the same."""
    scores, truth = evaluation.scores, evaluation.truth
    if evaluation.data.labelling == "tags":
        scores = np.stack([np.zeros_like(scores), scores], -1).reshape(len(scores), -1)
    weights = image_weights(truth, scores.shape[1] // truth.shape[1], True)
    return float(-mmi(scores, truth, weights)[0] / weights.sum())
