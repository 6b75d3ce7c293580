"""A detector that is asked for an image's label."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from llmm_core import detect, open_data
from llmm_core.classifier.overlay import overlay


@pytest.fixture
def photos(scenes):
    """A picture for each label, the others' objects being painted over, and the true boxes."""
    sample = open_data(scenes / "train.csv").train.samples[0]
    picture = np.array(Image.open(sample.source))
    boxes = [(b.label, *map(int, (b.x, b.y, b.width, b.height))) for b in sample.boxes]
    ground, shown = np.median(picture, (0, 1)), {}
    for wanted in ("cross;ring", "ring", "cross", "background"):
        shown[wanted] = picture.copy()
        for label, x, y, side, _ in boxes:
            if label not in wanted:
                shown[wanted][max(0, y - 4) : y + side + 4, max(0, x - 4) : x + side + 4] = ground
    return shown, boxes


def test_a_photo_gets_the_labels_of_its_objects(detector, photos, tmp_path):
    for label, picture in photos[0].items():
        Image.fromarray(picture).save(tmp_path / f"{label}.png")
        verdict = detector.predict(picture)
        assert verdict.label == label
        assert {name for name, p in verdict.probabilities.items() if p > 0.5} == {*verdict.labels}
    verdicts = list(detector.predict_files(tmp_path))
    assert len(verdicts) == 4 and all(each.label == each.file.stem for each in verdicts)


def test_photos_are_measured_by_their_classes_or_their_tags(detector, photos, scenes, tmp_path):
    for label in ("ring", "cross", "background"):
        (tmp_path / label).mkdir()
        Image.fromarray(photos[0][label]).save(tmp_path / label / "1.png")
    assert not detector.evaluate(tmp_path).wrong.any()
    boxed = open_data(scenes / "test.csv").train
    tagged = replace(boxed, samples=tuple(replace(sample, boxes=()) for sample in boxed.samples))
    evaluation = detector.evaluate(tagged)
    assert not evaluation.wrong.any() and not evaluation.warnings


@pytest.mark.parametrize("zoom", [1, 6])
def test_a_crop_is_still_one_window(detector, photos, zoom):
    label, x, y, side, _ = max(photos[1])
    crop = photos[0][label][max(0, y - 3) : y + side + 3, max(0, x - 3) : x + side + 3]
    crop = crop.repeat(zoom, 0).repeat(zoom, 1)
    verdict = detector.predict(crop)
    assert verdict.label == label
    assert verdict.scores == detector.windows.predict(crop).scores


def test_a_photo_is_explained_by_the_patches_on_its_objects(detector, photos):
    picture = photos[0]["cross;ring"]
    explanation, threshold = detector.explain(picture), detector.settings.task.threshold
    patches = explanation.as_json()["patches"]
    for label, x, y, side, _ in photos[1]:
        shares, bias = explanation.evidence(label)
        best = max(box.score for box in detect(detector, picture) if box.label == label)
        assert shares.sum() + bias == pytest.approx(best - threshold)
        places = np.array([(each["x"], each["y"]) for each in patches])[shares != 0]
        assert places.mean(0) == pytest.approx((x + side / 2, y + side / 2), abs=side / 4)


def test_a_photo_of_nothing_is_explained_too(detector):
    explanation = detector.explain(np.full((100, 300, 3), 100, np.uint8))
    assert explanation.as_json()["label"] == "background"
    assert overlay(explanation).shape == (213, 640, 3)
