"""Everything between an image file and the model: scaling, descriptors, PCA and codebooks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from llmm_core.cache import Cache
from llmm_core.data.dataset import Sample
from llmm_core.encoding.familiarity import signature
from llmm_core.features.bags import Bags
from llmm_core.features.extraction import Described, Extractor
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import ImageSettings
from llmm_core.features.projection import Projection
from llmm_core.features.spool import Spool
from llmm_core.models.codebook import Codebook, fit_codebook
from llmm_core.models.corpus import Corpus
from llmm_core.progress import Progress, Work, collect
from llmm_core.task.settings import Settings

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


@dataclass(frozen=True, eq=False)
class Pipeline:
    image: ImageSettings
    projections: tuple[Projection, ...]
    #: By feature type.
    codebooks: dict[int, Codebook] = field(default_factory=dict)

    @property
    def features(self) -> tuple[FeatureType, ...]:
        return tuple(projection.feature for projection in self.projections)

    def describes_like(self, other: "Pipeline") -> bool:
        return (self.image, self.features) == (other.image, other.features)

    def encode(self, described: Sequence[Described]) -> Encoded:
        pairs = zip(self.projections, described, strict=True)
        narrow = [projection.bags(projection.apply(*own)) for projection, own in pairs]
        bags = tuple(own.floats() for own in narrow)
        statistics = {f: book.encode(bags[f][0]) for f, book in self.codebooks.items()}
        return Encoded(bags, tuple(own.values for own in narrow), statistics, signature(bags))

    def extractor(self, cache: Cache) -> Extractor:
        return Extractor(self.image, self.features, cache)

    def corpus(
        self, samples: Sequence[Sample], truth: np.ndarray, choices: int, cache: Cache
    ) -> Work[tuple[Corpus, np.ndarray]]:
        """Encode scanned images. Returns them with their (images, length) signatures."""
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
        return Corpus(bags, truth, choices, statistics), np.array(signatures)


def codebook_plan(settings: Settings) -> tuple[Literal["words", "fisher"], int] | None:
    """The statistic and the size of the codebooks that the model needs, if any."""
    model = settings.model
    if model.kind in ("words", "tied"):
        return "words", model.densities
    return (
        ("fisher", model.fisher_densities)
        if model.kind == "llmm" and model.fisher_densities
        else None
    )


def fit_pipeline(samples: Sequence[Sample], settings: Settings, cache: Cache) -> Work[Pipeline]:
    """Fit the PCAs and codebooks to scanned training images. Their labels play no part."""
    random = np.random.default_rng([settings.seed, 1])
    chosen = [samples[at] for at in np.sort(random.permutation(len(samples))[:_SAMPLED_IMAGES])]
    most = -(-_SAMPLED_PATCHES // len(chosen))

    def thinned(described: Described) -> Described:
        count = len(described.values)
        rows = np.sort(random.choice(count, min(count, most), replace=False, shuffle=False))
        return described._replace(values=described.values[rows], places=described.places[rows])

    stream = Extractor(settings.image, settings.features, cache).stream(chosen, list)
    images = yield from collect(
        "Sampling patches", ([*map(thinned, s)] for s in stream), len(chosen)
    )
    projections, codebooks = [], {}
    for index, feature in enumerate(settings.features):
        own = [image[index] for image in images]
        values = [described.values for described in own]
        projection = Projection.fit(
            feature, values, settings.model.positions, settings.training.mirror
        )
        projections.append(projection)
        yield Progress("Finding principal components", index + 1, len(settings.features))
        if plan := codebook_plan(settings):
            bags = projection.bags(
                np.concatenate([projection.apply(*described) for described in own])
            )
            mirrored = settings.training.mirror and settings.model.kind != "tied"
            codebooks[index] = yield from fit_codebook(bags, *plan, settings.gmd, mirrored, random)
    return Pipeline(settings.image, tuple(projections), codebooks)
