import json
from pathlib import Path

import pytest

from llmm_core import load
from llmm_core.classifier.storage import FORMAT

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
@pytest.mark.parametrize("name", ["accurate", "second-order", "words", "sum-rule"])
def test_a_model_of_every_format_opens_and_gives_its_scores(number, name):
    folder = FIXTURES / f"model-{number}"
    expected = json.loads((folder / "scores.json").read_text())[name]
    scores = load(folder / f"{name}.llmm").predict(folder / "image.png").scores
    assert scores == pytest.approx(expected, rel=0.01, abs=0.02)
