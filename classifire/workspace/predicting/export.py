"""The table and the sorted copies of new images, in which the user has the last word."""

import codecs
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from classifire.workspace.project.own_files import Pasted, as_file
from llmm_core.atomic import replacing
from llmm_core.batches.writing import as_bytes
from llmm_core.data.images.source import Source
from llmm_core.data.names import spreadsheet_text
from llmm_core.progress import Progress, Work
from llmm_core.task.prediction import Prediction, PredictionTable
from llmm_core.wording import counted


class Decider(StrEnum):
    """Who has decided an image's label."""

    MODEL = "model"
    ACCEPTED = "accepted"
    CORRECTED = "corrected"


class Decision(NamedTuple):
    """The model's verdict and, if the user has reviewed it, the labels that hold."""

    verdict: Prediction
    decider: Decider = Decider.MODEL
    labels: tuple[str, ...] = ()

    @property
    def final(self) -> Prediction:
        """As it is exported."""
        file = self.verdict.file
        verdict = replace(self.verdict, file=as_file(file) if isinstance(file, Pasted) else file)
        if self.decider is Decider.MODEL:
            return verdict
        return replace(verdict, labels=self.labels, status="ok")


def writing_table(
    path: Path, decisions: Iterable[Decision], count: int, table: PredictionTable, reviewable: bool
) -> Work[str]:
    """The table of the command line. If it is `reviewable`, two more columns say who decided."""
    written = 0
    with replacing(path) as file:
        header = table.header + ["source", "model_label"] * reviewable
        file.write(codecs.BOM_UTF8 + as_bytes([header]))
        for done, decision in enumerate(decisions, 1):
            review = [decision.decider, spreadsheet_text(decision.verdict.label)] * reviewable
            rows = [row + review for row in table.rows(decision.final)]
            file.write(as_bytes(rows))
            written += len(rows)
            yield Progress("Writing the table", done, count)
    return f"Wrote {counted(written, 'row')} to {path}."


def sorting_copies(
    folder: Path, decisions: Iterable[Decision], files: Sequence[Source], classes: Sequence[str]
) -> Work[str]:
    from llmm_core.batches.sorted_folders import SortedFolders

    folders = dict.fromkeys(file.parent for file in files if isinstance(file, Path))
    copies = SortedFolders(folder, classes, list(folders))
    copies.begin()
    for done, decision in enumerate(decisions, 1):
        copies.add(decision.final)
        yield Progress("Copying", done, len(files))
    return f"Sorted copies into {folder}. The originals are where they were."
