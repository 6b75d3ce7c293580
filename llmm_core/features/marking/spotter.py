"""Finding, in any picture, what looks like the things that a brush has marked in a few.

A picture is divided into cells. With φ(x) a patch's standardised descriptor, followed by how near
it is to each of some example patches, a cell scores

    b + Σ_f w_f · mean of φ_f(x) over the patches of feature type f whose centres lie in the cell

The weights are a ridge regression to 1 in the marked cells and 0 in others, both sides counting
alike. Where a patch lies plays no part.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from llmm_core.features.describing import Described
from llmm_core.features.tiling import CELL


class Basis(NamedTuple):
    """φ for one feature type."""

    #: (length,)
    mean: np.ndarray
    scale: np.ndarray
    #: (examples, length), standardised.
    examples: np.ndarray
    #: The squared distance at which nearness has fallen to 1/e.
    reach: float

    @classmethod
    def of(cls, values: np.ndarray, examples: np.ndarray) -> "Basis":
        """For descriptors like the (patches, length) `values`. Standardised, they have length 1."""
        mean, spread = values.mean(0, dtype=np.float32), values.std(0, dtype=np.float32)
        scale = 1 / (spread + 0.1 * spread.mean() + 1e-6) / np.float32(len(mean) ** 0.5)
        examples = (examples - mean) * scale
        nearest = _squared_distances((values - mean) * scale, examples).min(1)
        return cls(mean, scale, examples, max(float(np.quantile(nearest, 0.75)), 1e-3))

    def expanded(self, values: np.ndarray) -> np.ndarray:
        """(patches, length + examples)"""
        x = (values - self.mean) * self.scale
        powers = _squared_distances(x, self.examples) / np.float32(-self.reach)
        # Tiny numbers would make the products slow.
        return np.hstack([x, np.exp(np.maximum(powers, -20))])


@dataclass(frozen=True, eq=False)
class Spotter:
    #: By feature type, for those that have patches.
    bases: dict[int, Basis]
    #: Each basis's w in turn, and then b.
    weights: np.ndarray
    threshold: float = 0.5
    #: The share of a picture's cells that is found even if none reaches the threshold.
    least_share: float = 0.0

    def scores(self, described: Sequence[Described]) -> np.ndarray:
        """(rows, columns) of cells."""
        rows, columns = grid_of(described[0])
        scores, start = np.full(rows * columns, self.weights[-1]), 0
        for feature, basis in self.bases.items():
            phi, cells = basis.expanded(described[feature].values), cells_of(described[feature])
            own, start = self.weights[start : start + phi.shape[1]], start + phi.shape[1]
            sums = np.bincount(cells, phi @ own, len(scores))
            scores = scores + sums / np.bincount(cells, minlength=len(scores)).clip(1)
        return scores.reshape(rows, columns)

    def find(self, described: Sequence[Described]) -> np.ndarray:
        """A (rows, columns) mask of cells."""
        scores, held = self.scores(described), occupied(described)
        found = scores >= self.threshold
        if self.least_share and held.any():
            found |= scores >= np.quantile(scores[held], 1 - self.least_share)
        return found & held


def grid_of(described: Described) -> tuple[int, int]:
    """The rows and columns of cells in its picture."""
    return max(1, round(described.height / CELL)), max(1, round(described.width / CELL))


def cells_of(described: Described) -> np.ndarray:
    """(patches,): the cell of each centre, counted row by row."""
    rows, columns = grid_of(described)
    shares = (described.places[:, :2] + 0.5) / (described.width, described.height)
    x, y = (shares * (columns, rows)).astype(np.intp).clip(0, (columns - 1, rows - 1)).T
    return y * columns + x


def occupied(described: Sequence[Described]) -> np.ndarray:
    """(rows, columns): the cells that hold the centre of any patch."""
    held = np.zeros(grid_of(described[0]), bool)
    for own in described:
        held.flat[cells_of(own)] = True
    return held


def design(
    bases: dict[int, Basis], described: Sequence[Described], cells: np.ndarray
) -> np.ndarray:
    """(cells, weights): the rows that a spotter's weights turn into the scores of these `cells`."""
    blocks = []
    for feature, basis in bases.items():
        members = (cells[:, None] == cells_of(described[feature])).astype(np.float32)
        members /= members.sum(1, keepdims=True).clip(1)
        blocks.append(members @ basis.expanded(described[feature].values))
    return np.hstack([*blocks, np.ones((len(cells), 1), np.float32)])


def _squared_distances(x: np.ndarray, others: np.ndarray) -> np.ndarray:
    squares = np.square(x).sum(1)[:, None] + np.square(others).sum(1) - 2 * x @ others.T
    return np.maximum(squares, 0)
