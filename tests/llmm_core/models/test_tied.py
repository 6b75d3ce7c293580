from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm
from sklearn.linear_model import Ridge

from llmm_core.features.bags import Bags
from llmm_core.models.codebook import fit_codebook
from llmm_core.models.settings import GmdSettings
from llmm_core.models.tied import Tied
from llmm_core.progress import finish
from llmm_core.training.ridge import fit_ridge


def encoded(reference, statistic, mirrored=False):
    corpus = reference.clusters()
    matrices = [corpus.bags[0][n][: None if n else 0] for n in range(len(corpus))]
    bags = replace(Bags.of(matrices, 4), mirror=np.float32([1, -1, 1, -1]))
    random = np.random.default_rng(0)
    book = finish(fit_codebook(bags, statistic, 4, GmdSettings(), mirrored, random))
    rows = Bags.of([book.encode(bags[n])[None] for n in range(len(bags))], book.length)
    return book, replace(corpus, bags=(bags,), statistics={0: rows})


def test_the_fisher_vector_follows_its_equation(reference):
    book, corpus = encoded(reference, "fisher")
    g, x = book.gaussians, corpus.bags[0][3].astype(float)
    z = (x[:, None] - g.means) / np.sqrt(g.variances)
    q = softmax(
        norm.logpdf(x[:, None], g.means, np.sqrt(g.variances)).sum(2) + np.log(g.weights), 1
    )
    orders = np.stack([z, (z * z - 1) / np.sqrt(2)], 2)
    v = np.einsum("lk,lkod->kod", q, orders) / (len(x) * np.sqrt(g.weights))[:, None, None]
    v /= np.sqrt(np.abs(v) + 0.02)
    v /= np.sqrt(np.linalg.norm(v, axis=(1, 2), keepdims=True))
    np.testing.assert_allclose(
        book.encode(corpus.bags[0][3]), (v / np.linalg.norm(v)).ravel(), atol=1e-3
    )


def test_words_are_the_shares_of_the_nearest_densities(reference):
    book, corpus = encoded(reference, "words")
    g, x = book.gaussians, corpus.bags[0][3]
    nearest = (np.square(x[:, None] - g.means) / g.variances).sum(2).argmin(1)
    np.testing.assert_allclose(
        book.encode(corpus.bags[0][3]), np.bincount(nearest, minlength=4) / len(x)
    )


@pytest.mark.parametrize("statistic", ["words", "fisher"])
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_score_divides_among_the_patches(reference, statistic, mirrored):
    book, corpus = encoded(reference, statistic, mirrored)
    part = Tied(0, book, np.random.default_rng(1).standard_normal((2, book.length + 1), np.float32))
    shares, offsets = part.patch_scores(corpus.bags[0]).scores, corpus.bags[0].offsets
    sums = [piece.sum(0) for piece in np.split(shares, offsets[1:-1])]
    np.testing.assert_allclose(sums, part.scores(corpus), atol=1e-4)
    assert not part.scores(corpus)[0].any()


@pytest.mark.parametrize("statistic", ["words", "fisher"])
def test_a_mirrored_codebook_cannot_tell_an_image_from_its_mirror(reference, statistic):
    book, corpus = encoded(reference, statistic, mirrored=True)
    both = corpus.bags[0].subset(slice(3, 4)).with_mirrors()
    np.testing.assert_allclose(book.encode(both[0]), book.encode(both[1]), atol=1e-6)


def test_ridge_agrees_with_scikit_learn_on_a_weighted_subset():
    random = np.random.default_rng(0)
    x = random.normal(2, 1, (700, 12)).astype(np.float32)
    chosen = np.flatnonzero(random.random(700) < 0.8)
    targets, weights = x[chosen] @ random.normal(size=(12, 3)), random.random((len(chosen), 3))
    found = finish(fit_ridge(Bags.of(x[:, None], 12).subset(chosen), targets, weights, 30))
    for column, row in enumerate(found):
        peer = Ridge(30).fit(x[chosen], targets[:, column], weights[:, column])
        np.testing.assert_allclose(x @ row[:-1] + row[-1], peer.predict(x), atol=0.1)


@pytest.mark.parametrize("images", [5, 300])
def test_ridge_for_many_classes_of_few_images_agrees_with_scikit_learn(images):
    random = np.random.default_rng(0)
    x = random.normal(2, 1, (images, 400)).astype(np.float32)
    x[1] = x[0]
    targets, weights = random.normal(size=(images, 20)), random.random(images)
    weights[2] = 0
    found = finish(fit_ridge(Bags.of(x[:, None], 400), targets, np.tile(weights, (20, 1)).T, 30))
    peer = Ridge(30).fit(x.astype(float), targets, weights)
    np.testing.assert_allclose(found, np.column_stack([peer.coef_, peer.intercept_]), atol=1e-3)
