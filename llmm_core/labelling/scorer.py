"""A linear score for each class, from a few answers and from the images that have none.

Ridge regression on the answers gives a first guess for every image. The guesses then count as
weak answers, which moves the boundaries into the gaps between the classes (self-training).
"""

import numpy as np

from llmm_core.labelling.grouping import sample_rows

_RIDGE = 0.5
_ROUNDS = 4
#: Of the softmax that turns scores, which aim at 0 and 1, into guesses.
_SHARPNESS = 20
#: All guesses together weigh as much as so many answers.
_GUESSES_WEIGHT = 500
#: The share of the first scores in the result, so that the guesses cannot swallow a small class.
_KEPT = 0.3
_MOST_GUESSED = 2500


def gram(inputs: np.ndarray) -> np.ndarray:
    return inputs.T @ inputs


class PileScorer:
    """Learns weights for the (rows, K) `inputs` of one pile."""

    def __init__(self, inputs: np.ndarray, classes: int) -> None:
        self._inputs, self._targets = inputs, np.eye(classes, dtype=np.float32)
        self._guessed_rows = sample_rows(len(inputs), _MOST_GUESSED)
        self._guessed = inputs[self._guessed_rows]
        self._guess_weight = _GUESSES_WEIGHT / len(self._guessed)
        self._guessed_gram = self._guess_weight * gram(self._guessed)

    def weights(self, given: np.ndarray) -> np.ndarray:
        """(K, classes), from the (rows,) class of each row, or −1."""
        x, guessed = self._inputs[given >= 0], self._guessed
        answers = gram(x) + _RIDGE * np.eye(x.shape[1], dtype=np.float32)
        pull = x.T @ self._targets[given[given >= 0]]
        weights = first = np.linalg.solve(answers, pull)
        inverse, known = np.linalg.inv(answers + self._guessed_gram), given[self._guessed_rows]
        for _ in range(_ROUNDS):
            scores = guessed @ weights
            guesses = np.exp(_SHARPNESS * (scores - scores.max(1, keepdims=True)).clip(-2))
            guesses /= guesses.sum(1, keepdims=True)
            guesses[known >= 0] = self._targets[known[known >= 0]]
            learned = inverse @ (pull + self._guess_weight * (guessed.T @ guesses))
            weights = _KEPT * first + (1 - _KEPT) * learned
        return weights
