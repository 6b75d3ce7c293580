"""The rows of `suggest` and `suspects`, and their CSV files."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from llmm_core.data.images.source import Source
from llmm_core.data.writers.table import file_cell, name_cell, write_lines
from llmm_core.labelling.asking import next_questions
from llmm_core.labelling.suggestions import Suggestions

_ASKED = 50


class SuggestedRow(NamedTuple):
    file: Source
    #: None while fewer than two classes have an answer, and for a file that cannot be read.
    label: str | None
    source: Literal["given", "model"]
    confidence: float | None
    #: Its rank among the images to label next, from 1.
    ask: int | None


class SuspectRow(NamedTuple):
    file: Source
    label: str
    suggested: str
    #: The probability that the label is wrong.
    score: float


def suggested_rows(suggestions: Suggestions, checks: Collection[str] = ()) -> list[SuggestedRow]:
    """One for each row of the pile."""
    asks = next_questions(suggestions, _ASKED, checks)
    rank, classes, rows = {ask.row: at for at, ask in enumerate(asks, 1)}, suggestions.classes, []
    for row, sample in enumerate(suggestions.pile.samples):
        if (given := suggestions.given[row]) >= 0:
            rows.append(SuggestedRow(sample.source, classes[given], "given", 1.0, None))
        elif len(classes) < 2:
            rows.append(SuggestedRow(sample.source, None, "model", None, rank.get(row)))
        else:
            label, confidence = classes[suggestions.suggested[row]], suggestions.confidence[row]
            rows.append(
                SuggestedRow(sample.source, label, "model", float(confidence), rank.get(row))
            )
    return rows


def write_suggestions(path: Path, suggestions: Suggestions, checks: Collection[str] = ()) -> None:
    write_rows(path, SuggestedRow._fields, suggested_rows(suggestions, checks))


def write_rows(
    path: Path, header: Iterable[str], rows: Iterable[SuggestedRow | SuspectRow]
) -> None:
    def cell(value: object) -> str:
        if isinstance(value, Path):
            return file_cell(value, path)
        if isinstance(value, float):
            return f"{value:.4f}"
        return "" if value is None else name_cell(str(value))

    write_lines(path, [list(header), *([*map(cell, row)] for row in rows)])
