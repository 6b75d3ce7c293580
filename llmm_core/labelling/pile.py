"""A pile of images as points, computed in chunks so that the first can be used at once."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from llmm_core.cache import Cache
from llmm_core.classifier.preparation import scalable_images
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Dataset, Rejected, Sample
from llmm_core.data.images.source import Source
from llmm_core.errors import InputError
from llmm_core.features.describing import Described
from llmm_core.labelling.grouping import Grouping
from llmm_core.labelling.pooling import Pooling, fit_pooling
from llmm_core.labelling.space import Space
from llmm_core.progress import Progress, Work
from llmm_core.task.settings import Settings

_FIRST_CHUNK, _LARGEST_CHUNK = 48, 1536
#: The space is fitted anew after each chunk until it has seen so many images.
_SPACE_IMAGES = 1000
_MOST_GROUPS, _MOST_SMALL_GROUPS = 28, 120
#: The input that gives a linear score its bias. A smaller one would hold the bias back.
_CONSTANT = 0.4
_STAGE = "Looking at the images"


@dataclass(frozen=True, eq=False)
class Pile:
    """The images that are described so far. A *row* is a position in these arrays."""

    #: Scanned, without labels, in the order in which they were given.
    samples: tuple[Sample, ...] = field(repr=False)
    #: (rows, D) at length 1. The product of two is their likeness.
    points: np.ndarray = field(repr=False)
    space: Space = field(repr=False)
    pooling: Pooling = field(repr=False)
    rejected: tuple[Rejected, ...] = ()

    def __len__(self) -> int:
        return len(self.samples)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The content key of each row."""
        return tuple(sample.key for sample in self.samples)

    @cached_property
    def shuffled(self) -> np.ndarray:
        """All rows by their content keys: a random order that added images do not disturb."""
        return np.array(sorted(range(len(self)), key=self.keys.__getitem__))

    @cached_property
    def inputs(self) -> np.ndarray:
        """(rows, D + 1): the `points` and a constant, which is what scores are linear in."""
        return np.pad(self.points, ((0, 0), (0, 1)), constant_values=_CONSTANT)

    @cached_property
    def grouping(self) -> Grouping:
        return Grouping.of(self.points, min(_MOST_GROUPS, math.isqrt(3 * len(self) // 2)))

    @cached_property
    def small_grouping(self) -> Grouping:
        """Fine enough for a rare class to have a group of its own."""
        return Grouping.of(self.points, min(_MOST_SMALL_GROUPS, 3 * math.isqrt(len(self))))

    def patches(self, row: int) -> list[Described]:
        """From the cache, or else from the file."""
        return self.pooling.extractor(self.samples[row])


@dataclass(frozen=True)
class PileSoFar(Progress):
    """Progress that brings a usable pile: a random part of all images."""

    pile: Pile


def describe_pile(
    sources: Sequence[Source], settings: Settings, cache: Cache | None = None
) -> Work[Pile]:
    """Describe all `sources` with the features of `settings`. Some progress is a `PileSoFar`."""
    sources = list(dict.fromkeys(sources))
    growing, pile = _GrowingPile(sources, settings, cache or Cache()), None
    for chunk in _chunks(np.random.default_rng(settings.seed).permutation(len(sources))):
        # One count for all chunks, whatever their stage.
        for _ in growing.add([sources[at] for at in chunk]):
            yield Progress(_STAGE, growing.done, len(sources))
        if pile := growing.pile():
            yield PileSoFar(_STAGE, growing.done, len(sources), pile)
    if pile is None:
        example = "".join(f" ({entry})" for entry in growing.rejected[:1])
        raise InputError(f"there is no image that can be read{example}")
    return pile


def _chunks(order: np.ndarray) -> Iterator[np.ndarray]:
    start = 0
    while start < len(order):
        stop = start + min(max(start, _FIRST_CHUNK), _LARGEST_CHUNK)
        yield order[start:stop]
        start = stop


class _GrowingPile:
    def __init__(self, sources: Sequence[Source], settings: Settings, cache: Cache) -> None:
        self._position = {source: at for at, source in enumerate(sources)}
        self._settings, self._cache = settings, cache
        self._samples: list[Sample] = []
        self.rejected: list[Rejected] = []
        self._pooling: Pooling | None = None
        #: Once the space is settled, long vectors give way to their points.
        self._space: Space | None = None
        self._vectors: list[np.ndarray] = []
        self._points: list[np.ndarray] = []

    @property
    def done(self) -> int:
        return len(self._samples) + len(self.rejected)

    def add(self, sources: Sequence[Source]) -> Work[None]:
        data = Dataset(tuple(Sample(source, ()) for source in sources), ())
        data = yield from scan(data, self._cache, keep_pixels=self._settings.image.is_usual)
        data = scalable_images(data, self._settings)
        self.rejected += data.rejected
        if not data:
            return
        if self._pooling is None:
            self._pooling = yield from fit_pooling(data.samples, self._settings, self._cache)
        vectors = self._pooling.extractor.stream(data.samples, self._pooling.vector)
        try:
            for sample, vector in zip(data.samples, vectors, strict=True):
                self._samples.append(sample)
                self._vectors.append(vector)
                yield Progress(_STAGE, self.done, len(self._position))
        finally:
            self._cache.trim()

    def pile(self) -> Pile | None:
        if self._pooling is None:
            return None
        space = self._space or Space.fit(np.array(self._vectors))
        fresh = [space.points(np.array(self._vectors))] if self._vectors else []
        blocks = self._points + fresh
        if len(self._samples) >= _SPACE_IMAGES:
            self._space, self._points, self._vectors = space, blocks, []
        rows = np.argsort([self._position[sample.source] for sample in self._samples])
        samples = tuple(self._samples[row] for row in rows.tolist())
        return Pile(samples, np.vstack(blocks)[rows], space, self._pooling, tuple(self.rejected))
