"""The table of a search, `file,label,score,x,y,width,height`, with a row for every box."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from llmm_core.data.images.source import Contents
from llmm_core.data.names import spreadsheet_text
from llmm_core.detection.detector import ObjectDetector
from llmm_core.detection.findings import WEAKEST, open_pyramid, searching_pyramid
from llmm_core.detection.photos import Found, found_in
from llmm_core.detection.sliding.search import Search
from llmm_core.progress import Work
from llmm_core.task.prediction import Prediction, PredictionTable, Row


@dataclass(frozen=True)
class BoxTable(PredictionTable):
    """Has the boxes that reach `threshold` or, with none, all of them."""

    threshold: float | None
    several_rows = True

    @property
    def header(self) -> Row:
        return ["file", "label", "score", "x", "y", "width", "height"]

    def rows(self, prediction: Prediction) -> list[Row]:
        rows = []
        for box in prediction.boxes if isinstance(prediction, Found) else ():
            if self.threshold is None or box.score >= self.threshold:
                names = map(spreadsheet_text, (str(prediction.file), box.label))
                place = (str(round(value)) for value in (box.x, box.y, box.width, box.height))
                rows.append([*names, f"{box.score:.4f}", *place])
        return rows

    def scores(self, rows: Sequence[Row]) -> np.ndarray:
        """The strongest box's, which is the least changed by the threshold and by rounding."""
        floor = WEAKEST if self.threshold is None else self.threshold
        return np.array([max([floor, *(float(row[2]) for row in rows)])])


@dataclass(frozen=True, eq=False)
class BoxFinder(ObjectDetector):
    """A detector that searches every image, even a crop, and fills the table of boxes."""

    #: The score from which a box is listed. With none, the weak ones are too.
    listed_from: float | None = None

    @classmethod
    def like(cls, detector: ObjectDetector, listed_from: float | None = None) -> "BoxFinder":
        return cls(detector.classes, detector.settings, detector.windows, listed_from)

    @property
    def table(self) -> BoxTable:
        return BoxTable(self.classes, self.listed_from)

    def judging(self, contents: Contents) -> Work[Prediction]:
        pyramid = open_pyramid(self._search, contents)
        findings = yield from searching_pyramid(self._search, pyramid, self.listed_from)
        return found_in(self.windows, findings, self.listed_from)

    @cached_property
    def _search(self) -> Search:
        return Search(self.windows)
