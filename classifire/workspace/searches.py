"""New images and the objects that a detector finds in them."""

from __future__ import annotations

import codecs
import csv
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from classifire.workspace.finder import Finder
from classifire.workspace.jobs import Jobs
from classifire.workspace.workspace import Workspace
from llmm_core.atomic import replacing
from llmm_core.data.dataset import Rejected
from llmm_core.data.files import find_images
from llmm_core.data.names import spreadsheet_text
from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier


class Searched(NamedTuple):
    file: Path
    #: (boxes, 6), weak ones too: the class's index, the score, x, y, width and height.
    boxes: np.ndarray
    #: Why the file cannot be read, if it cannot.
    problem: str = ""

    def above(self, threshold: float) -> np.ndarray:
        return self.boxes[self.boxes[:, 1] >= threshold]


class Searches(QObject):
    grew = Signal()
    reset = Signal()

    def __init__(self, workspace: Workspace, finder: Finder) -> None:
        super().__init__()
        self._workspace, self._finder, self.jobs = workspace, finder, Jobs()
        self.rows: list[Searched] = []
        self.paths: list[Path] = []
        self.detector: Classifier | None = None
        self.jobs.failed.connect(workspace.complain)
        self.jobs.advanced.connect(self.grew)
        workspace.opened.connect(self.clear)

    def clear(self) -> None:
        self.jobs.cancel()
        self.rows, self.paths, self.detector = [], [], None
        self.reset.emit()

    def search(self, paths: Sequence[Path]) -> None:
        """These files and folders take the place of the earlier ones."""
        if detector := self._finder.detector:
            self.rows, self.paths, self.detector = [], list(paths), detector
            work = _searching(detector, self.paths, self.rows)
            self.jobs.start("Searching", work, lambda _: self.grew.emit())
            self.reset.emit()

    def keep_up(self) -> bool:
        """Search again if another detector has come into use, and say whether it has."""
        behind = bool(self.paths) and self._finder.detector not in (None, self.detector)
        if behind:
            self.search(self.paths)
        return behind

    def save_table(self, path: Path) -> None:
        """The table of `classifire detect`, at the threshold in view."""
        if self.detector:
            work = _writing(path, list(self.rows), self.detector.classes, self._finder.threshold)
            self._workspace.exports.enqueue("Exporting", work, self._workspace.tell)


def _searching(detector: Classifier, paths: list[Path], rows: list[Searched]) -> Work[None]:
    from llmm_core.detection.findings import detect_files

    if not (files := list(find_images(paths))):
        raise InputError(f"{paths[0]}: no image files were found")
    index = detector.classes.index
    for file, found in zip(files, detect_files(detector, files), strict=True):
        if isinstance(found, Rejected):
            rows.append(Searched(file, np.zeros((0, 6)), found.reason))
        else:
            boxes = [(index(b.label), b.score, b.x, b.y, b.width, b.height) for b in found]
            rows.append(Searched(file, np.array(boxes).reshape(-1, 6)))
        yield Progress("Searching", len(rows), len(files))


def _writing(
    path: Path, rows: list[Searched], classes: Sequence[str], threshold: float
) -> Work[str]:
    from llmm_core.detection.batch import HEADER

    count = 0
    with replacing(path) as file:
        writer = csv.writer(codecs.getwriter("utf-8-sig")(file, "backslashreplace"))
        writer.writerow(HEADER)
        for done, row in enumerate(rows, 1):
            for label, score, *place in row.above(threshold).tolist():
                names = map(spreadsheet_text, (str(row.file), classes[int(label)]))
                writer.writerow([*names, f"{score:.4f}", *map(round, place)])
                count += 1
            yield Progress("Writing the table", done, len(rows))
    return f"Wrote {count:,} boxes to {path}."
