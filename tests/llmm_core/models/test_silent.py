"""The silent density and the power mean, against their plain NumPy reference."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import log_softmax

from llmm_core.models.silent_kernels import FREE
from llmm_core.models.storage import model_from, model_tree


def shares(reference, mixture, bags, image):
    """(patches, C): the power mean, divided in proportion to s^p."""
    spoken = reference.density_scores(mixture, bags, image).max(2).clip(0)
    powers = spoken**mixture.power
    mean = (powers.sum(0) / max(1, len(spoken))) ** (1 / mixture.power)
    total = mean * (mixture.gain or len(spoken))
    return total * powers / np.where(powers.any(0), powers.sum(0), 1)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("gain", [None, 3])
@pytest.mark.parametrize(
    ("order", "power"), [("first", 1), ("first", 2), ("full", 3), ("first", 4.5)]
)
def test_scores_and_shares_are_those_of_the_reference(reference, order, power, gain, dtype):
    model, corpus = reference.problem(order, gain=gain, dtype=dtype)
    for part in model.parts:
        mixture, bags = part.pooled_by(power), corpus.bags[part.feature]
        expected = [shares(reference, mixture, bags, image) for image in range(len(bags))]
        found = mixture.patch_scores(bags).scores
        assert 0.02 < (found == 0).mean() < 0.98
        np.testing.assert_allclose(found, np.concatenate(expected), rtol=1e-3, atol=1e-7)
        totals = [own.sum(0) for own in expected]
        np.testing.assert_allclose(mixture.scores(corpus), totals, rtol=1e-4, atol=1e-7)


def test_a_single_density_can_be_silent_too(reference):
    model, corpus = reference.problem()
    part = model.parts[1]
    single = replace(
        part,
        weights=part.weights[:, :1].copy(),
        alphas=part.alphas[:, :1].copy(),
        live=np.ones(3, int),
    ).pooled_by(1)
    totals = [shares(reference, single, corpus.bags[1], n).sum(0) for n in range(len(corpus))]
    np.testing.assert_allclose(single.scores(corpus), totals, atol=1e-12)


def test_no_power_overflows(reference):
    model, corpus = reference.problem(dtype="f4")
    mixture = model.parts[0].pooled_by(16)
    large = mixture.with_parameters(mixture.parameters() * 1e20)
    np.testing.assert_allclose(large.scores(corpus), 1e20 * mixture.scores(corpus), rtol=1e-3)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_likelihood_of_targets_is_a_softmax_with_the_silent_density(reference, dtype):
    model, corpus = reference.problem("diagonal", questions=2, choices=2, dtype=dtype)
    mixture, bags, random = model.parts[0], corpus.bags[0], np.random.default_rng(0)
    mixture = mixture.with_parameters(50 * mixture.parameters())
    targets = random.choice([FREE, 0, 1, 2, 4], (2, bags.offsets[-1])).astype(np.int16)
    factors, expected = random.random((len(bags), 4)) * (random.random((len(bags), 4)) < 0.7), 0
    for image, c in np.ndindex(factors.shape):
        g = reference.density_scores(mixture, bags, image)[:, c]
        log_p = log_softmax(np.pad(g, ((0, 0), (0, 1))), 1)
        wanted = targets[c // 2, bags.offsets[image] : bags.offsets[image + 1]]
        expected += factors[image, c] * log_p[np.arange(len(g)), wanted][wanted != FREE].sum()
    assert mixture.target_likelihood(bags, targets, factors)[0] == pytest.approx(expected, rel=1e-4)


def test_the_pooling_is_saved_and_checked(reference):
    model, corpus = reference.problem(dtype="f4")
    model, columns = model.with_mixtures(lambda m: m.pooled_by(2.5)), [(5, 2), (3, 0)]
    reopened = model_from(model_tree(model), 3, columns, {})
    assert (reopened.scores(corpus) == model.scores(corpus)).all()
    for damage in ({"power": 0}, {"power": float("nan")}, {"soft": True}):
        tree = model_tree(model)
        tree["parts"][0] |= damage
        with pytest.raises(ValueError, match="pooling"):
            model_from(tree, 3, columns, {})


def test_many_images_are_pooled_in_blocks_with_the_same_scores(reference, monkeypatch):
    model, corpus = reference.problem()
    mixture = model.parts[0].pooled_by(2)
    whole = mixture.scores(corpus)
    monkeypatch.setattr("llmm_core.models.mixture._MOST_POOLED", 100)
    assert whole.any() and (mixture.scores(corpus) == whole).all()
