"""New images and their verdicts. A verdict becomes a label only when the user accepts it."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from classifire.workspace.batch import Batch
from classifire.workspace.catalogue import Catalogue
from classifire.workspace.marks import as_named_now
from classifire.workspace.workspace import Workspace
from llmm_core.atomic import replacing
from llmm_core.classifier.verdict import Verdict, confidence
from llmm_core.data.dataset import Dataset, Sample, Splits
from llmm_core.data.survey import survey
from llmm_core.progress import Progress, Work

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier


class Judged(NamedTuple):
    """A verdict in a fraction of its memory, and free of the threshold for unsure."""

    file: Path
    #: With none, `status` says why the file cannot be read.
    scores: np.ndarray | None
    strangeness: float
    status: str


class Inbox(Batch):
    FINDS_OBJECTS = False
    rows: list[Judged]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._below = workspace.unsure_below
        workspace.settings_changed.connect(self._follow_threshold)

    def piles(self, rows: Sequence[Judged]) -> list[str]:
        """The first word of each one's status, many times faster than their verdicts."""
        scores = [row.scores for row in rows if row.scores is not None]
        task = self.classifier.task if self.classifier else "classes"
        sure = iter(confidence(np.array(scores), task) >= self._below if scores else ())
        piles = [
            "unreadable" if r.scores is None else "ok" if next(sure) else "unsure" for r in rows
        ]
        return ["unfamiliar" if r.strangeness > 1 else p for r, p in zip(rows, piles, strict=True)]

    def _follow_threshold(self) -> None:
        if self._below != self._workspace.unsure_below:
            self._below = self._workspace.unsure_below
            self.reset.emit()

    @staticmethod
    def _filling(classifier: Classifier, paths: list[Path], rows: list[Judged]) -> Work[None]:
        from llmm_core.classifier.batch import Classified, classify_batch

        for progress in classify_batch(classifier, paths):
            if isinstance(progress, Classified) and (verdict := progress.verdict).file:
                scores = np.array(list(verdict.scores.values())) if verdict.readable else None
                rows.append(Judged(verdict.file, scores, verdict.strangeness, verdict.status))
            yield progress

    def verdict(self, row: Judged) -> Verdict:
        assert self.classifier is not None
        return _verdict(row, self.classifier, self._workspace.unsure_below)

    def accept(self, rows: Sequence[Judged], label: str | None = None) -> None:
        """Add these images to the training data, with their verdicts or as `label`.

        A verdict never replaces a label: on test images the model would mark its own work.
        """
        workspace, classifier = self._workspace, self.classifier
        known = workspace.catalogue.by_file if workspace.catalogue and not label else {}
        readable = [row for row in rows if row.scores is not None]
        samples = tuple(
            Sample(file, (label,) if label else as_named_now(workspace, self.verdict(row).labels))
            for row in readable
            if (file := row.file.absolute()) not in known
        )
        kept = len(readable) - len(samples)

        def add(found: Dataset) -> None:
            if self.classifier is None:  # Another project has been opened since.
                return
            old = workspace.catalogue
            new = old.added(found.samples) if old else Catalogue(Splits(found))
            workspace.edit("accept verdicts", catalogue=new)
            workspace.tell(
                f"Added {len(found):,} to the labelled images. Train to learn from them."
                + f" The other {kept:,} had a label, which stays." * bool(kept)
            )

        if samples and classifier:
            data = Dataset(samples, classifier.classes, classifier.task)
            workspace.exports.enqueue("Adding images", survey(data, workspace.cache), add)
        elif kept:
            workspace.tell("Images that have a label keep it. Right-click to give them another.")

    def save_table(self, path: Path) -> None:
        def work(classifier: Classifier, rows: list[Judged], below: float) -> Work[str]:
            from llmm_core.classifier.batch_table import RowWriter

            with replacing(path) as file:
                text = io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="")
                writer = RowWriter(text, classifier.classes)
                for done, row in enumerate(rows, 1):
                    writer.write(_verdict(row, classifier, below))
                    yield Progress("Writing the table", done, len(rows))
                text.detach()
            return f"Wrote {len(rows):,} rows to {path}."

        self._export(work)

    def sort_into(self, folder: Path) -> None:
        sources = self.paths

        def work(classifier: Classifier, rows: list[Judged], below: float) -> Work[str]:
            from llmm_core.classifier.piles import Piles

            piles = Piles(folder, classifier.classes, sources)
            piles.begin()
            for done, row in enumerate(rows, 1):
                piles.add(_verdict(row, classifier, below))
                yield Progress("Copying", done, len(rows))
            return f"Sorted copies into {folder}. The originals are where they were."

        self._export(work)

    def _export(self, work: Callable[[Classifier, list[Judged], float], Work[str]]) -> None:
        if self.classifier:
            job = work(self.classifier, list(self.rows), self._workspace.unsure_below)
            self._workspace.exports.enqueue("Exporting", job, self._workspace.tell)


def _verdict(row: Judged, classifier: Classifier, unsure_below: float) -> Verdict:
    if row.scores is None:
        return Verdict((), row.status, file=row.file)
    classes, task = classifier.classes, classifier.task
    verdict = Verdict.of(row.scores, classes, task, unsure_below, row.strangeness)
    return replace(verdict, file=row.file)
