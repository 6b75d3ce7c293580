"""Small random problems in float64, and the plain NumPy reference of the mixture kernels."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp

from llmm_core.features.bags import Bags
from llmm_core.models.corpus import Corpus
from llmm_core.models.mixture import Mixture
from llmm_core.models.model import Model


class Reference:
    @staticmethod
    def problem(order="first", soft=False, gain=None, questions=1, choices=3, dtype="f8", seed=0):
        """Two feature types that differ in everything, with empty and long bags."""
        random = np.random.default_rng(seed)
        classes, bags, parts = questions * choices, [], []
        for feature, (dimensions, placed, densities) in enumerate([(5, 2, 4), (3, 0, 2)]):
            counts = [0, 3, 130, 0, 7, 1, 9, 0] if feature == 0 else [2, 0, 4, 0, 1, 6, 3, 2]
            matrices = [random.normal(size=(count, dimensions)) for count in counts]
            bags.append(replace(Bags.of(matrices, dimensions, dtype), position_columns=placed))
            zeros = Mixture.zeros(feature, classes, densities, bags[-1]).raised(order, bags[-1])
            live = np.r_[densities - 1, [densities] * (classes - 1)]
            used = np.arange(densities) < live[:, None]
            weights = (random.normal(0, 0.02, zeros.weights.shape) * used[..., None]).astype(dtype)
            alphas = (random.normal(0, 0.02, used.shape) * used).astype(dtype)
            parts.append(
                replace(zeros, weights=weights, alphas=alphas, live=live, soft=soft, gain=gain)
            )
        truth = random.integers(choices, size=(8, questions))
        truth[4, 1:] = -1
        return Model(random.normal(size=classes), tuple(parts)), Corpus(tuple(bags), truth, choices)

    @staticmethod
    def density_scores(mixture, bags, image):
        """(patches, C, I): α + λ·x + xᵀΛx with Λ as a symmetric matrix, and −∞ for padding."""
        x, weights = bags[image].astype(float), mixture.weights.astype(float)
        dimensions, squared = bags.dimensions, bags.dimensions - bags.position_columns
        quadratic = np.zeros((*mixture.alphas.shape, squared, squared))
        if mixture.order != "first":
            quadratic[..., range(squared), range(squared)] = weights[..., dimensions:][
                ..., :squared
            ]
        if mixture.order == "full":
            rows, columns = np.tril_indices(squared, -1)
            packed = weights[..., dimensions + squared :] / np.sqrt(2)
            quadratic[..., rows, columns] = quadratic[..., columns, rows] = packed
        g = mixture.alphas + np.einsum("ld,cid->lci", x, weights[..., :dimensions])
        g += np.einsum("ld,cide,le->lci", x[:, :squared], quadratic, x[:, :squared])
        return np.where(np.arange(g.shape[2]) < mixture.live[:, None], g, -np.inf)

    def scores(self, model, corpus, soft):
        totals = np.tile(model.bias, (len(corpus), 1))
        for part in model.parts:
            for image in range(len(corpus)):
                g = self.density_scores(part, corpus.bags[part.feature], image)
                if len(g):
                    patches = logsumexp(g, 2) if soft else g.max(2)
                    totals[image] += part.gain * patches.mean(0) if part.gain else patches.sum(0)
        return totals

    @staticmethod
    def clusters(images=30, patches=25, dimensions=4, classes=2, seed=0):
        """A corpus in which each class draws its patches from four blobs of its own."""
        random = np.random.default_rng(seed)
        centres = np.random.default_rng(99).normal(0, 1.5, (classes, 4, dimensions))
        truth = np.arange(images) % classes
        counts = random.integers(patches // 2, patches, images)
        matrices = [
            centres[c, random.integers(4, size=count)] + random.normal(size=(count, dimensions))
            for c, count in zip(truth, counts, strict=True)
        ]
        return Corpus((Bags.of(matrices, dimensions),), truth[:, None], classes)


@pytest.fixture(scope="session")
def reference():
    return Reference()
