"""Measures, as people and as programs read them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from classifire.cli.console import print_table, say

if TYPE_CHECKING:
    from llmm_core.data.dataset import Rejected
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


def rejected_json(rejected: Iterable["Rejected"]) -> list[dict[str, str]]:
    return [{"file": str(entry.file), "reason": entry.reason} for entry in rejected]
