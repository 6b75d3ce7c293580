import json

import numpy as np
import pytest
from PIL import Image
from scipy.special import softmax

from llmm_core import InputError, open_data, train
from llmm_core.classifier.calibration import Calibration
from llmm_core.classifier.explaining.explanation import evidence_map
from llmm_core.classifier.overlay import overlay
from llmm_core.classifier.verdict import confidence
from llmm_core.measures.calibration import expected_calibration_error
from llmm_core.task.layers import FOR


def test_paths_bytes_arrays_and_pillow_images_get_the_same_scores(classifier, shapes):
    file = shapes / "test" / "rings" / "0.png"
    with Image.open(file) as image:
        sources = [str(file), file.read_bytes(), np.array(image), image]
        assert all(classifier.predict(source) == classifier.predict(file) for source in sources)
    assert classifier.predict(file).label == "rings"


def test_scores_do_not_depend_on_the_batch(classifier, shapes, tmp_path):
    files = [*open_data(shapes).test.files, tmp_path / "missing.png"]
    *verdicts, missing = classifier.predict_files(files)
    assert [v.scores for v in verdicts] == [classifier.predict(file).scores for file in files[:-1]]
    assert missing.status.startswith("unreadable: ")
    with pytest.raises(InputError, match=r"missing\.png"):
        classifier.predict(files[-1])


def test_erasing_the_strongest_patches_costs_more_than_erasing_others(classifier, shapes):
    explanation = classifier.explain(shapes / "test" / "rings" / "1.png")
    evidence, bias = explanation.evidence()
    tenth, rival = len(evidence) // 10, explanation.rival("rings")

    def odds(erased):
        scores = classifier.predict(explanation.observation.without(erased)).scores
        return scores["rings"] - scores[rival]

    whole = evidence.sum() + bias
    assert odds([]) == pytest.approx(whole, abs=1e-4)
    any_tenth = np.random.default_rng(0).permutation(len(evidence))[:tenth]
    assert whole - odds(np.argsort(-evidence)[:tenth]) > 2 * abs(whole - odds(any_tenth))
    assert odds(np.ones(len(evidence), bool)) == pytest.approx(bias)


def test_json_places_are_in_pixels_of_the_original(classifier, draw_shape):
    pixels = draw_shape("rings", np.random.default_rng(0)).repeat(5, 0).repeat(5, 1)
    told = json.loads(json.dumps(classifier.explain(pixels).as_json()))
    assert np.mean([patch["x"] for patch in told["patches"]]) == pytest.approx(160, abs=0.01)
    assert told["patches"][0]["width"] == 5 * 12
    total = told["bias"]["rings"] + sum(patch["scores"]["rings"] for patch in told["patches"])
    assert total == pytest.approx(told["scores"]["rings"], abs=1e-4)


def test_statuses(classifier, shapes):
    files = open_data(shapes).test.files
    assert sum(v.status == "unfamiliar" for v in classifier.predict_files(files)) <= 1
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    assert classifier.predict(noise).status == "unfamiliar"
    assert classifier.with_unsure_below(1).predict(files[0]).status == "unsure"
    assert classifier.with_unsure_below(0).predict(files[0]).status == "ok"


def test_the_heat_map_keeps_all_evidence_where_its_patch_is():
    places = np.float32([[2, 1, 3, 0], [0, 0, 5, 0], [30, 30, 1, 0]])
    heat = evidence_map(places, np.array([9.0, -18, 4]), 6, 4)
    assert heat.sum() == pytest.approx(-5)
    np.testing.assert_allclose(heat[0], [-2, -1, -1, 1, 0, 0], atol=1e-12)


def test_the_overlay_has_the_shape_of_the_original_and_shows_evidence(classifier, draw_shape):
    drawn = overlay(
        classifier.explain(draw_shape("rings", np.random.default_rng(0))[:32]), longest_side=200
    )
    assert drawn.shape == (100, 200, 3)
    assert (drawn[..., 0].astype(int) - drawn[..., 2]).max() > (FOR[0] - FOR[2]) / 2


def test_the_confidence_of_tags_is_their_expected_f1():
    odds = np.log([[9, 1.5, 0.25], [0.25, 0.25, 1 / 9]])
    expected = [2 * (0.9 + 0.6) / (2 + 0.9 + 0.6 + 0.2), 0.8 * 0.8 * 0.9]
    np.testing.assert_allclose(confidence(odds, "tags"), expected)


def drawn_from(logits, random):
    return (logits + random.gumbel(size=logits.shape)).argmax(-1)


def test_calibration_recovers_the_temperature_and_mutes_a_useless_part():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (4000, 5))
    truth = drawn_from(logits, random)[:, None]
    grouped = np.stack([300 * logits, random.normal(0, 300, logits.shape)], -1)
    calibration = Calibration.fit(grouped, truth, np.zeros((1, 5)), balance=False)
    np.testing.assert_allclose(300 * calibration.factors, [1, 0], atol=0.06)
    p = softmax(calibration.apply(grouped), 1)
    assert expected_calibration_error(p.max(1), p.argmax(1) == truth[:, 0]) < 0.03


def test_calibration_finds_each_tags_threshold():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (4000, 3, 2))
    truth = drawn_from(logits + np.array([[0, -2], [0, 0], [0, 1]]), random)
    calibration = Calibration.fit(logits.reshape(-1, 6, 1), truth, np.tile([0.0, 1], (3, 1)), False)
    np.testing.assert_allclose(calibration.shifts[1::2], [-2, 0, 1], atol=0.2)


@pytest.mark.parametrize("right", [True, False])
def test_calibration_neither_saturates_nor_reverses_the_verdicts(right):
    truth = np.arange(10)[:, None] % 2
    grouped = 1000.0 * (np.arange(2) == (truth if right else 1 - truth))[..., None]
    p = softmax(Calibration.fit(grouped, truth, np.zeros((1, 2)), False).apply(grouped), 1)
    assert (p.argmax(1) == grouped[..., 0].argmax(1)).all()
    assert p.max() == pytest.approx(11 / 12 if right else 0.5, abs=0.01)


def test_a_path_will_do_for_data_and_for_files(classifier, shapes):
    opened = classifier.evaluate(open_data(shapes))
    np.testing.assert_array_equal(classifier.evaluate(str(shapes)).scores, opened.scores)
    for folder in (shapes / "test", str(shapes / "test")):
        assert [verdict.file for verdict in classifier.predict_files(folder)] == list(
            opened.data.files
        )


@pytest.mark.parametrize("names", [("zebra",), ("rings", "zebra")])
def test_evidence_for_an_unknown_class_is_refused_by_name(classifier, shapes, names):
    with pytest.raises(InputError, match="no class 'zebra'"):
        classifier.explain(shapes / "test" / "rings" / "0.png").evidence(*names)


@pytest.mark.parametrize(
    "change", [{"features.0.descriptor": "patches"}, {"features.0.sizes": [9]}, {"image.size": 48}]
)
def test_an_observation_serves_only_models_that_describe_alike(shapes, quick, classifier, change):
    file = next(shapes.glob("test/*/*"))
    alike, other = (train(shapes, quick, each | {"steps": 1}) for each in ({"seed": 5}, change))
    assert alike.predict(classifier.observe(file)) == alike.predict(file)
    with pytest.raises(InputError, match="other features"):
        other.explain(classifier.observe(file))
