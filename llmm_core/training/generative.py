"""The stages that fit Gaussians (section 3.2) and convert them (section 3.3)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeAlias

import numpy as np

from llmm_core.errors import InputError
from llmm_core.models.codebook import Codebook
from llmm_core.models.corpus import Corpus
from llmm_core.models.em import GrowingMixtures
from llmm_core.models.gaussians import shares_variances, to_mixture
from llmm_core.models.mixture import Mixture
from llmm_core.models.model import Model
from llmm_core.models.settings import GmdSettings, Order
from llmm_core.models.sum_rule import SumRule
from llmm_core.training.criterion import image_weights, mmi
from llmm_core.training.stage import Learner, Move, Stage
from llmm_core.training.step import SPLIT

#: By stage and learner: the Gaussians, and the state in which they left the random numbers.
Fitted: TypeAlias = dict[object, tuple[Any, Any]]
_SCALES = [0.5**halvings for halvings in range(13)]


def gaussian_model(learner: Learner, gain: float | None = None) -> Model:
    """The learner's GMDs as a classifier (3.12), in log-linear form (3.20)."""
    parts = (
        replace(
            to_mixture(classes, feature, learner.corpus.bags[feature].position_columns), gain=gain
        )
        for feature, classes in sorted(learner.gmds.items())
    )
    return Model(learner.log_priors(), tuple(parts))


def best_scale(scores: np.ndarray, corpus: Corpus) -> float:
    """The t among 1, ½, ¼, … that maximises F(t · scores), for (images, classes) `scores`.

    Gaussians take an image's patches to be independent, and so are far too sure. From there, the
    criterion is all corners, and RProp's steps shrink to nothing before the images are learned.
    """
    weights = image_weights(corpus.truth, corpus.choices, False)
    return max(_SCALES, key=lambda scale: mmi(scale * scores, corpus.truth, weights)[0])


@dataclass(frozen=True)
class FitGmd(Stage):
    """Grow a mixture for each class and feature type. A move is one Gaussian, then each round."""

    name: ClassVar[str] = "Fitting Gaussians"
    starts: ClassVar[bool] = True

    settings: GmdSettings
    densities: int
    #: With none, all feature types.
    features: tuple[int, ...] | None = None
    gain: float | None = None
    fitted: Fitted | None = field(default=None, compare=False, repr=False)

    @property
    def moves(self) -> int:
        return 1 + self.settings.rounds(self.densities)

    def run(self, learner: Learner) -> Iterator[Move | None]:
        fitted, generator = {} if self.fitted is None else self.fitted, learner.random.bit_generator
        # A learner and each of its fold learners have seeds of their own.
        key = self, repr(generator.state)
        if key in fitted:
            learner.gmds, generator.state = dict(fitted[key][0]), fitted[key][1]
            yield self._move(learner, {}, Move("Gaussians"))
        else:
            yield from self._grow(learner)
            fitted[key] = dict(learner.gmds), generator.state

    def _grow(self, learner: Learner) -> Iterator[Move | None]:
        corpus, most = learner.corpus, self.settings.sample_size(self.densities)
        growing = {}
        for feature in self.features or range(len(corpus.bags)):
            bags = corpus.bags[feature]
            pooled = bags.pooled_by_class(corpus.members(), most, learner.random)
            growing[feature] = GrowingMixtures(pooled, self.settings, bags.position_columns)
            yield None
        yield self._move(learner, growing, Move("one Gaussian"))
        iterations = self.settings.iterations
        for _ in range(self.moves - 1):
            for mixtures in growing.values():
                mixtures.split(self.densities)
            yield self._move(learner, growing, Move(note=SPLIT, interim=True))
            for done in range(1, iterations + 1):
                for mixtures in growing.values():
                    mixtures.reestimate()
                    yield None
                note, interim = f"EM step {done} of {iterations}", done < iterations
                move = Move("" if interim else "split", note=note, interim=interim)
                yield self._move(learner, growing, move)

    def _move(self, learner: Learner, growing: Mapping[int, GrowingMixtures], move: Move) -> Move:
        learner.gmds |= {feature: mixtures.classes for feature, mixtures in growing.items()}
        learner.model = gaussian_model(learner, self.gain)
        return move._replace(gaussians=dict(learner.gmds))


@dataclass(frozen=True)
class WeighTiedDensities(Stage):
    """p(x | c) = Σ_i p(i | c) p(x | i) (section 2.3): the classes differ in their weights alone."""

    name: ClassVar[str] = "Weighing tied densities"
    starts: ClassVar[bool] = True

    codebooks: Mapping[int, Codebook]
    gain: float | None = None

    def run(self, learner: Learner) -> Iterator[Move | None]:
        corpus = learner.corpus
        for feature, codebook in self.codebooks.items():
            rows = corpus.statistics[feature]
            words = rows.values[rows.spans[:, 0]] * corpus.bags[feature].counts[:, None]
            # Half a patch keeps a density that a class has not met possible.
            counts = corpus.members().T @ words + 0.5
            learner.gmds[feature] = [replace(codebook.gaussians, counts=own) for own in counts]
        learner.model = gaussian_model(learner, self.gain)
        yield Move("tied", gaussians=dict(learner.gmds))


@dataclass(frozen=True)
class UseSumRule(Stage):
    name: ClassVar[str] = "Changing to the sum rule"
    starts: ClassVar[bool] = True

    def run(self, learner: Learner) -> Iterator[Move | None]:
        model = learner.current

        def voting(mixture: Mixture) -> SumRule:
            alphas = mixture.alphas + model.bias[:, None].astype(np.float32)
            return SumRule(replace(mixture, alphas=alphas, gain=None), learner.corpus.choices)

        learner.model = replace(model.with_mixtures(voting), bias=np.zeros_like(model.bias))
        yield Move("sum rule")


@dataclass(frozen=True)
class Convert(Stage):
    """The GMDs become an LLMM (3.19), whose parameters are multiplied by `scale`.

    With no `scale`, it is the `best_scale`. Under the maximum, a scale changes no decision.
    """

    name: ClassVar[str] = "Converting to log-linear form"
    starts: ClassVar[bool] = True

    order: Order = "first"
    soft: bool = False
    gain: float | None = None
    scale: float | None = 1

    def run(self, learner: Learner) -> Iterator[Move | None]:
        parts = []
        for feature, bags in enumerate(learner.corpus.bags):
            if feature not in learner.gmds:
                raise InputError(f"feature type {feature} has no GMD to convert")
            classes, first = learner.gmds[feature], self.order == "first"
            if first and not shares_variances(classes):
                raise InputError(
                    f"the GMD of feature type {feature} does not share its variances among all "
                    "classes, as a first-order model needs: pool by class, or use second order"
                )
            mixture = to_mixture(classes, feature, bags.position_columns, first_order=first)
            parts.append(replace(mixture.raised(self.order, bags), soft=self.soft, gain=self.gain))
        model = Model(learner.log_priors(), tuple(parts))
        scale = self.scale
        if scale is None:
            corpus = learner.corpus
            scale = 1 if self.soft else best_scale(model.scores(corpus), corpus)
        learner.model = model.with_parameters(model.parameters() * scale)
        yield Move("LLMM")
