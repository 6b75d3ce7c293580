"""The model in which small signs decide. Each density is one sign of its class.

A patch scores s = max(0, max_i g_i), and the L patches are pooled by (Σ_l s^p / L)^(1/p). With a
high p that is a soft maximum, which still divides exactly among the patches (see `Mixture`).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from llmm_core.models.corpus import Corpus
from llmm_core.models.mixture import Mixture
from llmm_core.models.model import Model
from llmm_core.threads import single_blas
from llmm_core.training.patch_criterion import speaking_classes
from llmm_core.training.sign_search import CLEAR, Sign, SignSearch
from llmm_core.training.stage import Learner, Move, Stage

#: The highest that a mixture can have: a sign then fades least in a larger picture.
SIGN_POWER = 16.0
_MOST_SIGNS = 4
#: The search looks at this many images of a class and of the others, or at so many patches of each.
_OWN_IMAGES, _OTHER_IMAGES, _MOST_PATCHES = 48, 96, 400_000
#: The merit that a class's first sign needs, and what another must add.
_LEAST_MERIT, _LEAST_GAIN = 0.6, 0.1
_MAJORITY = 1.5
_LEAST_UNEXPLAINED, _ENOUGH_TO_SPARE = 3, 9


@dataclass(frozen=True)
class FindSigns(Stage):
    """Going on from such a model searches anew, as Fisher parts are fitted anew."""

    name: ClassVar[str] = "Finding small signs"

    def run(self, learner: Learner) -> Iterator[Move | None]:
        corpus = learner.corpus
        parts = [_silent(feature, corpus) for feature in range(len(corpus.bags))]
        for c in speaking_classes(corpus).tolist():
            own, others = rivals(corpus, c, learner.random)
            images = own[:_OWN_IMAGES], others[:_OTHER_IMAGES]
            if not is_ordinary(own, others) and (
                found := signs_of(corpus, *images, learner.random)
            ):
                _write(parts[found[0]], c, found[1])
            yield None
        model = Model(np.zeros(learner.classes), tuple(parts))
        learner.model = replace(model, bias=-_thresholds(model.scores(corpus), corpus))
        yield Move("small signs")


def rivals(corpus: Corpus, c: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The images of the model's class `c`, and those known not to be, in a random order."""
    order = random.permutation(len(corpus))
    answers = corpus.truth[order, c // corpus.choices]
    return order[answers == c % corpus.choices], order[
        (answers != c % corpus.choices) & (answers >= 0)
    ]


def is_ordinary(own: np.ndarray, others: np.ndarray) -> bool:
    """A class that has most images, such as the good parts, is known by its lack of signs."""
    return len(own) > _MAJORITY * len(others)


def appearances(corpus: Corpus, feature: int, images: np.ndarray) -> list[np.ndarray]:
    """The vectors of those `images` that have any, without positions, as far as memory allows."""
    bags = corpus.bags[feature]
    images = images[bags.counts[images] > 0]
    fitting = max(8, int((bags.counts[images].cumsum() <= _MOST_PATCHES).sum()))
    return [bags[at][:, : bags.dimensions - bags.position_columns] for at in images[:fitting]]


@single_blas
def signs_of(
    corpus: Corpus,
    own: np.ndarray,
    others: np.ndarray,
    random: np.random.Generator,
    most: int = _MOST_SIGNS,
) -> tuple[int, list[Sign]] | None:
    """The feature type that has the clearest sign of the `own` images, and its signs."""
    best, to_beat = None, _LEAST_MERIT
    for feature in range(len(corpus.bags)):
        vectors, against = (appearances(corpus, feature, each) for each in (own, others))
        if vectors and len(against) > 1:
            # Any images have some sign in common. It counts only if further ones have it too.
            fitted = len(vectors) * 2 // 3 if len(vectors) >= _ENOUGH_TO_SPARE else None
            search, fitting, spared = (
                SignSearch(against, random),
                vectors[:fitted],
                vectors[fitted:],
            )
            signs = [search.find(fitting)]
            if (merit := search.merit(signs, spared)) > to_beat:
                best, to_beat = (feature, search, fitting, spared, signs, vectors), merit
    if best is None:
        return None
    feature, search, fitting, spared, signs, vectors = best
    while len(signs) < most:
        fitting = [each for each in fitting if signs[-1].answers([each])[0] < CLEAR]
        if len(fitting) < _LEAST_UNEXPLAINED:
            break
        more = [*signs, search.find(fitting)]
        if (merit := search.merit(more, spared)) < to_beat + _LEAST_GAIN:
            break
        signs, to_beat = more, merit
    return feature, [search.refined(sign, vectors) for sign in signs]


def _silent(feature: int, corpus: Corpus) -> Mixture:
    """One that has nothing to say yet."""
    classes = corpus.questions * corpus.choices
    zeros = Mixture.zeros(feature, classes, _MOST_SIGNS, corpus.bags[feature])
    return replace(zeros.pooled_by(SIGN_POWER), live=np.ones(classes, np.int64), gain=1.0)


def _write(mixture: Mixture, c: int, signs: Sequence[Sign]) -> None:
    mixture.live[c] = len(signs)
    for at, (weights, alpha) in enumerate(signs):
        mixture.weights[c, at, : len(weights)], mixture.alphas[c, at] = weights, alpha


def _thresholds(scores: np.ndarray, corpus: Corpus) -> np.ndarray:
    """(classes,): between each one's pooled scores in its own images and in the others.

    It stays near the others, as a sign is clearer in the images that it was learned from.
    """
    thresholds, known = np.zeros(scores.shape[1]), np.repeat(corpus.truth >= 0, corpus.choices, 1)
    for c, members in enumerate(corpus.members().T):
        own, others = scores[members, c], scores[known[:, c] & ~members, c]
        if len(own) and len(others):
            high = np.quantile(others, 0.95)
            thresholds[c] = min((high + np.quantile(own, 0.2)) / 2, 2 * high)
    return thresholds
