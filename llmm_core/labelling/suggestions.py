"""A suggestion for every image of a pile, from the answers so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from llmm_core.labelling.confidence import SIGN_WEIGHTS, Correction, Signs, Trials, signs_of
from llmm_core.labelling.pile import Pile
from llmm_core.labelling.reason import Reason, reason_of
from llmm_core.labelling.scorer import PileScorer
from llmm_core.threads import single_blas

_SURE = 0.95
_FOLDS = 5
#: Answers are no random sample, so however many there are, they count as at most so many.
_TRIALS_WORTH = 100


@dataclass(frozen=True, eq=False)
class Suggestions:
    pile: Pile
    classes: tuple[str, ...]
    #: (rows,): the index of the class that was given, or −1.
    given: np.ndarray = field(repr=False)
    #: (rows,): the index of the best class, or −1 while there is no class.
    suggested: np.ndarray = field(repr=False)
    #: (inputs, classes): a class's score is linear in `Pile.inputs`.
    weights: np.ndarray = field(repr=False)
    signs: Signs = field(repr=False)
    trials: Trials = field(repr=False)

    @cached_property
    def confidence(self) -> np.ndarray:
        """(rows,): the probability that the suggestion is right."""
        if not (count := len(self.trials.rows)):
            return np.zeros(len(self.given))
        correction = Correction.of(self.trials, np.full(count, min(1, _TRIALS_WORTH / count)))
        return correction.confidence(self.signs.log_odds)

    @cached_property
    def sure(self) -> np.ndarray:
        """(rows,): whether it has no label, and a suggestion that can be confirmed at a glance."""
        likely = (self.confidence >= _SURE) & (self.signs.covered > 0)
        return likely & (self.given < 0) & (len(self.classes) > 1)

    def reason(self, row: int) -> Reason | None:
        """The patches for the suggestion and against the next class. None without two classes."""
        if len(self.classes) < 2:
            return None
        best, scores = self.suggested[row], self.pile.inputs[row] @ self.weights
        scores[best] = -np.inf
        rival = scores.argmax()
        # In units of the log odds that the suggestion is right.
        weights = float(SIGN_WEIGHTS[0]) * (self.weights[:, best] - self.weights[:, rival])
        return reason_of(self.pile, row, self.classes[best], self.classes[rival], weights)


def numbered(labels: Sequence[str | None]) -> tuple[tuple[str, ...], np.ndarray]:
    """The classes, and the index of each label among them, or −1 for None."""
    classes = tuple(sorted({label for label in labels if label is not None}))
    index = {None: -1} | {name: at for at, name in enumerate(classes)}
    return classes, np.array([index[label] for label in labels])


@single_blas
def learn_labels(pile: Pile, labels: Sequence[str | None]) -> Suggestions:
    """From one entry for each row of the pile: its class, or None."""
    (classes, given), rows = numbered(labels), np.arange(len(pile))
    if not classes:
        no_trials = Trials(rows[:0], np.zeros(0), np.zeros(0, bool))
        return Suggestions(
            pile, (), given, given, np.zeros(0), Signs(*np.zeros((3, len(pile)))), no_trials
        )
    scorer = PileScorer(pile.inputs, len(classes))
    weights = scorer.weights(given)
    scores = pile.inputs @ weights
    own, trials = signs_of(pile, given, rows, scores), _trials(pile, scorer, given)
    return Suggestions(pile, classes, given, scores.argmax(1), weights, own, trials)


def _trials(pile: Pile, scorer: PileScorer, given: np.ndarray) -> Trials:
    """Hide a fifth of each class's answers in turn. Identical files are hidden together."""
    rows = pile.shuffled[given[pile.shuffled] >= 0]
    rows = rows[np.argsort(given[rows], kind="stable")]
    keys = np.array([pile.keys[row] for row in rows.tolist()])
    folds = np.cumsum(keys != np.roll(keys, 1)) % _FOLDS
    trials = Trials(rows, np.zeros(len(rows)), np.zeros(len(rows), bool))
    for fold in np.unique(folds):
        held, rest = folds == fold, given.copy()
        rest[rows[held]] = -1
        scores = pile.inputs[rows[held]] @ scorer.weights(rest)
        trials.log_odds[held] = signs_of(pile, rest, rows[held], scores).log_odds
        trials.right[held] = scores.argmax(1) == given[rows[held]]
    return trials
