"""What a training shows of itself, and how it is steered. Importing this loads no compiler."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from llmm_core.progress import Progress

if TYPE_CHECKING:
    import numpy as np

    from llmm_core.models.model import Model


@dataclass(frozen=True)
class Step(Progress):
    """The state of training after move `done` of its stage.

    >>> seen = []
    >>> classifier = train("photos", "thesis-baseline", {"steps": 5}, watch=seen.append)
    >>> sorted([step for step in seen if isinstance(step, Step)][-1].errors)
    ['test', 'train', 'validation']
    """

    #: Counts through all stages, from 0.
    number: int
    #: What is worth a mark on the curve, such as "split" or "LLMM"; mostly empty.
    event: str
    #: F on the training images, which training maximises.
    criterion: float
    #: Error rates under "train", and under "validation" and "test" where they were measured.
    errors: dict[str, float]
    model: Model = field(repr=False)
    fold_models: tuple[Model, ...] = field(default=(), repr=False)
    #: The scores and the truth behind the validation error.
    held_out: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)
    #: Gives `predictor`. The task sets it, as the trainer knows only vectors.
    restore: Callable[[Step], Any] | None = field(default=None, repr=False, compare=False)

    def predictor(self) -> Any:
        """The task's predictor as it is at this step, roughly calibrated, within milliseconds."""
        assert self.restore is not None, "only a task's steps can be replayed"
        return self.restore(self)


@dataclass(frozen=True)
class Steering:
    """What a caller can ask of a training, none of which changes what it learns at a step."""

    #: Early and marked steps get a test error, and then one in this many. With 0, none does.
    test_every: int = 0
    #: Once this is set, from any thread, training ends with the model of its last step.
    stop: threading.Event = field(default_factory=threading.Event)
