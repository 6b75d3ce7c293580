"""A model is a class bias and a sum of parts (3.30)."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from llmm_core.models.corpus import Corpus
from llmm_core.models.mixture import Mixture
from llmm_core.models.part import Part


@dataclass(frozen=True, eq=False)
class Model:
    """Its classes are those of the data or, for tags, a pair (absent, present) for each.

    The thesis spreads log p(c) over the patches (3.19), which holds only if all images have
    equally many. Here it is the bias, counted once an image.
    """

    bias: np.ndarray
    parts: tuple[Part, ...]

    def scores(self, corpus: Corpus) -> np.ndarray:
        """(images, classes): log posteriors, but for a constant an image and question."""
        return sum(
            (part.scores(corpus) for part in self.parts), np.tile(self.bias, (len(corpus), 1))
        )

    def parameters(self) -> np.ndarray:
        """θ: the bias, then each part's parameters."""
        return np.concatenate([self.bias, *(part.parameters() for part in self.parts)])

    def with_parameters(self, flat: np.ndarray) -> "Model":
        start = len(self.bias)
        parts = []
        for part in self.parts:
            parts.append(part.with_parameters(flat[start : start + part.size]))
            start += part.size
        return Model(flat[: len(self.bias)].copy(), tuple(parts))

    @property
    def mixtures(self) -> list[Mixture]:
        return [part for part in self.parts if isinstance(part, Mixture)]

    def with_mixtures(self, change: Callable[[Mixture], Part]) -> "Model":
        parts = tuple(change(part) if isinstance(part, Mixture) else part for part in self.parts)
        return replace(self, parts=parts)


def log_softmax(scores: np.ndarray) -> np.ndarray:
    """Along the last axis. A winner's log p stays below 0 up to a margin of 700, through log1p."""
    winner = np.arange(scores.shape[-1]) == scores.argmax(-1)[..., None]
    margins = scores - scores.max(-1, keepdims=True)
    return margins - np.log1p(np.exp(margins).sum(-1, keepdims=True, where=~winner))
