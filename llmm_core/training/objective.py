"""What the optimisers climb: (1 − r) Σ_n log p(c_n | X_n) − r‖θ‖² (3.32).

    criterion       numerator   denominator
    max             M           M              3.23, or 3.25 while the alignment is held
    max-numerator   M           S              3.22, or 3.24 while the alignment is held
    sum             S           S              3.20

M takes each patch's best density and S sums over the densities. The thesis prints 3.32 without
the logarithm, and 3.31 with the true class's alignment in its second term; each class needs its
own. The class bias is exempt from the penalty. Silent mixtures add the `patch_criterion`.
"""

import copy
import math
from dataclasses import dataclass

import numpy as np

from llmm_core.errors import InputError
from llmm_core.models.corpus import Corpus
from llmm_core.models.mixture import Mixture, Totals
from llmm_core.models.model import Model
from llmm_core.models.tied import Tied
from llmm_core.training.criterion import image_weights, mmi, thinned, true_log_odds
from llmm_core.training.objective_settings import ObjectiveSettings
from llmm_core.training.patch_criterion import patch_gradient, patch_value

#: Of many classes, an image in a batch moves the densities of about this many.
_CLASSES_AN_IMAGE = 48


@dataclass(frozen=True, eq=False)
class Point:
    """The model at θ, and what it makes of the training images."""

    theta: np.ndarray
    model: Model
    #: (images, classes): the scores that the model reports, and those of the denominator.
    scores: np.ndarray
    denominator: np.ndarray
    #: By index of the part, for the mixtures.
    totals: dict[int, Totals]


def with_norm(theta: np.ndarray, length: float) -> np.ndarray:
    """θ at this Euclidean length. Under max that is a temperature: no decision changes."""
    norm = math.sqrt(theta @ theta)
    if norm == 0:
        raise InputError("a model whose parameters are all 0 cannot be normalised")
    return theta * (length / norm)


class Objective:
    """The criterion on one corpus. Evaluating is split in three, so that none is done in vain."""

    def __init__(self, model: Model, corpus: Corpus, settings: ObjectiveSettings) -> None:
        self.corpus, self.settings = corpus, settings
        #: Counts the changes of the selected images, after which a search must start afresh.
        self.revision = 0
        self._model = model
        self._all_weights = image_weights(corpus.truth, corpus.choices, settings.balance)
        self._weights = self._all_weights
        self._penalty = settings.regularisation
        self._held: dict[int, Totals] | None = None
        #: A batch's, if it may thin the gradient of its scores.
        self._random: np.random.Generator | None = None

    def at(self, theta: np.ndarray) -> Point:
        theta = self._normalised(theta)
        model = self._model.with_parameters(theta)
        scores = denominator = model.bias[None].repeat(len(self.corpus), 0)
        totals, soft = {}, self.settings.criterion != "max"
        for index, part in enumerate(model.parts):
            if isinstance(part, Mixture):
                bags = self.corpus.bags[part.feature]
                own = totals[index] = part.totals(bags, soft=soft, align=not part.soft)
                scores = scores + (own.soft if part.soft else own.hard)
                denominator = denominator + (own.soft if soft else own.hard)
            else:
                plain = part.scores(self.corpus)
                scores, denominator = scores + plain, denominator + plain
        return Point(theta, model, scores, denominator, totals)

    def as_seen(
        self, theta: np.ndarray, images: np.ndarray, scores: np.ndarray, denominator: np.ndarray
    ) -> Point:
        """θ with the scores that batches gave on the way there, which saves a pass."""
        theta, order = self._normalised(theta), np.argsort(images)
        return Point(
            theta, self._model.with_parameters(theta), scores[order], denominator[order], {}
        )

    def value(self, point: Point) -> float:
        """F on the selected images, at the held alignment."""
        numerator = point.scores
        for index, held in (self._held or {}).items():
            part = point.model.parts[index]
            assert isinstance(part, Mixture)
            fixed = part.aligned_totals(self.corpus.bags[part.feature], held.alignment)
            numerator = numerator + (fixed - point.totals[index].hard)
        value = self._value(point, numerator, self._weights)
        weights = (1 - self.settings.regularisation) * self.settings.patch_weight * self._weights
        for index, part in enumerate(point.model.parts):
            if isinstance(part, Mixture) and self._guides(part):
                value += patch_value(part, self.corpus, point.totals[index], weights)
        return value

    def reported_value(self, point: Point) -> float:
        """F of all whole images, freshly aligned: the figure that is comparable between steps."""
        return self._value(point, point.scores, self._all_weights)

    def gradient(self, point: Point) -> np.ndarray:
        """∂`value`/∂θ (3.31)."""
        settings = self.settings
        _, score_gradient = mmi(
            point.denominator, self.corpus.truth, self._weights, settings.smoothing
        )
        pieces = [score_gradient.sum(0)]
        if self._random:
            score_gradient = thinned(score_gradient, _CLASSES_AN_IMAGE, self._random)
        for index, part in enumerate(point.model.parts):
            if not isinstance(part, Mixture):
                assert isinstance(part, Tied)
                pieces.append(part.gradient(self.corpus, score_gradient))
                continue
            bags, fresh = self.corpus.bags[part.feature], point.totals[index].alignment
            below = fresh if settings.criterion == "max" else None
            if part.silent:
                pieces.append(self._silent_gradient(part, point.totals[index], score_gradient))
            elif self._held is None and settings.criterion != "max-numerator":
                pieces.append(part.gradient(bags, score_gradient, below))
            else:
                above = fresh if self._held is None else self._held[index].alignment
                true = self._true_weights(self._weights)
                pieces.append(
                    part.gradient(bags, true, above)
                    + part.gradient(bags, score_gradient - true, below)
                )
        gradient = np.concatenate(pieces)
        if settings.regularisation:
            gradient *= 1 - settings.regularisation
            gradient[len(pieces[0]) :] -= 2 * self._penalty * point.theta[len(pieces[0]) :]
        return gradient

    def hold_alignment(self, point: Point) -> None:
        """Fix the numerator's alignment (3.27), which makes `value` concave (3.26)."""
        # A silent mixture has its targets instead.
        divided = any(m.live.max() > 1 and not m.silent for m in point.model.mixtures)
        if self.settings.criterion != "sum" and divided:
            self._held = point.totals

    def select_worst(self, point: Point, share: float) -> None:
        """Train on only the `share` of images whose true class has the worst odds (3.11)."""
        order = np.argsort(true_log_odds(point.scores, self.corpus.truth), 0, kind="stable")
        self._weights = self._all_weights.copy()
        np.put_along_axis(self._weights, order[math.ceil(share * len(order)) :], 0, 0)
        self.revision += 1

    def batch(self, images: np.ndarray, random: np.random.Generator) -> "Objective":
        """The share of F that falls to a fresh sample of the patches of these images."""
        settings = self.settings
        corpus = self.corpus.subset(images).sample(
            settings.patch_share, random, bool(settings.mirror)
        )
        batch = copy.copy(self)
        batch.corpus, batch._weights = corpus, self._weights[images]
        batch._penalty = self._penalty * len(images) / len(self.corpus)
        batch._random = random if corpus.choices > 2 * _CLASSES_AN_IMAGE else None
        return batch

    def _guides(self, mixture: Mixture) -> bool:
        """Whether the patch criterion applies."""
        return mixture.silent and self.settings.patch_weight > 0

    def _silent_gradient(
        self, mixture: Mixture, totals: Totals, score_gradient: np.ndarray
    ) -> np.ndarray:
        bags = self.corpus.bags[mixture.feature]
        gradient = mixture.gradient(bags, score_gradient, totals.alignment, totals.slopes)
        if self._guides(mixture):
            weights = self.settings.patch_weight * self._weights
            gradient += patch_gradient(mixture, self.corpus, totals, weights)
        return gradient

    def _normalised(self, theta: np.ndarray) -> np.ndarray:
        return with_norm(theta, self.settings.norm) if self.settings.norm and theta.any() else theta

    def _true_weights(self, weights: np.ndarray) -> np.ndarray:
        """(images, classes): w_n at the true class."""
        return self.corpus.members() * np.repeat(weights, self.corpus.choices, 1)

    def _value(self, point: Point, numerator: np.ndarray, weights: np.ndarray) -> float:
        value, _ = mmi(point.denominator, self.corpus.truth, weights, self.settings.smoothing)
        value += float((self._true_weights(weights) * (numerator - point.denominator)).sum())
        penalised = point.theta[len(point.model.bias) :]
        penalty = self._penalty * float(np.square(penalised).sum())
        return (1 - self.settings.regularisation) * value - penalty
