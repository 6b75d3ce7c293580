import json
import zipfile
from pathlib import Path

import pytest

from llmm_core import train
from llmm_core.classifier.overrides import changed
from llmm_core.experiments.as_asked import as_asked
from llmm_core.registry import preset, presets
from llmm_core.task.settings import Settings

FIXTURES = Path(__file__).parents[2] / "fixtures"
#: What each fixture had changed, to be small.
SHRUNK = {
    "accurate": ["image.size", "densities", "fisher_densities", "steps"],
    "deep": ["image.size", "densities", "steps"],
    "detector": ["image.size", "densities", "rounds"],
}


@pytest.mark.parametrize("name", presets())
def test_a_preset_stays_itself(name):
    assert as_asked(preset(name)) == preset(name)


@pytest.mark.parametrize("name", SHRUNK)
def test_what_a_released_training_filled_in_leads_back_to_its_preset(name):
    with zipfile.ZipFile(FIXTURES / "model-2" / f"{name}.llmm") as file:
        saved = Settings.model_validate(json.loads(file.read("contents.json"))["settings"])
    assert as_asked(saved) is saved
    usual = preset(name)
    values = usual.model_dump()
    known = {"image.size": usual.image.size} | values["model"] | values["training"] | values["task"]
    widths = {f"features.{at}.dimensions": f.dimensions for at, f in enumerate(usual.features)}
    whole = changed(saved, {key: known[key] for key in SHRUNK[name]} | widths)
    assert whole != usual and as_asked(whole) == usual


def test_a_trained_preset_is_known_and_one_changed_setting_is_not(shapes):
    trained = train(shapes / "test", "accurate").settings
    assert trained != preset("accurate") == as_asked(trained)
    for change in ({"densities": 3}, {"patience": 5}, {"falsify_every": 2}, {"image.detail": 9}):
        assert as_asked(other := changed(trained, change)) is other
