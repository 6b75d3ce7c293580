"""What a schedule is made of."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from llmm_core.errors import InputError
from llmm_core.models.corpus import Corpus
from llmm_core.models.gaussians import Gaussians
from llmm_core.models.model import Model


class Prior(NamedTuple):
    """A model, and how many images it has learned from that the learner does not have."""

    model: Model
    images: int


@dataclass
class Learner:
    """The state that the stages of a schedule pass on."""

    corpus: Corpus
    random: np.random.Generator
    #: By feature type, the Gaussians of each class.
    gmds: dict[int, list[Gaussians]] = field(default_factory=dict)
    model: Model | None = None
    prior: Prior | None = None

    @property
    def current(self) -> Model:
        if self.model is None:
            raise InputError("there is no model yet: start, convert or load one first")
        return self.model

    @property
    def classes(self) -> int:
        return self.corpus.questions * self.corpus.choices

    def log_priors(self) -> np.ndarray:
        """log p(c), from the numbers of images."""
        counts = np.maximum(self.corpus.members().sum(0), 0.5).reshape(-1, self.corpus.choices)
        return np.log(counts / counts.sum(1, keepdims=True)).ravel()


class Move(NamedTuple):
    """A stage has changed the learner's model, and may know its figures on the training images."""

    #: What is worth a mark on the curve, if anything.
    event: str = ""
    criterion: float | None = None
    error: float | None = None
    #: What was done, in a few words.
    note: str = ""
    #: Whether it is only on the way to one of the stage's `moves`, as a step of EM is.
    interim: bool = False
    #: By feature type, the Gaussians of each class, if the model is these.
    gaussians: Mapping[int, list[Gaussians]] | None = None


class Stage:
    """One entry of a schedule."""

    name: ClassVar[str]
    #: Whether it builds the first model, which going on from a saved one replaces.
    starts: ClassVar[bool] = False
    #: Whether early stopping may cut it short.
    stoppable: ClassVar[bool] = False

    @property
    def moves(self) -> int:
        """The most moves that it makes."""
        return 1

    def run(self, learner: Learner) -> Iterator[Move | None]:
        """Change `learner`, yielding after each change. None is a chance to pause."""
        raise NotImplementedError
