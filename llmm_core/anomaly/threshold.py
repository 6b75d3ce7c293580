"""The threshold that keeps false alarms or misses under a rate, and what few examples prove."""

import math
from typing import NamedTuple

import numpy as np

from llmm_core.anomaly.task import AnomalyDetection
from llmm_core.wording import counted, percent

_CONFIDENCE = 0.95
#: A threshold keeps this far from a held-out score, so that rounding cannot decide.
_CLEARANCE = 1e-4
#: No good parts are taken to vary less, in the logarithm of their scores.
_LEAST_SPREAD = 0.02


class HeldOut(NamedTuple):
    """The scores of images, each by a model that had not learned from it."""

    good: np.ndarray
    bad: np.ndarray

    def joined(self, other: "HeldOut") -> "HeldOut":
        return HeldOut(np.r_[self.good, other.good], np.r_[self.bad, other.bad])

    def threshold(self, task: AnomalyDetection) -> float:
        """An image is a defect if its score is higher."""
        if task.misses and len(self.bad):
            return threshold_for_misses(self.bad, task.misses)
        return threshold_for_false_alarms(self.good, task.false_alarms)

    def proof(self, task: AnomalyDetection) -> str:
        """What the threshold rests on, and how high the true rate may still be."""
        threshold = self.threshold(task)
        if task.misses and len(self.bad):
            count, wrong, rate = len(self.bad), np.sum(self.bad <= threshold), task.misses
            what, errors = counted(count, "held-out defect"), "misses"
        else:
            count, wrong, rate = len(self.good), np.sum(self.good > threshold), task.false_alarms
            what, errors = counted(count, "held-out good image"), "false alarms"
        bound = highest_rate(int(wrong), count)
        needed = math.ceil(1 / rate - 1 - 1e-9)
        too_few = count < needed
        advice = f" The rate that you asked for needs {needed:,} or more of them." * too_few
        return (
            f"The threshold was set on {what}. With 95 % confidence, the rate of {errors} on new "
            f"parts is below {percent(bound, 0 if bound > 0.1 else 1)}.{advice}"
        )


def threshold_for_false_alarms(good: np.ndarray, rate: float) -> float:
    """The k-th highest of n scores is passed by a new one with the chance k / (n + 1).

    If n is too small for that, it is the bound that a new score of a log-normal sample keeps to:
    exp(mean + t(1 − rate, n − 1) · spread · √(1 + 1/n)), and at least the highest.
    """
    count, ranked = len(good), np.sort(good)[::-1]
    if allowed := math.floor(rate * (count + 1) + 1e-9):
        return float(ranked[allowed - 1]) * (1 + _CLEARANCE)
    from scipy.special import stdtrit

    logs = np.log(np.maximum(good, 1e-6))
    spread = max(logs.std(ddof=1), _LEAST_SPREAD) * math.sqrt(1 + 1 / count)
    reach = min(stdtrit(count - 1, 1 - rate) * spread, 10)
    return max(math.exp(logs.mean() + reach), float(ranked[0]) * (1 + _CLEARANCE))


def threshold_for_misses(bad: np.ndarray, rate: float) -> float:
    """Likewise under the k-th lowest score. With too few for the rate, under the lowest."""
    allowed = max(1, math.floor(rate * (len(bad) + 1) + 1e-9))
    return float(np.sort(bad)[allowed - 1]) * (1 - _CLEARANCE)


def highest_rate(errors: int, trials: int) -> float:
    """Clopper and Pearson's one-sided bound on the true rate."""
    from scipy.special import betaincinv

    return float(betaincinv(errors + 1, trials - errors, _CONFIDENCE)) if errors < trials else 1.0
