"""Learning the scores, with a held-out score for every training image.

A fold model's centres and covariance come from the other folds' patches alone. Only the grouping of
the patches is shared by all folds, so it costs no second training.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from llmm_core.anomaly.bad_examples import Background, BadExample, known_defects
from llmm_core.anomaly.findings import ScoreMap
from llmm_core.anomaly.grids import Grid
from llmm_core.anomaly.mixture import FoldMixture, clustering
from llmm_core.anomaly.places import Places, PlaceStatistics
from llmm_core.anomaly.preparation import ImageGrids
from llmm_core.anomaly.scoring import KnownDefects, Scorer, smoothed
from llmm_core.progress import Progress, Work, collect
from llmm_core.threads import map_threads, stream_threads

#: How many places a patch may stray is tried on so many images, whose scores may rise so far.
#: If they do at every reach, the last one holds: a missing part must never pass.
_REACHES, _TRIED, _MOST_RISE = (1, 2, 3), 16, 1.03
#: Good images show a part in one place, and not a surface, if the place explains this much.
_PLACE_BOUND = 1 / 3
_BACKGROUND_PATCHES = 8192
#: How far good images' likeness to defects is taken to spread, at least, as a share of it.
_LEAST_SPREAD = 0.15


class Folded(NamedTuple):
    """Images, each in a fold. Folds count from 0 without gaps."""

    images: ImageGrids
    folds: np.ndarray

    @property
    def grids(self) -> Sequence[Grid]:
        """One for each image."""
        return self.images.grids[: len(self.folds)]


@dataclass(frozen=True, eq=False)
class Judge:
    """The final model, or one that has not learned from a fold."""

    scorer: Scorer
    #: For each centre, its most typical patch among those of the good images.
    typical: np.ndarray

    def knowing(self, known: KnownDefects | None) -> "Judge":
        return replace(self, scorer=replace(self.scorer, known=known))


class Judges(NamedTuple):
    final: Judge
    #: For the good images and then the bad: the model that has not learned from it, and its map.
    judges: list[Judge]
    maps: list[ScoreMap]


def learning(
    good: Folded, bad: Folded, centres: int, zoom: float, random: np.random.Generator
) -> Work[Judges]:
    """Lists of models have one for each fold of the good images, and last the final one.

    `zoom` is that of the pipeline. A part's scores are smoothed over so many cells.
    """
    images, folds = good
    clusters = yield from clustering(images.patches, folds[images.owners], centres, random)
    mixtures = map_threads(clusters.fitted, [*range(folds.max() + 1), None])
    placed = yield from _held_to_places(mixtures, good, zoom)
    scorers = placed or [Scorer(fitted.mixture) for fitted in mixtures]
    grids, model_of = [*good.grids, *bad.grids], np.r_[folds, np.full(len(bad.folds), -1)]
    pairs = zip(model_of, grids, strict=True)
    results = stream_threads(lambda pair: scorers[pair[0]].distances(pair[1]), pairs)
    distances = yield from collect("Scoring held-out images", results, len(grids))
    if placed:
        scorers = _evened(placed, good, distances[: len(folds)])

    def unlikeliness(at: int) -> np.ndarray:
        return scorers[model_of[at]].unlikeliness(grids[at], distances[at])

    peaks = np.array([unlikeliness(at).max() for at in range(len(folds))])
    unit = float(np.median(peaks)) or 1.0
    *by_fold, final = (
        Judge(replace(scorer, unit=unit), fitted.typical)
        for scorer, fitted in zip(scorers, mixtures, strict=True)
    )
    by_bad_fold = []
    if len(bad.folds):
        yield Progress("Learning from the defects", 0, 0)
        examples = [
            BadExample.of(grids[at], sample.marks, unlikeliness(at))
            for at, sample in enumerate(bad.images.samples, len(folds))
        ]
        defects = _DefectModels(good, examples, float(peaks.std()) / unit, random)
        by_fold = [judge.knowing(defects.without_good(at)) for at, judge in enumerate(by_fold)]
        others = (bad.folds != fold for fold in np.unique(bad.folds))
        by_bad_fold = [final.knowing(defects.from_bad(taken)) for taken in others]
        final = final.knowing(defects.from_bad(bad.folds >= 0))
    judges = [by_fold[fold] for fold in folds] + [by_bad_fold[fold] for fold in bad.folds]
    scored = zip(judges, grids, distances, strict=True)
    maps = [ScoreMap(grid, judge.scorer.scores(grid, own)) for judge, grid, own in scored]
    return Judges(final, judges, maps)


def _held_to_places(
    mixtures: Sequence[FoldMixture], good: Folded, zoom: float
) -> Work[list[Scorer] | None]:
    """As closely as held-out good images allow. None for a surface, which has no places."""
    lattice, grids, folds = Places.like(good.grids), good.grids, good.folds
    tried = np.unique(np.linspace(0, len(folds) - 1, _TRIED).astype(int)).tolist()

    def maps(scorers: Sequence[Scorer]) -> Work[list[np.ndarray]]:
        def of_image(at: int) -> np.ndarray:
            return smoothed(grids[at], scorers[folds[at]].distances(grids[at]), zoom)

        return collect("Comparing places", stream_threads(of_image, tried), len(tried))

    free = [Scorer(fitted.mixture, smoothing=zoom) for fitted in mixtures]
    before = yield from maps(free)
    places = np.concatenate([lattice.of(grids[at]) for at in tried])
    if lattice.explained(places, np.concatenate(before)) < _PLACE_BOUND:
        return None
    places = np.concatenate([lattice.of(grid) for grid in good.images.grids])
    for reach in _REACHES:
        held = [
            replace(each, occurring=lattice.occurring(places[fitted.rows], fitted.centres, reach))
            for each, fitted in zip(free, mixtures, strict=True)
        ]
        if sum(map(np.max, (yield from maps(held)))) <= _MOST_RISE * sum(map(np.max, before)):
            break
    return held


def _evened(scorers: list[Scorer], good: Folded, distances: Sequence[np.ndarray]) -> list[Scorer]:
    """Each place is judged by what is usual there."""
    lattice, pairs = Places.like(good.grids), zip(good.grids, distances, strict=True)
    places = np.concatenate([lattice.of(grid) for grid in good.grids])
    values = np.concatenate([smoothed(grid, own, scorers[0].smoothing) for grid, own in pairs])
    folds = good.folds.repeat([len(own) for own in distances])
    return [
        replace(
            each, usual=PlaceStatistics.of(lattice, places[folds != fold], values[folds != fold])
        )
        for fold, each in enumerate(scorers)
    ]


class _DefectModels:
    """The known defects, on a scale on which held-out good images score as they did without them.

    So the threshold hardly rises, and a defect of another kind is found as before.
    """

    def __init__(
        self, good: Folded, examples: list[BadExample], spread: float, random: np.random.Generator
    ) -> None:
        """`spread` is that of the good images' scores so far."""
        images, folds = good
        rows = np.sort(random.permutation(len(images.patches))[:_BACKGROUND_PATCHES])
        sample, fold_of = images.patches[rows], folds[images.owners[rows]]
        self._examples, self._background = examples, Background.of(sample)
        self._by_fold = map_threads(
            lambda fold: known_defects(examples, Background.of(sample[fold_of != fold])),
            range(folds.max() + 1),
        )
        held = zip((self._by_fold[fold] for fold in folds), good.grids, strict=True)
        peaks = np.array([known.likeness(grid).max() if known else 0 for known, grid in held])
        usual = np.median(peaks)
        self._gain = float(spread / max(peaks.std(), _LEAST_SPREAD * abs(usual), 1e-6))
        self._shift = float(1 - self._gain * usual)

    def without_good(self, fold: int) -> KnownDefects | None:
        return self._scaled(self._by_fold[fold])

    def from_bad(self, taken: np.ndarray) -> KnownDefects | None:
        examples = [self._examples[at] for at in np.flatnonzero(taken)]
        return self._scaled(known_defects(examples, self._background))

    def _scaled(self, known: KnownDefects | None) -> KnownDefects | None:
        return known and known.scaled(self._gain, self._shift)
