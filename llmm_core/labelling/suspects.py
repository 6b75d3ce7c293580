"""Labelled images, ranked by how likely their label is wrong.

Each image is scored by a ridge regression on all the others. For inputs x, targets y, the inverse
A of the regularised Gram matrix and the weights W of all images, those without one image are

    W − A x (y − Wᵀx)ᵀ / (1 − xᵀA x)

so nothing is trained twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np

from llmm_core.errors import InputError
from llmm_core.labelling.grouping import sample_rows
from llmm_core.labelling.pile import Pile
from llmm_core.labelling.reason import Reason, reason_of
from llmm_core.labelling.scorer import gram
from llmm_core.labelling.suggestions import numbered
from llmm_core.models.model import log_softmax
from llmm_core.threads import single_blas

_RIDGE = 3
#: Of these, the pair under which the labels are likeliest is taken.
_SHARPNESSES, _SHARES_WRONG = np.geomspace(1, 40, 14), np.geomspace(0.01, 0.3, 8)
_SAMPLED = 3000


class Suspect(NamedTuple):
    row: int
    label: str
    #: What the other images say that it is. For most it is the label.
    suggested: str
    #: The probability that the label is wrong.
    score: float


@dataclass(frozen=True, eq=False)
class Suspects:
    pile: Pile
    classes: tuple[str, ...]
    #: (rows,): the index of the class that was given, or −1.
    given: np.ndarray = field(repr=False)
    #: All labelled images, the likeliest mistake first.
    ranked: list[Suspect] = field(repr=False)
    #: A and W, of which W is scaled to give log odds by `sharpness`.
    inverse: np.ndarray = field(repr=False)
    weights: np.ndarray = field(repr=False)
    sharpness: float

    def reason(self, row: int) -> Reason:
        """For the best other class against the label, by weights that never saw this image."""
        x, label = self.pile.inputs[row], self.given[row]
        residual = (np.arange(len(self.classes)) == label) - x @ self.weights
        weights = self.weights - np.outer(self.inverse @ x, residual) / (1 - x @ self.inverse @ x)
        scores = x @ weights
        scores[label] = -np.inf
        other = scores.argmax()
        lead = self.sharpness * (weights[:, other] - weights[:, label])
        return reason_of(self.pile, row, self.classes[other], self.classes[label], lead)

    def neighbours(self, row: int, count: int) -> list[int]:
        """The other labelled rows that are most like this one."""
        others = np.flatnonzero((self.given >= 0) & (np.arange(len(self.given)) != row))
        likeness = (self.pile.points @ self.pile.points[row])[others]
        return others[np.argsort(-likeness)[:count]].tolist()


@single_blas
def rank_suspects(pile: Pile, labels: Sequence[str | None]) -> Suspects:
    """From one entry for each row of the pile: its class, or None."""
    classes, given = numbered(labels)
    if len(classes) < 2:
        raise InputError("finding wrong labels needs images of two or more classes")
    rows = np.flatnonzero(given >= 0)
    x, truth = pile.inputs[rows], given[rows]
    targets = np.eye(len(classes), dtype=np.float32)[truth]
    # An identical file with the same label must not vouch for its twin.
    distinct = list({(pile.keys[row], labels[row]): at for at, row in enumerate(rows)}.values())
    inverse = np.linalg.inv(gram(x[distinct]) + _RIDGE * np.eye(x.shape[1], dtype=np.float32))
    weights = inverse @ (x[distinct].T @ targets[distinct])
    leverage = ((x @ inverse) * x).sum(1, keepdims=True)
    scores = (x @ weights - leverage * targets) / (1 - leverage)
    sample = sample_rows(len(rows), _SAMPLED)
    sharpness, share = _likeliest_noise(scores[sample], truth[sample])
    own = log_softmax(sharpness * scores.astype(np.float64))[np.arange(len(rows)), truth]
    kept, slipped = _ways_to_label(np.exp(own), share, len(classes))
    wrong, best = (slipped / (kept + slipped)).tolist(), scores.argmax(1).tolist()
    ranked = [
        Suspect(int(rows[at]), classes[truth[at]], classes[best[at]], wrong[at])
        for at in np.argsort(own, kind="stable").tolist()
    ]
    return Suspects(pile, classes, given, ranked, inverse, weights, sharpness)


def _ways_to_label(p: np.ndarray, share: float, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The probability of a label of class probability `p` by being right, and by a slip."""
    return (1 - share) * p, share / (classes - 1) * (1 - p)


def _likeliest_noise(scores: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The sharpness of the held-out `scores`, and the share of labels that are slips."""
    own = {
        sharpness: np.exp(log_softmax(sharpness * scores)[np.arange(len(truth)), truth])
        for sharpness in _SHARPNESSES.tolist()
    }

    def likelihood(pair: tuple[float, float]) -> float:
        return float(np.log(np.add(*_ways_to_label(own[pair[0]], pair[1], scores.shape[1]))).sum())

    return max(product(own, _SHARES_WRONG.tolist()), key=likelihood)
