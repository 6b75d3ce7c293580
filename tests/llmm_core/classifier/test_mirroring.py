import cv2
import numpy as np
import pytest

from llmm_core import detect, load, open_data, train
from llmm_core.data.dataset import Box, Dataset, Sample
from llmm_core.data.images.unfiled import InMemory


def arrow(label, random, side=64):
    """The picture, and the box of the arrow."""
    picture = (random.integers(150, 256, 3) + random.normal(0, 6, (side, side, 3))).clip(0, 255)
    picture, half = picture.astype(np.uint8), int(random.integers(14, 20))
    x, y = random.integers(half + 2, side - half - 2, 2).tolist()
    reach = half if label == "right" else -half
    ink = random.integers(0, 70, 3).tolist()
    cv2.arrowedLine(picture, (x - reach, y), (x + reach, y), ink, 3, cv2.LINE_AA, tipLength=0.5)
    return picture, Box(label, x - half, y - half, 2 * half, 2 * half)


@pytest.mark.parametrize("others", [(), ("crosses", "rings", "stripes")])
def test_left_and_right_arrows_are_learned(quick, draw_shape, others, tmp_path):
    random, labels = np.random.default_rng(0), ["left", "right", *others] * 30
    images = [draw_shape(k, random) if k in others else arrow(k, random)[0] for k in labels]
    train(images, quick, labels=labels).save(tmp_path / "m")
    classifier = load(tmp_path / "m")
    right = [classifier.predict(arrow(k, random)[0]).label == k for k in ["left", "right"] * 30]
    assert classifier.settings.training.mirror is False and np.mean(right) > 0.9


def test_a_detector_tells_left_from_right(quick_detector):
    random, labels = np.random.default_rng(0), ["left", "right"] * 25
    drawn = [arrow(label, random, 96) for label in labels]
    samples = [Sample(InMemory("", picture), ()).with_boxes([box]) for picture, box in drawn]
    detector = train(Dataset(tuple(samples[:30]), ("left", "right"), "tags"), quick_detector)
    found = [[each.label for each in detect(detector, picture)[:1]] for picture, _ in drawn[30:]]
    assert np.mean([own == [label] for own, label in zip(found, labels[30:], strict=True)]) >= 0.85


def test_mirror_images_stay_where_sides_do_not_matter(classifier, detector):
    assert classifier.settings.training.mirror is detector.settings.training.mirror is True


@pytest.mark.parametrize("asked", [True, False])
def test_what_is_asked_for_holds(quick, asked):
    random, labels = np.random.default_rng(0), ["left", "right"] * 15
    images = [arrow(label, random)[0] for label in labels]
    assert train(images, quick, {"mirror": asked}, labels=labels).settings.training.mirror is asked


def test_real_photos_are_mirrored(public_data):
    assert train(open_data(public_data / "steel-defects").train).settings.training.mirror
