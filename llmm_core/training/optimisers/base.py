"""What every optimiser does."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from llmm_core.options import Options

if TYPE_CHECKING:
    from llmm_core.training.objective import Objective, Point


class BaseOptimiser(Options):
    """Maximises an `Objective`, which may change between two steps."""

    @property
    def draws_batches(self) -> bool:
        """Whether it samples and mirrors the patches itself, through `Objective.batch`."""
        return False

    @abstractmethod
    def climb(
        self, objective: "Objective", theta: np.ndarray, steps: int, random: np.random.Generator
    ) -> Iterator["Point | None"]:
        """The point after each of at most `steps` steps. None is a chance to pause within one."""
