"""Learning the scores, with a held-out score for every training image.

A fold model's centres are the means of the other folds' patches alone, so it costs no second
training. The grouping of the patches and their covariance are shared by all folds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from llmm_core.anomaly.bad_examples import Background, BadExample, known_defects
from llmm_core.anomaly.findings import ScoreMap
from llmm_core.anomaly.grids import Grid
from llmm_core.anomaly.mixture import Share, clustering
from llmm_core.anomaly.places import Places
from llmm_core.anomaly.preparation import Described
from llmm_core.anomaly.scoring import KnownDefects, Scorer
from llmm_core.data.marks.marks import Brush
from llmm_core.progress import Progress, Work, collect
from llmm_core.threads import stream_threads

#: How many places a patch may stray is tried on so many images, whose scores may rise so far.
_REACHES, _TRIED, _MOST_RISE = (1, 2), 16, 1.03
_BACKGROUND_PATCHES = 8192
#: How far good images' likeness to defects is taken to spread, at least, as a share of it.
_LEAST_SPREAD = 0.15


@dataclass(frozen=True, eq=False)
class Judge:
    """The final model, or one that has not learned from a fold."""

    scorer: Scorer
    #: For each centre, its most typical patch among those of the good images.
    typical: np.ndarray

    def knowing(self, known: KnownDefects | None) -> "Judge":
        return replace(self, scorer=replace(self.scorer, known=known))


class Learned(NamedTuple):
    final: Judge
    #: For the good images and then the bad: the model that has not learned from it, and its map.
    judges: list[Judge]
    maps: list[ScoreMap]


def learning(
    good: Described,
    folds: np.ndarray,
    bad: Described,
    bad_folds: np.ndarray,
    centres: int,
    random: np.random.Generator,
) -> Work[Learned]:
    """Each image has a fold, and they count from 0 without gaps."""
    clusters = yield from clustering(good.patches, folds[good.owners], centres, random)
    shares = [clusters.share(without) for without in (*range(folds.max() + 1), None)]
    scorers = yield from _scorers(shares, good.grids, folds)
    grids = [*good.grids[: len(folds)], *bad.grids]
    judge_of = np.r_[folds, np.full(len(bad_folds), -1)]

    def distances(at: int) -> np.ndarray:
        return scorers[judge_of[at]].unlikeliness(grids[at])

    results = stream_threads(distances, range(len(grids)))
    maps = yield from collect("Scoring held-out images", results, len(grids))
    unit = float(np.median([each.max() for each in maps[: len(folds)]])) or 1.0
    maps = [each / unit for each in maps]
    *by_fold, final = (
        Judge(replace(scorer, unit=unit), share.typical)
        for scorer, share in zip(scorers, shares, strict=True)
    )
    judges = [by_fold[fold] for fold in folds]
    if bad.samples:
        yield Progress("Learning from the defects", 0, 0)
        lesson = _Lesson(good, folds, bad, maps, random)
        by_fold = [judge.knowing(lesson.without_good(at)) for at, judge in enumerate(by_fold)]
        by_bad_fold = [
            final.knowing(lesson.from_bad(bad_folds != at)) for at in np.unique(bad_folds)
        ]
        judges = [by_fold[fold] for fold in folds] + [by_bad_fold[fold] for fold in bad_folds]
        final = final.knowing(lesson.from_bad(bad_folds >= 0))
    scored = zip(judges, grids, maps, strict=True)
    return Learned(final, judges, [ScoreMap(g, j.scorer.scores(g, own)) for j, g, own in scored])


def _scorers(
    shares: Sequence[Share], grids: Sequence[Grid], folds: np.ndarray
) -> Work[list[Scorer]]:
    """Patches are held to their place as closely as held-out good images allow, or not at all."""
    lattice = Places.like(grids)
    places = np.concatenate([lattice.of(grid) for grid in grids])
    tried = np.unique(np.linspace(0, len(folds) - 1, _TRIED).astype(int)).tolist()

    def peaks(scorers: Sequence[Scorer]) -> Work[np.ndarray]:
        maps = stream_threads(lambda at: scorers[folds[at]].unlikeliness(grids[at]).max(), tried)
        return np.array((yield from collect("Comparing places", maps, len(tried))))

    free = [Scorer(share.mixture) for share in shares]
    without = yield from peaks(free)
    for reach in _REACHES:
        held = [
            Scorer(share.mixture, lattice.occurring(places[share.rows], share.centres, reach))
            for share in shares
        ]
        if (yield from peaks(held)).sum() <= _MOST_RISE * without.sum():
            return held
    return free


class _Lesson:
    """The known defects, on a scale on which held-out good images score as they did without them.

    So the threshold hardly rises, and a defect of another kind is found as before.
    """

    def __init__(
        self,
        good: Described,
        folds: np.ndarray,
        bad: Described,
        unlikeliness: Sequence[np.ndarray],
        random: np.random.Generator,
    ) -> None:
        self._examples = [
            BadExample(grid.without_ignored(own.marks), cells, grid.shares(own.marks, Brush.LOOK))
            for own, grid, cells in zip(
                bad.samples, bad.grids, unlikeliness[len(folds) :], strict=True
            )
        ]
        rows = np.sort(random.permutation(len(good.patches))[:_BACKGROUND_PATCHES])
        sample, fold_of = good.patches[rows], folds[good.owners[rows]]
        self._background = Background.of(sample)
        self._by_fold = [
            known_defects(self._examples, Background.of(sample[fold_of != at]))
            for at in range(folds.max() + 1)
        ]
        held = zip(folds, good.grids, strict=False)
        likeness = np.array([self._peak(self._by_fold[fold], grid) for fold, grid in held])
        usual, spread = (
            np.median(likeness),
            np.std([each.max() for each in unlikeliness[: len(folds)]]),
        )
        self._gain = float(spread / max(likeness.std(), _LEAST_SPREAD * abs(usual), 1e-6))
        self._shift = float(1 - self._gain * usual)

    def without_good(self, fold: int) -> KnownDefects | None:
        return self._scaled(self._by_fold[fold])

    def from_bad(self, taken: np.ndarray) -> KnownDefects | None:
        examples = [self._examples[at] for at in np.flatnonzero(taken)]
        return self._scaled(known_defects(examples, self._background))

    def _scaled(self, known: KnownDefects | None) -> KnownDefects | None:
        return known and known.scaled(self._gain, self._shift)

    @staticmethod
    def _peak(known: KnownDefects | None, grid: Grid) -> float:
        return float(known.likeness(grid).max()) if known else 0.0
