"""Whether probabilities mean what they say.

The measures take each answer's `confidence` (n,) and whether it was `correct` (n,).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from llmm_core.measures.roc import accepted

_BINS = 10


class Reliability(NamedTuple):
    """For each bin of confidence that has answers: their mean, their accuracy and their number."""

    confidence: np.ndarray
    accuracy: np.ndarray
    counts: np.ndarray


class Coverage(NamedTuple):
    """The share of answers at or above each threshold, from the highest down, and their error."""

    coverage: np.ndarray
    error: np.ndarray
    thresholds: np.ndarray


def sigmoid(log_odds: ArrayLike) -> np.ndarray:
    """The probability 1 / (1 + exp(−log odds)), without overflow."""
    return np.exp(-np.logaddexp(0, np.negative(log_odds)))


def reliability(confidence: np.ndarray, correct: np.ndarray) -> Reliability:
    """In bins of equal width between 0 and 1."""
    which = np.minimum((np.asarray(confidence) * _BINS).astype(np.intp), _BINS - 1)
    counts = np.bincount(which, minlength=_BINS)
    used = counts > 0
    means = [np.bincount(which, v, _BINS)[used] / counts[used] for v in (confidence, correct)]
    return Reliability(means[0], means[1], counts[used])


def expected_calibration_error(confidence: np.ndarray, correct: np.ndarray) -> float | None:
    """Σ_b (n_b / n) · |accuracy_b − confidence_b|, or None without answers."""
    stated, reached, counts = reliability(confidence, correct)
    return float(np.abs(reached - stated) @ counts / counts.sum()) if len(counts) else None


def coverage_curve(confidence: np.ndarray, correct: np.ndarray) -> Coverage:
    """What a threshold for `unsure` trades: fewer answers against fewer mistakes among them."""
    right, wrong, thresholds = accepted(confidence, correct)
    return Coverage((right + wrong) / max(1, len(correct)), wrong / (right + wrong), thresholds)
