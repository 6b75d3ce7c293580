"""An exported model gives the product's answers on onnxruntime alone, or is refused."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from PIL import Image
from safetensors.numpy import save_file

from classifire.__main__ import main
from llmm_core import InputError, load, open_data, train
from llmm_core.anomaly.alignment import Alignment
from llmm_core.anomaly.places import PlaceStatistics
from llmm_core.anomaly.scoring import KnownDefects
from llmm_core.classifier.calibration import Calibration
from llmm_core.data.marks.marks import Brush, Marks
from llmm_core.features.backbones import BACKBONES, weights
from llmm_core.training.signs import SIGN_POWER

pytestmark = [
    pytest.mark.filterwarnings("ignore::UserWarning"),
    pytest.mark.skipif(not weights.is_installed(), reason="needs onnxruntime"),
]
ROOT = Path(__file__).parents[1]
SMALL = {"image.size": 56, "dimensions": 12, "densities": 2, "steps": 4, "folds": 1}
SHAPES = (56, 56), (31, 40), (40, 200), (150, 97), (500, 700)
MARKS = Marks.of(np.eye(8) * Brush.IGNORE)


@pytest.fixture(scope="module")
def networks(tmp_path_factory, random_weights):
    """Two layers of each network, with positions for 8 by 8 tiles."""
    root, random = tmp_path_factory.mktemp("weights"), np.random.default_rng(0)
    for name, backbone in BACKBONES.items():
        own = random_weights(root / name, backbone.width, registers=4 * backbone.antialias)
        positions = random.normal(size=(1, 65, backbone.width)).astype(np.float32)
        own["embeddings.position_embeddings"] = positions
        own |= {key.replace("layer.0", "layer.1"): own[key] for key in own if "layer.0" in key}
        save_file(own, root / name / "model.safetensors")
    return root


@pytest.fixture
def learn(networks, shapes, monkeypatch):
    monkeypatch.setenv("CLASSIFIRE_WEIGHTS", str(networks))
    return lambda preset="deep", **changes: train(shapes / "test", preset, SMALL | changes)


@pytest.fixture
def finder(learn, draw_shape):
    good = [draw_shape("rings", np.random.default_rng(seed)) for seed in range(8)]
    changes = {"image.size": 70, "centres": 21, "layers": [1, 2], "task.align": False}
    return train(good, "anomaly", changes, labels=["good"] * 8)


@pytest.fixture(scope="module")
def pictures(draw_shape, tmp_path_factory):
    """Files of several sizes. The first is grey."""
    random = np.random.default_rng(1)
    drawn = [Image.fromarray(draw_shape(kind, random)) for kind in ("rings", "crosses")]
    images = [drawn[0].convert("L"), *(drawn[at % 2].resize(s) for at, s in enumerate(SHAPES))]
    folder = tmp_path_factory.mktemp("pictures")
    for at, image in enumerate(images):
        image.save(folder / f"{at}.png")
    return sorted(folder.iterdir())


def exported(model, path):
    """A function from an image file to the outputs, and the metadata."""
    model.export(path)
    import onnxruntime

    onnx.checker.check_model(path, full_check=True)
    assert [each.domain for each in onnx.load(path).opset_import] == [""]
    session = onnxruntime.InferenceSession(path)
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["classes"]) == list(model.classes)
    return lambda file: session.run(None, {"image": cv2.imread(str(file))[..., ::-1]}), metadata


def assert_same_answers(model, pictures, path):
    # Neither sure nor undecided, so that the probabilities show any fault.
    spread = np.ptp(model.explain(pictures[0]).patch_scores.sum(0))
    shifts = np.linspace(0, 1, len(model.calibration.shifts))
    model = replace(model, calibration=Calibration(model.calibration.factors / spread, shifts))
    run, metadata = exported(model, path)
    for picture in pictures:
        (probabilities, evidence), own = run(picture), model.explain(picture)
        assert probabilities == pytest.approx([*own.verdict.probabilities.values()], abs=0.02)
        largest = np.abs(own.patch_scores).max()
        by_patch = evidence.reshape(len(evidence), -1).T
        assert largest > 0 and by_patch == pytest.approx(own.patch_scores, abs=0.02 * largest)
        assert json.loads(metadata["bias"]) == pytest.approx(own.bias)


@pytest.mark.parametrize("preset", ["deep", "deep-base"])
def test_a_classifier_gives_its_probabilities_and_evidence(learn, pictures, preset, tmp_path):
    assert_same_answers(learn(preset, positions="place"), pictures, tmp_path / "m.onnx")


@pytest.mark.parametrize(
    "pooling",
    [
        {"power": SIGN_POWER},
        {"power": 1.0, "gain": None},
        {"silent": False},
        {"silent": False, "soft": True},
        {"silent": False, "live": np.array([1, 2, 1])},
    ],
    ids=str,
)
def test_every_pooling_of_the_patches_is_followed(learn, pictures, pooling, tmp_path):
    usual = learn()
    model = replace(usual, model=usual.model.with_mixtures(lambda own: replace(own, **pooling)))
    assert_same_answers(model, pictures[:3], tmp_path / "m.onnx")


def test_a_tagger_gives_each_tag_its_own_probability(learn, shapes, pictures, tmp_path):
    files = sorted((shapes / "test").rglob("*.png"))
    tags = [[file.parent.name, *['größer "als"'] * (at % 2)] for at, file in enumerate(files)]
    tagger = train(files, "deep", SMALL, labels=tags)
    assert tagger.task == "tags"
    assert_same_answers(tagger, pictures, tmp_path / "m.onnx")


@pytest.mark.parametrize("more", ["nothing", "places", "known defects"])
def test_a_defect_finder_gives_its_scores_and_its_verdict(finder, pictures, more, tmp_path):
    random, plain = np.random.default_rng(2), replace(finder.scorer, occurring=None, usual=None)
    bits = np.packbits(random.random((3, 4, len(plain.good.centres))) < 0.5, axis=2)
    scorer = {
        "nothing": plain,
        "places": replace(
            plain, occurring=bits, usual=PlaceStatistics(*random.random((2, 3, 4)), 0.5)
        ),
        "known defects": replace(
            plain, known=KnownDefects(random.normal(0, 0.01, (384, 2)), np.zeros(2))
        ),
    }[more]
    finder = replace(finder, scorer=scorer)
    middle = np.sort([finder.predict(each).score for each in pictures])[2:4].mean()
    finder = replace(finder, held_out=finder.held_out._replace(good=np.full(99, middle)))
    (run, metadata), labels = exported(finder, tmp_path / "m.onnx"), set()
    assert json.loads(metadata["threshold"]) == finder.threshold
    for picture in pictures:
        (probabilities, evidence, score), own = run(picture), finder.predict(picture)
        assert evidence == pytest.approx(own.map.cells, abs=0.01 * own.score)
        assert score == pytest.approx(own.score, rel=0.01)
        assert probabilities.tolist() == [own.label == name for name in finder.classes]
        labels.add(own.label)
    assert len(labels) == 2


def assert_refused(model, reason, folder):
    with pytest.raises(InputError, match=f"cannot be exported: .*{reason}"):
        model.export(folder / "m.onnx")
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"image.detail": 12}, "tiles"),
        ({"image.region": [0, 0, 0.5, 1]}, "region"),
        ({"image.scaling": "height"}, "image.scaling"),
        ({"image.size": 60}, "multiple of 14"),
        ({"image.size": 126}, "exported is 112"),
        ({"image.channels": [2]}, "channels"),
        ({"image.white.integer": 4095}, "white level"),
        ({"sizes": [20]}, "network itself uses"),
        ({"token": "class"}, "network itself uses"),
        ({"whiten": True}, "whitens"),
        ({"model.order": "diagonal"}, "first order"),
        ({"fisher_densities": 2}, "first order"),
        ({"positions": "object"}, "looks for the object"),
    ],
    ids=str,
)
def test_settings_that_the_file_cannot_follow_are_refused(learn, changes, reason, tmp_path):
    assert_refused(learn(**changes), reason, tmp_path)


def test_marks_and_switches_are_refused(learn, shapes, tmp_path):
    model = learn()
    assert_refused(model.switch_off("rings", 0), "switched off", tmp_path)
    data = replace(open_data(shapes / "test").train, shared_marks=MARKS)
    assert_refused(train(data, "deep", SMALL), "painted", tmp_path)
    assert model.switch_off("rings", 0).switch_on("rings", 0).exporter()


def test_a_finder_that_turns_parts_or_has_marks_is_refused(finder, tmp_path):
    turning = Alignment(np.ones((4, 4)), 1, np.array([-1, -1, 1, 1]), np.ones((4, 4), bool))
    for reason, change in {"task.align": {"alignment": turning}, "marks": {"marks": MARKS}}.items():
        pipeline = replace(finder.pipeline, **change)
        assert_refused(replace(finder, pipeline=pipeline), reason, tmp_path)


@pytest.mark.parametrize(
    ("name", "reason"), [("model-2/detector", "detection"), ("model-1/deep", "several kinds")]
)
def test_other_models_are_refused(name, reason, tmp_path):
    assert_refused(load(ROOT / "tests" / "fixtures" / f"{name}.llmm"), reason, tmp_path)


def test_the_command_writes_once_and_says_why_it_refuses(learn, tmp_path, capsys):
    learn().save(model := tmp_path / "m.llmm")
    words = ["export", str(model), "--out", str(out := tmp_path / "new" / "m.onnx")]
    assert main([*words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["classes"] == ["crosses", "rings", "stripes"]
    written = out.read_bytes()
    assert main(words) != 0 and "--force" in capsys.readouterr().err
    words[1] = str(ROOT / "tests/fixtures/model-2/accurate.llmm")
    assert main([*words, "--force"]) != 0 and "preset 'deep'" in capsys.readouterr().err
    assert out.read_bytes() == written


def test_the_manuals_lines_give_the_answers_of_a_published_network(
    published_weights, tmp_path, monkeypatch
):
    folder = ROOT / "tests" / "fixtures" / "model-2"
    model = load(folder / "deep.llmm")
    model.export(tmp_path / "photos.onnx")
    with Image.open(folder / "scene.png") as scene:
        (turned := Image.Exif())[0x0112] = 6
        scene.resize((1500, 1100)).save(tmp_path / "new.jpg", exif=turned)
    (lines,) = re.findall(r"```py\n(.*?)```", (ROOT / "docs/export.md").read_text("utf-8"), re.S)
    lines = lines.replace("224", str(model.settings.image.size))
    lines += "print(json.dumps(dict(zip(classes, probabilities.tolist()))))"
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    printed = subprocess.check_output([sys.executable, "-c", lines], cwd=tmp_path, text=True)
    expected = model.predict(tmp_path / "new.jpg").probabilities
    assert json.loads(printed) == pytest.approx(expected, abs=0.02)
