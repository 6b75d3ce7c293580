"""What is found in one image: its map of scores, and the outline and area of each defect."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from llmm_core.anomaly import frames
from llmm_core.anomaly.grids import Grid
from llmm_core.data.marks.marks import grid_for
from llmm_core.data.names import spreadsheet_text
from llmm_core.task.layers import Heat, Layer, Outline
from llmm_core.task.prediction import UNREADABLE, Prediction, PredictionTable, Row

#: Outlines are traced on so many points a cell, or fewer in a picture of very many cells.
#: Both are odd, so that one point is the cell's centre.
_FINE, _COARSE, _VERY_MANY = 7, 3, 100_000
#: The colour begins at this share of the threshold, or at the score of a usual good image.
_WARM_FROM = 0.85


class Defect(NamedTuple):
    """In pixels of the upright original."""

    score: float
    area: float
    #: (points, 2): x and y.
    outline: np.ndarray

    @property
    def box(self) -> tuple[float, float, float, float]:
        """x, y, width and height."""
        (left, top), (right, bottom) = self.outline.min(0).tolist(), self.outline.max(0).tolist()
        return left, top, right - left, bottom - top


class ScoreMap(NamedTuple):
    grid: Grid
    #: The score of each watched cell.
    scores: np.ndarray

    @property
    def score(self) -> float:
        return float(self.scores.max(initial=0))

    @property
    def cells(self) -> np.ndarray:
        """(rows, columns)"""
        return self.grid.laid_out(self.scores)

    @property
    def peak(self) -> tuple[float, float]:
        """The strongest place, in pixels of the original."""
        cells = self.cells
        row, column = np.unravel_index(cells.argmax(), cells.shape)
        x, y = self._in_original(np.array([[column, row]]), cells.shape)[0].tolist()
        return x, y

    def pixels(self, size: tuple[int, int] | None = None) -> np.ndarray:
        """(height, width) over the whole picture: by default its own size, up to 1,024 pixels."""
        return frames.pasted(self.cells, self.grid.frame, size or grid_for(*self.grid.size))

    def heat(self, threshold: float) -> Heat:
        """It begins at the same score in every image, so a good one stays clear."""
        clear = min(_WARM_FROM * threshold, 1)
        return Heat(
            np.maximum(self.pixels() - clear, 0), max(2 * threshold - clear, self.score) - clear
        )

    def defects(self, threshold: float) -> tuple[Defect, ...]:
        """The regions above the threshold, the strongest first.

        The score of a strong defect spills over its edge, so it is outlined at half its height.
        """
        if self.score <= threshold:
            return ()
        zoom = _FINE if self.grid.watched.size < _VERY_MANY else _COARSE
        fine = cv2.resize(self.cells, None, None, zoom, zoom)
        count, regions = cv2.connectedComponents((fine > threshold).astype(np.uint8))
        peaks, regions = np.zeros(count, np.float32), np.asarray(regions, np.int32)
        np.maximum.at(peaks, regions[regions > 0], fine[regions > 0])
        usual = min(float(np.median(self.scores)), threshold)
        inside = (regions > 0) & (fine >= ((peaks + usual) / 2)[regions])
        _, spots, boxes, _ = cv2.connectedComponentsWithStats(inside.astype(np.uint8))
        area = abs(np.linalg.det(self.grid.frame[:, :2])) * self.grid.size.prod() / fine.size
        found = []
        for region, (left, top, width, height, points) in enumerate(boxes.tolist()[1:], 1):
            place = np.s_[top : top + height, left : left + width]
            own = spots[place] == region
            outline = self._in_original(_edge(own) + np.array([left, top]), fine.shape)
            found.append(Defect(float(fine[place][own].max()), float(points * area), outline))
        return tuple(sorted(found, key=lambda each: -each.score))

    def _in_original(self, points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Of the (points, 2) columns and rows of an array that is stretched over the view."""
        shares = frames.mapped(self.grid.frame, (points + 0.5) / shape[::-1])
        return shares.clip(0, 1) * self.grid.size


def _edge(region: np.ndarray) -> np.ndarray:
    """(points, 2) around a connected region. It runs outside, so that one point has an area."""
    doubled = cv2.dilate(
        np.pad(region.repeat(2, 0).repeat(2, 1), 1).astype(np.uint8), np.ones((2, 2))
    )
    edges, _ = cv2.findContours(doubled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return edges[0][:, 0] / 2 - 1


@dataclass(frozen=True)
class Inspection(Prediction):
    """What a `DefectFinder` says of an image. It is a defect if its score passes the threshold."""

    #: A usual good part scores 1.
    score: float = 0.0
    threshold: float = 0.0
    defects: tuple[Defect, ...] = field(default=(), repr=False, compare=False)
    map: ScoreMap | None = field(default=None, repr=False, compare=False)

    @property
    def area(self) -> float:
        """Of all defects, in pixels of the original."""
        return sum(each.area for each in self.defects)

    def drawn(self) -> list[Layer]:
        assert self.map is not None
        boxes = [Outline.of(each.box, self.map.grid.size) for each in self.defects]
        return [self.map.heat(self.threshold), *boxes]


@dataclass(frozen=True)
class InspectionTable(PredictionTable):
    """A row for every file. The box is that of its strongest defect."""

    @property
    def header(self) -> Row:
        figures = "score", "threshold", "defects", "area", "x", "y", "width", "height"
        return ["file", "label", "status", *figures]

    def rows(self, prediction: Prediction) -> list[Row]:
        row = [*map(spreadsheet_text, (str(prediction.file), prediction.label, prediction.status))]
        if isinstance(prediction, Inspection):
            found = prediction.defects
            whole = len(found), prediction.area, *(found[0].box if found else ())
            row += [f"{prediction.score:.4f}", f"{prediction.threshold:.4f}"]
            row += [str(round(each)) for each in whole]
        return [row + [""] * (len(self.header) - len(row))]

    def scores(self, rows: Sequence[Row]) -> np.ndarray | None:
        _, _, status, score, threshold, *_ = rows[0]
        return None if status.startswith(UNREADABLE) else np.array([score, threshold], float)
