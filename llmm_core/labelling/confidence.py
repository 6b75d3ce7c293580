"""How likely a suggestion is right.

Three signs give its log odds, by a logistic regression that was fitted once, to simulated sorting
of several sets with both kinds of pooling. Answers that were hidden from the scorer then correct
it for this pile, by a slope and a shift. With few answers the correction is small and uncertain.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from llmm_core.labelling.pile import Pile
from llmm_core.measures.calibration import sigmoid

#: What each of the `Signs` adds to the log odds, and where these begin.
SIGN_WEIGHTS, _BASE = np.array([4.6, 5.3, 1.0]), -3.8
_DRAWS = 2000
#: A class is compared with at most so many of its answers.
_MOST_EXEMPLARS = 200
#: The prior of the shift and of the log of the slope is Student's, with these scales. Its heavy
#: tails allow for piles whose labels have little to do with their looks.
_SHIFT_SPREAD, _SLOPE_SPREAD, _FREEDOM = 0.8, 0.28, 5
#: The slope turns about these log odds.
_PIVOT = 1.0
_SHIFTS, _LOG_SLOPES = (
    grid.ravel() for grid in np.meshgrid(np.linspace(-4, 4, 41), np.linspace(-3, 0.9, 27))
)


class Signs(NamedTuple):
    """One of each for every suggestion. The last two tell of classes that have no name yet."""

    #: How far the best class scores above the next.
    lead: np.ndarray
    #: The likeness to the nearest answer of that class.
    nearest: np.ndarray
    #: Whether the image's group has an answer.
    covered: np.ndarray

    @property
    def log_odds(self) -> np.ndarray:
        return _BASE + np.dot(SIGN_WEIGHTS, self)


def signs_of(pile: Pile, given: np.ndarray, rows: np.ndarray, scores: np.ndarray) -> Signs:
    """From the (len(rows), classes) `scores` of these rows."""
    best, nearest = scores.argmax(1), np.zeros(len(rows))
    for at in np.unique(best):
        answers = np.flatnonzero(given == at)
        if len(answers):
            exemplars = pile.points[answers[:: -(-len(answers) // _MOST_EXEMPLARS)]]
            nearest[best == at] = (pile.points[rows[best == at]] @ exemplars.T).max(1)
    lead = np.ptp(np.partition(scores, -2)[:, -2:], axis=1) if scores.shape[1] > 1 else 0 * nearest
    group = pile.grouping.group
    return Signs(lead, nearest, np.isin(group[rows], group[given >= 0]))


class Trials(NamedTuple):
    """What was suggested for each labelled image while its answer was hidden."""

    rows: np.ndarray
    log_odds: np.ndarray
    right: np.ndarray


def _corrected(log_odds: np.ndarray) -> np.ndarray:
    """(corrections, len(log_odds))"""
    return np.exp(_LOG_SLOPES)[:, None] * (log_odds - _PIVOT) + _PIVOT + _SHIFTS[:, None]


def _binned(log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The few distinct values to a tenth, and the index of each among them."""
    return np.unique(log_odds.round(1), return_inverse=True)


@dataclass(frozen=True, eq=False)
class Correction:
    """The posterior over a grid of slopes and shifts."""

    #: (corrections,), summing to 1.
    posterior: np.ndarray

    @classmethod
    def of(cls, trials: Trials, weights: np.ndarray) -> "Correction":
        """Each of the `trials` counts by its weight."""
        levels, level = _binned(trials.log_odds)
        corrected = _corrected(levels)
        distance = (_SHIFTS / _SHIFT_SPREAD) ** 2 + (_LOG_SLOPES / _SLOPE_SPREAD) ** 2
        belief = -(_FREEDOM + 2) / 2 * np.log1p(distance / _FREEDOM)
        for sign, outcome in ((-1, trials.right), (1, ~trials.right)):
            counts = np.bincount(level, weights * outcome, len(levels))
            belief -= np.logaddexp(0, sign * corrected) @ counts
        belief = np.exp(belief - belief.max())
        return cls(belief / belief.sum())

    def confidence(self, log_odds: np.ndarray) -> np.ndarray:
        """The probability of being right, averaged over the posterior."""
        levels = np.linspace(-8, 12, 81)
        return np.interp(log_odds, levels, self.posterior @ sigmoid(_corrected(levels)))

    def wrong_counts(self, log_odds: np.ndarray) -> np.ndarray:
        """(`_DRAWS`,) from the posterior of how many of these suggestions are wrong."""
        random, (levels, level) = np.random.default_rng(0), _binned(log_odds)
        chosen = random.choice(len(self.posterior), _DRAWS, p=self.posterior)
        doubts = sigmoid(-_corrected(levels)[chosen])
        return random.binomial(np.bincount(level), doubts).sum(1)
