"""Mini-batch Adam (Kingma and Ba, 2015)."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import numpy as np

from llmm_core.options import option
from llmm_core.training.optimisers.base import BaseOptimiser

if TYPE_CHECKING:
    from llmm_core.training.objective import Objective, Point

_MEAN_DECAY, _SQUARE_DECAY, _DAMPING = 0.9, 0.999, 1e-8
_CONSTANTS = _MEAN_DECAY, _SQUARE_DECAY, _DAMPING
_WARM_UP = 0.1
_LEAST_BATCHES = 4


class Adam(BaseOptimiser):
    """Learns from a few images at a time. A step is one pass over all of them."""

    kind: Literal["adam"] = "adam"
    rate: float = option(
        0.005,
        "The highest learning rate. The rate rises to this value in the first tenth of the "
        "training, and then falls to 0.",
        gt=0,
        le=10,
    )
    batch: int = option(
        32,
        "The batch size: the largest number of images in one update of the parameters.",
        ge=1,
        le=100_000,
    )

    @property
    def draws_batches(self) -> bool:
        return True

    def climb(
        self, objective: "Objective", theta: np.ndarray, steps: int, random: np.random.Generator
    ) -> Iterator["Point | None"]:
        from llmm_core.training.kernels import adam_update

        images = len(objective.corpus)
        batches = min(images, max(_LEAST_BATCHES, math.ceil(images / self.batch)))
        moments, updates = np.zeros((2, len(theta))), 0
        for _ in range(steps):
            seen = []
            for rows in np.array_split(random.permutation(images), batches):
                batch = objective.batch(rows, random)
                point = batch.at(theta)
                updates += 1
                rate = self.rate * _envelope((updates - 0.5) / (steps * batches))
                rate *= math.sqrt(1 - _SQUARE_DECAY**updates) / (1 - _MEAN_DECAY**updates)
                theta = adam_update(point.theta, batch.gradient(point), moments, rate, _CONSTANTS)
                seen.append((rows, point.scores, point.denominator))
                yield None
            yield objective.as_seen(theta, *map(np.concatenate, zip(*seen, strict=True)))


def _envelope(time: float) -> float:
    """A ramp up, then half a cosine down, for `time` in (0, 1)."""
    if time < _WARM_UP:
        return time / _WARM_UP
    return (1 + math.cos(math.pi * (time - _WARM_UP) / (1 - _WARM_UP))) / 2
