"""Measures, as people and as programs read them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from classifire.cli.console import print_table, say, warn, warn_about
from llmm_core.wording import decimal, percent

if TYPE_CHECKING:
    from llmm_core.data.dataset import Rejected
    from llmm_core.experiments.rows import Row
    from llmm_core.measures.summary import Measures


def print_measures(title: str, measures: "Measures", *, by_class: bool = True) -> None:
    from llmm_core.experiments.wording import class_table, ranking_line

    say(f"{title}: {measures.headline}")
    if not by_class:
        return
    if line := ranking_line(measures):
        say(f"  {line}")
    for caveat in measures.caveats:
        say(f"  {caveat}")
    say()
    print_table(class_table(measures))
    say()


def tell_doubts(rejected: Sequence["Rejected"], warnings: Sequence[str] = ()) -> dict[str, Any]:
    """Print what was left out and what to beware of. Returns both as members for `--json`."""
    for entry in rejected:
        warn(f"Left out {entry}")
    warn_about(warnings)
    return {"rejected": [entry.as_json() for entry in rejected], "warnings": list(warnings)}


def row_json(row: "Row") -> dict[str, Any]:
    return {"changes": row.changes, **row.figures, "status": row.status}


def row_text(row: "Row") -> str:
    """The changes, and the validation figures that rank them."""
    from llmm_core.classifier.overrides import value_text

    name = " ".join(f"{key}={value_text(value)}" for key, value in row.changes.items())
    if row.status != "ok":
        return f"{name}: {row.status}"
    merit = f"balanced error {percent(row.figures['validation_balanced_error'])}"
    if "validation_mean_auc" in row.figures:
        merit = f"mean AUC {decimal(row.figures['validation_mean_auc'])}"
    return (
        f"{name or 'The given settings'}: {merit}, log loss "
        f"{decimal(row.figures['validation_log_loss'])} on "
        f"{row.figures['validation_images']:,.0f} validation images."
    )
