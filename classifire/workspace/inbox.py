"""New images and their verdicts. A verdict becomes a label only when the user accepts it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import Signal

from classifire.workspace.batch import Batch
from classifire.workspace.catalogue import Catalogue
from classifire.workspace.marks import as_named_now, is_right
from classifire.workspace.verdict_export import Decision, Source, sorting_copies, writing_table
from classifire.workspace.workspace import Workspace
from llmm_core.classifier.verdict import Verdict, confidence
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Dataset, Sample, Splits
from llmm_core.progress import Progress, Work

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier


class Judged(NamedTuple):
    """A verdict in a fraction of its memory, and free of the threshold for unsure."""

    file: Path
    #: With none, `status` says why the file cannot be read.
    scores: np.ndarray | None
    novelty: float
    status: str


class Inbox(Batch):
    #: The labels that the user gave may be others.
    reviewed = Signal()

    FINDS_OBJECTS = False
    rows: list[Judged]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._below = workspace.unsure_below
        #: Tells a job of one project from those of the next.
        self._opening = object()
        workspace.opened.connect(lambda: setattr(self, "_opening", object()))
        workspace.settings_changed.connect(self._follow_threshold)
        workspace.data_changed.connect(self.reviewed)

    def piles(self, rows: Sequence[Judged]) -> list[str]:
        """The first word of each one's final status, many times faster than their verdicts."""
        scores = [row.scores for row in rows if row.scores is not None]
        labelling = self.classifier.labelling if self.classifier else "classes"
        sure = iter(confidence(np.array(scores), labelling) >= self._below if scores else ())
        piles = [
            "unreadable" if r.scores is None else "ok" if next(sure) else "unsure" for r in rows
        ]
        for at, row in enumerate(rows):
            if self._as_reviewed(row):
                piles[at] = "ok"
            elif row.novelty > 1:
                piles[at] = "unfamiliar"
        return piles

    def _follow_threshold(self) -> None:
        if self._below != self._workspace.unsure_below:
            self._below = self._workspace.unsure_below
            self.reset.emit()

    @staticmethod
    def _filling(classifier: Classifier, files: list[Path], rows: list[Judged]) -> Work[None]:
        total = len(rows) + len(files)
        for file, verdict in zip(files, classifier.predict_files(files), strict=True):
            scores = np.array(list(verdict.scores.values())) if verdict.readable else None
            rows.append(Judged(file, scores, verdict.novelty, verdict.status))
            yield Progress("Classifying", len(rows), total)

    def verdict(self, row: Judged) -> Verdict:
        assert self.classifier is not None
        return _verdict(row, self.classifier, self._workspace.unsure_below)

    def decision(self, row: Judged) -> Decision:
        verdict, sample = self.verdict(row), self._as_reviewed(row)
        if sample is None:
            return Decision(verdict)
        agrees = is_right(self._workspace, verdict.labels, sample)
        return Decision(verdict, Source.ACCEPTED if agrees else Source.CORRECTED, sample.labels)

    def _as_reviewed(self, row: Judged) -> Sample | None:
        """The image as it is labelled now, if the user has accepted or corrected its verdict."""
        project = self._workspace.project
        if row.scores is None or row.file not in project.reviewed or project.catalogue is None:
            return None
        entry = project.catalogue.by_file.get(row.file)
        return entry.sample if entry else None

    def accept(self, rows: Sequence[Judged], label: str | None = None) -> None:
        """Add these images to the training data, with their verdicts or as `label`.

        A verdict never replaces a label: on test images the model would mark its own work.
        """
        workspace, classifier, opening = self._workspace, self.classifier, self._opening
        known = workspace.catalogue.by_file if workspace.catalogue and not label else {}
        readable = [row for row in rows if row.scores is not None]

        def labels(row: Judged) -> tuple[str, ...]:
            return (label,) if label else as_named_now(workspace, self.verdict(row).labels)

        samples = tuple(Sample(row.file, labels(row)) for row in readable if row.file not in known)
        kept = len(readable) - len(samples)

        def add(found: Dataset) -> None:
            if opening is not self._opening:
                return
            old = workspace.catalogue
            new = old.added(found.samples) if old else Catalogue(Splits(found))
            reviewed = workspace.project.reviewed.union(found.files)
            workspace.edit("accept verdicts", catalogue=new, reviewed=reviewed)
            workspace.tell(
                f"Added {len(found):,} to the labelled images. Train to learn from them."
                + f" The other {kept:,} had a label, which stays." * bool(kept)
            )

        if samples and classifier:
            data = Dataset(samples, classifier.classes, classifier.labelling)
            workspace.exports.enqueue("Adding images", scan(data, workspace.cache), add)
        elif kept:
            workspace.tell("Images that have a label keep it. Right-click to give them another.")

    def save_table(self, path: Path) -> None:
        if self.classifier:
            decisions = self._decisions(self.classifier, self._reviews())
            self._export(writing_table(path, decisions, len(self.rows), self.classifier.classes))

    def sort_into(self, folder: Path) -> None:
        if self.classifier:
            reviews = self._reviews()
            given = sorted({name for decision in reviews.values() for name in decision.labels})
            classes = list(dict.fromkeys([*self.classifier.classes, *given]))
            files = [row.file for row in self.rows]
            decisions = self._decisions(self.classifier, reviews)
            self._export(sorting_copies(folder, decisions, files, classes))

    def _reviews(self) -> dict[Path, Decision]:
        return {row.file: self.decision(row) for row in self.rows if self._as_reviewed(row)}

    def _decisions(
        self, classifier: Classifier, reviews: dict[Path, Decision]
    ) -> Iterator[Decision]:
        """Of the list as it is now, worked out only as another thread asks for them."""
        rows, below = list(self.rows), self._workspace.unsure_below
        return (reviews.get(r.file) or Decision(_verdict(r, classifier, below)) for r in rows)

    def _export(self, work: Work[str]) -> None:
        self._workspace.exports.enqueue("Exporting", work, self._workspace.tell)


def _verdict(row: Judged, classifier: Classifier, unsure_below: float) -> Verdict:
    if row.scores is None:
        return Verdict((), row.status, file=row.file)
    classes, labelling = classifier.classes, classifier.labelling
    verdict = Verdict.of(row.scores, classes, labelling, unsure_below, row.novelty)
    return replace(verdict, file=row.file)
