"""Cutting a picture into overlapping tiles, so that each place belongs to exactly one."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from llmm_core.progress import Progress, Work
from llmm_core.threads import map_threads, thread_count

T = TypeVar("T")
R = TypeVar("R")

#: All edges are multiples of this, the stride of the networks, so their tokens form one grid.
CELL = 14
#: A tile sees at least this many cells past its own part.
_CONTEXT = 2
#: In cells. Smaller tiles would be mostly overlap, and the networks take no larger ones.
_LEAST_SIDE, _MOST_SIDE = 24, 37


class Rectangle(NamedTuple):
    """In pixels. The right and the bottom lie just outside."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def area(self) -> int:
        return (self.right - self.left) * (self.bottom - self.top)

    def slices(self, step: int = 1) -> tuple[slice, slice]:
        """Its rows and columns, in an array that has one entry for `step` pixels."""
        left, top, right, bottom = (edge // step for edge in self)
        return slice(top, bottom), slice(left, right)

    def holds(self, places: np.ndarray) -> np.ndarray:
        """(patches,): whether the centre of each of the (patches, 2 or more) places is inside."""
        x, y = places[:, 0] + 0.5, places[:, 1] + 0.5
        return (self.left <= x) & (x < self.right) & (self.top <= y) & (y < self.bottom)


class Tile(NamedTuple):
    """Both are in pixels of the whole picture."""

    #: What is cut out and described.
    seen: Rectangle
    #: The part of that which belongs to no other tile.
    own: Rectangle

    @property
    def inner(self) -> Rectangle:
        """`own`, in pixels of the cut."""
        left, top = self.seen[:2]
        own = self.own
        return Rectangle(own.left - left, own.top - top, own.right - left, own.bottom - top)

    def placed(self, places: np.ndarray) -> np.ndarray:
        """The (patches, 4) places of the cut, in the whole picture."""
        return places + np.array([*self.seen[:2], 0, 0], places.dtype)


def tiles_over(area: Rectangle, side: int) -> tuple[Tile, ...]:
    """The fewest tiles of one size, up to about `side`, whose own parts fill `area`, row by row."""
    most = min(max(round(side / CELL), _LEAST_SIDE), _MOST_SIDE)
    across, down = _runs(area.left, area.right, most), _runs(area.top, area.bottom, most)
    return tuple(
        Tile(Rectangle(x[0], y[0], x[1], y[1]), Rectangle(x[2], y[2], x[3], y[3]))
        for y in down
        for x in across
    )


def in_rounds(stage: str, look: Callable[[T], R], tiles: Sequence[T], each: int) -> Work[list[R]]:
    """`look` at all tiles on all cores, with progress whenever a core has had `each` of them."""
    results: list[R] = []
    at_once = each * thread_count()
    for start in range(0, len(tiles), at_once):
        if len(tiles) > 1:
            yield Progress(stage, start, len(tiles))
        results += map_threads(look, tiles[start : start + at_once])
    return results


def _runs(start: int, stop: int, most: int) -> list[list[int]]:
    """Along one axis, for each tile: where it begins and ends, and where its own part does."""
    cells, overlap = (stop - start) // CELL, 2 * _CONTEXT
    count = max(1, math.ceil((cells - overlap) / (most - overlap)))
    side = math.ceil((cells + (count - 1) * overlap) / count)
    firsts = [(cells - side) * at // max(1, count - 1) for at in range(count)]
    seams = [0, *((before + side + after) // 2 for before, after in pairwise(firsts)), cells]
    return [
        [start + CELL * edge for edge in (first, first + side, *own)]
        for first, own in zip(firsts, pairwise(seams), strict=True)
    ]
