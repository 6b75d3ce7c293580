"""Everything between a picture and the model: scaling, descriptors, PCA and codebooks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from llmm_core.cache import Cache
from llmm_core.data.dataset import Sample
from llmm_core.encoding.familiarity import signature
from llmm_core.encoding.plan import EncodingPlan
from llmm_core.encoding.profiles import FITTED_PATCHES, MeanDirection, PatchLikelihood, Profiler
from llmm_core.features.bags import Bags
from llmm_core.features.describing import Favour, describing
from llmm_core.features.extraction import Described, Extractor
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.marking.sieve import NO_SIEVE, Sieve, covered
from llmm_core.features.picture import ImageSettings, Picture
from llmm_core.features.projection import Projection
from llmm_core.features.spool import Spool
from llmm_core.features.templates import Templates
from llmm_core.models.codebook import Codebook, fit_codebook
from llmm_core.models.corpus import Corpus
from llmm_core.progress import Progress, Work, collect

#: The PCA and the codebooks learn from a seeded sample of the training images and their patches.
_SAMPLED_IMAGES = 400
_SAMPLED_PATCHES = 80_000


class Encoded(NamedTuple):
    """One image as a model sees it."""

    #: For each feature type, one bag of floats, and its vectors as they are stored.
    bags: tuple[Bags, ...]
    stored: tuple[np.ndarray, ...]
    statistics: dict[int, np.ndarray]
    signature: np.ndarray

    def corpus(self) -> Corpus:
        rows = {feature: Bags.single(row[None]) for feature, row in self.statistics.items()}
        return Corpus(self.bags, np.full((1, 1), -1), 0, rows)


class EncodedImages(NamedTuple):
    """Many images as a model sees them, without their labels."""

    bags: tuple[Bags, ...]
    statistics: dict[int, Bags]
    #: (images, length)
    signatures: np.ndarray

    def subset(self, rows: np.ndarray) -> "EncodedImages":
        return EncodedImages(
            tuple(bags.subset(rows) for bags in self.bags),
            {feature: own.subset(rows) for feature, own in self.statistics.items()},
            self.signatures[rows],
        )

    def labelled(self, truth: np.ndarray, choices: int) -> Corpus:
        return Corpus(self.bags, truth, choices, self.statistics)


@dataclass(frozen=True, eq=False)
class Pipeline:
    image: ImageSettings
    projections: tuple[Projection, ...]
    #: By feature type.
    codebooks: dict[int, Codebook] = field(default_factory=dict)
    #: What the marks on the training images keep from the model.
    sieve: Sieve = NO_SIEVE
    #: For each feature type, or for none.
    profilers: tuple[Profiler, ...] = ()
    #: They find the object, if positions count relative to it.
    templates: Templates | None = None

    @property
    def features(self) -> tuple[FeatureType, ...]:
        return tuple(projection.feature for projection in self.projections)

    @cached_property
    def one_sided(self) -> "Pipeline":
        """The same, but an image's statistics leave out its mirror image."""
        if all(book.mirror is None for book in self.codebooks.values()):
            return self
        plain = {feature: replace(book, mirror=None) for feature, book in self.codebooks.items()}
        return replace(self, codebooks=plain)

    def describes_like(self, other: "Pipeline") -> bool:
        names = "image", "features", "sieve", "templates"
        return all(getattr(self, name) == getattr(other, name) for name in names)

    def describing(
        self, picture: Picture, favours: Mapping[int, Favour] | None = None
    ) -> Work[tuple[Described, ...]]:
        """The patches that a model may see, of a picture that was opened with `image`."""
        described = yield from self.sieve.sifting(
            lambda cover: describing(covered(picture, cover), self.features, favours),
            picture.width,
            picture.height,
        )
        return self._of_object(described)

    def _of_object(self, described: Sequence[Described], key: str = "") -> tuple[Described, ...]:
        if self.templates is None:
            return tuple(described)
        templates = self.templates.held_out.get(key, self.templates)
        return templates.within_box(described, self.projections[0])

    def encode(self, described: Sequence[Described]) -> Encoded:
        stored, bags = [], []
        for projection, own in zip(self.projections, described, strict=True):
            stored.append(projection.apply(*own))
            bags.append(projection.float_bag(stored[-1]))
        statistics = {f: book.encode(bags[f].values) for f, book in self.codebooks.items()}
        return Encoded(tuple(bags), tuple(stored), statistics, signature(bags, self.profilers))

    def extractor(self, cache: Cache) -> Extractor:
        return Extractor(self.image, self.features, cache, self.sieve, self._of_object)

    def encode_all(self, samples: Sequence[Sample], cache: Cache) -> Work[EncodedImages]:
        """Of scanned images, on all cores."""
        vectors = [Spool(each.dimensions, each.dtype, len(samples)) for each in self.projections]
        rows = {f: Spool(book.length, "f4", len(samples)) for f, book in self.codebooks.items()}
        signatures = []
        for encoded in self.extractor(cache).stream(samples, self.encode):
            for spool, own in zip(vectors, encoded.stored, strict=True):
                spool.append(own)
            for feature, row in encoded.statistics.items():
                rows[feature].append(row[None])
            signatures.append(encoded.signature)
            yield Progress("Extracting features", len(signatures), len(samples))
        bags = tuple(p.bags(*s.finish()) for p, s in zip(self.projections, vectors, strict=True))
        statistics = {feature: Bags(*spool.finish()) for feature, spool in rows.items()}
        return EncodedImages(bags, statistics, np.array(signatures))


def fit_pipeline(
    samples: Sequence[Sample], plan: EncodingPlan, cache: Cache, sieve: Sieve = NO_SIEVE
) -> Work[Pipeline]:
    """Fit the PCAs and codebooks of a filled-in `plan` to scanned training images."""
    random = np.random.default_rng([plan.seed, 1])
    chosen = [samples[at] for at in np.sort(random.permutation(len(samples))[:_SAMPLED_IMAGES])]
    most = -(-_SAMPLED_PATCHES // len(chosen))

    def thinned(described: Described) -> Described:
        count = len(described.values)
        rows = np.sort(random.choice(count, min(count, most), replace=False, shuffle=False))
        return described.subset(rows)

    stream = Extractor(plan.image, plan.features, cache, sieve).stream(chosen, list)
    images = yield from collect(
        "Sampling patches", ([*map(thinned, s)] for s in stream), len(chosen)
    )
    projections, codebooks, profilers = [], {}, []
    for index, feature in enumerate(plan.features):
        own = [image[index] for image in images]
        values = [described.values for described in own]
        projection = Projection.fit(feature, values, plan.positions, plan.symmetric)
        projections.append(projection)
        yield Progress("Finding principal components", index + 1, len(plan.features))
        profilers.append((yield from _fit_profiler(projection, own, plan.seed)))
        if book := plan.codebook:
            vectors = np.concatenate([projection.apply(*described) for described in own])
            codebooks[index] = yield from fit_codebook(
                projection.bags(vectors),
                book.statistic,
                book.densities,
                book.growth,
                book.mirrored,
                random,
            )
    return Pipeline(plan.image, tuple(projections), codebooks, sieve, tuple(profilers))


def _fit_profiler(projection: Projection, images: Sequence[Described], seed: int) -> Work[Profiler]:
    looks = Projection(projection.feature, projection.pca, "none")
    if projection.feature.descriptor.backbone:
        return MeanDirection.of(looks)
    random, each = np.random.default_rng([seed, 6]), -(-FITTED_PATCHES // len(images))
    drawn = [own.subset(random.permutation(len(own.values))[:each]) for own in images]
    values, places = (np.concatenate([own[field] for own in drawn]) for field in (0, 1))
    vectors = looks.bags(looks.apply(values, places, 1, 1))[0]
    return (yield from PatchLikelihood.fit(vectors, len(images), random))
