"""Positions relative to the object, which is found from the labels of whole images."""

import numpy as np
import pytest

from llmm_core import InputError, changed, finish, labelled_images, load, preset, train
from llmm_core.experiments.fitting import fit
from llmm_core.features import templates
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.projection import Projection
from llmm_core.features.tiling import Rectangle

SMALL = {"image.size": 96, "features.0.sizes": [12, 18], "features.dimensions": 12}
SMALL |= {"features.points.spacing": 5, "training.mirror": False, "folds": 5, "choose_signs": False}


def drawn(random, draw_arrangement, count):
    labels = ["ring above", "ring below"] * count
    pictures, boxes = zip(*(draw_arrangement(each, random) for each in labels), strict=True)
    return list(pictures), labels, np.array(boxes)


@pytest.fixture(scope="module")
def learned(draw_arrangement):
    random = np.random.default_rng(0)
    data = labelled_images(*drawn(random, draw_arrangement, 30)[:2])
    return data, train(data, "constellation", SMALL), drawn(random, draw_arrangement, 20)


def error(classifier, pictures, labels):
    return np.mean(
        [classifier.predict(p).label != n for p, n in zip(pictures, labels, strict=True)]
    )


def test_it_beats_positions_in_the_image_when_objects_move_and_scale(learned):
    data, classifier, (pictures, labels, _) = learned
    absolute = train(data, "constellation", SMALL | {"positions": "place-and-size"})
    assert error(classifier, pictures, labels) <= 0.1
    assert error(absolute, pictures, labels) >= error(classifier, pictures, labels) + 0.1


def test_the_box_follows_the_object_and_holds_all_that_decides(learned):
    _, classifier, (pictures, _, true) = learned
    found = []
    for picture in pictures:
        explanation = classifier.explain(picture)
        found.append(box := explanation.observation.described[0].box)
        assert box.holds(explanation.places).all()
        total = explanation.bias + explanation.patch_scores.sum(0)
        assert total == pytest.approx(explanation.scores, abs=1e-3)
    middles, true_middles = ((a[:, :2] + a[:, 2:]) / 2 for a in (np.array(found), true))
    for axis in (0, 1):
        assert np.corrcoef(middles[:, axis], true_middles[:, axis])[0, 1] > 0.8


def test_a_saved_model_finds_the_same_boxes(learned, tmp_path):
    _, classifier, (pictures, *_) = learned
    classifier.save(tmp_path / "model.llmm")
    opened = load(tmp_path / "model.llmm")
    for picture in pictures[:4]:
        assert opened.predict(picture).scores == pytest.approx(classifier.predict(picture).scores)


def test_a_box_does_not_carry_its_label_into_validation():
    random = np.random.default_rng(0)
    noise = list(random.integers(0, 256, (80, 96, 96), np.uint8))
    classifier = train(labelled_images(noise, ["a", "b"] * 40), "constellation", SMALL)
    assert classifier.validation["error_rate"] > 0.3


def test_a_fold_model_gives_the_verdict_that_validation_counted(learned):
    evaluation = finish(fit(learned[0], changed(preset("constellation"), SMALL))).evaluations
    held = evaluation["validation"]
    for sample, judge, scores in zip(held.data.samples, held.judges, held.scores, strict=True):
        assert judge.explain(sample.source).scores == pytest.approx(scores, abs=1e-3)


def test_tags_are_refused(learned):
    pictures = learned[2][0]
    tags = [["a", "b"], ["a"], ["b"], []] * 10
    with pytest.raises(InputError, match="one class for each image"):
        train(labelled_images(pictures, tags), "constellation", SMALL)


def test_the_search_finds_the_box_that_trying_each_one_finds():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(24, 24, 2)).astype(np.float32)
    weights = random.normal(size=(2, templates.CELLS, templates.CELLS, 2)).astype(np.float32)
    biases, spans = np.array([0.2, -0.1]), range(templates.SPANS)
    boxes = np.array([[templates.pooled(vectors, y, x) for x in spans] for y in spans])
    evidence = (np.einsum("yxabd,cabd->yxc", boxes, weights) + biases).max(2)
    best = np.unravel_index(evidence.argmax(), evidence.shape)
    assert templates.best_box(vectors, weights, biases) == best


def test_a_moved_and_scaled_object_has_the_same_positions():
    projection = Projection(FeatureType(sizes=(2,), dimensions=None), None, "object")
    values = np.zeros((1, 4), np.uint8)
    near = np.array([[29.5, 19.5, 4, 0]], np.float32), Rectangle(20, 10, 60, 30)
    far = np.array([[19.5, 79.5, 8, 0]], np.float32), Rectangle(0, 60, 80, 100)
    one, other = (projection.apply(values, place, 100, 100, box)[0] for place, box in (near, far))
    assert one[-3:-1] == pytest.approx([-0.25, 0])
    assert one == pytest.approx(other)
