"""One patch's way through the equation, in the numbers that decide its image.

    score_c = b_c + Σ_parts t · w · Σ_l pool_i g_ci(x_l)

t is the part's calibration, and w is what one patch counts for. Two of the model's classes are
followed: a class and its rival or, for a tag, its presence and its absence.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from llmm_core.classifier.explaining.explanation import Explanation
from llmm_core.classifier.explaining.legend import mixture_of
from llmm_core.features.bags import Bags
from llmm_core.models.mixture import Mixture
from llmm_core.models.model import log_softmax
from llmm_core.models.part import Part
from llmm_core.models.sum_rule import SumRule
from llmm_core.models.tied import Tied
from llmm_core.threads import single_blas


class DensityPooling(Enum):
    """How the scores of a class's densities become one."""

    MAXIMUM = auto()
    LOG_SUM = auto()
    #: Of tied densities, each of which scores its share of the patch.
    SUM = auto()

    def of(self, scores: np.ndarray) -> np.ndarray:
        """Along the last axis. Densities that a class lacks score −∞."""
        if self is DensityPooling.LOG_SUM:
            return np.logaddexp.reduce(scores, -1)
        return scores.max(-1) if self is DensityPooling.MAXIMUM else scores.sum(-1)


@dataclass(frozen=True, eq=False)
class PatchTerms:
    """What one part makes of one patch, for all C classes of the model, before calibration."""

    pooling: DensityPooling
    #: (C, I): g.
    scores: np.ndarray
    #: (C, I): the α within g, in a mixture.
    alphas: np.ndarray | None
    #: (C,): what is pooled beside the densities. A silent density's 0, or a tied part's constant.
    extra: np.ndarray | None
    #: w.
    weight: float
    #: (C,), under a power mean m of exponent p: (s / m)^(p − 1).
    emphasis: np.ndarray | None = None
    #: Under the sum rule: among how many classes the patch divides its vote.
    choices: int | None = None

    @property
    def pooled(self) -> np.ndarray:
        """(C,)"""
        extra = [] if self.extra is None else [self.extra]
        return self.pooling.of(np.column_stack([self.scores, *extra]))

    @property
    def said(self) -> np.ndarray:
        """(C,): what `weight` multiplies."""
        if self.choices:
            return np.exp(log_softmax(self.pooled.reshape(-1, self.choices))).ravel()
        return self.pooled if self.emphasis is None else self.pooled * self.emphasis


class Addend(NamedTuple):
    """A line of the sum: what some of the image's patches add in some parts of the model."""

    #: (2,), calibrated.
    scores: np.ndarray
    parts: tuple[int, ...]
    #: A mask of the patches of those parts' feature type.
    patches: np.ndarray


@dataclass(frozen=True, eq=False)
class Derivation:
    """Arrays of two are for the two `classes`."""

    explanation: Explanation = field(repr=False)
    label: str
    #: None for a tag.
    rival: str | None
    #: Among those of the model.
    classes: np.ndarray
    part: int
    #: Among the patches of the part's feature type.
    patch: int
    terms: PatchTerms
    #: t.
    calibration: float
    #: The patch in `part`, and then in any other part that scores it.
    own: list[Addend]
    #: The other patches of its feature type, and then those of each other type.
    others: list[Addend]
    bias: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        return sum((addend.scores for addend in (*self.own, *self.others)), self.bias)

    @property
    def remaining(self) -> np.ndarray:
        """The scores of the classes that are not followed, but are in the same softmax."""
        followed = np.isin(self.explanation.classes, (self.label, self.rival or self.label))
        return self.explanation.scores[~followed] if self.rival else np.zeros(0)


@single_blas
def derive(explanation: Explanation, label: str, part: int, patch: int) -> Derivation:
    classifier, encoded = explanation.classifier, explanation.observation.encoded
    model, rival = classifier.model, explanation.rival(label)
    first = classifier.model_classes[classifier.classes.index(label)]
    classes = np.array([first, classifier.classes.index(rival) if rival else first - 1])
    factors, corpus = classifier.calibration.part_factors(model), encoded.corpus()
    feature = model.parts[part].feature

    def parts_of(wanted: int) -> tuple[int, ...]:
        return tuple(at for at, each in enumerate(model.parts) if each.feature == wanted)

    def whole(wanted: int) -> Addend:
        scores = sum(factors[at] * model.parts[at].scores(corpus)[0] for at in parts_of(wanted))
        everyone = np.ones(encoded.bags[wanted].counts[0], bool)
        return Addend(np.asarray(scores)[classes], parts_of(wanted), everyone)

    bags = encoded.bags[feature]
    alone = np.arange(bags.counts[0]) == patch
    terms = {
        at: patch_terms(model.parts[at], bags, patch)
        for at in sorted(parts_of(feature), key=lambda at: at != part)
    }
    own = [
        Addend(factors[at] * each.weight * each.said[classes], (at,), alone)
        for at, each in terms.items()
    ]
    rest = whole(feature).scores - sum(addend.scores for addend in own)
    others = [Addend(rest, parts_of(feature), ~alone)]
    others += [whole(each) for each in range(len(encoded.bags)) if each != feature]
    bias = classifier.calibration.bias(model)[classes]
    figures = terms[part], float(factors[part]), own, others, bias
    return Derivation(explanation, label, rival, classes, part, patch, *figures)


def patch_terms(part: Part, bags: Bags, patch: int) -> PatchTerms:
    """`bags` holds one image."""
    vectors = bags[0]
    if isinstance(part, Tied):
        scores = part.codebook.terms(vectors, patch, part.weights[:, :-1]) * len(vectors)
        return PatchTerms(DensityPooling.SUM, scores, None, part.weights[:, -1], 1 / len(vectors))
    mixture = mixture_of(part)
    assert mixture is not None
    terms = PatchTerms(
        pooling_of(mixture),
        scores_of(mixture, vectors[patch, None], bags.position_columns)[0],
        mixture.alphas,
        np.zeros(len(mixture.alphas)) if mixture.silent else None,
        1 if mixture.gain is None else mixture.gain / len(vectors),
    )
    if isinstance(part, SumRule):
        return replace(terms, weight=1 / len(vectors), choices=part.choices)
    if mixture.silent and mixture.power != 1:
        return replace(terms, emphasis=mixture.totals(bags).slopes[:, patch])
    return terms


def signs(classes: Sequence[str], label: str, rival: str | None) -> np.ndarray:
    """(classes,): what turns scores into the log odds of `label` against `rival`."""
    return np.array([(each == label) - (each == rival) for each in classes])


def pooling_of(mixture: Mixture) -> DensityPooling:
    return DensityPooling.LOG_SUM if mixture.soft else DensityPooling.MAXIMUM


def scores_of(mixture: Mixture, vectors: np.ndarray, position_columns: int) -> np.ndarray:
    """(patches, C, I): g, and −∞ for the densities that a class lacks."""
    scores = mixture.density_scores(vectors, position_columns).astype(np.float64)
    return np.where(np.isnan(scores), -np.inf, scores)
