"""A silent model from settings to file, and the lines of a verdict."""

from dataclasses import replace

import numpy as np
import pytest

from llmm_core import load, open_data, train
from llmm_core.classifier.explaining.explanation import Origin
from llmm_core.classifier.optimising import Optimisation
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.preparation import prepare
from llmm_core.progress import finish

PARTS = {"silent": True, "power": 2, "start": "parts", "gain": 1.5, "densities": 3, "steps": 8}


@pytest.fixture(scope="module")
def settings(quick):
    return changed(quick, PARTS | {"fisher_densities": 0, "patch_share": 0.5})


@pytest.fixture(scope="module")
def silent(shapes, settings):
    return train(shapes, settings)


@pytest.fixture(scope="module")
def image(shapes):
    return shapes / "test" / "rings" / "0.png"


def test_silent_patches_have_no_share_and_the_rest_add_up(silent, image, tmp_path):
    silent.save(tmp_path / "m.llmm")
    explanation = load(tmp_path / "m.llmm").explain(image)
    assert explanation.verdict.scores == silent.predict(image).scores
    total = explanation.bias + explanation.patch_scores.sum(0)
    np.testing.assert_allclose(total, explanation.scores, atol=1e-5)
    best = [
        np.nanmax(part.density_scores(bags[0], bags.position_columns), 2)
        for part, bags in zip(silent.model.parts, explanation.observation.encoded.bags, strict=True)
    ]
    clear = np.abs(best := np.concatenate(best)) > 1e-3
    assert 0 < explanation.silent.mean() < 1
    assert (explanation.silent == (best < 0))[clear].all()


@pytest.mark.parametrize("name", ["silent", "classifier"])
def test_the_shares_add_up_to_the_log_odds(name, request, image):
    explanation = request.getfixturevalue(name).explain(image)
    first, second = explanation.classes[:2]
    shares = explanation.shares(first, second)
    expected = explanation.scores[0] - explanation.scores[1]
    assert sum(share.log_odds for share in shares) == pytest.approx(expected, abs=1e-4)
    densities = [share for share in shares if share.origin is Origin.DENSITY]
    assert densities == sorted(densities, key=lambda share: -share.log_odds)
    for share in densities:
        scores, alignment = explanation.parts[share.part]
        own = (alignment[:, 0] == share.density) & ~explanation.silent[
            explanation.rows(share.part), 0
        ]
        assert share.log_odds == pytest.approx((scores[own, 0] - scores[own, 1]).sum())
    assert (Origin.SILENT in {share.origin for share in shares}) == (name == "silent")


def test_the_whole_image_is_a_line_of_its_own_and_never_a_tint(shapes, small_baseline, image):
    whole = {"features.1.points": "whole", "features.1.dimensions": 4, "steps": 5}
    explanation = train(shapes, small_baseline, whole).explain(image)
    evidence, _ = explanation.evidence()
    (share,) = (each for each in explanation.shares() if each.origin is Origin.WHOLE_IMAGE)
    assert (share.part, share.log_odds) == (1, pytest.approx(evidence[-1]))
    assert evidence[-1] != 0
    assert explanation.heat().values.sum() == pytest.approx(evidence[:-1].sum(), rel=1e-5)


def test_training_further_holds_the_alignment(shapes, silent):
    images = sorted(shapes.glob("test/rings/*"))
    at = silent.classes.index("rings")

    def densities(classifier):
        explanations = map(classifier.explain, images)
        return np.concatenate([np.where(e.silent, -1, e.alignment)[:, at] for e in explanations])

    before = densities(silent)
    held, free = (
        densities(train(shapes, changes={"patch_weight": weight}, start=silent))
        for weight in (10, 0)
    )
    assert (before == held).mean() > (before == free).mean()


@pytest.mark.parametrize(
    "change",
    [{"criterion": "sum"}, {"silent": False}, {"start": "gmd"}, {"optimiser": "lbfgs"}],
    ids=str,
)
def test_the_settings_work_apart(shapes, settings, image, change):
    explanation = train(shapes, settings, change).explain(image)
    total = explanation.bias + explanation.patch_scores.sum(0)
    np.testing.assert_allclose(total, explanation.scores, atol=1e-4)
    assert explanation.silent.any() == ("criterion" not in change and "silent" not in change)


@pytest.mark.parametrize(
    ("merits", "images", "tried", "kept"),
    [
        ({"object": -20, "regions": -19.5}, None, 2, "object"),
        ({"object": -20, "regions": -10}, None, 2, "regions"),
        ({"object": -0.5}, None, 1, "object"),
        ({}, 9, 0, "regions"),
    ],
)
def test_the_first_focus_stays_unless_a_later_is_clearly_better(
    shapes, settings, monkeypatch, merits, images, tried, kept
):
    settings = changed(settings, {"choose_focus": ["object", "regions", "kinds"], "steps": 1})
    data = open_data(shapes)
    if images:
        rows = np.linspace(0, len(data.train) - 1, images).astype(int)
        data = replace(data, train=data.train.subset(rows))
    asked = []

    def merit(_, candidate, _stage):
        asked.append(candidate.training.focus)
        yield from ()
        return merits[asked[-1]]

    monkeypatch.setattr(Optimisation, "_merit", merit)
    optimisation = Optimisation(finish(prepare(data, settings)).examples)
    chosen = finish(optimisation.run(settings.with_mirror(False))).classifier.settings
    assert (len(asked), chosen.training.focus, chosen.validation.choose_focus) == (tried, kept, ())


def test_a_fisher_part_of_whole_images_adds_up(shapes, quick, image):
    whole = {"features.1.points": "whole", "fisher_densities": 16}
    explanation = train(shapes, quick, whole).explain(image)
    total = explanation.bias + explanation.patch_scores.sum(0)
    np.testing.assert_allclose(total, explanation.scores, atol=1e-3)
