"""New images by their scores."""

from dataclasses import replace

import numpy as np

from classifire.workspace.tasks.listing import Listed, Listing
from llmm_core.anomaly.findings import Inspection
from llmm_core.data.images.source import Source
from llmm_core.task.prediction import Prediction


class DefectListing(Listing):
    ranking = "Highest score first"

    def packed(self, file: Source, prediction: Prediction) -> Listed:
        bare = replace(prediction, map=None) if isinstance(prediction, Inspection) else prediction
        return Listed(file, bare, np.zeros(0))

    def caption(self, row: Listed) -> tuple[str, str]:
        return row.bare.label, f"{_score(row):.2f}"

    def ink(self, label: str) -> str:
        return "against" if label == self.predictor.classes[0] else "for"

    def rank(self, row: Listed) -> float:
        return -_score(row)


def _score(row: Listed) -> float:
    return row.bare.score if isinstance(row.bare, Inspection) else 0
