import itertools
from dataclasses import replace

import numpy as np
import pytest

from llmm_core import threads
from llmm_core.features.bags import Bags
from llmm_core.models.corpus import Corpus
from llmm_core.models.mixture import Mixture

ORDERS = ["first", "diagonal", "full"]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("gain", [None, 7])
@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-12), ("f4", 3e-5)])
def test_scores_equal_plain_numpy(reference, order, soft, gain, dtype, tolerance):
    model, corpus = reference.problem(order, soft, gain, dtype=dtype)
    expected = reference.scores(model, corpus, soft)
    np.testing.assert_allclose(model.scores(corpus), expected, atol=tolerance)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("soft", [False, True])
def test_patch_scores_sum_to_the_image_score_and_align_by_arg_max(reference, order, soft):
    model, corpus = reference.problem(order, soft, gain=3)
    part, bags = model.parts[0], corpus.bags[0]
    scores, alignment = part.patch_scores(bags)
    for image, (start, stop) in enumerate(itertools.pairwise(bags.offsets)):
        np.testing.assert_allclose(
            scores[start:stop].sum(0), part.scores(corpus)[image], atol=1e-12
        )
        g = reference.density_scores(part, bags, image)
        assert (alignment[start:stop] == g.argmax(2)).all()
        found = part.density_scores(bags[image], bags.position_columns)
        np.testing.assert_allclose(found, np.where(np.isinf(g), np.nan, g), atol=1e-12)


def test_the_maximum_is_the_best_of_all_alignments(reference):
    model, corpus = reference.problem()
    g = reference.density_scores(model.parts[0], corpus.bags[0], 1)[:, 1]
    best = max(g[range(3), each].sum() for each in itertools.product(range(4), repeat=3))
    assert model.parts[0].scores(corpus)[1, 1] == pytest.approx(best)


def test_an_empty_bag_scores_the_bias(reference):
    model, corpus = reference.problem()
    assert (model.scores(corpus)[3] == model.bias).all()


def test_the_sum_exceeds_the_maximum_by_at_most_log_densities_a_patch(reference):
    model, corpus = reference.problem()
    totals = model.parts[0].totals(corpus.bags[0], soft=True)
    gap = totals.soft - totals.hard
    assert (gap >= 0).all()
    assert (gap <= corpus.bags[0].counts[:, None] * np.log(4)).all()


def test_repeating_every_patch_doubles_the_score(reference):
    model, corpus = reference.problem()
    bags = corpus.bags[1]
    twice = Bags.of([np.tile(bags[n], (2, 1)) for n in range(len(bags))], 3, "f8")
    part = model.parts[1]
    np.testing.assert_allclose(part.totals(twice).hard, 2 * part.totals(bags).hard)


def test_ties_go_to_the_lowest_density():
    bags = Bags.single(np.ones((5, 2), np.float32))
    assert not Mixture.zeros(0, 2, 3, bags).totals(bags, align=True).alignment.any()


@pytest.mark.parametrize(
    ("start", "order"), [("first", "diagonal"), ("first", "full"), ("diagonal", "full")]
)
def test_raising_the_order_changes_no_score(reference, start, order):
    model, corpus = reference.problem(start)
    raised = model.with_mixtures(lambda part: part.raised(order, corpus.bags[part.feature]))
    np.testing.assert_allclose(raised.scores(corpus), model.scores(corpus))


def test_parameter_counts():
    bags = Bags.single(np.zeros((1, 40), np.float32))
    first = Mixture.zeros(0, 2, 4, bags)
    assert first.size == 82 * 4
    assert first.raised("full", bags).size == 2 * 4 * (1 + 40 + 820)


@pytest.mark.parametrize("dimensions", [1, 7, 8, 15, 16, 25, 41, 64])
@pytest.mark.parametrize("soft", [False, True])
def test_float32_gradients_equal_plain_numpy_at_every_row_length(reference, dimensions, soft):
    random = np.random.default_rng(dimensions)
    bags = Bags.of(random.normal(size=(3, 150, dimensions)), dimensions)
    part = Mixture.zeros(0, 2, 5, bags)
    part, score_gradient = (
        part.with_parameters(random.normal(size=part.size)),
        random.normal(size=(3, 2)),
    )
    weights, alphas = 0, 0
    for image in range(3):
        g = reference.density_scores(part, bags, image)
        q = np.exp(g - g.max(2, keepdims=True)) if soft else g == g.max(2, keepdims=True)
        q = q / q.sum(2, keepdims=True) * score_gradient[image, :, None]
        weights, alphas = weights + np.einsum("lci,ld->cid", q, bags[image]), alphas + q.sum(0)
    found = part.gradient(
        bags, score_gradient, None if soft else part.totals(bags, align=True).alignment
    )
    np.testing.assert_allclose(found, np.concatenate([weights, alphas], None), atol=1e-3)


def test_bytes_score_as_the_floats_that_they_stand_for():
    random = np.random.default_rng(0)
    narrow = replace(Bags.of(random.integers(-99, 99, (40, 2000, 6)), 6, "i1"), unit=0.5)
    part = Mixture.zeros(0, 2, 3, narrow)
    part = part.with_parameters(random.normal(size=part.size))
    wide = Bags(narrow.values * np.float32(0.5), narrow.spans)
    assert (part.totals(narrow).hard == part.totals(wide).hard).all()


def test_results_depend_neither_on_the_threads_nor_on_the_other_images(monkeypatch):
    random = np.random.default_rng(0)
    bags = Bags.of(random.normal(size=(200, 200, 40)), 40)
    part = Mixture.zeros(0, 2, 32, bags)
    part, score_gradient = (
        part.with_parameters(random.normal(size=part.size)),
        random.normal(size=(200, 2)),
    )
    results = []
    for count in (1, 5):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        totals = part.totals(bags, align=True)
        results.append(
            np.append(totals.hard, part.gradient(bags, score_gradient, totals.alignment))
        )
    assert (results[0] == results[1]).all()
    alone = Corpus((bags,), np.zeros((200, 1), int), 2).subset(slice(77, 78))
    assert (part.scores(alone) == totals.hard[77]).all()


@pytest.mark.parametrize("gain", [None, 7])
@pytest.mark.parametrize("dtype", ["f4", "i1"])
def test_one_density_gives_what_two_equal_ones_give(gain, dtype):
    random = np.random.default_rng(0)
    matrices = [random.integers(-9, 9, (count, 5)) for count in (4, 0, 150)]
    bags = replace(Bags.of(matrices, 5, dtype), unit=0.5 if dtype == "i1" else 1)
    one = replace(Mixture.zeros(0, 3, 1, bags), gain=gain).with_parameters(random.normal(size=18))
    two = replace(one, weights=one.weights.repeat(2, 1), alphas=one.alphas.repeat(2, 1))
    found, expected = (each.totals(bags, align=True) for each in (one, two))
    np.testing.assert_allclose(found.hard, expected.hard, atol=1e-3)
    assert (found.alignment == expected.alignment).all()
    score_gradient = random.normal(size=(3, 3))
    found, expected = (
        m.with_parameters(m.gradient(bags, score_gradient, found.alignment)) for m in (one, two)
    )
    np.testing.assert_allclose(found.weights, expected.weights[:, :1], atol=1e-3)
    np.testing.assert_allclose(found.alphas, expected.alphas[:, :1], atol=1e-3)
