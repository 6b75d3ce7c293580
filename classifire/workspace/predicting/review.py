"""The user's word on the predictions. A verdict becomes a label only when the user accepts it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from classifire.workspace.predicting.export import Decider, Decision, sorting_copies, writing_table
from classifire.workspace.predicting.predictions import Predictions
from classifire.workspace.project.answers import Answers
from classifire.workspace.project.flags import as_named_now, is_right
from classifire.workspace.project.project import Project
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.tasks.listing import Listed, Listing
from llmm_core.batches.timed_table import TimedTable
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.frames import VideoFrame, group_of
from llmm_core.progress import Work


class Status(StrEnum):
    """The first word of a status."""

    OK = "ok"
    UNSURE = "unsure"
    UNFAMILIAR = "unfamiliar"
    UNREADABLE = "unreadable"


class Review:
    def __init__(self, workspace: Workspace, predictions: Predictions, answers: Answers) -> None:
        self._workspace, self._predictions, self._answers = workspace, predictions, answers

    def status(self, row: Listed) -> str:
        """The model's, at the threshold for unsure as it is now."""
        return _status(row, self._workspace.unsure_below)

    def pile(self, row: Listed) -> Status:
        if not row.bare.readable:
            return Status.UNREADABLE
        return Status.OK if self._as_reviewed(row) else Status(self.status(row))

    def given(self, row: Listed) -> tuple[str, ...] | None:
        """The labels that the user has given or accepted, if any."""
        sample = self._as_reviewed(row)
        return sample.labels if sample else None

    def decision(self, row: Listed) -> Decision:
        """With the bare verdict."""
        if (sample := self._as_reviewed(row)) is None:
            return Decision(row.bare)
        agrees = is_right(self._workspace, row.bare.labels, sample)
        return Decision(row.bare, Decider.ACCEPTED if agrees else Decider.CORRECTED, sample.labels)

    def accept(self, rows: Sequence[Listed], label: str | None = None) -> None:
        """Add these images to the training data, with their verdicts or as `label`.

        A verdict never replaces a label: on test images the model would mark its own work.
        """
        workspace, listing = self._workspace, self._predictions.listing
        known = workspace.catalogue.by_file if workspace.catalogue and not label else {}
        readable = [row for row in rows if row.bare.readable]

        def labels(row: Listed) -> tuple[str, ...]:
            return (label,) if label else as_named_now(workspace, row.bare.labels)

        samples = tuple(
            Sample(row.file, labels(row), group=group_of(row.file))
            for row in readable
            if row.file not in known
        )
        kept = len(readable) - len(samples)

        def reviewed(project: Project, found: Dataset) -> dict[str, Any]:
            return {"reviewed": project.reviewed.union(found.sources)}

        if samples and listing:
            data = Dataset(samples, listing.predictor.classes, listing.labelling)
            self._answers.give(
                "accept verdicts" if label is None else "label images", data, reviewed
            )
            if kept:
                workspace.tell(f"{kept:,} of these images had a label already, which was kept.")
        elif kept:
            workspace.tell(
                "Images that have a label keep it. To change it, press a class's number."
            )

    def save_table(self, path: Path) -> None:
        if listing := self._predictions.listing:
            decisions, count = self._decisions(listing), len(self._predictions.rows)
            timed = any(isinstance(row.file, VideoFrame) for row in self._predictions.rows)
            table = TimedTable.of(listing.table()) if timed else listing.table()
            self._export(writing_table(path, decisions, count, table, listing.reviewable))

    def sort_into(self, folder: Path) -> None:
        if listing := self._predictions.listing:
            rows = self._predictions.rows
            given = sorted({name for row in rows for name in self.decision(row).labels})
            classes = list(dict.fromkeys([*listing.predictor.classes, *given]))
            files = [row.file for row in rows]
            self._export(sorting_copies(folder, self._decisions(listing), files, classes))

    def _as_reviewed(self, row: Listed) -> Sample | None:
        """The image as it is labelled now, if the user has reviewed it here or sorted it."""
        project, listing = self._workspace.project, self._predictions.listing
        answered = row.file in project.reviewed or row.file in project.pile.files
        if not (answered and listing and listing.reviewable):
            return None
        entry = project.catalogue.by_file.get(row.file) if project.catalogue else None
        return entry.sample if entry and row.bare.readable else None

    def _decisions(self, listing: Listing) -> Iterator[Decision]:
        """Of the list as it is now, unpacked only as another thread asks for them."""
        below = self._workspace.unsure_below
        decided = [(row, self.decision(row)) for row in self._predictions.rows]
        return (
            decision._replace(verdict=replace(listing.unpacked(row), status=_status(row, below)))
            for row, decision in decided
        )

    def _export(self, work: Work[str]) -> None:
        self._workspace.exports.enqueue("Exporting", work, self._workspace.tell)


def _status(row: Listed, unsure_below: float) -> str:
    if row.bare.status in (Status.OK, Status.UNSURE) and row.bare.confidence:
        return Status.UNSURE if row.bare.confidence < unsure_below else Status.OK
    return row.bare.status
