"""Figures, as people and as programs read them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from classifire.cli.console import print_table, say, warn, warn_about
from llmm_core.wording import counted

if TYPE_CHECKING:
    from llmm_core.data.dataset import Rejected
    from llmm_core.experiments.rows import Row
    from llmm_core.task.evaluation import Evaluation


def print_evaluation(title: str, evaluation: "Evaluation", *, whole: bool = True) -> None:
    say(f"{title}: {evaluation.headline}")
    if not whole:
        return
    for note in evaluation.notes:
        say(f"  {note}")
    say()
    for table in evaluation.tables():
        print_table(table.rows)
        say()


def tell_doubts(rejected: Sequence["Rejected"], warnings: Sequence[str] = ()) -> dict[str, Any]:
    """Print what was left out and what to beware of. Returns both as members for `--json`."""
    for entry in rejected:
        warn(f"Left out {entry}")
    warn_about(warnings)
    return {"rejected": [entry.as_json() for entry in rejected], "warnings": list(warnings)}


def row_json(row: "Row") -> dict[str, Any]:
    return {"changes": row.changes, **row.metrics, "status": row.status}


def row_text(row: "Row") -> str:
    """The changes, and the validation figures that rank them."""
    from llmm_core.settings_text import value_text

    name = " ".join(f"{key}={value_text(value)}" for key, value in row.changes.items())
    if row.status != "ok":
        return f"{name}: {row.status}"
    merit = row.rank.text if row.rank else "not measured"
    images = counted(int(row.metrics.get("validation_images", 0)), "validation image")
    return f"{name or 'The given settings'}: {merit} on {images}."
