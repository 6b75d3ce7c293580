"""New images and the objects that a detector finds in them."""

from __future__ import annotations

import codecs
import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from classifire.workspace.batch import Batch
from classifire.workspace.finder import Finder
from classifire.workspace.workspace import Workspace
from llmm_core.atomic import replacing
from llmm_core.data.dataset import Rejected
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


class Searches(Batch):
    FINDS_OBJECTS = True
    rows: list[Searched]

    def __init__(self, workspace: Workspace, finder: Finder) -> None:
        super().__init__(workspace)
        self._finder = finder

    def counts(self, rows: Iterable[Searched]) -> dict[str, int]:
        """The objects of each class that has any, at the threshold in view."""
        labels = [row.above(self._finder.threshold)[:, 0] for row in rows]
        counts = np.bincount(np.concatenate([[], *labels]).astype(int)).tolist()
        names = self.classifier.classes if self.classifier else ()
        return {name: count for name, count in zip(names, counts, strict=False) if count}

    def save_table(self, path: Path) -> None:
        """The table of `classifire detect`, at the threshold in view."""
        if self.classifier:
            work = _writing(path, list(self.rows), self.classifier.classes, self._finder.threshold)
            self._workspace.exports.enqueue("Exporting", work, self._workspace.tell)

    @staticmethod
    def _filling(classifier: Classifier, files: list[Path], rows: list[Searched]) -> Work[None]:
        from llmm_core.detection.findings import detect_files

        index, total = classifier.classes.index, len(rows) + len(files)
        for file, found in zip(files, detect_files(classifier, files), strict=True):
            if isinstance(found, Rejected):
                rows.append(Searched(file, np.zeros((0, 6)), found.reason))
            else:
                boxes = [(index(b.label), b.score, b.x, b.y, b.width, b.height) for b in found]
                rows.append(Searched(file, np.array(boxes).reshape(-1, 6)))
            yield Progress("Searching", len(rows), total)


def _writing(
    path: Path, rows: list[Searched], classes: Sequence[str], threshold: float
) -> Work[str]:
    from llmm_core.detection.batch import HEADER, table_row
    from llmm_core.detection.findings import Detection

    count = 0
    with replacing(path) as file:
        writer = csv.writer(codecs.getwriter("utf-8-sig")(file, "backslashreplace"))
        writer.writerow(HEADER)
        for done, row in enumerate(rows, 1):
            for label, *figures in row.above(threshold).tolist():
                writer.writerow(table_row(row.file, Detection(classes[int(label)], *figures)))
                count += 1
            yield Progress("Writing the table", done, len(rows))
    return f"Wrote {count:,} boxes to {path}."
