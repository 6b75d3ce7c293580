"""What is known of a set of pictures by their contents. A label edit leaves all of it good."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from llmm_core.cache import Cache
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.progress import Work

if TYPE_CHECKING:
    from llmm_core.data.audit.duplicates import Copies
    from llmm_core.encoding.pipeline import EncodedImages, Pipeline
    from llmm_core.encoding.plan import EncodingPlan

#: Those of the training, validation and test images, with and without mirror images.
_MOST_BLOCKS = 6


class _Rows:
    """The row that each content key has in a result for some scanned images."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._of_key = {sample.key: row for row, sample in enumerate(samples)}

    def of(self, samples: Sequence[Sample]) -> np.ndarray | None:
        """None unless all `samples` are there."""
        rows = np.array([self._of_key.get(sample.key, -1) for sample in samples], np.intp)
        return rows if (rows >= 0).all() else None


class FeatureStore:
    """Keeps the last search for copies, the last pipeline, and the images that it encoded.

    Descriptors lie in the `cache` on disk, and outlive the store. All data must be scanned.
    """

    def __init__(self, cache: Cache | None = None) -> None:
        self.cache = cache or Cache()
        self._copies: tuple[_Rows, Copies] | None = None
        self._fitted: tuple[EncodingPlan, frozenset[str], Hashable, Pipeline] | None = None
        self._blocks: list[tuple[Pipeline, _Rows, EncodedImages]] = []

    def copies(self, *datasets: Dataset) -> Copies:
        """Which of the images of all `datasets`, in a row, show the same picture."""
        from llmm_core.data.audit.duplicates import copies_in

        samples = [sample for dataset in datasets for sample in dataset.samples]
        if (known := self._copies) and (rows := known[0].of(samples)) is not None:
            return known[1].subset(rows)
        found = copies_in(*datasets, cache=self.cache)
        self._copies = _Rows(samples), found
        return found

    def fitted(self, train: Dataset, plan: EncodingPlan) -> Pipeline | None:
        """The pipeline for these training images, if it is at hand."""
        known = self._fitted
        return known[3] if known and known[:3] == (plan, train.keys, train.marks_key) else None

    def pipeline(self, train: Dataset, plan: EncodingPlan) -> Work[Pipeline]:
        """Fitted to the training images."""
        from llmm_core.encoding.pipeline import fit_pipeline
        from llmm_core.features.extraction import Extractor
        from llmm_core.features.marking.learning import learn_sieve

        if pipeline := self.fitted(train, plan):
            return pipeline
        # Their memory is needed for the next.
        self._fitted, self._blocks = None, []
        filled = yield from plan.filled_in(train.facts)
        try:
            extractor = partial(Extractor, filled.image, filled.features, self.cache)
            sieve = yield from learn_sieve(train, extractor, plan.seed)
            pipeline = yield from fit_pipeline(train.samples, filled, self.cache, sieve)
        finally:
            self.cache.trim()
        self._fitted = plan, train.keys, train.marks_key, pipeline
        return pipeline

    def encoded(self, data: Dataset, pipeline: Pipeline) -> Work[EncodedImages]:
        for encoder, known, images in self._blocks:
            if encoder is pipeline and (rows := known.of(data.samples)) is not None:
                return images.subset(rows)
        try:
            images = yield from pipeline.encode_all(data.samples, self.cache)
        finally:
            self.cache.trim()
        self._blocks = [(pipeline, _Rows(data.samples), images), *self._blocks][:_MOST_BLOCKS]
        return images
