"""The stages that start, reshape and train a log-linear model (sections 3.8 to 3.11)."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from llmm_core.models.codebook import Codebook
from llmm_core.models.mixture import Mixture
from llmm_core.models.model import Model
from llmm_core.models.settings import Order
from llmm_core.models.tied import Tied
from llmm_core.training.criterion import error_rate, image_weights
from llmm_core.training.objective import Objective, with_norm
from llmm_core.training.patch_criterion import with_own_targets
from llmm_core.training.ridge import fit_ridge
from llmm_core.training.settings import TrainingSettings
from llmm_core.training.splitting import split_densities
from llmm_core.training.stage import Learner, Move, Stage


@dataclass(frozen=True)
class Initialise(Stage):
    """All parameters 0, or random and small enough not to saturate a sum over the patches."""

    name: ClassVar[str] = "Starting"
    starts: ClassVar[bool] = True

    densities: int
    at_random: bool = False
    order: Order = "first"
    soft: bool = False
    gain: float | None = None

    def run(self, learner: Learner) -> Iterator[Move | None]:
        parts = []
        for feature, bags in enumerate(learner.corpus.bags):
            zeros = Mixture.zeros(feature, learner.classes, self.densities, bags)
            part = replace(zeros.raised(self.order, bags), soft=self.soft, gain=self.gain)
            if self.at_random:
                patches = self.gain or max(1, bags.counts.mean())
                spread = 1 / (patches * math.sqrt(part.weights.shape[2]))
                part = part.with_parameters(learner.random.normal(0, spread, part.size))
            parts.append(part)
        learner.model = Model(np.zeros(learner.classes), tuple(parts))
        yield Move("random start" if self.at_random else "zero start")


@dataclass(frozen=True)
class InitialiseWords(Stage):
    """A log-linear model of each image's histogram of visual words (section 2.3), at 0."""

    name: ClassVar[str] = "Starting"
    starts: ClassVar[bool] = True

    codebooks: Mapping[int, Codebook]

    def run(self, learner: Learner) -> Iterator[Move | None]:
        parts = tuple(
            Tied(feature, codebook, np.zeros((learner.classes, codebook.length + 1), np.float32))
            for feature, codebook in self.codebooks.items()
        )
        learner.model = Model(np.zeros(learner.classes), parts)
        yield Move("zero start")


@dataclass(frozen=True)
class Optimise(Stage):
    """Climb the criterion, with a fresh optimiser. A move is one of its steps."""

    name: ClassVar[str] = "Training"
    stoppable: ClassVar[bool] = True

    settings: TrainingSettings
    #: With a power, the mixtures have a silent density and are pooled by it.
    power: float | None = None

    @property
    def moves(self) -> int:
        return self.settings.steps

    def run(self, learner: Learner) -> Iterator[Move | None]:
        settings, corpus = self.settings, learner.corpus
        model = learner.current.with_mixtures(
            lambda m: replace(m.pooled_by(self.power), soft=settings.criterion == "sum")
        )
        corpus = with_own_targets(corpus, model.mixtures)
        if not settings.optimiser.draws_batches:
            corpus = corpus.sample(settings.patch_share, learner.random)
            corpus = corpus.with_mirrors() if settings.mirror else corpus
        objective, done = Objective(model, corpus, settings), 0
        theta = model.parameters()
        for point in settings.optimiser.climb(objective, theta, settings.steps, learner.random):
            if point is None:
                yield None
                continue
            done += 1
            learner.model = point.model
            yield Move("", objective.reported_value(point), error_rate(point.scores, corpus.truth))
            if settings.falsify_every and done % settings.falsify_every == 0:
                objective.select_worst(point, settings.falsify_share)


@dataclass(frozen=True)
class Split(Stage):
    """Discriminative splitting (section 3.10), up to `most` densities a class."""

    name: ClassVar[str] = "Splitting"

    epsilon: float = 0.01
    most: int = 4096

    def run(self, learner: Learner) -> Iterator[Move | None]:
        learner.model = learner.current.with_mixtures(
            lambda part: split_densities(
                part, learner.corpus, self.epsilon, self.most, learner.random
            )
        )
        yield Move("split")


@dataclass(frozen=True)
class RaiseOrder(Stage):
    """Add second-order terms with Λ = 0."""

    name: ClassVar[str] = "Adding second order"

    order: Order = "full"

    def run(self, learner: Learner) -> Iterator[Move | None]:
        bags = learner.corpus.bags
        learner.model = learner.current.with_mixtures(
            lambda m: m.raised(self.order, bags[m.feature])
        )
        yield Move("second order")


@dataclass(frozen=True)
class Rescale(Stage):
    """Bring all parameters to a Euclidean `length`, if one is given, and multiply by `factor`."""

    name: ClassVar[str] = "Normalising"

    length: float | None = None
    factor: float = 1

    def run(self, learner: Learner) -> Iterator[Move | None]:
        theta = learner.current.parameters()
        theta = theta if self.length is None else with_norm(theta, self.length)
        learner.model = learner.current.with_parameters(theta * self.factor)
        yield Move("normalised")


@dataclass(frozen=True)
class AddFisher(Stage):
    """Add a Fisher part for each feature type. Each learns alone: their mistakes then differ."""

    name: ClassVar[str] = "Adding Fisher vectors"
    #: The score by which the true class should lead. Calibration starts from this weighting.
    lead: ClassVar[float] = 28

    codebooks: Mapping[int, Codebook]
    ridge: float
    balance: bool

    def run(self, learner: Learner) -> Iterator[Move | None]:
        corpus, model = learner.corpus, learner.current
        targets = self.lead * (corpus.members() - 1 / corpus.choices)
        patches = [max(1, bags.counts.mean()) for bags in corpus.bags]
        weights = image_weights(corpus.truth, corpus.choices, self.balance)
        weights = np.repeat(weights, corpus.choices, 1)
        # Of two classes, each is the negative of the other.
        solved = slice(1, None, 2) if corpus.choices == 2 else slice(None)
        for feature, codebook in self.codebooks.items():
            rows, seen = corpus.statistics[feature], corpus.bags[feature].counts[:, None] > 0
            found = yield from fit_ridge(
                rows, targets[:, solved], seen * weights[:, solved], self.ridge
            )
            # Statistics of fewer patches are noisier.
            found *= math.sqrt(patches[feature] / max(patches))
            if corpus.choices == 2:
                found = np.stack([-found, found], 1).reshape(learner.classes, -1)
            model = replace(model, parts=(*model.parts, Tied(feature, codebook, found)))
        learner.model = model
        yield Move("Fisher")


@dataclass(frozen=True)
class Blend(Stage):
    """θ = (n θ_new + m θ_prior) / (n + m), for n images at hand and m that only the prior saw.

    Training on a few new images alone would wear away what the many have taught.
    """

    name: ClassVar[str] = "Keeping what was known"

    def run(self, learner: Learner) -> Iterator[Move | None]:
        if learner.prior:
            (prior, others), model = learner.prior, learner.current
            theta, earlier = model.parameters(), prior.parameters()
            # A prior that was stopped early lacks the last parts, which then stay as they are.
            theta[: len(earlier)] += (earlier - theta[: len(earlier)]) * (
                others / (others + len(learner.corpus))
            )
            learner.model = model.with_parameters(theta)
        yield Move("blended")
