"""What the two brushes have painted on a picture."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from llmm_core.data.images.scaling import zoomed

#: Marks are kept no finer than this many cells along the longer side.
MOST_SIDE = 1024


class Brush(IntEnum):
    #: Rubs marks out.
    NONE = 0
    #: The reason for the label lies here.
    LOOK = 1
    IGNORE = 2


@dataclass(frozen=True, slots=True)
class Marks:
    """A grid of cells that is stretched over the upright picture. Each holds one `Brush`."""

    rows: int
    columns: int
    #: The cells, compressed, since a project keeps every state of them for undoing.
    packed: bytes = field(repr=False)
    #: Those that occur.
    brushes: frozenset[Brush]

    @classmethod
    def of(cls, cells: np.ndarray) -> "Marks | None":
        """From (rows, columns) values of `Brush`. None if nothing is marked."""
        if max(cells.shape) > MOST_SIDE:
            cells = stretched(cells, *grid_for(*cells.shape[::-1]))
        brushes = frozenset(each for each in (Brush.LOOK, Brush.IGNORE) if (cells == each).any())
        if not brushes:
            return None
        rows, columns = cells.shape
        return cls(rows, columns, zlib.compress(cells.astype(np.uint8).tobytes()), brushes)

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any]) -> "Marks":
        """Raises `ValueError` if it is damaged."""
        rows, columns = int(tree["rows"]), int(tree["columns"])
        try:
            flat = zlib.decompressobj().decompress(tree["cells"].tobytes(), MOST_SIDE**2)
        except zlib.error as error:
            raise ValueError("its marks are damaged") from error
        if not (marks := cls.of(np.frombuffer(flat, np.uint8).reshape(rows, columns))):
            raise ValueError("its marks are empty")
        return marks

    def tree(self) -> dict[str, Any]:
        """As model files and projects hold it."""
        cells = np.frombuffer(self.packed, np.uint8)
        return {"rows": self.rows, "columns": self.columns, "cells": cells}

    @property
    def cells(self) -> np.ndarray:
        """(rows, columns) uint8, read-only."""
        flat = np.frombuffer(zlib.decompress(self.packed), np.uint8)
        return flat.reshape(self.rows, self.columns)

    def mask(self, brush: Brush, width: int, height: int) -> np.ndarray:
        """(height, width): the pixels that `brush` touches. A hairline stays at any size."""
        return stretched(self.cells == brush, width, height)

    def shares(self, brush: Brush, columns: int, rows: int) -> np.ndarray:
        """(rows, columns): how much of each cell of another grid `brush` has painted."""
        import cv2

        mask = (self.cells == brush).astype(np.float32)
        return cv2.resize(mask, (columns, rows), interpolation=cv2.INTER_AREA)


def grid_for(width: int, height: int) -> tuple[int, int]:
    """The columns and rows of the marks on a picture of this size."""
    return zoomed(width, height, min(1, MOST_SIDE / max(width, height)))


def painted(marks: Marks | None, brush: Brush, mask: np.ndarray) -> Marks | None:
    """With `brush` wherever a (rows, columns) `mask` is true, on the finer of the two grids."""
    cells = marks.cells if marks else np.zeros(mask.shape, np.uint8)
    rows, columns = max(cells.shape, mask.shape, key=np.prod)
    cells, mask = (stretched(each, columns, rows) for each in (cells, mask))
    return Marks.of(np.where(mask, np.uint8(brush), cells))


def stroke(
    points: Sequence[tuple[float, float]], radius: float, width: int, height: int
) -> np.ndarray:
    """The mask that a round brush leaves along `points`, on a picture of this size.

    Points are shares of the width and the height, and `radius` is a share of the longer side.
    """
    import cv2

    columns, rows = grid_for(width, height)
    line = np.rint(np.multiply([points[0], *points], (columns, rows)) - 0.5).astype(np.int32)
    mask = np.zeros((rows, columns), np.uint8)
    cv2.polylines(mask, [line], False, 1, max(1, round(2 * radius * max(columns, rows))))
    return mask > 0


def covered_shares(mask: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(patches,): how much of each square (x, y, side, …) lies on a (height, width) `mask`."""
    height, width = mask.shape
    sums = np.zeros((height + 1, width + 1), np.int32)
    sums[1:, 1:] = mask.cumsum(0, np.int32).cumsum(1)
    left, top, right, bottom = square_edges(places, width, height)
    inside = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return inside / ((right - left) * (bottom - top))


def square_edges(places: np.ndarray, width: int, height: int) -> tuple[np.ndarray, ...]:
    """The left, top, right and bottom of each square, within the picture and never empty."""
    x, y, half = places[:, 0] + 0.5, places[:, 1] + 0.5, places[:, 2] / 2
    left, top = (np.rint(v - half).clip(0, n - 1).astype(int) for v, n in ((x, width), (y, height)))
    right = np.rint(x + half).clip(left + 1, width).astype(int)
    bottom = np.rint(y + half).clip(top + 1, height).astype(int)
    return left, top, right, bottom


def stretched(cells: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """On another grid. A new cell takes the highest of the old ones that begin in it."""
    for axis, count in enumerate((rows, columns)):
        if count != cells.shape[axis]:
            starts = np.arange(count) * cells.shape[axis] // count
            cells = np.maximum.reduceat(cells, starts, axis)
    return cells
