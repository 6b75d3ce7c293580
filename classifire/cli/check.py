"""classifire check"""

from typing import TYPE_CHECKING

from classifire.cli.console import print_json, print_table, say
from classifire.cli.options import Data, GroupBySubfolder, Json, TestData, open_splits
from classifire.cli.progress import run

if TYPE_CHECKING:
    from llmm_core.data.audit.check import Report

_GROUPS_SHOWN = 20


def check(
    data: Data,
    /,
    *,
    test: TestData = None,
    group_by_subfolder: GroupBySubfolder = False,
    json: Json = False,
) -> None:
    """Look for unreadable files, duplicates and shortcuts in data."""
    from llmm_core.cache import Cache
    from llmm_core.data.audit.check import check as check_splits

    report = run(check_splits(open_splits(data, test, group_by_subfolder), Cache()))
    if json:
        print_json(report.as_json())
    else:
        _print(report)


def _print(report: "Report") -> None:
    say(
        f"{report.images:,} readable images, {len(report.classes)} {report.splits.train.labelling}."
    )
    say()
    splits = report.counts
    rows = ([name, *(f"{c.get(name, 0):,}" for c in splits.values())] for name in report.classes)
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
            say("  --json lists them all.")
    say()
    for warning in report.warnings:
        say(f"Warning: {warning}")
    if not report.warnings:
        say("No warnings.")
