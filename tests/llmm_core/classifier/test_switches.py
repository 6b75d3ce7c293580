import numpy as np
import pytest

from llmm_core import InputError, changed, load, train
from llmm_core.classifier.explaining.explanation import Origin

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SILENT = {"fisher_densities": 0, "silent": True, "training.start": "parts"}


@pytest.fixture(scope="module")
def model(shapes, quick):
    return train(shapes, quick)


@pytest.fixture(scope="module")
def image(shapes):
    return shapes / "test" / "rings" / "0.png"


@pytest.mark.parametrize("changes", [{}, SILENT, {"model.kind": "words", "fisher_densities": 0}])
def test_off_is_the_same_as_erasing_its_patches(shapes, quick, image, changes):
    model = train(shapes, changed(quick, changes))
    before = model.explain(image)
    for share in (each for each in before.shares("rings") if each.origin is Origin.DENSITY):
        scores, alignment = (each[:, 1] for each in before.parts[share.part])
        own = before.rows(share.part)[(alignment == share.density) & (scores != 0)]
        after = model.switch_off("rings", share.density, share.part).explain(image)
        assert after.verdict.scores == model.predict(before.observation.without(own)).scores
        assert after.patch_scores.sum(0) + after.bias == pytest.approx(after.scores, abs=1e-3)
        assert share[2:] not in [each[2:] for each in after.shares("rings")]
        assert after.verdict.novelty == before.verdict.novelty


def test_figures_go_and_come_back_also_through_a_file(model, image, shapes, tmp_path):
    off = model.switch_off("rings", 0).switch_off("crosses", np.int64(1), part=2)
    off.save(tmp_path / "off.llmm")
    again = load(tmp_path / "off.llmm")
    assert again.validation == {} and model.validation
    assert again.predict(image).scores == off.predict(image).scores != model.predict(image).scores
    expected = [list(off.predict(file).scores.values()) for file in [image]]
    evaluation = again.evaluate(shapes)
    assert evaluation.scores[evaluation.data.files.index(image)].tolist() == expected[0]
    # Part 2 has densities that all classes share.
    on = again.switch_on("rings", 0).switch_on("stripes", 1, part=2)
    assert on.validation["headline"] == model.validation["headline"]
    assert on.predict(image).scores == model.predict(image).scores


def test_with_everything_off_the_bias_is_left(model, image):
    for part, density in np.ndindex(2, 2):
        model = model.switch_off("rings", density, part)
    explanation = model.explain(image)
    assert explanation.scores == pytest.approx(explanation.bias)
    assert model.illustrate(image).label == explanation.verdict.label


@pytest.mark.parametrize(
    "key", [("cats", 0, 0), ("rings", 2, 0), ("rings", -1, 0), ("rings", 0, 9)]
)
def test_there_is_no_such_density(model, key):
    with pytest.raises(InputError):
        model.switch_off(*key)


def test_training_further_does_not_switch_them_on_unasked(model, shapes):
    with pytest.raises(InputError, match="densities on"):
        train(shapes, start=model.switch_off("rings", 0))
