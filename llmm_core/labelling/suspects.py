"""Labelled images, ranked by how likely their label is wrong.

Each image is scored by a ridge regression on all the others. For inputs x, targets y, the inverse
A of the regularised Gram matrix and the weights W of all images, those without one image are

    W − A x (y − Wᵀx)ᵀ / (1 − xᵀA x)

so nothing is trained twice. A discriminant analysis of these held-out scores then turns them into
log odds. It learns which classes are often confused, so that a slip between others ranks higher.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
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
_SHARPNESSES, _SHARES_WRONG = np.geomspace(0.05, 40, 26), np.geomspace(0.01, 0.3, 8)
_SAMPLED = 3000
#: The share of the mean variance that is added to that of each held-out score.
_SHRINKAGE = 0.1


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
    #: A and W. Held-out scores · `mixing` + `offsets` are the log odds of the classes.
    inverse: np.ndarray = field(repr=False)
    weights: np.ndarray = field(repr=False)
    mixing: np.ndarray = field(repr=False)
    offsets: np.ndarray = field(repr=False)

    def reason(self, row: int) -> Reason:
        """For the best other class against the label, by weights that never saw this image."""
        x, label = self.pile.inputs[row], self.given[row]
        residual = (np.arange(len(self.classes)) == label) - x @ self.weights
        weights = self.weights - np.outer(self.inverse @ x, residual) / (1 - x @ self.inverse @ x)
        weights = weights @ self.mixing
        weights[-1] += self.offsets / x[-1]
        scores = x @ weights
        scores[label] = -np.inf
        other = scores.argmax()
        lead = weights[:, other] - weights[:, label]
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
    rows, truth = np.flatnonzero(given >= 0), given[given >= 0]
    scores, inverse, weights = held_out_scores(pile, given, len(classes))
    mixing, offsets = _discriminant(scores, _Noise.fit(scores, truth).classes(scores, truth))
    scores = scores @ mixing + offsets
    noise = _Noise.fit(scores, truth)
    own = log_softmax(noise.sharpness * scores)[np.arange(len(rows)), truth]
    others = truth[:, None] != np.arange(len(classes))
    wrong = noise.classes(scores, truth).sum(1, where=others).tolist()
    best = scores.argmax(1).tolist()
    ranked = [
        Suspect(int(rows[at]), classes[truth[at]], classes[best[at]], wrong[at])
        for at in np.argsort(own, kind="stable").tolist()
    ]
    sharpened = noise.sharpness * mixing, noise.sharpness * offsets
    return Suspects(pile, classes, given, ranked, inverse, weights, *sharpened)


def held_out_scores(
    pile: Pile, given: np.ndarray, classes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(labelled rows, classes) scores, each by weights without its image, and then A and W."""
    rows = np.flatnonzero(given >= 0)
    x, targets = pile.inputs[rows], np.eye(classes, dtype=np.float32)[given[rows]]
    # An identical file with the same label must not vouch for its twin.
    distinct = list(
        {(pile.keys[row], given[row]): at for at, row in enumerate(rows.tolist())}.values()
    )
    inverse = np.linalg.inv(gram(x[distinct]) + _RIDGE * np.eye(x.shape[1], dtype=np.float32))
    weights = inverse @ (x[distinct].T @ targets[distinct])
    leverage = ((x @ inverse) * x).sum(1, keepdims=True)
    return (x @ weights - leverage * targets) / (1 - leverage), inverse, weights


def _discriminant(scores: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Σ⁻¹μ_c and log π_c − μ_cᵀΣ⁻¹μ_c / 2, for (images, classes) soft `members`."""
    sizes = members.sum(0) + 1e-9
    means = members.T @ scores / sizes[:, None]
    covariance = gram(scores - members @ means) / len(scores)
    covariance += (_SHRINKAGE * covariance.diagonal().mean() + 1e-9) * np.eye(len(means))
    mixing = np.linalg.solve(covariance, means.T)
    return mixing, np.log(sizes / len(scores)) - (means * mixing.T).sum(1) / 2


class _Noise(NamedTuple):
    """The class follows softmax(sharpness · scores). A `share` of labels slip to any other."""

    sharpness: float
    share: float

    @classmethod
    def fit(cls, scores: np.ndarray, labels: np.ndarray) -> "_Noise":
        sample = sample_rows(len(labels), _SAMPLED)
        scores, labels, others = scores[sample], labels[sample], scores.shape[1] - 1
        likelihoods = {}
        for sharpness in _SHARPNESSES.tolist():
            p = np.exp(log_softmax(sharpness * scores)[np.arange(len(labels)), labels])
            for share in _SHARES_WRONG.tolist():
                given = (1 - share) * p + share / others * (1 - p)
                # As if one slip in twenty had been seen before, which steadies small sets.
                prior = np.log(share) + 19 * np.log1p(-share)
                likelihoods[cls(sharpness, share)] = np.log(given).sum() + prior
        return max(likelihoods, key=likelihoods.__getitem__)

    def classes(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """(images, classes): the probability of each true class, given the label too."""
        is_label = labels[:, None] == np.arange(scores.shape[1])
        chances = np.where(is_label, 1 - self.share, self.share / (scores.shape[1] - 1))
        return np.exp(log_softmax(self.sharpness * scores + np.log(chances)))
