"""classifire suggest"""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from classifire.cli.console import print_json, print_table, say, warn
from classifire.cli.figures import tell_doubts
from classifire.cli.options import (
    DEFAULT_READING,
    DEFAULT_SETTINGS,
    DataOptions,
    Force,
    Json,
    SettingsOptions,
)
from classifire.cli.outputs import check_outputs
from classifire.cli.progress import run
from llmm_core.wording import counted

if TYPE_CHECKING:
    from llmm_core.labelling.api import SuggestedTable


def suggest(
    folder: Annotated[Path, Parameter(help="Images that are unsorted, or partly sorted.")],
    /,
    *,
    out: Annotated[Path, Parameter(help="The CSV file to write, with a row for each image.")],
    labels: Annotated[
        Path | None,
        Parameter(help="Your labels so far, as a table with the columns file and label."),
    ] = None,
    json: Json = False,
    force: Force = False,
    reading: DataOptions = DEFAULT_READING,
    options: SettingsOptions = DEFAULT_SETTINGS,
) -> None:
    """Suggest a class for every image that has none, and say which images to label next."""
    check_outputs(out, force=force, inputs=(folder, labels, options.settings))
    from llmm_core.experiments.upgrades import pitch, upgrade_of
    from llmm_core.labelling.api import suggesting
    from llmm_core.labelling.inputs import partly_labelled

    settings = options.resolve()
    table = run(suggesting(partly_labelled(folder, labels, reading), settings))
    table.save(out)
    doubts = tell_doubts(table.rejected, table.warnings)
    if (upgrade := upgrade_of(settings)) and not (table.estimate and table.estimate.can_stop):
        warn(pitch(upgrade))
    if json:
        print_json(_as_json(table) | {"out": str(out)} | doubts)
    else:
        _print(table, out)


def _counts(table: "SuggestedTable", source: str) -> dict[str, int]:
    counts = Counter(row.label for row in table if row.source == source)
    return {name: counts[name] for name in table.classes}


def _as_json(table: "SuggestedTable") -> dict[str, Any]:
    estimate = table.estimate
    return {
        "images": len(table),
        "classes": list(table.classes),
        "given": _counts(table, "given"),
        "suggested": _counts(table, "model"),
        "ask": [str(file) for file in table.ask],
        "estimate": estimate and estimate._asdict() | {"can_stop": estimate.can_stop},
    }


def _print(table: "SuggestedTable", out: Path) -> None:
    from llmm_core.labelling.estimate import advice

    say(f"Wrote {out}, with {counted(len(table), 'image')}.")
    if table.classes:
        given, suggested = _counts(table, "given"), _counts(table, "model")
        rows = ([name, f"{given[name]:,}", f"{suggested[name]:,}"] for name in table.classes)
        say()
        print_table([["Class", "Given", "Suggested"], *rows])
        say()
    if not table.ask:
        say("Every image has a label. 'classifire suspects' looks for wrong ones.")
        return
    if len(table.classes) < 2:
        say("There are no suggestions until you have labelled images of two or more classes.")
    else:
        say(advice(table.estimate))
    if not (table.estimate and table.estimate.can_stop):
        say(f"Next, sort {out} by the column 'ask', and look at the first ten images.")
        say("For each, write its class under 'label', and the word 'given' under 'source'.")
        say(f"Then run this command again, with --labels {out} and a new name after --out.")
