"""A network's tokens for a whole image, which windows of every size and shape then sample.

The network sees an image at very few levels of detail, and a large one in blocks.
"""

import math
from functools import partial
from itertools import pairwise

import numpy as np

from llmm_core.cache import Arrays, content_digest, stage_key
from llmm_core.detection.sliding.pyramid import Pyramid
from llmm_core.features.descriptors import Dinov2
from llmm_core.features.detectors import TilePoints
from llmm_core.features.picture import Deriving, Picture

#: A token of one level is this many times as wide as one of the level before.
_LEVEL_STEP = 2.5
#: A window samples the coarsest level that has this many tokens across its box.
_ENOUGH_ACROSS = 6
#: Even a small image has this many tokens across, at its finest level.
_LEAST_ACROSS = 16
#: Attention takes the square of the tokens. A block has at most this many a side, and its context.
_BLOCK, _CONTEXT = 26, 2


def finest_token(size: tuple[float, float], wanted: float) -> float:
    """The side of a token of the finest level, in pixels of an original of this (width, height)."""
    return min(wanted, math.sqrt(math.prod(size)) / _LEAST_ACROSS)


def sample_tokens(
    pyramid: Pyramid, descriptor: Dinov2, wanted: float, points: np.ndarray, boxes: np.ndarray
) -> np.ndarray:
    """(n, width): the tokens at (n, 2) `points`, for windows whose boxes have the (n,) sizes."""
    finest = finest_token(pyramid.size, wanted)
    levels = np.emath.logn(_LEVEL_STEP, boxes / _ENOUGH_ACROSS / finest).clip(0).astype(int)

    def of_level(level: int) -> TokenMap:
        side = finest * _LEVEL_STEP**level
        return pyramid.derived((descriptor, side), lambda: TokenMap(pyramid, descriptor, side))

    if levels.min() == levels.max():
        return of_level(levels[0]).sample(pyramid, points)
    values = np.empty((len(points), descriptor.backbone.width), np.float32)
    for level in np.unique(levels).tolist():
        values[levels == level] = of_level(level).sample(pyramid, points[levels == level])
    return values


class TokenMap(Deriving):
    """Tokens about `side` pixels wide. A block is computed when it is first sampled."""

    def __init__(self, pyramid: Pyramid, descriptor: Dinov2, side: float) -> None:
        super().__init__()
        self._descriptor = descriptor
        #: (2,): columns and rows.
        self._grid = np.maximum(np.rint(np.divide(pyramid.size, side)), 1).astype(int)
        self._sides = pyramid.size / self._grid
        self._edges = [
            np.linspace(0, count, math.ceil(count / _BLOCK) + 1).astype(int) for count in self._grid
        ]
        self._tokens = np.zeros((*self._grid[::-1], descriptor.backbone.width), np.int8)

    def sample(self, pyramid: Pyramid, points: np.ndarray) -> np.ndarray:
        """(n, width), interpolated bilinearly. Outside the image it is 0, which no token is."""
        from scipy.sparse import csr_array

        (columns, across), (rows, down) = map(_neighbours, (points / self._sides).T, self._grid)
        indices = rows[:, :, None] * self._grid[0] + columns[:, None]
        weights = down[:, :, None] * across[:, None]
        used = np.bincount(indices.ravel()) > 0
        tokens = self._at(pyramid, *np.divmod(np.flatnonzero(used), self._grid[0]))
        entries = weights.ravel(), (np.cumsum(used) - 1)[indices.ravel()]
        return csr_array((*entries, np.arange(len(points) + 1) * 4)) @ tokens.astype(np.float32)

    def _at(self, pyramid: Pyramid, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        for left, right in pairwise(self._edges[0].tolist()):
            own = rows[(left <= columns) & (columns < right)]
            for top, bottom in pairwise(self._edges[1].tolist()):
                if ((top <= own) & (own < bottom)).any():
                    self.derived(
                        (left, top), partial(self._fill, pyramid, left, top, right, bottom)
                    )
        return self._tokens[rows, columns]

    def _fill(self, pyramid: Pyramid, left: int, top: int, right: int, bottom: int) -> None:
        first = np.maximum(np.array([left, top]) - _CONTEXT, 0)
        counts = np.minimum(np.array([right, bottom]) + _CONTEXT, self._grid) - first
        stride = self._descriptor.backbone.stride
        (x, y), (width, height) = first * self._sides, counts * stride
        pixels = pyramid.view(x, y, tuple(self._sides / stride), width, height)
        tokens = _tokens_of(pixels, self._descriptor, pyramid)[top - first[1] :, left - first[0] :]
        self._tokens[top:bottom, left:right] = tokens[: bottom - top, : right - left]


def _neighbours(places: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis, for (n,) places in tokens: the (n, 2) nearest tokens, and their weights."""
    inside = (places >= 0) & (places <= count)
    between = (places - 0.5).clip(0, count - 1)
    before = between.astype(int)
    weights = np.column_stack([1 - (between - before), between - before]) * inside[:, None]
    return np.minimum(before[:, None] + [0, 1], count - 1), weights.astype(np.float32)


def _tokens_of(pixels: np.ndarray, descriptor: Dinov2, pyramid: Pyramid) -> np.ndarray:
    """(rows, columns, width), for pixels that are whole tiles."""

    def compute() -> Arrays:
        picture, stride = Picture(pixels), descriptor.backbone.stride
        tokens = descriptor.describe(picture, TilePoints().find(picture, stride), stride)
        return {"tiles": tokens.reshape(picture.height // stride, picture.width // stride, -1)}

    if pyramid.cache is None:
        return compute()["tiles"]
    content = content_digest(pixels.tobytes())
    key = stage_key("token block", content, pixels.shape, descriptor.sha256, descriptor.version)
    return pyramid.cache.remember(key, compute)["tiles"]
