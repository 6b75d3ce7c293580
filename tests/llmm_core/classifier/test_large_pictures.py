import cv2
import numpy as np
import pytest

from llmm_core import changed, detect, load, train
from llmm_core.classifier.explaining import explanation as explaining
from llmm_core.classifier.small_signs import _trials_promise
from llmm_core.features import describing, picture
from llmm_core.features.bags import Bags
from llmm_core.models.corpus import Corpus
from llmm_core.progress import Progress, finish


def surface(random, width=200, height=200, stain=None):
    """Mottled, in a tint of its own, with grey spots. A `stain` is red and 12 pixels wide."""
    mottles = cv2.resize(random.normal(0, 14, (height // 25, width // 25, 1)), (width, height))
    pixels = mottles[..., None] + random.normal(0, 3, (height, width, 3))
    pixels = (pixels + random.uniform(100, 150) + random.uniform(-12, 12, 3)).astype(np.uint8)
    for _ in range(width * height // 8000):
        spot = random.integers((width, height)).tolist()
        cv2.circle(pixels, spot, 6, [int(random.integers(40, 220))] * 3, -1)
    return cv2.circle(pixels, stain, 6, (190, 50, 40), -1) if stain else pixels


def somewhere(random):
    return random.integers(20, 180, 2).tolist()


@pytest.fixture(scope="module")
def stains():
    random, labels = np.random.default_rng(0), ["good"] * 30 + ["stain"] * 8
    images = [surface(random, stain=name == "stain" and somewhere(random)) for name in labels]
    return images, labels


@pytest.fixture(scope="module")
def inspector(stains):
    return train(stains[0], "accurate", {"detail": 12, "image.size": 200}, labels=stains[1])


def strongest_place(explanation):
    heat, (width, height) = (
        explanation.heat("stain").values,
        explanation.observation.picture.original_size,
    )
    y, x = np.unravel_index(heat.argmax(), heat.shape)
    return np.array([x * width / heat.shape[1], y * height / heat.shape[0]])


def test_validation_lets_a_small_sign_decide_and_its_evidence_adds_up(inspector, tmp_path):
    assert inspector.settings.training.start == "signs"
    inspector.save(tmp_path / "model")
    random, loaded = np.random.default_rng(1), load(tmp_path / "model")
    assert sum(loaded.predict(surface(random)).label == "good" for _ in range(10)) >= 9
    for _ in range(5):
        image = surface(random, stain=(at := somewhere(random)))
        explanation = loaded.explain(image)
        assert explanation.verdict.label == "stain"
        assert explanation.verdict.scores == pytest.approx(inspector.predict(image).scores)
        total = explanation.bias + explanation.patch_scores.sum(0)
        assert total == pytest.approx(explanation.scores, abs=1e-4)
        assert np.abs(strongest_place(explanation) - at).max() < 16


def test_signs_stay_when_training_goes_on_and_can_be_declined(stains, inspector):
    images, labels = stains
    further = train(images[20:], start=inspector, labels=labels[20:])
    assert further.predict(surface(np.random.default_rng(2), stain=(90, 90))).label == "stain"
    declined = train(images, "accurate", {"choose_signs": False}, labels=labels)
    assert declined.settings.training.start == "gmd"


@pytest.mark.parametrize(("stained", "searched"), [(1, False), (15, True)])
def test_many_classes_are_searched_for_signs_only_if_ordinary_ones_have_them(stained, searched):
    random = np.random.default_rng(0)
    truth = np.arange(16 * 9) % 16
    bags = random.normal(size=(len(truth), 200, 24)).astype(np.float32)
    for image in np.flatnonzero(truth < stained):
        bags[image, :3, truth[image]] += 12
    corpus = Corpus((Bags.of(bags, 24),), truth[:, None], 16)
    ranked = [(c, 0.6 if c < 3 else 0.95) for c in range(16)]
    assert _trials_promise(corpus, ranked[:3], 0)
    assert _trials_promise(corpus, ranked, 0) == searched


def test_a_tag_can_be_a_small_sign(stains):
    images, labels = stains
    tags = [["stain"] * (name == "stain") + ["odd"] * (at % 2) for at, name in enumerate(labels)]
    model = train(images, "accurate", {"training.start": "signs"}, labels=tags)
    random = np.random.default_rng(3)
    assert "stain" in model.predict(surface(random, stain=(60, 120))).labels
    assert "stain" not in model.predict(surface(random)).labels


def test_a_thinned_picture_keeps_its_sign_and_its_sum(inspector, monkeypatch):
    monkeypatch.setattr(describing, "MOST_PATCHES", 200)
    monkeypatch.setattr(explaining, "_HEAT_SIDE", 400)
    image, reports = surface(np.random.default_rng(4), 1400, 900, (1130, 310)), []
    explanation = finish(inspector.explaining(image), reports.append)
    assert reports[0].total == len(explanation.observation.picture.tiles) > 6
    assert len(explanation.places) < 1000 and explanation.verdict.label == "stain"
    assert np.abs(strongest_place(explanation) - (1130, 310)).max() < 16
    heat = explanation.heat("stain").values
    assert heat.size < 401**2
    assert heat.sum() == pytest.approx(explanation.evidence("stain")[0].sum(), rel=1e-3)


def test_nothing_outside_the_region_counts(stains):
    changes = {"region": [0, 0, 0.5, 1], "choose_signs": False}
    model = train(stains[0], "accurate", changes, labels=stains[1])
    image = surface(np.random.default_rng(5))
    other = image.copy()
    other[:, 110:] = (255, 0, 0)
    assert model.predict(other).scores == model.predict(image).scores
    other[:, 60:] = (255, 0, 0)
    assert model.predict(other).scores != model.predict(image).scores


def test_a_batch_reports_the_tiles_of_a_large_picture_in_order(inspector, monkeypatch):
    monkeypatch.setattr(picture, "LARGE_PIXELS", 100_000)
    random = np.random.default_rng(6)
    images = [surface(random), surface(random, 700, 700, (400, 400)), b"none", surface(random)]
    results = list(inspector.predicting_files(images))
    assert isinstance(results[1], Progress)
    answers = [each.label for each in results if not isinstance(each, Progress)]
    assert answers == [each.label for each in inspector.predict_files(images)]
    assert answers[1:3] == ["stain", ""]


def test_a_detector_searches_only_its_region(detector, scenes):
    image = cv2.imread(str(scenes / "test-0.png"))[..., ::-1]
    twice, width = np.hstack([image, image]), image.shape[1]
    right = detector.with_settings(changed(detector.settings, {"region": [0.5, 0, 1, 1]}))
    expected = [box for box in detect(detector, twice) if box.x + box.width / 2 > width]
    assert expected and len(expected) < len(detect(detector, twice))
    assert [(box.label, round(box.x)) for box in detect(right, twice)] == [
        (box.label, round(box.x)) for box in expected
    ]
    assert len(right.predict(twice).layers) == len(expected)


def test_the_detail_is_a_detectors_least_size(scenes, quick_detector):
    model = train(scenes / "train.csv", changed(quick_detector, {"detail": 20, "rounds": 0}))
    assert model.settings.task.smallest == (20,)
    assert model.predict(scenes / "test-0.png").labels == ("cross", "ring")
