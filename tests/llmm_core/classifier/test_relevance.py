import pytest

from llmm_core import InputError, preset, train
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.relevance import without_effect
from llmm_core.experiments.sweep import combinations


@pytest.mark.parametrize(
    ("key", "value", "waking"),
    [
        ("rounds", 3, {"task": "detection"}),
        ("split_epsilon", 1, {"training.start": "splitting"}),
        ("falsify_share", 0.2, {"training.falsify_every": 1}),
        ("fisher_ridge", 1, {"model.fisher_densities": 2}),
    ],
)
def test_a_setting_is_idle_until_the_one_that_is_named_wakes_it(key, value, waking):
    asleep = changed(preset("thesis-baseline"), {key: value})
    assert f"unless {next(iter(waking))} is" in without_effect(asleep, [key])[key]
    assert not without_effect(changed(asleep, waking), [key])


def test_a_model_that_is_not_trained_still_feels_mirror_and_balance():
    keys = ["steps", "rate", "choose_regularisation", "mirror", "balance", "densities"]
    assert list(without_effect(changed(preset(), {"model.kind": "gmd"}), keys)) == keys[:3]


def test_a_sweep_refuses_a_key_that_is_idle_in_every_row():
    with pytest.raises(InputError, match="split_epsilon: has no effect"):
        combinations(preset(), {"split_epsilon": [1, 2], "densities": [1, 2]})
    assert (
        len(combinations(preset(), {"split_epsilon": [1, 2], "start": ["gmd", "splitting"]})) == 4
    )


def test_python_warns(shapes, quick):
    with pytest.warns(UserWarning, match="rounds: has no effect"):
        train(shapes, quick, {"rounds": 3, "steps": 0})
