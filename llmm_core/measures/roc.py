"""How well scores rank positives above negatives. Equal scores always move together.

Every function takes `scores` (n,), higher for more likely, and `positive` (n,) of booleans.
Give log odds, not probabilities, which saturate and tie. An undefined figure is None.
"""

from typing import NamedTuple

import numpy as np


class Roc(NamedTuple):
    """From (0, 0) to (1, 1). A point accepts the scores at or above its threshold."""

    false_positive_rate: np.ndarray
    true_positive_rate: np.ndarray
    thresholds: np.ndarray

    @property
    def auc(self) -> float:
        """P(a positive scores above a negative) + ½ P(they tie)."""
        return float(np.trapezoid(self.true_positive_rate, self.false_positive_rate))

    @property
    def eer(self) -> float:
        """The rate at which the curve, joined by straight lines, has FPR = 1 − TPR.

        Rates, not counts, so that the ratio of the classes does not matter.
        """
        false_positives, true_positives, _ = self
        return float(np.interp(1, false_positives + true_positives, false_positives))


class PrecisionRecall(NamedTuple):
    """A point for each distinct score, from the highest down."""

    precision: np.ndarray
    recall: np.ndarray
    thresholds: np.ndarray


def accepted(scores: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The positives and the negatives at or above each distinct score, and those scores."""
    scores = np.asarray(scores, np.float64)
    order = np.argsort(-scores)
    ranked = scores[order]
    last = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True)[: len(ranked)])
    hits = np.cumsum(np.asarray(positive, bool)[order])[last]
    return hits, last + 1 - hits, ranked[last]


def roc_curve(scores: np.ndarray, positive: np.ndarray) -> Roc | None:
    hits, false_alarms, thresholds = accepted(scores, positive)
    if not len(hits) or not hits[-1] or not false_alarms[-1]:
        return None
    return Roc(
        np.append(0, false_alarms / false_alarms[-1]),
        np.append(0, hits / hits[-1]),
        np.append(np.inf, thresholds),
    )


def auc(scores: np.ndarray, positive: np.ndarray) -> float | None:
    return curve.auc if (curve := roc_curve(scores, positive)) else None


def eer(scores: np.ndarray, positive: np.ndarray) -> float | None:
    return curve.eer if (curve := roc_curve(scores, positive)) else None


def precision_recall(
    scores: np.ndarray, positive: np.ndarray, relevant: int | None = None
) -> PrecisionRecall | None:
    """`relevant` counts all positives, where some were never scored, as missed objects are."""
    hits, false_alarms, thresholds = accepted(scores, positive)
    relevant = int(np.count_nonzero(positive)) if relevant is None else relevant
    if not relevant:
        return None
    return PrecisionRecall(hits / (hits + false_alarms), hits / relevant, thresholds)


def average_precision(
    scores: np.ndarray, positive: np.ndarray, relevant: int | None = None
) -> float | None:
    """Σ_k (recall_k − recall_{k−1}) · precision_k, without interpolation."""
    curve = precision_recall(scores, positive, relevant)
    if curve is None:
        return None
    return float(np.diff(curve.recall, prepend=0) @ curve.precision)
