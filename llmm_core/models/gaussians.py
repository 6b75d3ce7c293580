"""Gaussian mixtures with diagonal variances, and their log-linear form (3.12 to 3.19)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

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

    def subset(self, rows: np.ndarray | slice) -> "Gaussians":
        return Gaussians(*(values[rows] for values in vars(self).values()))


@dataclass(frozen=True, eq=False)
class ClassGaussians:
    """The mixtures of C classes, with their T densities in a row, for working on all at once."""

    densities: Gaussians
    #: (C,): how many densities each class has.
    live: np.ndarray

    @classmethod
    def of(cls, classes: Sequence[Gaussians]) -> "ClassGaussians":
        fields = zip(*(vars(g).values() for g in classes), strict=True)
        return cls(Gaussians(*map(np.concatenate, fields)), np.array([len(g) for g in classes]))

    def by_class(self) -> list[Gaussians]:
        spans = zip(self.starts.tolist(), self.live.tolist(), strict=True)
        return [self.densities.subset(slice(start, start + count)) for start, count in spans]

    @cached_property
    def starts(self) -> np.ndarray:
        """(C,): the first density of each class."""
        return np.cumsum(self.live) - self.live

    @cached_property
    def owners(self) -> np.ndarray:
        """(T,): the class of each density."""
        return np.repeat(np.arange(len(self.live)), self.live)

    @cached_property
    def places(self) -> np.ndarray:
        """(C, I): where the densities lie in an array that is padded to the largest mixture."""
        return np.arange(self.live.max()) < self.live[:, None]

    def class_sums(self, values: np.ndarray) -> np.ndarray:
        """(T, …): for each density, the sum of (T, …) `values` over the densities of its class."""
        return np.add.reduceat(values, self.starts)[self.owners]

    def to_mixture(self, squared: int, *, weighted: bool = True, feature: int = 0) -> Mixture:
        """Substitution 3.19, without the class prior, with Λ for `squared` of the dimensions:

        Λ = −½ Σ⁻¹    λ = Σ⁻¹μ    α = log p(i | c) − ½ log |2πΣ| − ½ μᵀΣ⁻¹μ
        """
        g, places = self.densities, self.places
        precisions = 1 / g.variances
        weights = np.zeros((*places.shape, g.means.shape[1] + squared), np.float32)
        alphas, lineage = np.zeros(places.shape, np.float32), np.zeros((*places.shape, 2))
        weights[places] = np.hstack([precisions * g.means, -precisions[:, :squared] / 2])
        alphas[places] = (
            (np.log(g.counts / self.class_sums(g.counts)) if weighted else 0)
            - np.log(2 * np.pi * g.variances[:, :squared]).sum(1) / 2
            - (precisions * g.means**2).sum(1) / 2
        )
        lineage[places] = g.lineage
        order: Order = "diagonal" if squared else "first"
        return Mixture(feature, weights, alphas, self.live, lineage, order, soft=True)


def shares_variances(classes: Sequence[Gaussians]) -> bool:
    """Whether Λ is the same for all densities and classes, and so cancels in the posterior."""
    variances = np.concatenate([g.variances for g in classes])
    return bool((variances == variances[0]).all())


def to_mixture(
    classes: Sequence[Gaussians],
    feature: int = 0,
    position_columns: int = 0,
    *,
    weighted: bool = True,
    first_order: bool | None = None,
) -> Mixture:
    """The log-linear form of one mixture a class.

    In the first order, which is chosen where Λ cancels, |2πΣ| is dropped with it. Positions have
    no Λ, so their variances must be shared in any case.
    """
    first_order = shares_variances(classes) if first_order is None else first_order
    squared = 0 if first_order else classes[0].means.shape[1] - position_columns
    return ClassGaussians.of(classes).to_mixture(squared, weighted=weighted, feature=feature)
