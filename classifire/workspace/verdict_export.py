"""The table and the sorted copies of new images, in which the user has the last word."""

import codecs
import csv
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from llmm_core.atomic import replacing
from llmm_core.classifier.verdict import Verdict
from llmm_core.data.names import spreadsheet_text
from llmm_core.progress import Progress, Work


class Source(StrEnum):
    """Who has decided an image's label."""

    MODEL = "model"
    ACCEPTED = "accepted"
    CORRECTED = "corrected"


class Decision(NamedTuple):
    """The model's verdict and, if the user has reviewed it, the labels that hold."""

    verdict: Verdict
    source: Source = Source.MODEL
    labels: tuple[str, ...] = ()

    @property
    def final(self) -> Verdict:
        if self.source is Source.MODEL:
            return self.verdict
        return replace(self.verdict, labels=self.labels, status="ok")


def writing_table(
    path: Path, decisions: Iterable[Decision], count: int, classes: Sequence[str]
) -> Work[str]:
    """The table of `classifire predict`, with two more columns at its end."""
    from llmm_core.batches.writing import header, table_row

    with replacing(path) as file:
        writer = csv.writer(codecs.getwriter("utf-8-sig")(file, "backslashreplace"))
        writer.writerow([*header(classes), "source", "model_label"])
        for done, decision in enumerate(decisions, 1):
            said = spreadsheet_text(decision.verdict.label)
            writer.writerow([*table_row(decision.final, classes), decision.source, said])
            yield Progress("Writing the table", done, count)
    return f"Wrote {count:,} rows to {path}."


def sorting_copies(
    folder: Path, decisions: Iterable[Decision], files: Sequence[Path], classes: Sequence[str]
) -> Work[str]:
    from llmm_core.batches.piles import Piles

    piles = Piles(folder, classes, list(dict.fromkeys(file.parent for file in files)))
    piles.begin()
    for done, decision in enumerate(decisions, 1):
        piles.add(decision.final)
        yield Progress("Copying", done, len(files))
    return f"Sorted copies into {folder}. The originals are where they were."
