"""The sum rule of section 2.3, for comparison: p(c | X) ∝ 1/L Σ_l p(c | x_l)."""

from dataclasses import dataclass, replace

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.models.corpus import Corpus
from llmm_core.models.mixture import Mixture
from llmm_core.models.model import log_softmax
from llmm_core.models.part import PatchScores
from llmm_core.threads import map_threads


@dataclass(frozen=True, eq=False)
class SumRule:
    """A part in which each patch votes with its own posterior."""

    #: Gives log p(c) p(x | c) for one patch, so the prior is inside α.
    mixture: Mixture
    choices: int

    @property
    def feature(self) -> int:
        return self.mixture.feature

    @property
    def size(self) -> int:
        return self.mixture.size

    def parameters(self) -> np.ndarray:
        return self.mixture.parameters()

    def with_parameters(self, flat: np.ndarray) -> "SumRule":
        return replace(self, mixture=self.mixture.with_parameters(flat))

    def scores(self, corpus: Corpus) -> np.ndarray:
        bags = corpus.bags[self.feature]

        def votes(image: int) -> np.ndarray:
            return self.patch_scores(bags.subset(slice(image, image + 1))).scores.sum(0)

        return np.reshape(map_threads(votes, range(len(bags))), (len(bags), len(self.mixture.live)))

    def patch_scores(self, bags: Bags) -> PatchScores:
        joint, alignment = self.mixture.patch_scores(replace(bags, share=1.0))
        posteriors = np.exp(log_softmax(joint.reshape(-1, self.choices))).reshape(joint.shape)
        return PatchScores(posteriors / np.repeat(bags.counts, bags.counts)[:, None], alignment)
