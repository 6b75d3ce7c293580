"""The table of a batch that may have videos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from llmm_core.data.frames import VideoFrame, time_text
from llmm_core.task.prediction import Prediction, PredictionTable, Row


@dataclass(frozen=True)
class TimedTable(PredictionTable):
    """Any task's table with one more column: a frame's time in seconds. `file` names its video."""

    plain: PredictionTable

    @classmethod
    def of(cls, plain: PredictionTable) -> "TimedTable":
        return cls(plain.classes, plain)

    @property
    def several_rows(self) -> bool:  # type: ignore[override]
        return self.plain.several_rows

    @property
    def header(self) -> Row:
        return [*self.plain.header, "time"]

    def rows(self, prediction: Prediction) -> list[Row]:
        time = ""
        if isinstance(frame := prediction.file, VideoFrame):
            prediction, time = replace(prediction, file=frame.video), time_text(frame.seconds)
        return [[*row, time] for row in self.plain.rows(prediction)]

    def scores(self, rows: Sequence[Row]) -> np.ndarray | None:
        return self.plain.scores([row[:-1] for row in rows])
