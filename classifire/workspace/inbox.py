"""New images and their verdicts. A verdict becomes a label only when the user accepts it."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import platformdirs
from PySide6.QtCore import QObject, Signal

from classifire.workspace.catalogue import Catalogue
from classifire.workspace.jobs import Jobs
from classifire.workspace.workspace import Workspace
from llmm_core.atomic import replacing
from llmm_core.cache import content_digest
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


class Inbox(QObject):
    #: Rows were added.
    grew = Signal()
    #: The rows are others, or their statuses may be.
    reset = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.jobs = workspace, Jobs()
        self.rows: list[Judged] = []
        self.paths: list[Path] = []
        self._below = workspace.unsure_below
        self.classifier: Classifier | None = None
        self.jobs.failed.connect(workspace.complain)
        self.jobs.advanced.connect(self.grew)
        workspace.opened.connect(self.clear)
        workspace.settings_changed.connect(self._follow_threshold)

    def clear(self) -> None:
        self.jobs.cancel()
        self.rows, self.paths, self.classifier = [], [], None
        self.reset.emit()

    def classify(self, paths: Sequence[Path]) -> None:
        """These files and folders take the place of the earlier ones."""
        result = self._workspace.result
        if result is None:
            self._workspace.complain("Train or open a model first: then it can classify images.")
            return
        self.rows, self.paths, self.classifier = [], list(paths), result.classifier
        work = _judging(result.classifier, self.paths, self.rows)
        self.jobs.start("Classifying", work, lambda _: self.grew.emit())
        self.reset.emit()

    def keep_up(self) -> bool:
        """Classify again if another model has come into use, and say whether it has."""
        result = self._workspace.result
        behind = bool(self.paths and result and result.classifier is not self.classifier)
        if behind:
            self.classify(self.paths)
        return behind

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
    def keep_pasted(png: bytes) -> Path:
        """A pasted picture gets a file, so that it can become a training image."""
        folder = platformdirs.user_data_path("classifire", appauthor=False) / "pasted"
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(path := folder / f"pasted-{content_digest(png)[:8]}.png") as file:
            file.write(png)
        return path

    def verdict(self, row: Judged) -> Verdict:
        assert self.classifier is not None
        return _verdict(row, self.classifier, self._workspace.unsure_below)

    def accept(self, rows: Sequence[Judged], label: str | None = None) -> None:
        """Add these images to the training data, with their verdicts or as `label`."""
        workspace, classifier = self._workspace, self.classifier
        samples = tuple(
            Sample(row.file.absolute(), (label,) if label else self.verdict(row).labels)
            for row in rows
            if row.scores is not None
        )

        def add(found: Dataset) -> None:
            if self.classifier is None:  # Another project has been opened since.
                return
            old = workspace.catalogue
            new = old.added(found.samples) if old else Catalogue(Splits(found))
            workspace.edit("accept verdicts", catalogue=new)
            workspace.tell(
                f"Added {len(found):,} to the labelled images. Train to learn from them."
            )

        if samples and classifier:
            data = Dataset(samples, classifier.classes, classifier.task)
            workspace.exports.enqueue("Adding images", survey(data, workspace.cache), add)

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


def _judging(classifier: Classifier, paths: list[Path], rows: list[Judged]) -> Work[None]:
    from llmm_core.classifier.batch import Classified, classify_batch

    for progress in classify_batch(classifier, paths):
        if isinstance(progress, Classified) and (verdict := progress.verdict).file:
            scores = np.array(list(verdict.scores.values())) if verdict.readable else None
            rows.append(Judged(verdict.file, scores, verdict.strangeness, verdict.status))
        yield progress


def _verdict(row: Judged, classifier: Classifier, unsure_below: float) -> Verdict:
    if row.scores is None:
        return Verdict((), row.status, file=row.file)
    classes, task = classifier.classes, classifier.task
    verdict = Verdict.of(row.scores, classes, task, unsure_below, row.strangeness)
    return replace(verdict, file=row.file)
