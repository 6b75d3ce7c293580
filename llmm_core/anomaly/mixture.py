"""What good patches are like: a Gaussian mixture with one pooled, full covariance (section 3.2).

With the maximum approximation and equal weights, a patch x is as unlikely as

    d(x) = min_k (x − μ_k)ᵀ Σ⁻¹ (x − μ_k) = min_k ‖z − c_k‖²,   z = (x − mean) W,   W Wᵀ = Σ⁻¹.

The thesis splits densities, which follows the common patches. Here it is the rare good patches
that raise false alarms, so new centres are drawn from the patches that fit worst.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from llmm_core.progress import Progress, Work
from llmm_core.threads import map_threads

_STAGE = "Learning what good parts are like"
#: Patches that are compared with all centres at once.
_CHUNK = 1024
#: The first centres and the covariance come from so many patches.
_SAMPLE = 16_384
#: Rounds of drawing centres. Each sees what the earlier ones have covered.
_DRAWS = 6
#: This share of the mean variance is added to every variance.
_SHRINKAGE = 2.0
#: A patch is drawn as a centre in proportion to this power of its d.
_COMMON, _RARE = 1, 4
_BARRED = np.float32(1e30)


class Nearest(NamedTuple):
    """For each patch: its nearest centre, and d."""

    centres: np.ndarray
    distances: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Nearest"]) -> "Nearest":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class GoodMixture:
    #: (length,) and (length, length)
    mean: np.ndarray
    whitening: np.ndarray
    #: (centres, length), whitened.
    centres: np.ndarray

    def whitened(self, patches: np.ndarray) -> np.ndarray:
        return (patches - self.mean).astype(np.float32, copy=False) @ self.whitening

    def nearest(self, patches: np.ndarray, allowed: np.ndarray | None = None) -> Nearest:
        """For (patches, length) stored values."""
        return nearest(patches, self.centres, self.whitened, allowed)


def nearest(
    rows: np.ndarray,
    centres: np.ndarray,
    point: Callable[[np.ndarray], np.ndarray] = np.asarray,
    allowed: np.ndarray | None = None,
) -> Nearest:
    """For each z = point(row): arg min_k and min_k of ‖z − c_k‖² = ‖z‖² − 2 z·c_k + ‖c_k‖².

    With (rows, centres / 8) bits, only over the centres that are `allowed` for that row.
    """
    halves = np.einsum("kd,kd->k", centres, centres) / 2

    def of_chunk(start: int) -> Nearest:
        points = point(rows[start : start + _CHUNK])
        fits = points @ centres.T
        fits -= halves
        if allowed is not None:
            barred = np.unpackbits(~allowed[start : start + _CHUNK], axis=1, count=len(centres))
            fits -= barred * _BARRED
        index = fits.argmax(1)
        residuals = points - centres[index]
        return Nearest(index, np.einsum("ld,ld->l", residuals, residuals))

    return Nearest.joined(map_threads(of_chunk, range(0, max(1, len(rows)), _CHUNK)))


def whitening_for(residuals: np.ndarray, shrinkage: float = _SHRINKAGE) -> np.ndarray:
    """W with W Wᵀ = (Σ + shrinkage · mean variance · I)⁻¹, for the covariance Σ of `residuals`."""
    variances, axes = np.linalg.eigh((residuals.T @ residuals).astype(float) / len(residuals))
    floor = shrinkage * variances.mean() or 1.0
    return (axes / np.sqrt(variances.clip(0) + floor)).astype(np.float32)


def sums_by(index: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """(count, length): the sum of the `rows` that have each index."""
    sums = np.zeros((count, rows.shape[1]), np.float32)
    order = np.argsort(index, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(index[order])) + 1) if len(index) else ():
        sums[index[own[0]]] = rows[own].sum(0, np.float32)
    return sums


class FoldMixture(NamedTuple):
    """A mixture of some of the patches."""

    mixture: GoodMixture
    #: Those patches, and the centre of each.
    rows: np.ndarray
    centres: np.ndarray
    #: For each centre, its most typical patch.
    typical: np.ndarray


@dataclass(frozen=True, eq=False)
class GroupedPatches:
    """The good patches, each with its centre. A mixture can be made of those of any folds."""

    #: Its centres are those that the patches were assigned to.
    start: GoodMixture
    #: For each patch: its centre, its d, and its fold.
    index: np.ndarray
    distances: np.ndarray
    folds: np.ndarray
    #: (folds, centres, length): the sum of each centre's patches in each fold.
    sums: np.ndarray
    #: (sample, length) and (sample,): the residuals behind the covariance, and their folds.
    residuals: np.ndarray
    residual_folds: np.ndarray

    def fitted(self, without: int | None = None) -> FoldMixture:
        """From all folds, or from all but one."""
        rows = np.flatnonzero(self.folds != without)
        rows = rows[np.lexsort((self.distances[rows], self.index[rows]))]
        used, first, counts = np.unique(self.index[rows], return_index=True, return_counts=True)
        sums = self.sums[np.arange(len(self.sums)) != without].sum(0)[used]
        mixture = self.start
        if len(others := self.residuals[self.residual_folds != without]) and without is not None:
            mixture = replace(mixture, whitening=whitening_for(others))
        mixture = replace(mixture, centres=mixture.whitened(sums / counts[:, None]))
        return FoldMixture(mixture, rows, np.arange(len(used)).repeat(counts), rows[first])


def clustering(
    patches: np.ndarray, folds: np.ndarray, most: int, random: np.random.Generator
) -> Work[GroupedPatches]:
    """(patches, length) stored values, each in a fold, around at `most` so many centres."""
    yield Progress(_STAGE, 0, 0)
    half = max(1, min(most, len(patches) // 2) // 2)
    sample = np.sort(random.permutation(len(patches))[:_SAMPLE])
    common, residuals = _common_kinds(patches[sample].astype(np.float32), half, random)
    index, distances = yield from _assigning(common, patches, 0)
    worst = np.sort(np.argsort(-distances)[:_SAMPLE])
    rare = _drawn(common.whitened(patches[worst]), distances[worst], half, _RARE, random)
    if len(rare):
        second = replace(common, centres=rare)
        others, nearer = yield from _assigning(second, patches, 1)
        index = np.where(nearer < distances, others + len(common.centres), index)
        distances = np.minimum(nearer, distances)
    start = replace(common, centres=np.vstack([common.centres, rare]))
    shape = int(folds.max()) + 1, len(start.centres)
    sums = sums_by(folds * shape[1] + index, patches, shape[0] * shape[1]).reshape(*shape, -1)
    return GroupedPatches(start, index, distances, folds, sums, residuals, folds[sample])


def _common_kinds(
    sample: np.ndarray, count: int, random: np.random.Generator
) -> tuple[GoodMixture, np.ndarray]:
    """One step of k-means from drawn patches, with the residuals, whose covariance it takes."""
    mean = sample.mean(0)
    points = sample - mean
    spreads = np.einsum("ld,ld->l", points, points)
    centres = np.vstack([points[:1], _drawn(points, spreads, count - 1, _COMMON, random)])
    index, _ = nearest(points, centres)
    counts = np.bincount(index, minlength=len(centres))
    centres = sums_by(index, points, len(centres)) / counts.clip(1)[:, None].astype(np.float32)
    whitening = whitening_for(residuals := points - centres[index])
    return GoodMixture(mean, whitening, centres[counts > 0] @ whitening), residuals


def _drawn(
    points: np.ndarray, distances: np.ndarray, count: int, power: float, random: np.random.Generator
) -> np.ndarray:
    """Up to `count` of the `points`, mostly of those that lie far from all centres so far."""
    drawn = [points[:0]]
    for turn in np.array_split(np.arange(count), _DRAWS):
        # The largest of log weight + Gumbel noise are a draw without replacement.
        far = np.flatnonzero(distances > 0)
        keys = power * np.log(distances[far]) + random.gumbel(size=len(far))
        if len(new := points[far[np.argsort(-keys)[: len(turn)]]]):
            distances = np.minimum(distances, nearest(points, new).distances)
            drawn.append(new)
    return np.vstack(drawn)


def _assigning(mixture: GoodMixture, patches: np.ndarray, turn: int) -> Work[Nearest]:
    """`mixture.nearest`, with progress, as the first or second `turn` of two."""
    found = []
    for at in range(0, len(patches), _SAMPLE):
        yield Progress(_STAGE, turn * len(patches) + at, 2 * len(patches))
        found.append(mixture.nearest(patches[at : at + _SAMPLE]))
    return Nearest.joined(found)
