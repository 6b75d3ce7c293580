"""The space in which a pile is sorted. It is linear in the pooled vectors, and knows no labels."""

from dataclasses import dataclass

import numpy as np

from llmm_core.labelling.pooling import unit_rows

_DIMENSIONS = 256
#: A component with less of the first one's variance is rounding noise.
_LEAST_VARIANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Space:
    """point = (vector − mean) · basis, at length 1."""

    #: (length,)
    mean: np.ndarray
    #: (length, D): the principal axes. They are not whitened, which would blur the classes.
    basis: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray) -> "Space":
        """Of (images, length) vectors, through the smaller of their two Gram matrices."""
        mean = vectors.mean(0, np.float64).astype(np.float32)
        centred = vectors - mean
        wide = len(centred) < len(mean)
        variances, axes = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
        count = int(np.clip((variances > _LEAST_VARIANCE * variances[-1]).sum(), 1, _DIMENSIONS))
        axes = np.ascontiguousarray(axes[:, ::-1][:, :count])
        return cls(mean, unit_rows(axes.T @ centred).T if wide else axes)

    def points(self, vectors: np.ndarray) -> np.ndarray:
        return unit_rows((vectors - self.mean) @ self.basis)

    def pulled_back(self, weights: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """The v for which v · (vector − mean) equals `weights` · its point."""
        length = np.linalg.norm((vector - self.mean) @ self.basis)
        return self.basis @ weights / max(length, 1e-12)
