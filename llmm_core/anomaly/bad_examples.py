"""Learning from bad examples. Their patches are Gaussians with the covariance Σ of all good ones.

The log odds of such a Gaussian against the good patches are linear (equation 3.19), with
λ = Σ⁻¹ (μ_defect − μ_good). That needs no more than one example, and cannot learn the ground: only
the marked patches of a bad image take part or, without marks, those that fit the good parts worst.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from llmm_core.anomaly.grids import Grid
from llmm_core.anomaly.mixture import nearest, sums_by, whitening_for
from llmm_core.anomaly.scoring import KnownDefects
from llmm_core.data.marks.marks import Brush, Marks

#: A defect is what rises by this share of the way from a map's median to its peak.
_HEIGHT = 0.6
#: A cell is marked if it has this share of the paint of the most painted one.
_PAINTED = 0.4
_SHRINKAGE = 0.1
_EXAMPLES_A_KIND, _MOST_KINDS, _STEPS = 6, 8, 5


class BadExample(NamedTuple):
    grid: Grid
    #: For each watched cell: how unlike good patches it is, and how much of it is marked.
    unlikeliness: np.ndarray
    marked: np.ndarray

    @classmethod
    def of(cls, grid: Grid, marks: Marks | None, unlikeliness: np.ndarray) -> "BadExample":
        """Without the cells that are to be ignored."""
        watched = grid.watched & (grid.shares(marks, Brush.IGNORE) == 0)
        if not (kept := watched[grid.watched]).all():
            grid = grid._replace(patches=grid.patches[kept], watched=watched)
        return cls(grid, unlikeliness[kept], grid.shares(marks, Brush.LOOK)[watched])

    def defect(self, evidence: np.ndarray) -> np.ndarray:
        """(length,): the mean of the marked patches, or else of those with the most `evidence`."""
        if self.marked.any():
            chosen = self.marked >= _PAINTED * self.marked.max()
        else:
            usual = np.median(evidence)
            chosen = evidence - usual >= _HEIGHT * (evidence.max() - usual)
        return self.grid.patches[chosen].mean(0, dtype=np.float32)


class Background(NamedTuple):
    """One Gaussian of all good patches."""

    mean: np.ndarray
    whitening: np.ndarray

    @classmethod
    def of(cls, patches: np.ndarray) -> "Background":
        mean = patches.mean(0, dtype=np.float32)
        return cls(mean, whitening_for(patches - mean, _SHRINKAGE))

    def against(self, defects: np.ndarray) -> KnownDefects:
        """For (examples, length) defects. A density's value is in spreads of the good patches."""
        directions = _kinds(_unit((defects - self.mean) @ self.whitening))
        weights = self.whitening @ directions.T
        return KnownDefects(weights, -self.mean @ weights)


def known_defects(examples: Sequence[BadExample], good: Background) -> KnownDefects | None:
    """In a second round, what the examples have in common decides where each one's defect is."""
    if not (examples := [each for each in examples if each.grid.watched.any()]):
        return None
    first = good.against(np.array([each.defect(each.unlikeliness) for each in examples]))
    return good.against(np.array([each.defect(first.likeness(each.grid)) for each in examples]))


def _kinds(directions: np.ndarray) -> np.ndarray:
    """(kinds, length): k-means on the sphere, from the mean and the examples least like it."""
    kinds = _unit(directions.mean(0, keepdims=True))
    for _ in range(min(_MOST_KINDS, 1 + len(directions) // _EXAMPLES_A_KIND) - 1):
        kinds = np.vstack([kinds, directions[nearest(directions, kinds).distances.argmax()]])
    for _ in range(_STEPS):
        index = nearest(directions, kinds).centres
        kinds = _unit(sums_by(index, directions, len(kinds))[np.unique(index)])
    return kinds


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)
