"""New images by the objects that are found in them, at the threshold in view."""

from collections.abc import Sequence

import numpy as np

from classifire.views.detection.finder import Finder
from classifire.workspace.tasks.listing import Listed, Listing
from llmm_core.data.images.source import Source
from llmm_core.detection.batch import BoxFinder, BoxTable
from llmm_core.detection.detector import ObjectDetector
from llmm_core.detection.findings import Detection
from llmm_core.detection.photos import Found
from llmm_core.task.prediction import Prediction


class BoxListing(Listing):
    """A row's numbers are (boxes, 6), weak ones too: the class, the score, and the place."""

    noun = "boxes"
    reviewable = False
    ranking = "Most objects first"

    def __init__(self, detector: ObjectDetector, finder: Finder) -> None:
        super().__init__(BoxFinder.like(detector))
        self._classes, self._finder = detector.classes, finder

    def table(self) -> BoxTable:
        return BoxTable(self._classes, self._finder.threshold)

    def packed(self, file: Source, prediction: Prediction) -> Listed:
        found = prediction.boxes if isinstance(prediction, Found) else ()
        boxes = [
            (self._classes.index(b.label), b.score, b.x, b.y, b.width, b.height) for b in found
        ]
        bare = Found((), "ok" if prediction.readable else prediction.status, file=file)
        return Listed(file, bare, np.array(boxes).reshape(-1, 6))

    def unpacked(self, row: Listed) -> Found:
        boxes = (Detection(self._classes[int(at)], *rest) for at, *rest in row.numbers.tolist())
        return Found((), row.bare.status, file=row.file, boxes=tuple(boxes))

    def answer(self, row: Listed) -> str:
        found = sorted(set(self._labels([row]).tolist()))
        return ", ".join(self._classes[at] for at in found) or "(no objects)"

    def caption(self, row: Listed) -> tuple[str, str]:
        return ", ".join(self.totals([row])), ""

    def rank(self, row: Listed) -> float:
        return -len(self._labels([row]))

    def totals(self, rows: Sequence[Listed]) -> list[str]:
        return self._counts(rows) or ["no objects"]

    def _labels(self, rows: Sequence[Listed]) -> np.ndarray:
        boxes = np.concatenate([np.zeros((0, 6)), *(row.numbers for row in rows)])
        return boxes[boxes[:, 1] >= self._finder.threshold, 0].astype(int)

    def _counts(self, rows: Sequence[Listed]) -> list[str]:
        counts = np.bincount(self._labels(rows)).tolist()
        return [f"{n:,} × {name}" for name, n in zip(self._classes, counts, strict=False) if n]
