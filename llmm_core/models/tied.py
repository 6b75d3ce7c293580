"""A linear score of an image's statistics: a bag of visual words (2.3) or a Fisher vector."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.models.codebook import Codebook
from llmm_core.models.corpus import Corpus
from llmm_core.models.fisher_kernels import linear_scores
from llmm_core.models.part import PatchScores
from llmm_core.threads import map_threads, single_blas

_PRODUCTS_A_CHUNK, _LEAST_IMAGES = 8_000_000, 16


@dataclass(frozen=True, eq=False)
class Tied:
    """A part whose densities all classes share. Only the weights differ between the classes."""

    feature: int
    codebook: Codebook
    #: (C, length + 1) float32. The last column is a constant, which the patches share equally.
    weights: np.ndarray

    @property
    def size(self) -> int:
        return self.weights.size

    def parameters(self) -> np.ndarray:
        return self.weights.astype(np.float64).ravel()

    def with_parameters(self, flat: np.ndarray) -> "Tied":
        return replace(self, weights=flat.astype(self.weights.dtype).reshape(self.weights.shape))

    def scores(self, corpus: Corpus) -> np.ndarray:
        rows = corpus.statistics[self.feature]
        count = min(len(rows) * self.size // _PRODUCTS_A_CHUNK, len(rows) // _LEAST_IMAGES) + 1
        chunks = np.array_split(rows.spans[:, 0].copy(), count)
        scores = np.concatenate(
            map_threads(partial(linear_scores, rows.values, self.weights), chunks)
        )
        return scores + self._present(corpus)[:, None] * self.weights[:, -1]

    @single_blas
    def gradient(self, corpus: Corpus, score_gradient: np.ndarray) -> np.ndarray:
        """∂/∂parameters of Σ score_gradient · scores."""
        rows = corpus.statistics[self.feature]
        inputs = np.column_stack([rows.values[rows.spans[:, 0]], self._present(corpus)])
        return (score_gradient.T @ inputs).ravel()

    def patch_scores(self, bags: Bags) -> PatchScores:
        images = range(len(bags))
        shares = np.concatenate(
            [self.codebook.shares(bags[n], self.weights[:, :-1]) for n in images]
        )
        shares = shares + self.weights[:, -1] / np.repeat(bags.counts, bags.counts)[:, None]
        alignment = np.concatenate([self.codebook.align(bags[n])[0] for n in images])
        return PatchScores(shares, np.broadcast_to(alignment[:, None], shares.shape))

    def _present(self, corpus: Corpus) -> np.ndarray:
        return corpus.bags[self.feature].counts > 0
