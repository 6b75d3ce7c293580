"""Gaussian mixtures with diagonal variances, and their log-linear form (3.12 to 3.19)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.models.mixture import Mixture
from llmm_core.models.settings import Order


@dataclass(frozen=True, eq=False)
class Gaussians:
    """One class's mixture of I densities over D dimensions."""

    #: (I, D)
    means: np.ndarray
    #: (I, D)
    variances: np.ndarray
    #: (I,): the patches behind each density. The weights are their shares.
    counts: np.ndarray
    #: (I, 2): see `Mixture.lineage`.
    lineage: np.ndarray

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def weights(self) -> np.ndarray:
        return self.counts / self.counts.sum()


def shares_variances(classes: Sequence[Gaussians]) -> bool:
    """Whether Λ is the same for all densities and classes, and so cancels in the posterior."""
    return all((g.variances == classes[0].variances[0]).all() for g in classes)


def to_mixture(
    classes: Sequence[Gaussians],
    feature: int = 0,
    position_columns: int = 0,
    *,
    weighted: bool = True,
    first_order: bool | None = None,
) -> Mixture:
    """Substitution 3.19, without the class prior:

        Λ = −½ Σ⁻¹    λ = Σ⁻¹μ    α = log p(i | c) − ½ log |2πΣ| − ½ μᵀΣ⁻¹μ

    In the first order, which is chosen where Λ cancels, |2πΣ| is dropped with it. Positions have
    no Λ, so their variances must be shared in any case.
    """
    first_order = shares_variances(classes) if first_order is None else first_order
    dimensions = classes[0].means.shape[1]
    squared = 0 if first_order else dimensions - position_columns
    shape = len(classes), max(map(len, classes))
    weights = np.zeros((*shape, dimensions + squared), np.float32)
    alphas, lineage = np.zeros(shape, np.float32), np.zeros((*shape, 2))
    for c, g in enumerate(classes):
        precisions = 1 / g.variances
        weights[c, : len(g)] = np.hstack([precisions * g.means, -precisions[:, :squared] / 2])
        alphas[c, : len(g)] = (
            (np.log(g.weights) if weighted else 0)
            - np.log(2 * np.pi * g.variances[:, :squared]).sum(1) / 2
            - (precisions * g.means**2).sum(1) / 2
        )
        lineage[c, : len(g)] = g.lineage
    live = np.array([len(g) for g in classes])
    order: Order = "first" if first_order else "diagonal"
    return Mixture(feature, weights, alphas, live, lineage, order, soft=True)


def moments(mixture: Mixture, bags: Bags, *, soft: bool) -> tuple[np.ndarray, np.ndarray]:
    """Σ q (I,) and Σ q · (x, x²) (I, 2·D) over all patches, for a mixture of one class.

    q is 1 for the best density or, if `soft`, the posterior. These sums are the gradient of the
    mixture's score, so the training kernels compute them.
    """
    alignment = None if soft else mixture.totals(bags, align=True).alignment
    flat = mixture.raised("diagonal", bags).gradient(bags, np.ones((len(bags), 1)), alignment)
    densities = mixture.alphas.size
    return flat[-densities:], flat[:-densities].reshape(densities, -1)
