from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from llmm_core.training.discriminative import Initialise, Optimise
from llmm_core.training.objective import Objective
from llmm_core.training.optimisers import Adam, GradientAscent, Lbfgs, RProp
from llmm_core.training.settings import TrainingSettings
from llmm_core.training.stage import Learner

RANDOM = np.random.default_rng(0)


def parabola(scale=1.0):
    """F = −scale · (θ₀ − 0.3)², flat in θ₁."""
    return SimpleNamespace(
        at=lambda theta: SimpleNamespace(theta=theta),
        gradient=lambda point: scale * np.array([0.6 - 2 * point.theta[0], 0]),
    )


@pytest.mark.parametrize("scale", [1, 1e-200])
def test_rprop_follows_a_trace_worked_by_hand(scale):
    points = RProp(first_step=0.1, largest_step=0.14).climb(parabola(scale), np.zeros(2), 6, RANDOM)
    trace = np.array([point.theta for point in points])
    # Steps of 0.1, 0.12 and the cap; the sign turns, so a rest; then half the step; a rest again.
    np.testing.assert_allclose(trace[:, 0], [0.1, 0.22, 0.36, 0.36, 0.29, 0.29])
    assert not trace[:, 1].any()


@pytest.mark.parametrize("optimiser", [GradientAscent(realign_every=4), Lbfgs(realign_every=4)])
@pytest.mark.parametrize("criterion", ["max", "max-numerator", "sum"])
def test_line_searches_never_lower_the_criterion_from_round_to_round(
    reference, optimiser, criterion
):
    model, corpus = reference.problem(soft=criterion == "sum")
    objective = Objective(model, corpus, TrainingSettings(criterion=criterion, regularisation=0.01))
    points = [
        objective.at(model.parameters()),
        *optimiser.climb(objective, model.parameters(), 24, RANDOM),
    ]
    values = [objective.reported_value(point) for point in points[::4]]
    assert len(values) > 3
    assert (np.diff(values) > 0).all()


@pytest.mark.parametrize(
    ("optimiser", "steps"),
    [
        (Lbfgs(), 10_000),
        (GradientAscent(), 3000),
        (RProp(largest_step=1), 400),
        (Adam(rate=0.1), 300),
    ],
)
def test_one_density_is_logistic_regression_on_the_summed_patches(reference, optimiser, steps):
    corpus = reference.clusters(images=60, patches=3)
    learner = Learner(corpus, np.random.default_rng(0))
    list(Initialise(1).run(learner))
    moves = list(
        Optimise(TrainingSettings(optimiser=optimiser, steps=steps, regularisation=0.5)).run(
            learner
        )
    )
    bags = corpus.bags[0]
    sums = np.array([[*bags[n].sum(0), len(bags[n])] for n in range(len(bags))])
    # ½ Σ log p − ½ (‖θ₀‖² + ‖θ₁‖²) with θ₁ = −θ₀ = w/2 is scikit-learn's problem at C = 1.
    peer = LogisticRegression(tol=1e-8).fit(sums, corpus.truth[:, 0])
    odds = np.diff(learner.model.scores(corpus))[:, 0]
    np.testing.assert_allclose(odds, peer.decision_function(sums), atol=0.05)
    assert optimiser.kind != "lbfgs" or len(moves) < 200, "it ends where nothing improves"
