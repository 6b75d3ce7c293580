"""classifire check"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from classifire.cli.console import print_json, print_table, say
from classifire.cli.options import (
    DEFAULT_READING,
    Data,
    DataOptions,
    Force,
    Json,
    TestData,
    open_splits,
)
from classifire.cli.outputs import check_outputs
from classifire.cli.progress import run
from llmm_core.wording import counted

if TYPE_CHECKING:
    from llmm_core.data.audit.check import Report

_GROUPS_SHOWN = 20
_LABELS = {
    "classes": ("class", "classes"),
    "tags": ("tag", "tags"),
    "boxes": ("class of boxes", "classes of boxes"),
}


def check(
    data: Data,
    /,
    *,
    test: TestData = None,
    out: Annotated[
        Path | None, Parameter(help="Write the data, as it was read, to this CSV file.")
    ] = None,
    json: Json = False,
    force: Force = False,
    reading: DataOptions = DEFAULT_READING,
) -> None:
    """Show how data is read, and look for unreadable files, duplicates and shortcuts."""
    check_outputs(out, force=force, inputs=(data, test))
    from llmm_core.cache import Cache
    from llmm_core.data.audit.check import check as check_splits
    from llmm_core.data.writers.table import write_reading

    report = run(check_splits(open_splits(data, test, reading), Cache()))
    if out:
        write_reading(report.splits, out)
    if json:
        print_json(report.as_json())
    else:
        _print(report)


def _print(report: "Report") -> None:
    train = report.splits.train
    labels = counted(len(report.classes), *_LABELS[train.kind])
    say(f"{counted(report.images, 'readable image')}, {labels}.")
    if train and train.reading:
        say(f"Read as {train.reading.title}.")
    if unlabelled := len(report.splits.unlabelled):
        say(f"Without a label: {counted(unlabelled, 'image')}.")
    if splits := report.counts:
        say()
        if train.has_boxes:
            say("The table counts images, not boxes.")
        rows = ([n, *(f"{c.get(n, 0):,}" for c in splits.values())] for n in report.classes)
        print_table([["", *splits], *rows])
    if report.rejected:
        say()
        say(f"Left out: {len(report.rejected):,}")
        for entry in report.rejected:
            say(f"  {entry}")
    if report.duplicates:
        say()
        say(f"Groups of duplicates: {len(report.duplicates):,}")
        for group in report.duplicates[:_GROUPS_SHOWN]:
            marks = [group.kind]
            marks += ["across splits"] * group.across_splits
            marks += ["different labels"] * group.different_labels
            say(f"  {', '.join(marks).capitalize()}:")
            for file in group.files:
                say(f"    {file}")
        if len(report.duplicates) > _GROUPS_SHOWN:
            say(f"  These are the first {_GROUPS_SHOWN} groups. Add --json to list them all.")
    say()
    for warning in report.warnings:
        say(f"Warning: {warning}")
    if not report.warnings:
        say("No warnings.")
