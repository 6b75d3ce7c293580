"""The space in which a pile is sorted. It is linear in the pooled vectors, and knows no labels."""

from dataclasses import dataclass

import numpy as np

from llmm_core.labelling.pooling import unit_rows

_DIMENSIONS = 384


@dataclass(frozen=True, eq=False)
class Space:
    """point = (vector − mean) · basis, at length 1."""

    #: (length,)
    mean: np.ndarray
    #: (length, D)
    basis: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray) -> "Space":
        mean = vectors.mean(0)
        _, _, axes = np.linalg.svd(vectors - mean, full_matrices=False)
        return cls(mean, axes[:_DIMENSIONS].T)

    def points(self, vectors: np.ndarray) -> np.ndarray:
        return unit_rows((vectors - self.mean) @ self.basis)

    def pulled_back(self, weights: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """The v for which v · (vector − mean) equals `weights` · its point."""
        length = np.linalg.norm((vector - self.mean) @ self.basis)
        return self.basis @ weights / max(length, 1e-12)
