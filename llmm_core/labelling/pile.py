"""A pile of images as points, computed in chunks so that the first can be used at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from llmm_core.cache import Cache
from llmm_core.classifier.preparation import usable_images
from llmm_core.data.dataset import Dataset, Rejected, Sample
from llmm_core.data.images.source import Source
from llmm_core.features.extraction import Described
from llmm_core.labelling.pooling import Pooling, fit_pooling
from llmm_core.labelling.space import Space
from llmm_core.progress import Progress, Work
from llmm_core.task.settings import Settings

_FIRST_CHUNK = 48
_STAGE = "Looking at the images"


@dataclass(frozen=True, eq=False)
class Pile:
    """The images that are described so far. A *row* is a position in these arrays."""

    #: Scanned, without labels, in the order in which they were given.
    samples: tuple[Sample, ...] = field(repr=False)
    #: (rows,): the position of each among the sources that were given.
    positions: np.ndarray = field(repr=False)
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
    cache = cache or Cache()
    order = np.random.default_rng(settings.seed).permutation(len(sources))
    position = {source: at for at, source in enumerate(sources)}
    samples: list[Sample] = []
    rejected: list[Rejected] = []
    vectors, pooling = [], None
    for chunk in _chunks(order):
        data = Dataset(tuple(Sample(sources[at], ()) for at in chunk), ())
        data = yield from usable_images(data, settings, cache)
        pooling = pooling or (yield from fit_pooling(data.samples, settings, cache))
        for vector in pooling.extractor.stream(data.samples, pooling.vector):
            vectors.append(vector)
            yield Progress(_STAGE, len(vectors), len(sources))
        samples += data.samples
        rejected += data.rejected
        positions = np.array([position[sample.source] for sample in samples])
        rows, space = np.argsort(positions), Space.fit(np.array(vectors[:2048]))
        points = space.points(np.array(vectors))[rows]
        in_order = tuple(samples[row] for row in rows)
        pile = Pile(in_order, positions[rows], points, space, pooling, tuple(rejected))
        yield PileSoFar(_STAGE, len(vectors), len(sources), pile)
    return pile


def _chunks(order: np.ndarray) -> Iterator[np.ndarray]:
    start = 0
    while start < len(order):
        stop = max(_FIRST_CHUNK, 2 * start)
        yield order[start:stop]
        start = stop
