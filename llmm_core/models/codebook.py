"""Densities that all classes share, and the statistics that describe an image under them.

With q_lk the share of patch l in density k, and z = (x − μ_k) / σ_k, the statistics are

    words    1/L Σ_l q_lk                                    q is 1 at the best density
    fisher   1/(L √w_k) Σ_l q_lk · (z, (z² − 1) / √2)        q is the posterior

A Fisher vector is then normalised. Normalising multiplies each entry by a factor, so that a
linear score of it still divides exactly among the patches.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.models.em import GrowingMixtures
from llmm_core.models.fisher_kernels import fisher_vector
from llmm_core.models.gaussians import Gaussians, moments, to_mixture
from llmm_core.models.mixture import Mixture
from llmm_core.models.model import log_softmax
from llmm_core.models.settings import GmdSettings
from llmm_core.progress import Progress, Work

_FISHER_GROWTH = GmdSettings(pooling="none", iterations=3, patches_per_density=600, epsilon=0.1)


@dataclass(frozen=True, eq=False)
class Codebook:
    gaussians: Gaussians
    statistic: Literal["words", "fisher"]
    #: Whether an image is described together with its mirror image.
    mirrored: bool = False

    @property
    def length(self) -> int:
        return len(self.gaussians) if self.statistic == "words" else 2 * self.gaussians.means.size

    def encode(self, bags: Bags, image: int) -> np.ndarray:
        """(length,) float32: the statistics of one image."""
        own, *mirrored = map(self._statistics, self._views(bags, image))
        return (own + mirrored[0]) / 2 if mirrored else own

    def shares(self, bags: Bags, image: int, weights: np.ndarray) -> np.ndarray:
        """(patches, C): each patch's part in `weights` (C, length) times the statistics."""
        return np.mean([self._shares(vectors, weights) for vectors in self._views(bags, image)], 0)

    def align(self, vectors: np.ndarray) -> np.ndarray:
        """(patches,): the best density of each."""
        return self._mixture.totals(Bags.single(vectors), align=True).alignment[0]

    @cached_property
    def _mixture(self) -> Mixture:
        return to_mixture([self.gaussians], weighted=self.statistic == "fisher")

    @cached_property
    def _standards(self) -> tuple[np.ndarray, ...]:
        """μ and 1/σ (K, D), and the (K, 2) factors of the two orders."""
        g = self.gaussians
        scales = (g.weights[:, None] * [1, 2]) ** -0.5
        return tuple(a.astype(np.float32) for a in (g.means, g.variances**-0.5, scales))

    def _views(self, bags: Bags, image: int) -> list[np.ndarray]:
        vectors = bags[image]
        both = self.mirrored and bags.mirror is not None
        return [vectors, vectors * bags.mirror] if both else [vectors]

    def _statistics(self, vectors: np.ndarray) -> np.ndarray:
        if self.statistic == "fisher":
            return self._fisher(vectors)[0].ravel()
        counts = np.bincount(self.align(vectors), minlength=self.length)
        return (counts / max(1, len(vectors))).astype(np.float32)

    def _fisher(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means, sharpness, scales = self._standards
        counts, sums = moments(self._mixture, Bags.single(vectors), soft=True)
        return fisher_vector(counts, sums, means, sharpness, scales / max(1, len(vectors)))

    def _shares(self, vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self.statistic == "words":
            return weights.T[self.align(vectors)] / max(1, len(vectors))
        (means, sharpness, _), (_, factors) = self._standards, self._fisher(vectors)
        posteriors = np.exp(log_softmax(self._mixture.density_scores(vectors)[:, 0]))
        shares = np.zeros((len(vectors), len(weights)))
        for k, own in enumerate(np.moveaxis(weights.reshape(-1, *factors.shape), 1, 0)):
            near = np.flatnonzero(posteriors[:, k] > 1e-9)
            z = (vectors[near] - means[k]) * sharpness[k]
            scaled = (own * factors[k]).reshape(len(weights), -1)
            shares[near] += posteriors[near, k, None] * (np.hstack([z, z * z - 1]) @ scaled.T)
        return shares


def fit_codebook(
    bags: Bags,
    statistic: Literal["words", "fisher"],
    densities: int,
    settings: GmdSettings,
    mirrored: bool,
    random: np.random.Generator,
) -> Work[Codebook]:
    """From the patches of all classes. `settings` apply to words; Fisher vectors need soft EM."""
    soft = statistic == "fisher"
    settings = _FISHER_GROWTH if soft else settings
    vectors = bags.pooled(settings.sample_size(densities), random)
    if mirrored and bags.mirror is not None:
        vectors[::2] *= bags.mirror
    growing = GrowingMixtures([vectors], settings)
    rounds = settings.rounds(densities)
    for done in range(rounds):
        growing.split(densities)
        for _ in range(settings.iterations):
            growing.reestimate(soft=soft and done == rounds - 1)
            yield Progress("Finding shared densities", done, rounds)
    return Codebook(growing.classes[0], statistic, mirrored)
