"""Growing Gaussian mixtures by splitting and re-estimation (section 3.2).

As in FIRE, a patch goes wholly to its most likely density, and the weights play no part in that.
Unlike there, pooled variances are weighted by counts, so that a re-estimation never lowers the
likelihood, and small densities are deleted before pooling. All classes advance together, because
a first-order LLMM needs one variance for all of them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.models.gaussians import Gaussians, moments, to_mixture
from llmm_core.models.settings import GmdSettings
from llmm_core.threads import map_threads

RELATIVE_VARIANCE_FLOOR = 1e-3
_SMALLEST_VARIANCE = 1e-12
_PATCHES_A_SPAN = 1024


class GrowingMixtures:
    """One mixture a class, from its (patches, D) vectors. It begins as one Gaussian each.

    The vectors are taken over and centred in place: variances come from sums of squares, which
    would cancel in float32 far from the origin.
    """

    def __init__(
        self, vectors: Sequence[np.ndarray], settings: GmdSettings, position_columns: int = 0
    ) -> None:
        self._settings, self._position_columns = settings, position_columns
        total = max(1, sum(map(len, vectors)))
        centre = sum(x.sum(0, dtype=np.float64) for x in vectors) / total
        self._centre = np.asarray(centre, np.float32)
        self._bags = [_spanned(np.subtract(x, self._centre, out=x)) for x in vectors]
        squares = sum(np.einsum("ld,ld->d", x, x, dtype=np.float64) for x in vectors)
        spread = np.asarray(squares) / total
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
        self._classes = [start] * len(vectors)
        self.reestimate()

    @property
    def classes(self) -> list[Gaussians]:
        return [replace(g, means=g.means + self._centre) for g in self._classes]

    def reestimate(self, *, soft: bool = False) -> None:
        """Assign, delete small densities, estimate, floor and pool. `soft` makes it true EM."""

        def estimate(c: int) -> Gaussians:
            old, bags = self._classes[c], self._bags[c]
            if not bags.values.size:
                return old
            counts, both = moments(to_mixture([old], weighted=soft), bags, soft=soft)
            sums, squares = both[:, : bags.dimensions], both[:, bags.dimensions :]
            kept = counts >= min(self._settings.least_patches, counts.max())
            means = sums[kept] / counts[kept, None]
            variances = np.maximum(squares[kept] / counts[kept, None] - means**2, self._floor)
            return Gaussians(means, variances, counts[kept], old.lineage[kept])

        self._classes = self._pooled(map_threads(estimate, range(len(self._classes))))

    def split(self, most: int) -> None:
        """One round of splits, up to `most` densities a class. The fullest go first."""
        self._classes = [self._split(g, most) for g in self._classes]

    def _split(self, g: Gaussians, most: int) -> Gaussians:
        settings = self._settings
        merit = (g.variances**2).sum(1) if settings.split == "variance" else g.counts
        ranked = np.lexsort((-g.counts, -merit))
        ranked = ranked[g.counts[ranked] > 2 * settings.least_patches]
        room = max(0, most - len(g))
        chosen = np.sort(ranked[: room if settings.split == "all" else min(1, room)])
        shifts = (
            settings.epsilon
            * {
                "variance": g.variances[chosen],
                "mean": g.means[chosen] + self._centre,
                "constant": np.ones_like(g.means[chosen]),
            }[settings.disturb]
        )
        parents = np.concatenate([np.arange(len(g)), chosen])
        means, counts, lineage = g.means[parents], g.counts[parents], g.lineage[parents]
        means[chosen] += shifts
        means[len(g) :] -= shifts
        counts[chosen] = counts[len(g) :] = g.counts[chosen] / 2
        lineage[chosen, 1] = lineage[len(g) :, 0] = g.lineage[chosen].mean(1)
        return Gaussians(means, g.variances[parents], counts, lineage)

    def _pooled(self, classes: list[Gaussians]) -> list[Gaussians]:
        overall = sum(g.counts @ g.variances for g in classes) / sum(
            g.counts.sum() for g in classes
        )
        appearance = slice(len(self._centre) - self._position_columns)
        pooled = []
        for g in classes:
            variances = np.tile(overall, (len(g), 1))
            if self._settings.pooling != "class":
                own = g.variances if self._settings.pooling == "none" else g.weights @ g.variances
                variances[:, appearance] = own[..., appearance]
            pooled.append(replace(g, variances=variances))
        return pooled


def _spanned(vectors: np.ndarray) -> Bags:
    """Cut into arbitrary bags, so that the kernels can share them among the cores."""
    starts = np.arange(0, len(vectors), _PATCHES_A_SPAN)
    return Bags(vectors, np.stack([starts, np.minimum(starts + _PATCHES_A_SPAN, len(vectors))], 1))
