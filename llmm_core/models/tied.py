"""A linear score of an image's statistics: a bag of visual words (2.3) or a Fisher vector."""

from dataclasses import dataclass, replace

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.models.codebook import Codebook
from llmm_core.models.corpus import Corpus
from llmm_core.models.part import PatchScores
from llmm_core.threads import single_blas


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

    @single_blas
    def scores(self, corpus: Corpus) -> np.ndarray:
        rows = corpus.statistics[self.feature]
        linear = self.weights[:, :-1]
        scores = np.empty((len(rows), len(linear)))
        # Image by image, as the rounding of a matrix product depends on its other rows.
        for image, row in enumerate(rows.spans[:, 0].tolist()):
            scores[image] = linear @ rows.values[row]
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
