"""A start at which each density is in charge of one region of the window.

Densities that grow from Gaussians divide the patches by their looks, and hardly learn where each
belongs. But since −|u − r|² / 2 = r·u − |r|² / 2 + a term that all densities share, the linear
positions of 3.29 can give every patch to the density whose centre r is nearest. Training then
learns what belongs in each region, and lets a patch go to a neighbour that suits it better.
"""

from dataclasses import replace

import numpy as np

from llmm_core.classifier.optimising import Start
from llmm_core.detection.task import detection_of
from llmm_core.models.corpus import Corpus
from llmm_core.models.mixture import Mixture
from llmm_core.models.model import Model
from llmm_core.task.settings import FOLDS, Settings

#: What a patch loses by going to a density that is one standard deviation away, times two.
_STIFFNESS = 4.0
_SAMPLED_PATCHES, _ITERATIONS = 2000, 10


def start_by_regions(corpus: Corpus, settings: Settings, random: np.random.Generator) -> Start:
    """The start from which the model and its fold models train. All classes score alike."""
    model, parts = settings.model, []
    # Positions are shares of the window's sides. Regions are to be round in pixels.
    stretch = np.exp(np.log(detection_of(settings).shapes).mean() * np.array([0.5, -0.5]))
    for feature, bags in enumerate(corpus.bags):
        part = Mixture.zeros(feature, corpus.choices, model.densities, bags)
        first = bags.dimensions - bags.position_columns
        places = bags.pooled(_SAMPLED_PATCHES, random)[:, first : first + 2]
        metric = stretch / (places.std() or 1.0)
        middles = _middles(places * metric, model.densities, random)
        part.weights[..., first : first + 2] = _STIFFNESS * middles * metric
        part.alphas[:] = -_STIFFNESS * np.square(middles).sum(1) / 2
        parts.append(replace(part.raised(model.order, bags), gain=model.gain))
    start = Model(np.zeros(corpus.choices), tuple(parts))
    return Start(start, (start,) * FOLDS)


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
