"""Measuring a `DefectFinder` on labelled images, and its maps against their masks."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from llmm_core.anomaly.evaluation import BINS, DefectEvaluation, bins_of
from llmm_core.anomaly.finder import DefectFinder
from llmm_core.anomaly.findings import ScoreMap
from llmm_core.anomaly.grids import Grid
from llmm_core.anomaly.masks import with_masks
from llmm_core.anomaly.task import anomaly_of, good_among
from llmm_core.cache import Cache
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.marks.marks import Brush, grid_for
from llmm_core.progress import Progress, Work


class ImageScores(NamedTuple):
    score: float
    #: (2, BINS): how many pixels have each score, off the mask and on it.
    pixels: np.ndarray
    #: Whether the cell with the highest score touches the mask.
    on_mask: bool


def measured(scores: ScoreMap, sample: Sample) -> ImageScores:
    size, marks = grid_for(*scores.grid.size), sample.marks
    bins = bins_of(scores.pixels(size))
    if marks:
        bins[marks.mask(Brush.LOOK, *size)] += BINS
    pixels = cv2.calcHist([bins], [0], None, [2 * BINS], [0, 2 * BINS]).astype(np.int32)
    on_mask = scores.grid.shares(marks, Brush.LOOK).flat[scores.cells.argmax()] > 0
    return ImageScores(scores.score, pixels.reshape(2, BINS), bool(on_mask))


def evaluating(finder: DefectFinder, data: Dataset, cache: Cache) -> Work[DefectEvaluation]:
    def measure(grid: Grid, sample: Sample) -> Work[ImageScores]:
        return measured((yield from finder.mapping(grid)), sample)

    data = with_masks((yield from scan(data.labelled_as("classes"), cache)))
    found = list[ImageScores]()
    try:
        for result in finder.pipeline.grids(data.samples, cache, measure):
            if isinstance(result, Progress):
                yield result
            else:
                found.append(result)
                yield Progress("Inspecting images", len(found), len(data))
    finally:
        cache.trim()
    return evaluation_of(finder, data, found)


def evaluation_of(
    finder: DefectFinder, data: Dataset, found: Sequence[ImageScores]
) -> DefectEvaluation:
    good = good_among(data.classes, finder.classes[0])
    return DefectEvaluation(
        data,
        scores=np.array([each.score for each in found]),
        is_defect=np.array([sample.label not in good for sample in data.samples], bool),
        pixels=np.array([each.pixels for each in found]).reshape(-1, 2, BINS),
        on_mask=np.array([each.on_mask for each in found], bool),
        thresholds=np.full(len(found), finder.threshold),
        proof=finder.held_out.proof(anomaly_of(finder.settings)),
    )
