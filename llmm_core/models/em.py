"""Growing Gaussian mixtures by splitting and re-estimation (section 3.2).

As in FIRE, a patch goes wholly to its most likely density, and the weights play no part in that.
Unlike there, pooled variances are weighted by counts, so that a re-estimation never lowers the
likelihood, and small densities are deleted before pooling. All classes advance together, because
a first-order LLMM needs one variance for all of them.
"""

from dataclasses import replace

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.models.gaussians import ClassGaussians, Gaussians
from llmm_core.models.mixture import Mixture
from llmm_core.models.moment_kernels import hard_moments, soft_moments
from llmm_core.models.settings import GmdSettings
from llmm_core.threads import map_threads

RELATIVE_VARIANCE_FLOOR = 1e-3
_SMALLEST_VARIANCE = 1e-12
#: The cores share the patches in about this many chunks, unless those would be too small.
_CHUNKS, _LEAST_PATCHES = 16, 4096


class GrowingMixtures:
    """One mixture a class, from one bag of float vectors a class. It begins as one Gaussian each.

    The bags are taken over and centred in place: variances come from sums of squares, which
    would cancel in float32 far from the origin.
    """

    def __init__(self, bags: Bags, settings: GmdSettings, position_columns: int = 0) -> None:
        self._settings, self._position_columns, self._bags = settings, position_columns, bags
        x, total = bags.values, max(1, len(bags.values))
        self._centre = np.asarray(bags.sums.sum(0)[:-1] / total, np.float32)
        x -= self._centre
        spread = np.einsum("ld,ld->d", x, x, dtype=np.float64) / total
        relative = RELATIVE_VARIANCE_FLOOR * np.maximum(
            spread, RELATIVE_VARIANCE_FLOOR * spread.max()
        )
        self._floor = settings.least_variance or np.maximum(relative, _SMALLEST_VARIANCE)
        # A class with no patches at all keeps this start: the Gaussian of all the data.
        start = Gaussians(
            np.zeros((1, len(spread))),
            np.maximum(spread, self._floor)[None],
            np.ones(1),
            np.array([[0.0, 1.0]]),
        )
        self._mixtures = ClassGaussians.of([start] * len(bags))
        self._chunks = _chunks(bags)
        self.reestimate()

    @property
    def classes(self) -> list[Gaussians]:
        g = self._mixtures.densities
        return ClassGaussians(
            replace(g, means=g.means + self._centre), self._mixtures.live
        ).by_class()

    def reestimate(self, *, soft: bool = False) -> None:
        """Assign, delete small densities, estimate, floor and pool. `soft` makes it true EM."""
        old, dimensions = self._mixtures, self._bags.dimensions
        g = old.densities
        same_variances = (g.variances == g.variances[old.starts][old.owners]).all()
        squared = 0 if same_variances and not soft else dimensions
        counts, sums = self._moments(old.to_mixture(squared, weighted=soft), soft)
        least = np.minimum(self._settings.least_patches, counts.max(1))[old.owners]
        counts, sums = counts[old.places], sums[old.places]
        seen = (self._bags.counts > 0)[old.owners]
        kept, rows = np.flatnonzero(counts >= least), np.flatnonzero((counts >= least) & seen)
        new = g.subset(np.arange(len(g)))
        means, squares = np.hsplit(sums[rows] / counts[rows, None], 2)
        new.means[rows], new.counts[rows] = means, counts[rows]
        new.variances[rows] = np.maximum(squares - means**2, self._floor)
        self._mixtures = self._pooled(
            ClassGaussians(new.subset(kept), np.bincount(old.owners[kept]))
        )

    def split(self, most: int) -> None:
        """One round of splits, up to `most` densities a class. The fullest go first."""
        old, settings = self._mixtures, self._settings
        g, chosen = old.densities, self._to_split(most)
        directions = {
            "variance": g.variances[chosen],
            "mean": g.means[chosen] + self._centre,
            "constant": np.ones_like(g.means[chosen]),
        }
        shifts, added = settings.epsilon * directions[settings.disturb], slice(len(g), None)
        parents = np.concatenate([np.arange(len(g)), chosen])
        new, owners = g.subset(parents), old.owners[parents]
        new.means[chosen] += shifts
        new.means[added] -= shifts
        new.counts[chosen] = new.counts[added] = g.counts[chosen] / 2
        new.lineage[chosen, 1] = new.lineage[added, 0] = g.lineage[chosen].mean(1)
        by_class = np.argsort(owners, kind="stable")
        self._mixtures = ClassGaussians(new.subset(by_class), np.bincount(owners))

    def _to_split(self, most: int) -> np.ndarray:
        """The densities, in order, that have patches enough and for which their class has room."""
        mixtures, settings = self._mixtures, self._settings
        g = mixtures.densities
        merit = (g.variances**2).sum(1) if settings.split == "variance" else g.counts
        ranked = np.lexsort((-g.counts, -merit, mixtures.owners))
        ranked = ranked[g.counts[ranked] > 2 * settings.least_patches]
        owners = mixtures.owners[ranked]
        rank_in_class = np.arange(len(ranked)) - np.searchsorted(owners, owners)
        room = np.minimum(most - mixtures.live, most if settings.split == "all" else 1)
        return np.sort(ranked[rank_in_class < room[owners]])

    def _moments(self, mixture: Mixture, soft: bool) -> tuple[np.ndarray, np.ndarray]:
        """Σ q (C, I) and Σ q · (x, x²) (C, I, 2·D), each class over its own patches.

        q is 1 for the best density or, if `soft`, the posterior.
        """
        values, parameters = self._bags.values, (mixture.weights, mixture.alphas, mixture.live)

        def add_up(chunk: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, ...]:
            if not soft:
                return hard_moments(values, *chunk, *parameters)
            pieces = [
                soft_moments(values[start:stop], *(each[c : c + 1] for each in parameters))
                for (start, stop), c in zip(*chunk, strict=True)
            ]
            return tuple(map(np.concatenate, zip(*pieces, strict=True)))

        counts = np.zeros(mixture.alphas.shape)
        sums = np.zeros((*counts.shape, 2 * values.shape[1]))
        found = map_threads(add_up, self._chunks)
        for (_, owners), (own_counts, own_sums) in zip(self._chunks, found, strict=True):
            counts[owners] += own_counts
            sums[owners] += own_sums
        return counts, sums

    def _pooled(self, mixtures: ClassGaussians) -> ClassGaussians:
        g, pooling = mixtures.densities, self._settings.pooling
        variances = np.tile(g.counts @ g.variances / g.counts.sum(), (len(g), 1))
        if pooling != "class":
            own, counts = g.variances, g.counts[:, None]
            if pooling != "none":
                own = mixtures.class_sums(counts * own) / mixtures.class_sums(counts)
            appearance = slice(len(self._centre) - self._position_columns)
            variances[:, appearance] = own[:, appearance]
        return replace(mixtures, densities=replace(g, variances=variances))


def _chunks(bags: Bags) -> list[tuple[np.ndarray, np.ndarray]]:
    """Equal stretches of all rows, each as the (N, 2) spans of its (N,) different bags."""
    rows = len(bags.values)
    size, chunks = max(_LEAST_PATCHES, -(-rows // _CHUNKS)), []
    for start in range(0, rows, size):
        spans = bags.spans.clip(start, start + size)
        owners = np.flatnonzero(spans[:, 0] < spans[:, 1])
        chunks.append((spans[owners], owners))
    return chunks
