"""A plane through the space of the patches, and the lines that a model draws on it."""

from dataclasses import dataclass

import numpy as np

from llmm_core.models.gaussians import Gaussians
from llmm_core.threads import single_blas

#: Rows and columns of the grid on which a model is asked.
GRID = 60, 96
_OUTLIERS, _MARGIN = 0.005, 0.1
_OWN_SHARE, _LEAST_SPREAD = 0.02, 1e-5


@dataclass(frozen=True, eq=False)
class Plane:
    #: (D,)
    origin: np.ndarray
    #: (D, 2): a vector x lies at (x − origin) · axes.
    axes: np.ndarray
    #: (2, D): a point u stands for origin + u · spans, the mean of the vectors that lie there.
    spans: np.ndarray
    #: (2, 2): the lowest and the highest corner of what is shown.
    bounds: np.ndarray

    @classmethod
    @single_blas
    def through(cls, vectors: np.ndarray, axes: np.ndarray) -> "Plane":
        origin = vectors.mean(0, dtype=np.float64)
        points = (vectors - origin) @ axes
        spans = np.linalg.lstsq(points, vectors - origin, rcond=None)[0]
        low, high = np.quantile(points, [_OUTLIERS, 1 - _OUTLIERS], axis=0)
        margin = _MARGIN * np.where(high > low, high - low, 1)
        return cls(origin, axes, spans, np.array([low - margin, high + margin]))

    def place(self, vectors: np.ndarray) -> np.ndarray:
        """(n, 2): where (n, D) vectors lie, as shares of the map's width and height."""
        low, high = self.bounds
        return ((vectors - self.origin) @ self.axes - low) / (high - low)

    def lift(self, places: np.ndarray) -> np.ndarray:
        """(n, D) float32: the vectors that (n, 2) places stand for."""
        low, high = self.bounds
        return (self.origin + (low + places * (high - low)) @ self.spans).astype(np.float32)

    def outlines(self, gaussians: Gaussians) -> np.ndarray:
        """(I, 2, 2): R with R Rᵀ = AᵀΣA, which maps the unit circle to one standard deviation."""
        axes = self.axes / (self.bounds[1] - self.bounds[0])
        variances, turns = np.linalg.eigh(
            np.einsum("da,id,db->iab", axes, gaussians.variances, axes)
        )
        return turns * np.sqrt(variances.clip(0))[:, None]


def grid_places() -> np.ndarray:
    """(rows · columns, 2), row by row, from corner to corner."""
    up, across = np.meshgrid(*(np.linspace(0, 1, count) for count in GRID), indexing="ij")
    return np.column_stack([across.ravel(), up.ravel()])


@single_blas
def deciding_axes(vectors: np.ndarray, leads: np.ndarray) -> np.ndarray:
    """(D, 2): the two directions that tell most about the (n, K) `leads` of (n, D) `vectors`.

    This is regression of rank 2. A little of the vectors' own scatter decides what the leads
    leave open, as when there is only one.
    """
    centred = np.pad(vectors - vectors.mean(0), ((0, 0), (0, 1))).astype(np.float64)
    slopes = np.linalg.lstsq(centred, leads - leads.mean(0), rcond=_LEAST_SPREAD)[0]
    slopes /= np.linalg.norm(centred @ slopes) or 1
    own = np.eye(len(slopes)) * (_OWN_SHARE / (np.linalg.norm(centred) or 1))
    slopes = np.hstack([slopes, own])
    turns = np.linalg.eigh(slopes.T @ (centred.T @ centred) @ slopes)[1]
    return np.asarray(slopes[:-1] @ turns[:, [-1, -2]])


def borders(scores: np.ndarray) -> np.ndarray:
    """(segments, 2, 2): the lines along which the best of (rows, columns, K) scores changes.

    Marching squares: where two neighbours have other winners, the border crosses their edge at
    the place where those two score alike. Each crossing is joined to the mean of its square's.
    """
    winners, (rows, columns) = scores.argmax(-1), scores.shape[:2]
    crossings = []
    for down, across in ((0, 1), (1, 0)):
        y, x = np.nonzero(winners[: rows - down, : columns - across] != winners[down:, across:])
        near, far = winners[y, x], winners[y + down, x + across]
        before = scores[y, x, near] - scores[y, x, far]
        after = scores[y + down, x + across, far] - scores[y + down, x + across, near]
        share = before / (before + after)
        found = np.full((rows - down, columns - across, 2), np.nan)
        found[y, x] = np.column_stack([x + across * share, y + down * share])
        crossings.append(found / (columns - 1, rows - 1))
    level, upright = crossings
    squares = np.stack([level[:-1], level[1:], upright[:, :-1], upright[:, 1:]], 2)
    squares = squares[np.isfinite(squares[..., 0]).any(-1)]
    middles = np.broadcast_to(np.nanmean(squares, 1, keepdims=True), squares.shape)
    return np.stack([squares, middles], 2)[np.isfinite(squares[..., 0])]
