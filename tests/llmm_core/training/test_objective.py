from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp

from llmm_core.errors import InputError
from llmm_core.training.criterion import image_weights, mmi
from llmm_core.training.objective import Objective, with_norm
from llmm_core.training.settings import TrainingSettings

CRITERIA = ["max", "max-numerator", "sum"]


def objective_for(reference, order="first", problem=None, **settings):
    settings = TrainingSettings(**settings)
    model, corpus = reference.problem(order, settings.criterion == "sum", **(problem or {}))
    return Objective(model, corpus, settings), model.parameters()


def assert_matches_finite_differences(objective, theta):
    steps = 1e-6 * np.eye(len(theta))
    ups, downs = (
        [objective.value(objective.at(theta + s * step)) for step in steps] for s in (1, -1)
    )
    gradient = objective.gradient(objective.at(theta))
    assert np.abs(gradient).max() > 0.1, "a saturated model would pass with any gradient"
    np.testing.assert_allclose(gradient, np.subtract(ups, downs) / 2e-6, atol=1e-6)


@pytest.mark.parametrize("order", ["first", "diagonal", "full"])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_gradient(reference, order, criterion):
    assert_matches_finite_differences(*objective_for(reference, order, criterion=criterion))


@pytest.mark.parametrize("criterion", CRITERIA)
def test_gradient_with_tags_averaging_smoothing_balance_penalty_and_selection(reference, criterion):
    problem = {"gain": 9, "questions": 3, "choices": 2}
    extras = {"smoothing": 0.1, "balance": True, "regularisation": 0.2}
    objective, theta = objective_for(reference, problem=problem, criterion=criterion, **extras)
    objective.select_worst(objective.at(theta), 0.6)
    assert_matches_finite_differences(objective, theta)


@pytest.mark.parametrize("criterion", CRITERIA[:2])
def test_a_held_alignment_is_a_concave_lower_bound_that_touches(reference, criterion):
    objective, theta = objective_for(reference, "diagonal", criterion=criterion)
    start = objective.at(theta)
    objective.hold_alignment(start)
    assert objective.value(start) == pytest.approx(objective.reported_value(start))
    random = np.random.default_rng(0)
    for _ in range(10):
        a, b = theta + random.normal(0, 0.02, (2, len(theta)))
        ends = [objective.value(objective.at(end)) for end in (a, b)]
        assert objective.value(objective.at((a + b) / 2)) >= np.mean(ends)
        assert objective.reported_value(objective.at(a)) >= ends[0]
    assert_matches_finite_differences(objective, a)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_value_follows_its_equation(reference, criterion):
    objective, theta = objective_for(reference, criterion=criterion, regularisation=0.25)
    point, truth = objective.at(theta), objective.corpus.truth[:, 0]
    above = reference.scores(point.model, objective.corpus, criterion == "sum")[range(8), truth]
    below = logsumexp(reference.scores(point.model, objective.corpus, criterion != "max"), 1)
    expected = 0.75 * (above - below).sum() - 0.25 * np.square(theta[3:]).sum()
    assert objective.value(point) == pytest.approx(expected)


def test_the_zero_model_is_uniform(reference):
    objective, theta = objective_for(reference)
    assert objective.value(objective.at(0 * theta)) == pytest.approx(-8 * np.log(3))


def test_the_batches_of_an_epoch_add_up_to_the_whole(reference):
    objective, theta = objective_for(reference, regularisation=0.1, balance=True)
    batches = [
        objective.batch(rows, np.random.default_rng(0)) for rows in np.split(np.arange(8), [3])
    ]
    total = sum(batch.gradient(batch.at(theta)) for batch in batches)
    np.testing.assert_allclose(total, objective.gradient(objective.at(theta)), atol=1e-12)


def test_batches_of_many_classes_move_few_of_them_and_give_the_whole_gradient_on_average(reference):
    objective, theta = objective_for(reference, problem={"choices": 150}, regularisation=0)
    point, random = objective.at(theta / 20), np.random.default_rng(0)
    batch = objective.batch(np.arange(8), random)
    mean = np.mean([batch.gradient(point) for _ in range(400)], 0)
    exact = objective.gradient(point)
    assert np.linalg.norm(mean - exact) < 0.02 * np.linalg.norm(exact)
    alone = objective.batch(np.array([4]), random)
    moved = point.model.with_parameters(alone.gradient(alone.at(point.theta))).mixtures[0]
    assert 10 < moved.alphas.any(1).sum() < 50


def test_a_margin_of_100_still_pulls_the_right_way_and_10000_is_finite():
    truth, weights = np.array([[0]]), np.ones((1, 1))
    value, score_gradient = mmi(np.array([[100.0, 0]]), truth, weights)
    assert value < 0 < score_gradient[0, 0] == -score_gradient[0, 1]
    for scores in ([[1e4, 0]], [[0, 1e4]]):
        assert np.isfinite(np.append(*mmi(np.array(scores), truth, weights))).all()


def test_tiny_pulls_reach_float32_parameters(reference):
    model, corpus = reference.problem(dtype="f4")
    corpus = replace(corpus, truth=np.zeros((8, 1), int))
    model = replace(model, bias=np.array([300.0, 0, 0]))
    objective = Objective(model, corpus, TrainingSettings())
    gradient = model.with_parameters(np.sign(objective.gradient(objective.at(model.parameters()))))
    assert gradient.parts[0].alphas[0].max() == 1
    assert gradient.parts[0].alphas[1:].min() == -1


def test_falsifying_picks_the_worst_even_when_all_probabilities_round_to_one(reference):
    objective, theta = objective_for(reference)
    point = objective.at(theta)
    margins = np.array([90, 50, 70, 41, 80, 60, 99, 45])
    scores = objective.corpus.members() * margins[:, None] * 1.0
    objective.select_worst(replace(point, scores=scores), 0.3)
    chosen = Objective(
        point.model, objective.corpus.subset(np.array([1, 3, 7])), objective.settings
    )
    assert objective.value(point) == pytest.approx(chosen.value(chosen.at(theta)))


def test_normalising_is_a_temperature_under_max(reference):
    objective, theta = objective_for(reference, norm=2.0)
    point, plain = objective.at(theta), objective_for(reference)[0].at(theta)
    assert np.linalg.norm(point.theta) == pytest.approx(2)
    np.testing.assert_allclose(point.scores, plain.scores * 2 / np.linalg.norm(theta))
    with pytest.raises(InputError, match="all 0"):
        with_norm(0 * theta, 1)


def test_balanced_weights_give_each_class_the_same_mass():
    weights = image_weights(np.array([[0], [0], [0], [1], [-1]]), 3, balance=True)
    np.testing.assert_allclose(weights[:, 0], [2 / 3, 2 / 3, 2 / 3, 2, 0])
