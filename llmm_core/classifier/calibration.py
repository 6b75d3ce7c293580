"""Turning scores into probabilities that mean what they say, from held-out images.

A sum over hundreds of patches saturates the softmax. Calibration multiplies each part's scores
by a factor and shifts the class bias, so the patches still add up to the calibrated score.
Parts that were trained together share a factor; each Fisher part has its own.
"""

from dataclasses import dataclass

import numpy as np

from llmm_core.models.corpus import Corpus
from llmm_core.models.model import Model, log_softmax
from llmm_core.models.part import Part
from llmm_core.models.tied import Tied
from llmm_core.training.criterion import image_weights, log_posteriors, mmi

#: Prior standard deviations: of a factor about the common one, relative to it, and of a shift.
_FACTOR_SPREAD = 0.5
_SHIFT_SPREAD = 2.0
_LEAST_TEMPERATURE = 1e-3
_CAUTION = 6


def is_fisher(part: Part) -> bool:
    return isinstance(part, Tied) and part.codebook.statistic == "fisher"


def _groups(model: Model) -> np.ndarray:
    """For each part, the index of its factor."""
    fisher = np.array([is_fisher(part) for part in model.parts])
    return np.cumsum(fisher) * fisher


def group_scores(model: Model, corpus: Corpus) -> np.ndarray:
    """(images, classes, factors): the scores that each factor multiplies."""
    groups = _groups(model)
    scores = np.zeros((len(corpus), len(model.bias), groups.max() + 1))
    scores[..., 0] = model.bias
    for part, group in zip(model.parts, groups, strict=True):
        scores[..., group] += part.scores(corpus)
    return scores


@dataclass(frozen=True, eq=False)
class Calibration:
    #: One for each group of parts, or a single one for all.
    factors: np.ndarray
    #: (classes,)
    shifts: np.ndarray

    @classmethod
    def identity(cls, classes: int) -> "Calibration":
        return cls(np.ones(1), np.zeros(classes))

    def apply(self, grouped: np.ndarray) -> np.ndarray:
        """(images, classes) from `group_scores`."""
        return (grouped * self.factors).sum(-1) + self.shifts

    def towards(self, other: "Calibration", share: float) -> "Calibration":
        """This one, moved by `share` of the way to the `other`."""
        return Calibration(
            self.factors + share * (other.factors - self.factors),
            self.shifts + share * (other.shifts - self.shifts),
        )

    def cautious(self, grouped: np.ndarray) -> "Calibration":
        """Less sure, as far as the held-out `group_scores` of classes leave its scale in doubt.

        A few images may be right by luck. With I the Fisher information of a factor on all scores,
        they shrink by I / (I + caution), which changes no verdict's class and fades with more data.
        """
        scores = self.apply(grouped)
        p = np.exp(log_softmax(scores))
        information = (p * np.square(scores - (p * scores).sum(1, keepdims=True))).sum()
        kept = max(information / (information + _CAUTION), _LEAST_TEMPERATURE)
        return Calibration(kept * self.factors, kept * self.shifts)

    def part_factors(self, model: Model) -> np.ndarray:
        return self.factors[np.minimum(_groups(model), len(self.factors) - 1)]

    def bias(self, model: Model) -> np.ndarray:
        return self.factors[0] * model.bias + self.shifts

    @classmethod
    def fit(
        cls, grouped: np.ndarray, truth: np.ndarray, directions: np.ndarray, balance: bool
    ) -> "Calibration":
        """Maximise the likelihood of held-out `truth`, given its `group_scores`.

        Each question's bias moves only along its row of `directions` (questions, choices). Labels
        are smoothed as by Platt, so that n right answers promise no more than (n + 1) / (n + 2).
        """
        questions, choices = directions.shape
        weights = image_weights(truth, choices, balance)
        smoothing = choices / (choices - 1) / (len(truth) + 2)
        grouped = grouped.reshape(len(truth), questions, choices, -1)
        grouped = grouped - grouped.mean(2, keepdims=True)
        grouped = grouped / (spread := grouped.sum(-1).std() or 1.0)
        fit = _LogitFit(truth, weights, smoothing)
        shifts, ones = np.zeros(directions.shape), np.ones(grouped.shape[-1])
        for _ in range(3 if directions.any() else 1):
            common = fit.solve(grouped.sum(-1, keepdims=True), shifts, np.zeros(1), 1e3)[0]
            factors = max(common, _LEAST_TEMPERATURE) * ones
            if len(ones) > 1:
                factors = np.maximum(
                    fit.solve(grouped, shifts, factors, _FACTOR_SPREAD * factors[0]), 0
                )
            for question in np.flatnonzero(directions.any(1)):
                own = slice(question, question + 1)
                along = np.broadcast_to(directions[own, :, None], (len(truth), 1, choices, 1))
                single = _LogitFit(truth[:, own], weights[:, own], smoothing)
                amount = single.solve(along, grouped[:, own] @ factors, np.zeros(1), _SHIFT_SPREAD)
                shifts[own] = amount * directions[own]
        return cls(factors / spread, shifts.ravel())


@dataclass(frozen=True)
class _LogitFit:
    truth: np.ndarray
    weights: np.ndarray
    smoothing: float

    def solve(
        self, inputs: np.ndarray, fixed: np.ndarray, centre: np.ndarray, spread: float
    ) -> np.ndarray:
        """The best v for scores = inputs · v + fixed, under the prior N(centre, spread²).

        `inputs` is (images, questions, choices, len(v)). The problem is concave: Newton's method.
        """

        def evaluate(v: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            scores = (inputs @ v + fixed).reshape(len(inputs), -1)
            value, score_gradient = mmi(scores, self.truth, self.weights, self.smoothing)
            return value - np.square((v - centre) / spread).sum() / 2, score_gradient, scores

        v, flat = centre, inputs.reshape(-1, len(centre))
        value, score_gradient, scores = evaluate(v)
        for _ in range(50):
            p = np.exp(log_posteriors(scores, self.truth))[..., None]
            deviations = inputs - (p * inputs).sum(2, keepdims=True)
            weighted = (self.weights[..., None, None] * p * deviations).reshape(flat.shape)
            curvature = weighted.T @ deviations.reshape(flat.shape) + np.eye(len(v)) / spread**2
            move = np.linalg.solve(
                curvature, score_gradient.ravel() @ flat - (v - centre) / spread**2
            )
            while (trial := evaluate(v + move))[0] < value and np.abs(move).max() > 1e-9:
                move /= 2
            v, gain, (value, score_gradient, scores) = v + move, trial[0] - value, trial
            if gain < 1e-6:
                break
        return v
