"""The start whose densities are an object's parts.

It finds each class's object (`localising`), and divides the object's patches among the densities.
Each image's mean patch is taken off first. Otherwise the densities would be kinds of cow, and not
the parts of one. The division starts the model, and stays as a target (`patch_criterion`).
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.models.corpus import Corpus
from llmm_core.models.mixture import Mixture
from llmm_core.models.model import Model
from llmm_core.models.settings import ModelSettings
from llmm_core.threads import single_blas
from llmm_core.training.clustering import Clusters, balanced_clusters, cluster_means
from llmm_core.training.focus import Division
from llmm_core.training.localising import object_directions
from llmm_core.training.patch_criterion import blank_targets, speaking_classes
from llmm_core.training.stage import Learner, Move, Stage

#: The search and the division look at a sample: of a class's images, and of an image's patches.
_IMAGES_A_CLASS, _PATCHES_AN_IMAGE = 100, 64
_PATCHES_A_DENSITY, _IMAGES_A_BLOCK = 120, 64
#: At the start, w·x is this for a typical patch of the object, and its score is half of that.
_OBJECT_SCORE = 6
#: How firmly the start tells the parts apart, for vectors whose mean square is 1.
_PART_SHARPNESS = 8


@dataclass(frozen=True)
class FindParts(Stage):
    name: ClassVar[str] = "Finding parts"
    starts: ClassVar[bool] = True

    settings: ModelSettings
    division: Division
    #: As in `Optimise`.
    power: float | None

    def run(self, learner: Learner) -> Iterator[Move | None]:
        corpus, settings, parts, targets = learner.corpus, self.settings, [], {}
        for feature, bags in enumerate(corpus.bags):
            mixture = Mixture.zeros(feature, learner.classes, settings.densities, bags)
            targets[feature] = blank_targets(corpus, feature)
            yield from self._fill(mixture, targets[feature], corpus, learner.random)
            mixture = mixture.raised(settings.order, bags).pooled_by(self.power)
            parts.append(replace(mixture, gain=settings.gain))
        learner.corpus = replace(corpus, targets=targets)
        bias = learner.log_priors() if corpus.tags else np.zeros(learner.classes)
        learner.model = Model(bias, tuple(parts))
        yield Move("parts")

    def _fill(
        self, mixture: Mixture, targets: Bags, corpus: Corpus, random: np.random.Generator
    ) -> Generator[None, None, None]:
        """Write the start into `mixture`, and the division into `targets`."""
        bags, classes = corpus.bags[mixture.feature], speaking_classes(corpus)
        seen = bags.counts[:, None] > 0
        own = corpus.members()[:, classes] & seen
        others = (corpus.truth[:, classes // corpus.choices] >= 0) & seen & ~own
        chosen = _some_of_each(np.hstack([own, others]), random)
        if not len(chosen):
            return
        sample = _thinned(bags.subset(chosen), random)
        centre = sample.values.mean(0)
        sample = replace(sample, values=sample.values - centre)
        mean_square = float(np.square(sample.values).sum(1).mean()) or 1.0
        threshold, scale = self.division.threshold, self.division.scale
        directions = yield from object_directions(sample, own[chosen], others[chosen], threshold)
        for at in np.flatnonzero(own.any(0)):
            c, finder = classes[at], _Finder(directions[at], self.division)
            with single_blas:
                clusters, patches, parts = finder.divide(
                    sample.subset(own[chosen, at]), self.settings.densities, random
                )
                weights, alphas = _start(directions[at], clusters, patches, parts, mean_square)
                mixture.weights[c] = scale * weights
                mixture.alphas[c] = scale * (alphas - weights @ centre)
            images = np.flatnonzero(own[:, at])
            for start in range(0, len(images), _IMAGES_A_BLOCK):
                block = images[start : start + _IMAGES_A_BLOCK]
                wanted = finder.targets(bags.subset(block), centre, clusters)
                targets.values[targets.subset(block).rows(), c // corpus.choices] = wanted
                yield


@dataclass(frozen=True)
class _Finder:
    """Finds one class's object in images that each have a patch. It is for centred vectors."""

    direction: np.ndarray
    division: Division

    def _on_object(self, scores: np.ndarray, bags: Bags) -> tuple[np.ndarray, np.ndarray]:
        """The patches whose w·x, in `scores`, is high in their image, and how many each has."""
        scores, starts = np.maximum(scores, 0), bags.offsets[:-1]
        highest = np.maximum.reduceat(scores, starts).repeat(bags.counts)
        inside = scores >= self.division.threshold * highest
        return np.flatnonzero(inside), np.add.reduceat(inside, starts)

    def _references(self, patches: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """(images, D): what the `patches` of each are compared with, before they are clustered."""
        sums = Bags.packed(patches, counts).sums
        return (self.division.centring * sums[:, :-1] / sums[:, -1:]).astype(patches.dtype)

    def divide(
        self, bags: Bags, count: int, random: np.random.Generator
    ) -> tuple[Clusters, np.ndarray, np.ndarray]:
        """The parts, and a sample of the object's patches with the part of each."""
        each, vectors = -(-_PATCHES_A_DENSITY * count // len(bags)), bags.in_a_row()
        rows, counts = self._on_object(vectors @ self.direction, bags)
        patches, starts = vectors[rows], counts.cumsum() - counts
        drawn = patches[starts.repeat(each) + random.integers(counts.repeat(each))]
        relative = drawn - self._references(patches, counts).repeat(each, 0)
        clusters = balanced_clusters(relative, count, random)
        return clusters, drawn, clusters.assign(relative)

    @single_blas
    def targets(self, bags: Bags, centre: np.ndarray, clusters: Clusters) -> np.ndarray:
        """(patches,): each one's part or, off the object, the index of the silent density.

        All that follows is linear, so it needs only the products with w and the parts' centres.
        """
        axes = np.column_stack([self.direction, clusters.centres.T])
        products = np.concatenate([bags[image] @ axes for image in range(len(bags))])
        products -= centre @ axes
        rows, counts = self._on_object(products[:, 0], bags)
        closeness, targets = products[rows, 1:], np.full(len(products), len(clusters.centres))
        closeness -= self._references(closeness, counts).repeat(counts, 0)
        targets[rows] = (closeness + clusters.offsets).argmax(1)
        return targets


def _start(
    direction: np.ndarray,
    clusters: Clusters,
    patches: np.ndarray,
    parts: np.ndarray,
    mean_square: float,
) -> tuple[np.ndarray, np.ndarray]:
    """λ (I, D) and α (I,): the object's direction, plus what sets each part apart."""
    typical = float(np.sqrt(np.square(patches @ direction).mean())) or 1.0
    apart = (clusters.centres - clusters.centres.mean(0)) * (_PART_SHARPNESS / mean_square)
    means = cluster_means(patches, parts, len(apart))
    weights = direction * (_OBJECT_SCORE / typical) + apart
    alphas = -(apart * (means + means.mean(0))).sum(1) / 2
    return weights, alphas + _OBJECT_SCORE / 2 - (patches @ weights.T + alphas).max(1).mean()


def _some_of_each(masks: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Sorted images, among which are enough of those that each column of `masks` marks."""
    order = random.permutation(len(masks))
    early = masks[order] & (masks[order].cumsum(0) <= _IMAGES_A_CLASS)
    return np.sort(order[early.any(1)])


def _thinned(bags: Bags, random: np.random.Generator) -> Bags:
    """A sample of each image's patches, as floats that are packed in order."""
    # With a share of 1 the values would stay where they are, among those of other images.
    return bags.sample(min(_PATCHES_AN_IMAGE / bags.counts.mean(), 0.999), random)
