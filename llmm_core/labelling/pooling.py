"""One vector for each image, such that a linear score of it divides exactly among the patches."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from llmm_core.cache import Cache
from llmm_core.data.dataset import Sample
from llmm_core.encoding.pipeline import Pipeline, fit_pipeline
from llmm_core.encoding.plan import CodebookPlan
from llmm_core.features.describing import Described
from llmm_core.features.descriptors import Dinov2
from llmm_core.features.extraction import Extractor
from llmm_core.models.settings import GmdSettings
from llmm_core.progress import Work
from llmm_core.task.settings import Settings

_FISHER = CodebookPlan("fisher", 64, True, GmdSettings())


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each row at length 1. A row of zeros stays."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), np.float32(1e-12))


@dataclass(frozen=True, eq=False)
class Pooling(ABC):
    #: Its descriptors are those of training, so the two share the cache.
    extractor: Extractor

    @abstractmethod
    def vector(self, image: Sequence[Described]) -> np.ndarray:
        """(length,) float32."""

    @abstractmethod
    def shares(self, image: Sequence[Described], weights: np.ndarray) -> np.ndarray:
        """(patches,) of all feature types in a row. They sum to `weights` · `vector(image)`."""

    @abstractmethod
    def appearance(self, image: Sequence[Described]) -> list[np.ndarray]:
        """For each feature type, the (patches, D) unit vectors by which its patches compare."""


class TokenPooling(Pooling):
    """The mean of a network's tokens."""

    def vector(self, image: Sequence[Described]) -> np.ndarray:
        return np.concatenate([self._terms(each).sum(0) for each in image])

    def shares(self, image: Sequence[Described], weights: np.ndarray) -> np.ndarray:
        stops = np.cumsum([each.values.shape[1] for each in image])
        pairs = zip(image, np.split(weights, stops[:-1]), strict=True)
        return np.concatenate([self._terms(each) @ own for each, own in pairs])

    def appearance(self, image: Sequence[Described]) -> list[np.ndarray]:
        return [unit_rows(own.values.astype(np.float32)) for own in image]

    def _terms(self, described: Described) -> np.ndarray:
        return unit_rows(described.values.astype(np.float32)) / max(1, len(described.values))


@dataclass(frozen=True, eq=False)
class FisherPooling(Pooling):
    """Fisher vectors, for descriptors whose mean says little."""

    pipeline: Pipeline

    def vector(self, image: Sequence[Described]) -> np.ndarray:
        return np.concatenate(list(self.pipeline.encode(image).statistics.values()))

    def shares(self, image: Sequence[Described], weights: np.ndarray) -> np.ndarray:
        books = self.pipeline.codebooks.values()
        stops = np.cumsum([book.length for book in books])
        triples = zip(books, self._projected(image), np.split(weights, stops[:-1]), strict=True)
        return np.concatenate([book.shares(x, own[None])[:, 0] for book, x, own in triples])

    def appearance(self, image: Sequence[Described]) -> list[np.ndarray]:
        pairs = zip(self.pipeline.projections, self._projected(image), strict=True)
        return [unit_rows(x[:, : own.dimensions - own.position_columns]) for own, x in pairs]

    def _projected(self, image: Sequence[Described]) -> list[np.ndarray]:
        pairs = zip(self.pipeline.projections, image, strict=True)
        return [projection.bags(projection.apply(*own))[0] for projection, own in pairs]


def fit_pooling(samples: Sequence[Sample], settings: Settings, cache: Cache) -> Work[Pooling]:
    """For the features of `settings`, from a few scanned images."""
    plan = yield from settings.encoding.filled_in([sample.scanned for sample in samples])
    extractor = Extractor(plan.image, plan.features, cache)
    if all(isinstance(feature.descriptor, Dinov2) for feature in plan.features):
        return TokenPooling(extractor)
    codebook = _FISHER._replace(mirrored=plan.symmetric)
    pipeline = yield from fit_pipeline(samples, replace(plan, codebook=codebook), cache)
    return FisherPooling(extractor, pipeline)
