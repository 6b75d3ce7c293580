"""The table of a search, `file,label,score,x,y,width,height`, with a row for every box."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import tee
from pathlib import Path

import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.predictors import Prediction, Row
from llmm_core.classifier.verdict import Verdict
from llmm_core.data.dataset import Rejected
from llmm_core.data.names import spreadsheet_text
from llmm_core.detection.findings import WEAKEST, Detection, detect_files
from llmm_core.detection.photos import verdict_of

HEADER = ("file", "label", "score", "x", "y", "width", "height")


@dataclass(frozen=True)
class BoxPredictor:
    """Gives a batch the boxes that reach `threshold` or, with none, all of them."""

    detector: Classifier
    threshold: float | None
    several_rows = True

    @property
    def classes(self) -> Sequence[str]:
        return self.detector.classes

    @property
    def header(self) -> Row:
        return list(HEADER)

    def predict_files(self, files: Iterable[Path]) -> Iterator[Prediction]:
        named, searched = tee(files)
        results = detect_files(self.detector, searched, self.threshold)
        for file, found in zip(named, results, strict=True):
            if isinstance(found, Rejected):
                yield Prediction(Verdict((), f"unreadable: {found.reason}", file=file), [])
            else:
                verdict = replace(verdict_of(self.detector, found, self.threshold), file=file)
                yield Prediction(verdict, [table_row(file, box) for box in found])

    def scores(self, rows: Sequence[Row]) -> np.ndarray:
        """The strongest box's, which is the least changed by the threshold and by rounding."""
        floor = WEAKEST if self.threshold is None else self.threshold
        return np.array([max([floor, *(float(row[2]) for row in rows)])])


def table_row(file: Path, box: Detection) -> Row:
    place = (str(round(value)) for value in (box.x, box.y, box.width, box.height))
    return [spreadsheet_text(str(file)), spreadsheet_text(box.label), f"{box.score:.4f}", *place]
