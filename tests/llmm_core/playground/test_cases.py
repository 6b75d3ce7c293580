"""What each ready-made case claims, on its own drawing and on others of its kind."""

import numpy as np
import pytest

from llmm_core.errors import InputError
from llmm_core.features.bags import Bags
from llmm_core.playground.cases import BAG_SIZE, CASES
from llmm_core.playground.drawing import BOARD, MOST_DOTS, Drawing
from llmm_core.playground.trial import try_out
from llmm_core.progress import finish

BY_TITLE = {case.title: case for case in CASES}
seeds = pytest.mark.parametrize("seed", range(3))


def trial_of(title, seed, densities=None, size=BAG_SIZE):
    case = BY_TITLE[title]
    return finish(try_out(case.drawing(seed), densities or case.densities, size))


def errors(trial):
    return trial.fitted.errors["test"], trial.steps[-1].errors["test"]


@seeds
@pytest.mark.parametrize("title", ["Four corners", "Ring"])
def test_one_density_guesses_where_a_mixture_is_always_right(title, seed):
    assert min(errors(trial_of(title, seed, densities=1))) > 0.35
    assert errors(trial_of(title, seed)) == (0, 0)


@seeds
def test_the_decision_turns_the_line_that_the_fit_gets_wrong(seed):
    trial = trial_of("Slant", seed)
    fit, decision = errors(trial)
    assert fit > 0.1 and decision == 0 and trial.steps[-1].model.parts[0].live.tolist() == [1, 1]


@seeds
def test_the_fit_spends_its_densities_on_clutter(seed):
    trial = trial_of("Clutter", seed)
    for gaussians in trial.fitted.gaussians[0]:
        assert (gaussians.means[:, 1] < 1).all(), "none sits on the telling patches, at 2.8"
    fit, decision = errors(trial)
    assert fit > 0.25 and decision < 0.1
    telling = Bags.single(np.float32([[-1.2, 2.8], [1.2, 2.8]]))
    assert trial.steps[-1].model.parts[0].patch_scores(telling).scores.argmax(1).tolist() == [0, 1]


@seeds
def test_true_gaussians_gain_nothing_and_bags_beat_single_patches(seed):
    fit, decision = errors(trial_of("Two clouds", seed))
    assert fit < 0.06 and fit <= decision + 0.02
    # Means 2 apart at a spread of 1.5 leave Φ(−2/3) = 25 %.
    assert errors(trial_of("Two clouds", seed, size=1))[0] == pytest.approx(0.2525, abs=0.04)


def test_a_bag_has_dots_of_one_class_and_no_dot_is_in_two():
    drawing = BY_TITLE["Ring"].drawing()
    bags = drawing.dealt(7)
    assert len(np.unique(bags)) == bags.size > len(drawing) - 14
    assert not np.ptp(drawing.sides[bags], axis=1).any()


def test_a_drawing_stays_on_the_board_and_says_what_it_lacks():
    crowd = np.random.default_rng(0).uniform(-9, 9, (4 * MOST_DOTS, 2))
    drawing = Drawing().with_dots(crowd, 0)
    assert len(drawing) == MOST_DOTS and (np.abs(drawing.points) <= BOARD[1]).all()
    with pytest.raises(InputError, match="32 orange"):
        finish(try_out(drawing, 2, 8))
