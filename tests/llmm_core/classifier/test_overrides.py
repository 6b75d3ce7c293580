import tomllib

import numpy as np
import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from llmm_core import InputError, Settings, preset
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.relevance import without_effect
from llmm_core.registry import presets
from llmm_core.settings_text import as_assignments, as_toml, resolve_settings


def flattened(settings):
    """Every setting by its full key."""

    def walk(node, key):
        if isinstance(node, list) and any(isinstance(item, dict) for item in node):
            node = dict(enumerate(node))
        if not isinstance(node, dict):
            return {key[1:]: node}
        return {k: v for name in node for k, v in walk(node[name], f"{key}.{name}").items()}

    return walk(settings.model_dump(mode="json"), "")


def baseline_with(*assignments):
    return resolve_settings("thesis-baseline", None, assignments)


@pytest.mark.parametrize(
    ("assignment", "key", "value"),
    [
        ("model.densities=8", "model.densities", 8),
        (" Densities = 8 ", "model.densities", 8),
        ("count=50", "features.0.points.0.count", 50),
        ("features.sizes=7", "features.0.sizes", [7]),
        ("sizes=7, 11,19", "features.0.sizes", [7, 11, 19]),
        ("dimensions=none", "features.0.dimensions", None),
        ("positions=none", "model.positions", "none"),
        ("mirror=True", "training.mirror", True),
        ("falsify-every=1", "training.falsify_every", 1),
        ("regularisation=.5e-3", "training.regularisation", 0.0005),
        ("optimiser=adam", "training.optimiser.batch", 32),
        ("optimiser.kind=adam", "training.optimiser.batch", 32),
        ("points=wavelet,grid", "features.0.points.1.kind", "grid"),
        ("features.1.descriptor=sift", "features.1.descriptor.kind", "sift"),
        ("seed=3", "seed", 3),
    ],
)
def test_assignments(assignment, key, value):
    assert flattened(baseline_with(assignment))[key] == value


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("densites=8", "did you mean densities"),
        ("densities", "key=value"),
        ("densities=many", r"^model\.densities: .*'many'"),
        ("densities=0", r"^model\.densities: "),
        ("count=-1", r"^features\.0\.points\.0\.count: "),
        ("kind=gmd", "could be .*model.kind"),
        ("model=gmd", "model.kind=gmd"),
        ("optimiser=sgd", "should be one of .*'rprop'"),
        ("sizes=5", r"^features\.0\.dimensions: 40 is more than the 25"),
        ("sizes=300", r"^features\.0\.sizes: .* larger than the image"),
        ("pooling=none", r"^gmd\.pooling: "),
        ("regularisation=NaN", r"^training\.regularisation: "),
        ("features.7.sizes=7", "no such setting"),
    ],
)
def test_faults_name_the_setting(assignment, message):
    with pytest.raises(InputError, match=message):
        baseline_with(assignment)


@given(
    st.sampled_from([*flattened(Settings()), "features", "training", "points"]),
    st.text('a1-.,[]{}"', max_size=4),
)
def test_any_value_is_taken_or_refused_in_one_line(key, text):
    try:
        assert isinstance(baseline_with(f"{key}={text}", "seed=1"), Settings)
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("name", presets())
def test_any_key_can_be_asked_about(name):
    keys = [*flattened(preset(name)), "features.7.sizes", "gone"]
    assert not without_effect(preset(name), keys).keys() & {"seed", "features.7.sizes", "gone"}


def test_naming_a_value_ends_the_choice_of_it():
    validation = changed(preset("thesis-caltech"), {"densities": 16}).validation
    assert not validation.choose_densities
    assert validation.choose_regularisation


@pytest.mark.parametrize("name", presets())
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"model.kind": "gmd", "optimiser": "lbfgs", "realign_every": 3, "gain": "none"},
        {"features.0.points": ["random", "grid"], "features.0.points.0.count": 9, "seed": 5},
        {
            "features.0.descriptor": "patches",
            "colour": True,
            "densities": 3,
            "choose_densities": [2, 4, 8],
            "folds": 1,
        },
    ],
)
def test_settings_come_back_from_toml_and_from_assignments(name, changes, tmp_path):
    settings = changed(preset(name), changes)
    (tmp_path / "settings.toml").write_text(as_toml(settings))
    assert resolve_settings(file=tmp_path / "settings.toml") == settings
    nearest, assignments = as_assignments(settings)
    assert resolve_settings(nearest, None, assignments) == settings


def test_a_file_changes_its_preset_and_assignments_change_the_file(tmp_path):
    file = tmp_path / "settings.toml"
    file.write_text('preset = "thesis-baseline"\n[model]\ndensities = 9\npositions = "place"\n')
    expected = changed(preset("thesis-baseline"), {"densities": 2, "positions": "place", "seed": 4})
    assert resolve_settings(None, file, ["densities=2"], seed=4) == expected


def test_numpy_values_count_as_plain_ones():
    given = changed(Settings(), {"densities": np.int64(2), "sizes": np.array([9, 13])})
    assert given == changed(Settings(), {"densities": 2, "sizes": [9, 13]})


@pytest.mark.parametrize("choice", [{"task": "detection"}, {"detection.enabled": "true"}])
@pytest.mark.parametrize("key", ["rounds", "task.rounds", "detection.rounds"])
def test_a_task_is_chosen_before_its_settings_are_set(choice, key):
    assert changed(preset(), {key: 7} | choice).task.rounds == 7


@pytest.mark.parametrize("name", ["accurate", "detector"])
def test_settings_that_were_written_with_a_flag_for_detection_still_hold(name, tmp_path):
    tree = tomllib.loads(as_toml(preset(name)))
    del tree["task"]
    tree["detection"] = {"enabled": name == "detector", "threshold": "none", "stride": 3}
    (tmp_path / "s.toml").write_text(tomli_w.dumps(tree))
    assert resolve_settings(file=tmp_path / "s.toml") == preset(name)
    assert resolve_settings("detector", tmp_path / "s.toml") == preset(name)
