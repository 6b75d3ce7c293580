import json
from dataclasses import asdict
from pathlib import Path

import pytest

from llmm_core import detect, load
from llmm_core.task.storage import FORMAT

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture(params=range(1, FORMAT + 1))
def folder(request):
    return FIXTURES / f"model-{request.param}"


def recorded(folder, name):
    return json.loads((folder / "scores.json").read_text())[name]


@pytest.mark.parametrize("name", ["accurate", "second-order", "words", "sum-rule", "tags"])
def test_a_model_of_every_format_opens_and_gives_its_scores(folder, name):
    image = folder / ("scene.png" if name == "tags" else "image.png")
    scores = load(folder / f"{name}.llmm").predict(image).scores
    assert scores == pytest.approx(recorded(folder, name), rel=0.01, abs=0.02)


def test_a_detector_of_every_format_opens_and_finds_its_boxes(folder):
    found = detect(load(folder / "detector.llmm"), folder / "scene.png")
    for box, expected in zip(map(asdict, found), recorded(folder, "detector"), strict=True):
        assert box.pop("label") == expected.pop("label")
        assert box == pytest.approx(expected, rel=0.01, abs=0.05)


def test_a_deep_model_of_every_format_opens_and_gives_its_scores(folder, published_weights):
    scores = load(folder / "deep.llmm").predict(folder / "scene.png").scores
    # The network rounds every layer to 8 bits, so another processor's last digits spread.
    # Adding 1 to three pixels moves these scores by up to 0.2.
    assert scores == pytest.approx(recorded(folder, "deep"), abs=0.35)


@pytest.mark.parametrize("name", ["accurate", "wide"], ids=["no white level", "white levels"])
def test_a_model_of_format_1_reads_files_as_it_did(name, tmp_path):
    folder = FIXTURES / "model-1"
    load(folder / f"{name}.llmm").save(tmp_path / "again.llmm")
    model = load(tmp_path / "again.llmm")
    for file, scores in json.loads((folder / "pixel-scores.json").read_text())[name].items():
        source = folder / "pixels" / file
        assert model.predict(source).scores == pytest.approx(scores, rel=0.01, abs=0.02), file
