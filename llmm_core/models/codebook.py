"""Densities that all classes share, and the statistics that describe an image under them.

With q_lk the share of patch l in density k, and z = (x − μ_k) / σ_k, the statistics are

    words    1/L Σ_l q_lk                                    q is 1 at the best density
    fisher   1/(L √w_k) Σ_l q_lk · (z, (z² − 1) / √2)        q is the posterior

A Fisher vector is then normalised. Normalising multiplies each entry by a factor, so that a
linear score of it still divides exactly among the patches.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.models.em import GrowingMixtures
from llmm_core.models.fisher_kernels import fisher_vector
from llmm_core.models.gaussians import Gaussians, to_mixture
from llmm_core.models.mixture import Mixture
from llmm_core.models.model import log_softmax
from llmm_core.models.moment_kernels import soft_moments
from llmm_core.models.settings import GmdSettings
from llmm_core.progress import Progress, Work

_FISHER_GROWTH = GmdSettings(pooling="none", iterations=3, patches_per_density=600, epsilon=0.1)


@dataclass(frozen=True, eq=False)
class Codebook:
    gaussians: Gaussians
    statistic: Literal["words", "fisher"]
    #: (D,): with the signs of `Bags.mirror`, an image is described together with its mirror image.
    mirror: np.ndarray | None = None

    @property
    def length(self) -> int:
        return len(self.gaussians) if self.statistic == "words" else 2 * self.gaussians.means.size

    def encode(self, vectors: np.ndarray) -> np.ndarray:
        """(length,) float32: the statistics of one image's (patches, D) vectors."""
        if self.statistic == "fisher":
            return self._fisher(vectors)[0].ravel()
        words = self.align(vectors).ravel()
        return (np.bincount(words, minlength=self.length) / max(1, len(words))).astype(np.float32)

    def shares(self, vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(patches, C): each patch's part in `weights` (C, length) times the statistics."""
        if len(vectors) == 1:
            # Densities of whole images are so narrow that a second way would round differently.
            return (weights @ self.encode(vectors))[None]
        if self.statistic == "words":
            return weights.T[self.align(vectors)].mean(0) / max(1, len(vectors))
        (means, sharpness, _), (_, factors) = self._standards, self._fisher(vectors)
        posteriors = np.exp(log_softmax(self._views.density_scores(vectors)))
        weights = weights.reshape(len(weights), len(means), -1)
        shares = np.zeros((len(vectors), len(weights)))
        for view, k in np.ndindex(posteriors.shape[1:]):
            near = np.flatnonzero(posteriors[:, view, k] > 1e-9)
            z = (vectors[near] * self._signs[view] - means[k]) * sharpness[k]
            scores = np.hstack([z, z * z - 1]) @ (weights[:, k] * factors[view, k].ravel()).T
            shares[near] += posteriors[near, view, k, None] * scores
        return shares

    def terms(self, vectors: np.ndarray, patch: int, weights: np.ndarray) -> np.ndarray:
        """(C, densities): one patch's `shares`, divided among the densities."""
        if self.statistic == "words":
            words = self.align(vectors[patch, None]).ravel()
            return weights * np.bincount(words, minlength=self.length) / len(words) / len(vectors)
        (means, sharpness, _), (_, factors) = self._standards, self._fisher(vectors)
        posteriors = np.exp(log_softmax(self._views.density_scores(vectors[patch, None])[0]))
        z = ((vectors[patch] * self._signs)[:, None] - means) * sharpness
        details = np.concatenate([z, z * z - 1], -1) * factors.reshape(*posteriors.shape, -1)
        weights = weights.reshape(len(weights), len(means), -1)
        return np.einsum("vk,vkd,ckd->ck", posteriors, details, weights)

    def align(self, vectors: np.ndarray) -> np.ndarray:
        """(views, patches): the best density of each patch, and then of its mirror image."""
        return self._views.totals(Bags.single(vectors), align=True).alignment

    @cached_property
    def _signs(self) -> np.ndarray:
        """(views, D)"""
        own = np.ones((1, self.gaussians.means.shape[1]), np.float32)
        return own if self.mirror is None else np.vstack([own, self.mirror])

    @cached_property
    def _views(self) -> Mixture:
        """One class a view. Mirroring the densities does the same as mirroring the patches."""
        views = [replace(self.gaussians, means=self.gaussians.means * own) for own in self._signs]
        if self.statistic == "fisher":
            return to_mixture(views, first_order=False)
        return to_mixture(views, weighted=False)

    @cached_property
    def _standards(self) -> tuple[np.ndarray, ...]:
        """μ and 1/σ (K, D), and the (K, 2) factors of the two orders."""
        g = self.gaussians
        scales = (g.weights[:, None] * [1, 2]) ** -0.5
        return tuple(a.astype(np.float32) for a in (g.means, g.variances**-0.5, scales))

    def _fisher(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means, sharpness, scales = self._standards
        views = self._views
        counts, sums = soft_moments(vectors, views.weights, views.alphas, views.live)
        scales = scales / max(1, len(vectors))
        return fisher_vector(counts, sums, self._signs, means, sharpness, scales)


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
    mirror = bags.mirror if mirrored else None
    if mirror is not None:
        vectors[::2] *= mirror
    growing = GrowingMixtures(Bags.single(vectors), settings)
    rounds = settings.rounds(densities)
    for done in range(rounds):
        growing.split(densities)
        for _ in range(settings.iterations):
            growing.reestimate(soft=soft and done == rounds - 1)
            yield Progress("Finding shared densities", done, rounds)
    return Codebook(growing.classes[0], statistic, mirror)
