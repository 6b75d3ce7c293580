"""A suggestion for every image of a pile, from the answers so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from llmm_core.labelling.pile import Pile
from llmm_core.models.model import log_softmax
from llmm_core.task.layers import Heat

_SURE = 0.95


class Reason(NamedTuple):
    """`heat.values.sum() + bias` is `log_odds`: those of `label` against `rival`."""

    label: str
    rival: str
    heat: Heat
    bias: float
    log_odds: float


@dataclass(frozen=True, eq=False)
class Suggestions:
    pile: Pile
    classes: tuple[str, ...]
    #: (rows,): the index of the class that was given, or -1.
    given: np.ndarray = field(repr=False)
    #: (rows, classes)
    probabilities: np.ndarray = field(repr=False)
    weights: np.ndarray = field(repr=False)

    @cached_property
    def suggested(self) -> np.ndarray:
        """(rows,): the index of the likeliest class, or -1 while there is no class."""
        return self.probabilities.argmax(1) if self.classes else self.given

    @cached_property
    def confidence(self) -> np.ndarray:
        """(rows,): the probability that the suggestion is right."""
        return self.probabilities.max(1, initial=0)

    @cached_property
    def sure(self) -> np.ndarray:
        """(rows,): whether it has no label, and a suggestion that can be confirmed at a glance."""
        return (self.given < 0) & (self.confidence >= _SURE) & (len(self.classes) > 1)

    def reason(self, row: int) -> Reason | None:
        """The patches for the suggestion and against the next class. None without two classes."""
        if len(self.classes) < 2:
            return None
        best, rival = np.argsort(-self.probabilities[row])[:2]
        image, pooling, space = self.pile.patches(row), self.pile.pooling, self.pile.space
        weights = self.weights[:, best] - self.weights[:, rival]
        weights = space.pulled_back(weights, pooling.vector(image))
        shares = pooling.shares(image, weights)
        shares -= weights @ space.mean / len(shares)
        x, y = np.concatenate([own.places[:, :2] / [own.width, own.height] for own in image]).T
        heat = np.histogram2d(y.clip(0, 1), x.clip(0, 1), 16, [[0, 1], [0, 1]], weights=shares)[0]
        return Reason(self.classes[best], self.classes[rival], Heat(heat), 0.0, shares.sum())


def learn_labels(pile: Pile, labels: Sequence[str | None]) -> Suggestions:
    """From one entry for each row of the pile: its class, or None."""
    classes = tuple(sorted({label for label in labels if label is not None}))
    index = {name: at for at, name in enumerate(classes)}
    given = np.array([-1 if label is None else index[label] for label in labels])
    x, targets = pile.points[given >= 0], np.eye(len(classes))[given[given >= 0]]
    weights = 12 * np.linalg.solve(x.T @ x + 0.3 * np.eye(x.shape[1]), x.T @ targets)
    scores = pile.points @ weights
    probabilities = np.exp(log_softmax(scores)) if classes else scores
    return Suggestions(pile, classes, given, probabilities, weights)
