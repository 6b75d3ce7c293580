"""A sample of the training patches that remembers where each came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from llmm_core.cache import Cache
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.images.source import Source
from llmm_core.encoding.pipeline import Pipeline
from llmm_core.features.bags import Bags
from llmm_core.features.extraction import Described
from llmm_core.features.picture import Picture
from llmm_core.inspection.glyphs import Glyph, cut, read_photo
from llmm_core.progress import Work, collect
from llmm_core.threads import single_blas

_MOST_IMAGES = 300
_MOST_PATCHES = 90_000
_CUT_SIDE, _PHOTO_SIDE = 128, 400
#: A cut-out is at least this many patches wide, and this share of the photograph's shorter side.
_LEAST_PATCHES, _LEAST_SHARE = 2.5, 0.42


class TrainingPatch(NamedTuple):
    """A patch of a training image."""

    sample: Sample
    feature: int
    #: Among the image's patches of that feature type.
    row: int
    #: With enough of its surroundings to tell what it is a part of.
    glyph: Glyph
    #: The share of the glyph's width that the patch takes.
    extent: float


@dataclass(frozen=True, eq=False)
class PatchBank:
    """Patches of one feature type. Arrays have one row a patch."""

    pipeline: Pipeline
    feature: int
    samples: tuple[Sample, ...]
    bags: Bags = field(repr=False)
    #: Which of `samples` it lies in, and which of that image's patches it is.
    images: np.ndarray = field(repr=False)
    rows: np.ndarray = field(repr=False)
    places: np.ndarray = field(repr=False)
    #: x and y as shares of the width and height of the picture, or of the object's box.
    shares: np.ndarray = field(repr=False)
    #: (images,): how many patches each image has, sampled or not.
    totals: np.ndarray = field(repr=False)
    #: (images, 2): the width and height in which `places` are measured.
    sizes: np.ndarray = field(repr=False)
    #: (images, 4): the `Rectangle` of the object, or else of the whole picture.
    boxes: np.ndarray = field(repr=False)
    _pictures: dict[int, Picture] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def appearance(self) -> np.ndarray:
        """The vectors without their positions."""
        return self.bags.values[:, : self.bags.dimensions - self.bags.position_columns]

    @single_blas
    def nearest(
        self, vector: np.ndarray, count: int, but: Source | None = None
    ) -> list[TrainingPatch]:
        """The patches that look most like a model's `vector`, one an image, outside `but`."""
        wanted = vector[: self.appearance.shape[1]]
        distances = self._squares - 2 * (self.appearance @ wanted)
        others = np.array([sample.source != but for sample in self.samples])
        order = np.argsort(distances)
        return self.training_patches(order[others[self.images[order]]], count, least_share=0)

    def training_patches(
        self, ranked: np.ndarray, count: int, least_share: float = _LEAST_SHARE
    ) -> list[TrainingPatch]:
        """The first `count` of the `ranked` patches that lie in different images."""
        firsts = np.sort(np.unique(self.images[ranked], return_index=True)[1])[:count]
        return [self._training_patch(patch, least_share) for patch in ranked[firsts].tolist()]

    @cached_property
    def _squares(self) -> np.ndarray:
        return np.square(self.appearance).sum(1)

    def photo(self, image: int) -> Picture:
        if image not in self._pictures:
            source, reading = self.samples[image].source, self.pipeline.image.reading
            self._pictures[image] = Picture(read_photo(source, _PHOTO_SIDE, reading))
        return self._pictures[image]

    def _training_patch(self, patch: int, least_share: float) -> TrainingPatch:
        image = int(self.images[patch])
        sample, photo = self.samples[image], self.photo(image)
        x, y, size, angle = self.places[patch]
        zoom = np.divide((photo.width, photo.height), self.sizes[image])
        side = size * np.sqrt(zoom.prod())
        context = max(_LEAST_PATCHES, least_share * min(photo.width, photo.height) / side)
        place = np.array([*((x + 0.5, y + 0.5) * zoom - 0.5), side, angle])
        glyph = cut(photo, place, context=context, side=_CUT_SIDE)
        return TrainingPatch(sample, self.feature, int(self.rows[patch]), glyph, 1 / context)


def gather_banks(pipeline: Pipeline, train: Dataset, cache: Cache) -> Work[list[PatchBank]]:
    """A bank for each feature type, from a seeded sample of scanned images of all classes."""
    random = np.random.default_rng(0)
    samples = _spread_over_classes(train, random)
    most = _MOST_PATCHES // len(samples)

    def thinned(image: Sequence[Described]) -> list[tuple[np.ndarray, ...]]:
        columns: list[tuple[np.ndarray, ...]] = []
        for projection, described in zip(pipeline.projections, image, strict=True):
            count, size = len(described.values), (described.width, described.height)
            rows = np.sort(np.random.default_rng(count).permutation(count)[:most])
            own, box = described.subset(rows), np.array(described.box or (0, 0, *size))
            vectors = projection.bags(projection.apply(*own))[0]
            shares = (own.places[:, :2] + 0.5 - box[:2]) / (box[2:] - box[:2])
            whole = np.array([count]), np.array([size]), box[None]
            columns.append((vectors, rows, own.places, shares, *whole))
        return columns

    stream = pipeline.extractor(cache).stream(samples, thinned)
    images = yield from collect("Gathering patches", stream, len(samples))
    banks = []
    for feature, projection in enumerate(pipeline.projections):
        own = [image[feature] for image in images]
        vectors, *rest = map(np.concatenate, zip(*own, strict=True))
        counts = np.array([len(columns[0]) for columns in own])
        spans = np.stack([counts.cumsum() - counts, counts.cumsum()], 1)
        bags = Bags(vectors, spans, projection.position_columns, mirror=projection.mirror)
        owners = np.repeat(np.arange(len(samples)), counts)
        banks.append(PatchBank(pipeline, feature, samples, bags, owners, *rest))
    return banks


def _spread_over_classes(train: Dataset, random: np.random.Generator) -> tuple[Sample, ...]:
    """The labels take turns, so that rare ones are there too."""
    seen: dict[str, int] = {}
    turns = {}
    for row in random.permutation(len(train)).tolist():
        label = train.samples[row].label
        turns[row] = seen[label] = seen.get(label, 0) + 1
    return train.subset(sorted(sorted(turns, key=turns.__getitem__)[:_MOST_IMAGES])).samples
