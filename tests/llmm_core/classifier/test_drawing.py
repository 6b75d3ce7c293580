"""Colours, regions, words and names: what is shown must be what decides."""

import re
from dataclasses import replace

import cv2
import numpy as np
import pytest

from llmm_core import load, train
from llmm_core.classifier.explaining.account import BIAS, account_of, density_account
from llmm_core.classifier.explaining.legend import PALETTE, Legend, legend_of, part_titles
from llmm_core.classifier.explaining.regions import OPACITY, Regions
from llmm_core.errors import InputError
from llmm_core.task.names import DensityKey, renamed

#: On linear RGB, at full severity, after Machado, Oliveira and Fernandes (2009).
VISIONS = {
    "usual": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def as_seen(rgb, vision):
    rgb = np.divide(rgb, 255)
    linear = np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    seen = (linear @ np.transpose(VISIONS[vision])).clip(0, 1).astype(np.float32)
    return cv2.cvtColor(seen[None], cv2.COLOR_LRGB2Lab)[0]


def least_gap(points):
    return np.linalg.norm(points[:, None] - points, axis=2)[np.triu_indices(len(points), 1)].min()


@pytest.fixture(scope="module")
def image(shapes):
    return shapes / "test" / "rings" / "0.png"


@pytest.fixture(scope="module")
def crowded(shapes, quick):
    return train(shapes, quick, {"model.densities": 12, "fisher_densities": 12, "steps": 3})


@pytest.mark.parametrize("vision", VISIONS)
def test_the_colours_differ_for_every_eye_also_over_a_photo(vision):
    pure = np.array([ink.rgb for ink in PALETTE])
    assert least_gap(as_seen(pure, vision)) > 20
    for grey in (40, 128, 215):
        assert least_gap(as_seen(OPACITY * pure + (1 - OPACITY) * grey, vision)) > 10


def test_the_colours_differ_in_grey_print_and_the_first_most():
    lightness = as_seen([ink.rgb for ink in PALETTE], "usual")[:, :1]
    assert least_gap(lightness[:5]) > 10 and least_gap(lightness) > 5


def test_regions_lie_where_their_patches_speak_and_nowhere_else():
    x, y = (axis.ravel() for axis in np.meshgrid(np.arange(5, 200, 10), np.arange(5, 100, 10)))
    places = np.column_stack([x, y, np.full(len(x), 10), np.zeros(len(x))])
    densities = np.where(y < 50, 0, 2)
    evidence = np.select([x < 80, x > 150], [0.1, -0.1], 0)
    # One stray patch, which says little, must not become a speck.
    stray = (x == 35) & (y == 25)
    densities[stray], evidence[stray] = 1, 0.02
    legend = Legend(0, "", "cow", 3, dict(enumerate(PALETTE[:2])), {0: "head"})
    regions = Regions.of(legend, places, densities, evidence, (200, 100))
    asked = (0.175, 0.25), (0.2, 0.8), (0.58, 0.5), (0.9, 0.5), (1.2, 0.5)
    assert [regions.density_at(*at) for at in asked] == [0, 2, None, None, None]
    colours, key = regions.tint()
    assert not colours[:, colours.shape[1] // 2 :, 3].any()
    assert tuple(colours[40, 40]) == (*PALETTE[0].rgb, round(255 * OPACITY))
    assert [name for name, _ in key] == ["head", "other densities"]
    (spot,) = regions.spots()
    assert regions.density_at(spot.x, spot.y) == spot.density == 0


def test_an_image_without_patches_has_no_regions_and_only_its_bias(classifier, image):
    seen = classifier.observe(image)
    explanation = classifier.explain(seen.without(np.ones(len(seen.places), bool)))
    assert not explanation.regions().tint().colours[..., 3].any()
    assert [entry.name for entry in account_of(explanation).entries] == [BIAS]


def test_the_part_that_is_drawn_is_the_one_that_carries_the_verdict(crowded, shapes):
    model, factors = crowded.model, crowded.calibration.part_factors(crowded.model)
    for file in sorted(shapes.glob("test/*/0.png")):
        explanation = crowded.explain(file)
        corpus, (second, first) = (
            explanation.observation.encoded.corpus(),
            explanation.scores.argsort()[-2:],
        )
        scores = np.array([part.scores(corpus)[0] for part in model.parts]) * factors[:, None]
        leads = scores[:, first] - scores[:, second]
        assert explanation.regions().legend.part == leads.argmax()
        account = account_of(explanation)
        said = {entry.name: entry.log_odds for entry in account.entries[:-1]}
        expected = dict(zip(part_titles(crowded), leads, strict=True))
        assert said == pytest.approx(expected, abs=10**-account.decimals)
        for part, lead in enumerate(leads):
            total = density_account(explanation, account.label, part).log_odds
            assert total == pytest.approx(lead, abs=0.051)


def test_the_figures_of_a_sentence_add_up(crowded, shapes, small_baseline):
    for classifier in (crowded, train(shapes, small_baseline, {"steps": 5})):
        for file in sorted(shapes.glob("test/*/[01].png")):
            explanation = classifier.explain(file)
            for label in classifier.classes:
                sentence = str(account_of(explanation, label)).replace("−", "-")
                *shares, total = map(float, re.findall(r"[+-]\d+\.\d+", sentence))
                scores = explanation.verdict.scores
                assert sum(shares) == pytest.approx(total)
                assert total == pytest.approx(
                    scores[label] - scores[explanation.rival(label)], abs=0.051
                )


def test_the_weightiest_and_the_named_densities_get_colours(crowded):
    *others, fisher = crowded.model.parts
    weights = fisher.weights.copy()
    weights[1, :-1].reshape(12, -1)[10] += 1000
    model = replace(crowded.model, parts=(*others, replace(fisher, weights=weights)))
    assert legend_of(replace(crowded, model=model), len(others), "rings").inks[10] == PALETTE[0]
    for part in range(len(model.parts)):
        legend = legend_of(crowded, part, "rings")
        assert sorted(legend.inks.values()) == sorted(PALETTE)
        plain = next(at for at in range(legend.count) if at not in legend.inks)
        named = crowded.with_density_names({legend.key(plain): "rim"})
        assert plain in legend_of(named, part, "rings").inks


def test_training_further_keeps_the_names(classifier, shapes):
    named = classifier.with_density_names({DensityKey(0, "rings", 1): "rim"})
    assert legend_of(train(shapes, start=named), 0, "rings").name(1) == "rim"


def test_names_are_saved_for_their_class_or_for_all_that_share_them(classifier, image, tmp_path):
    last = len(classifier.model.parts) - 1
    names = renamed({}, legend_of(classifier, 0, "rings").key(1), "  Öse\n<b> ")
    names = renamed(names, legend_of(classifier, last, "rings").key(0), "grain")
    classifier.with_density_names(names).save(tmp_path / "m.llmm")
    opened = load(tmp_path / "m.llmm")
    assert [legend_of(opened, 0, c).name(1) for c in ("rings", "stripes")] == [
        "Öse <b>",
        "density 2",
    ]
    assert legend_of(opened, last, "stripes").name(0) == "grain"
    assert opened.predict(image) == classifier.predict(image)
    assert list(renamed(names, DensityKey(0, "rings", 1), " ").values()) == ["grain"]
    for bad in ("x" * 41, "\x1b[2J"):
        with pytest.raises(InputError, match="plain text"):
            renamed(names, DensityKey(0, "rings", 1), bad)
