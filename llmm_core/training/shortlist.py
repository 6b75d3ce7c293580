"""Scoring a batch under a few of many classes (the sampled softmax of Jean et al., 2015).

Scoring every image under every class takes a time that grows with images times classes. A batch
instead sees its own S or fewer classes, and others that are drawn to make up S. Each of an image's
S − 1 rivals then stands for (C − 1) / (S − 1) classes.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from llmm_core.models.corpus import Corpus
from llmm_core.models.model import Model

#: A batch is scored under this many classes, or under its own and `_LEAST_DRAWN` more.
SHORTLISTED, _LEAST_DRAWN = 64, 16


@dataclass(frozen=True, eq=False)
class Shortlist:
    #: (S,) in rising order, among `total` classes.
    classes: np.ndarray
    total: int

    @classmethod
    def draw(cls, batch: Corpus, random: np.random.Generator) -> "Shortlist":
        """For images that answer one question."""
        own = np.isin(np.arange(batch.choices), batch.truth)
        drawn = max(_LEAST_DRAWN, SHORTLISTED - int(own.sum()))
        own[random.permutation(np.flatnonzero(~own))[:drawn]] = True
        return cls(np.flatnonzero(own), batch.choices)

    @property
    def share(self) -> float:
        return len(self.classes) / self.total

    def relabelled(self, batch: Corpus) -> Corpus:
        truth = np.where(batch.truth < 0, -1, np.searchsorted(self.classes, batch.truth))
        return replace(batch, truth=truth, choices=len(self.classes))

    def handicaps(self, relabelled: Corpus) -> np.ndarray:
        """(images, S): log (C − 1) / (S − 1) for each rival, and 0 for the true class."""
        return ~relabelled.members() * math.log((self.total - 1) / (len(self.classes) - 1))

    def narrowed(self, model: Model) -> tuple[Model, np.ndarray]:
        """A model of mixtures with these classes alone, and where its parameters lie in θ."""
        blocks = [model.bias, *(a for m in model.mixtures for a in (m.weights, m.alphas))]
        starts = np.cumsum([0, *(block.size for block in blocks)])
        places = [
            start + self.classes[:, None] * block[0].size + np.arange(block[0].size)
            for start, block in zip(starts, blocks, strict=False)
        ]
        parts = tuple(mixture.of_classes(self.classes) for mixture in model.mixtures)
        return Model(model.bias[self.classes], parts), np.concatenate(places, None)

    def widened(self, scores: np.ndarray) -> np.ndarray:
        """(images, C) from (images, S) scores. The other classes have no chance."""
        wide = np.full((len(scores), self.total), scores.min() - 1000)
        wide[:, self.classes] = scores
        return wide
