"""A start at which each density is in charge of one region of a window or object.

Densities that grow from Gaussians divide the patches by their looks, and hardly learn where each
belongs. But since −|u − r|² / 2 = r·u − |r|² / 2 + a term that all densities share, the linear
positions of 3.29 can give every patch to the density whose centre r is nearest. Training then
learns what belongs in each region, and lets a patch go to a neighbour that suits it better.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from llmm_core.models.corpus import Corpus
from llmm_core.models.mixture import Mixture
from llmm_core.models.model import Model
from llmm_core.models.settings import ModelSettings
from llmm_core.training.stage import Learner, Move, Stage

#: What a patch loses by going to a density that is one standard deviation away, times two.
_STIFFNESS = 4.0
_SAMPLED_PATCHES, _ITERATIONS = 2000, 10


@dataclass(frozen=True)
class StartByRegions(Stage):
    name: ClassVar[str] = "Starting"
    starts: ClassVar[bool] = True

    model: ModelSettings

    def run(self, learner: Learner) -> Iterator[Move | None]:
        learner.model = model_by_regions(learner.corpus, self.model, learner.random)
        yield Move("regions")


def model_by_regions(
    corpus: Corpus, model: ModelSettings, random: np.random.Generator, shape: float = 1
) -> Model:
    """All classes score alike. Regions are round in a box of this width over height."""
    classes, parts = corpus.questions * corpus.choices, []
    stretch = shape ** np.array([0.5, -0.5])
    for feature, bags in enumerate(corpus.bags):
        part = Mixture.zeros(feature, classes, model.densities, bags)
        first = bags.dimensions - bags.position_columns
        places = bags.pooled(_SAMPLED_PATCHES, random)[:, first : first + 2]
        if len(places):
            metric = stretch / (places.std() or 1.0)
            middles = _middles(places * metric, model.densities, random)
            part.weights[..., first : first + 2] = _STIFFNESS * middles * metric
            part.alphas[:] = -_STIFFNESS * np.square(middles).sum(1) / 2
        parts.append(replace(part.raised(model.order, bags), gain=model.gain))
    return Model(np.zeros(classes), tuple(parts))


def _middles(places: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """(count, 2) points spread evenly over the rectangle that `places` fill, by k-means."""
    low, high = places.min(0), places.max(0)
    points = random.uniform(
        low - 0.1 * (high - low), high + 0.1 * (high - low), (_SAMPLED_PATCHES, 2)
    )
    middles = random.uniform(low, high, (count, 2))
    for _ in range(_ITERATIONS):
        nearest = (points @ middles.T - np.square(middles).sum(1) / 2).argmax(1)
        for index in np.unique(nearest):
            middles[index] = points[nearest == index].mean(0)
    return middles
