"""What a training shows of itself, and how it is steered. Importing this loads no compiler."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from llmm_core.progress import Progress

if TYPE_CHECKING:
    import numpy as np

    from llmm_core.models.gaussians import Gaussians
    from llmm_core.models.model import Model

#: The note of the step that splits Gaussians. The event "split" marks the end of its round of EM.
SPLIT = "Gaussians are split"
#: The event of the step with which early stopping returns to its best model: see `Step.repeats`.
BEST = "best on validation"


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
    #: What was done, such as "EM step 3 of 10"; mostly empty.
    note: str = ""
    #: By feature type, the Gaussians of each class, while the model is a GMD.
    gaussians: Mapping[int, list[Gaussians]] | None = field(default=None, repr=False)
    #: The number of the earlier step whose model it takes up again.
    repeats: int | None = None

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
    #: Whether each split and each step of EM is a step too. These have no errors and no criterion.
    interim_steps: bool = False
    #: Whether every move is measured and yielded as a step. If not, only the last is measured.
    watched: bool = True
