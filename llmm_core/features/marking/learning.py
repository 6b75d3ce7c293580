"""From the marks on the training images to the sieve that they teach."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.marks.checking import check_marks
from llmm_core.data.marks.marks import Brush, Marks, painted
from llmm_core.features.describing import Described
from llmm_core.features.extraction import Extractor
from llmm_core.features.marking.sieve import NO_SIEVE, Sieve
from llmm_core.features.marking.spotter import (
    Basis,
    Spotter,
    cells_of,
    design,
    grid_of,
    occupied,
)
from llmm_core.progress import Work, collect
from llmm_core.threads import single_blas

#: A spotter learns from so many marked images and others, and from so many cells on each side.
_MARKED_IMAGES, _OTHER_IMAGES, _CELLS = 100, 60, 96
#: Example patches of each feature type, from each side.
_EXAMPLES = 96
_SAMPLED_PATCHES = 4000
_RIDGE = 1e-2
#: "Ignore this" finds the cells that reach this share of the score of a typical marked one.
_ALIKE = 0.65
#: Where it finds them is judged from so many images of a class, if it has more than a few, on a
#: grid of so many places a side. A place is usual if this share of the images has a hole there.
_IMAGES_A_CLASS, _FEW, _PLACES, _MOSTLY = 8, 3, 112, 0.7
_STAGE = "Learning from the marks"
_FOLDS = 5
#: "Look here" keeps this share of the marked cells of images that it has not learned from.
_RECALL = 0.9
_LEAST_KEPT = 0.05


class _Cells(NamedTuple):
    """Some cells of one image, with their patches."""

    described: list[Described]
    cells: np.ndarray
    marked: np.ndarray
    #: Of the whole image's cells.
    marked_share: float

    def values(self, feature: int, marked: bool) -> np.ndarray:
        own = self.described[feature]
        return own.values[np.isin(cells_of(own), self.cells[self.marked == marked])]


def learn_sieve(train: Dataset, extractor: Callable[[Sieve], Extractor], seed: int) -> Work[Sieve]:
    """From scanned images."""
    if not train.has_marks:
        return NO_SIEVE
    check_marks(train)
    train = _with_gaps_ignored(train)
    sieve, random = Sieve(train.shared_marks), np.random.default_rng([seed, 7])
    ignoring, looking = (_having(train, brush, random) for brush in (Brush.IGNORE, Brush.LOOK))
    if ignoring:
        sieve = yield from _with_ignored(sieve, extractor(sieve), train, ignoring, random)
    own = {sample.key: _with_own_marks(sieve, sample) for sample in ignoring}
    if looking:
        samples = looking[:_MARKED_IMAGES]
        sifted = extractor(replace(sieve, own=own))
        images = yield from _sampled(sifted, samples, Brush.LOOK, random)
        if unmarked := _of_unmarked_classes(train, looking, random):
            more = yield from _sampled(sifted, unmarked, Brush.LOOK, random)
            images += [each._replace(marked=~each.marked) for each in more]
        wanted, blind = _wanted(images, len(samples), random)
        sieve = replace(sieve, wanted=wanted)
        own = {key: replace(each, wanted=wanted) for key, each in own.items()}
        for sample, spotter in zip(samples, blind, strict=True):
            own[sample.key] = replace(own.get(sample.key, sieve), wanted=spotter)
    return replace(sieve, own=own)


def _with_gaps_ignored(train: Dataset) -> Dataset:
    """Where "look here" usually covers most of an image, it is the gaps that were meant."""
    looks = [s.marks for s in train.samples if s.marks and Brush.LOOK in s.marks.brushes]
    shares = [np.mean(marks.cells == Brush.LOOK) for marks in looks[:_MARKED_IMAGES]]
    if not looks or np.median(shares) < _MOSTLY:
        return train

    def inverted(marks: Marks | None) -> Marks | None:
        if marks and Brush.LOOK in marks.brushes:
            return Marks.of((marks.cells != Brush.LOOK) * np.uint8(Brush.IGNORE))
        return marks

    return replace(train, samples=tuple(replace(s, marks=inverted(s.marks)) for s in train.samples))


def _with_ignored(
    sieve: Sieve,
    extractor: Extractor,
    train: Dataset,
    marked: list[Sample],
    random: np.random.Generator,
) -> Work[Sieve]:
    """With a spotter for what the `marked` images have under "ignore this".

    Where a class has such a thing in most of its images, the hole would give the class away just
    as well. That place is therefore ignored in all images.
    """
    each = max(_IMAGES_A_CLASS, _OTHER_IMAGES // len(train.classes))
    classes = [
        _some([sample for sample in train.samples if name in sample.labels], each, random)
        for name in train.classes
    ]
    # Things like the marked ones fill few of the cells of these, and do no harm.
    others = _some([s for own in classes for s in own if not s.marks], _OTHER_IMAGES, random)
    images = yield from _sampled(extractor, marked[:_MARKED_IMAGES] + others, Brush.IGNORE, random)
    regression = _Regression(images, random)
    if not (spotter := regression.spotter()):
        return sieve
    typical = float(np.median(regression.marked_rows() @ spotter.weights))
    sieve, usual = replace(sieve, ignored=replace(spotter, threshold=_ALIKE * typical)), False
    for own in (own for own in classes if len(own) > _FEW):
        holes = extractor.stream(own, lambda patches: sieve.holes(patches, _PLACES, _PLACES))
        usual |= np.mean((yield from collect(_STAGE, holes, len(own))), 0) >= _MOSTLY
    if not np.any(usual):
        return sieve
    return replace(sieve, shared=painted(sieve.shared, Brush.IGNORE, np.asarray(usual)))


def _having(train: Dataset, brush: Brush, random: np.random.Generator) -> list[Sample]:
    marked = [each for each in train.samples if each.marks and brush in each.marks.brushes]
    return _some(marked, len(marked), random)


def _some(samples: Sequence[Sample], most: int, random: np.random.Generator) -> list[Sample]:
    return [samples[at] for at in random.permutation(len(samples))[:most]]


def _with_own_marks(sieve: Sieve, sample: Sample) -> Sieve:
    """Training never sees what an image has under "ignore this", be it found or not."""
    assert sample.marks
    mask = sample.marks.cells == Brush.IGNORE
    return replace(sieve, shared=painted(sieve.shared, Brush.IGNORE, mask))


def _of_unmarked_classes(
    train: Dataset, looking: Sequence[Sample], random: np.random.Generator
) -> list[Sample]:
    """Images whose reason nobody has shown, so that all of them must be kept.

    A single class without marks is the one with nothing to see, such as the good parts.
    """
    shown = {label for sample in looking for label in sample.labels}
    unmarked = {label for sample in train.samples for label in sample.labels} - shown
    if train.labelling == "classes" and len(unmarked) == 1:
        return []
    return _some([s for s in train.samples if unmarked & {*s.labels}], _OTHER_IMAGES, random)


def _sampled(
    extractor: Extractor, samples: Sequence[Sample], brush: Brush, random: np.random.Generator
) -> Work[list[_Cells]]:
    pairs = zip(samples, extractor.stream(samples, list), strict=True)
    images = (_some_cells(described, sample.marks, brush, random) for sample, described in pairs)
    return (yield from collect(_STAGE, images, len(samples)))


def _some_cells(
    described: list[Described], marks: Marks | None, brush: Brush, random: np.random.Generator
) -> _Cells:
    held = occupied(described)
    shares = marks.shares(brush, *grid_of(described[0])[::-1]) if marks else np.zeros(held.shape)
    # A hairline fills no cell. The cells along a rim are left out, as they are neither.
    inside, outside = held & (shares > shares.max() / 3), held & (shares == 0)
    sides = [random.permutation(np.flatnonzero(side))[:_CELLS] for side in (inside, outside)]
    cells = np.concatenate(sides)
    patches = [own.subset(np.isin(cells_of(own), cells)) for own in described]
    return _Cells(patches, cells, inside.flat[cells], inside.sum() / max(1, held.sum()))


def _wanted(
    images: Sequence[_Cells], marked: int, random: np.random.Generator
) -> tuple[Spotter | None, list[Spotter | None]]:
    """The spotter of "look here", and for each of the first `marked` images one that is blind to
    its marks. Otherwise validation would be told where to look, and new images are not.
    """
    regression, folds = _Regression(images, random), np.arange(marked) % _FOLDS
    if not (whole := regression.spotter()):
        return None, [None] * marked
    blind = [regression.spotter(np.flatnonzero(folds == f)) or whole for f in np.unique(folds)]
    scores = [regression.marked_rows(at) @ blind[f].weights for at, f in enumerate(folds)]
    threshold = min(0.5, float(np.quantile(np.concatenate(scores), 1 - _RECALL)))
    usual = float(np.median([each.marked_share for each in images[:marked]]))
    limited = partial(replace, threshold=threshold, least_share=max(_LEAST_KEPT, usual / 2))
    return limited(whole), [limited(blind[fold]) for fold in folds]


class _Regression:
    """The ridge regression of a `Spotter`, on all of some images or on a part of them."""

    @single_blas
    def __init__(self, images: Sequence[_Cells], random: np.random.Generator) -> None:
        def some(values: np.ndarray, most: int) -> np.ndarray:
            return values[random.permutation(len(values))[:most]]

        self._bases = {}
        for feature in range(len(images[0].described)):
            sides = [np.concatenate([i.values(feature, m) for i in images]) for m in (True, False)]
            if all(map(len, sides)):
                values = np.concatenate([some(side, _SAMPLED_PATCHES) for side in sides])
                examples = np.concatenate([some(side, _EXAMPLES) for side in sides])
                self._bases[feature] = Basis.of(values, examples)
        self._rows = np.concatenate([design(self._bases, i.described, i.cells) for i in images])
        self._marked = np.concatenate([each.marked for each in images])
        self._images = np.repeat(np.arange(len(images)), [len(each.cells) for each in images])

    def marked_rows(self, image: int | None = None) -> np.ndarray:
        """Those of one image, or of all."""
        return self._rows[self._marked & (image is None or self._images == image)]

    @single_blas
    def spotter(self, left_out: Sequence[int] | np.ndarray = ()) -> Spotter | None:
        """Without the images that are `left_out`. None unless there are cells on both sides."""
        used = ~np.isin(self._images, left_out)
        inside, outside = self._rows[used & self._marked], self._rows[used & ~self._marked]
        if not (self._bases and len(inside) and len(outside)):
            return None
        gram = (inside.T @ inside / len(inside) + outside.T @ outside / len(outside)).astype(float)
        gram[np.diag_indices(len(gram) - 1)] += _RIDGE
        return Spotter(self._bases, np.linalg.solve(gram, inside.mean(0)).astype(np.float32))
