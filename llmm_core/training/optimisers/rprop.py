"""Resilient backpropagation (section 3.8), in the variant iRprop⁻."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import numpy as np

from llmm_core.options import option
from llmm_core.training.optimisers.base import BaseOptimiser

if TYPE_CHECKING:
    from llmm_core.training.objective import Objective, Point

GROWTH, SHRINKAGE, LEAST_STEP = 1.2, 0.5, 1e-6


class RProp(BaseOptimiser):
    """RProp. Each parameter has its own step size, and follows only the sign of its gradient."""

    kind: Literal["rprop"] = "rprop"
    first_step: float = option(
        0.001, "The step size that every parameter has at the start.", ge=LEAST_STEP, le=50
    )
    largest_step: float = option(
        50, "The largest step size that a parameter can reach.", ge=LEAST_STEP, le=50
    )

    def climb(
        self, objective: "Objective", theta: np.ndarray, steps: int, random: np.random.Generator
    ) -> Iterator["Point"]:
        point = objective.at(theta)
        sizes = np.full(len(theta), min(self.first_step, self.largest_step))
        earlier = np.zeros(len(theta))
        for _ in range(steps):
            signs = np.sign(objective.gradient(point))
            agreement = signs * earlier
            sizes *= np.where(agreement > 0, GROWTH, np.where(agreement < 0, SHRINKAGE, 1))
            sizes.clip(LEAST_STEP, self.largest_step, out=sizes)
            earlier = np.where(agreement < 0, 0, signs)
            point = objective.at(point.theta + earlier * sizes)
            yield point
