"""A model of good parts as an ONNX graph: the steps of `Scorer`, for a whole, upright picture."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from llmm_core.anomaly.finder import DefectFinder
from llmm_core.anomaly.scoring import SMOOTHING
from llmm_core.portable.graph import Value
from llmm_core.portable.resampling import blurred, sides_of
from llmm_core.task.exporting import Exporter


class DefectExporter(Exporter):
    preset = "anomaly"
    scalings = ("area", "square")

    def __init__(self, finder: DefectFinder) -> None:
        self._finder, self._scorer = finder, finder.scorer
        super().__init__(finder)

    def obstacles(self) -> Iterator[str]:
        if self._finder.pipeline.alignment:
            yield (
                "it turns each part to one angle, which ONNX has no operators for; "
                "train with task.align=false"
            )
        if self._finder.pipeline.marks:
            yield "it uses marks that were painted for all images; train without those marks"

    def metadata(self) -> dict[str, Any]:
        return {"threshold": self._finder.threshold}

    def add_outputs(self, tokens: Value) -> None:
        graph, scores = tokens.graph, self._unlikeliness(tokens)
        if known := self._scorer.known:
            likeness = (tokens @ known.weights + known.offsets).max(2)
            scores = scores.at_least(_smoothed(likeness, SMOOTHING))
        score = scores.max(0, 1).at_least(0)
        is_defect = (score > self._finder.threshold).astype(np.int64)
        graph.output("probabilities", scores.alike(np.eye(2)).take(is_defect), [2])
        graph.output("evidence", scores, ["rows", "columns"])
        graph.output("score", score, [])

    def _unlikeliness(self, tokens: Value) -> Value:
        """(rows, columns)"""
        scorer = self._scorer
        values = _smoothed(self._distances(tokens), scorer.smoothing)
        if usual := scorer.usual:
            mean, gain = (
                _at_places(each.astype("f4"), tokens) for each in (usual.mean, usual.gain)
            )
            values = ((values - mean) * gain + usual.level).at_least(0)
        return values / scorer.unit

    def _distances(self, tokens: Value) -> Value:
        """(rows, columns): `GoodMixture.nearest`."""
        good, occurring = self._scorer.good, self._scorer.occurring
        points, centres = (tokens - good.mean) @ good.whitening, tokens.alike(good.centres)
        fits = points @ centres.transpose(1, 0) - np.square(good.centres).sum(1) / 2
        if occurring is not None:
            barred = np.unpackbits(~occurring, axis=2, count=len(good.centres)).astype(bool)
            fits = fits.replaced(_at_places(barred, tokens), np.finfo(np.float32).min)
        residuals = points - centres.take(fits.then("ArgMax", axis=2, keepdims=0, dtype=np.int64))
        return (residuals * residuals).sum(2)


def _at_places(table: np.ndarray, tokens: Value) -> Value:
    """(rows, columns, …): each cell's entry in a table of `Places`."""
    entries = tokens.graph.constant(table)
    for axis, cells in enumerate(sides_of(tokens)):
        shares = (cells.indices().astype(np.float64) + 0.5) / cells.astype(np.float64)
        entries = entries.take((shares * table.shape[axis]).astype(np.int64), axis)
    return entries


def _smoothed(values: Value, cells: float) -> Value:
    """(rows, columns): `scoring.smoothed`. OpenCV's kernel reaches four spreads each way."""
    kernel = cv2.getGaussianKernel(round(8 * cells + 1) | 1, cells)
    return blurred(values.expanded(2), kernel).take(0, 2)
