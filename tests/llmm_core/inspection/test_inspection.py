from dataclasses import replace

import numpy as np
import pytest

from llmm_core import Cache, open_data, preset
from llmm_core.classifier.overrides import changed
from llmm_core.experiments.charts import as_svg
from llmm_core.experiments.fitting import fit
from llmm_core.features.descriptors import Patches
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import Picture
from llmm_core.inspection.bank import gather_banks
from llmm_core.inspection.densities import describe_densities
from llmm_core.inspection.glyphs import cut, descriptor_glyph
from llmm_core.inspection.layers import patch_at, patches_within, split_layers
from llmm_core.inspection.patch import density_scores, stages_of
from llmm_core.inspection.plane import deciding_axes
from llmm_core.progress import finish
from llmm_core.training.step import Steering
from llmm_core.training.trainer import Step


@pytest.fixture(scope="module", params=[{}, {"gain": None, "fisher_densities": 0}])
def learned(request, shapes, quick):
    fitted = finish(fit(open_data(shapes), changed(quick, request.param)))
    return fitted, finish(gather_banks(fitted.predictor.pipeline, fitted.data.train, Cache()))[0]


@pytest.mark.parametrize("which", [0, -1])
def test_profiles_agree_with_the_explanations_of_the_class(learned, which):
    fitted, bank = learned
    part = [at for at, own in enumerate(fitted.predictor.model.parts) if own.feature == 0][which]
    classifier, aligned, evidence = fitted.predictor, [], []
    rings = [sample for sample in bank.samples if sample.label == "rings"]
    for sample in rings:
        scores, alignment = classifier.explain(sample.source).parts[part]
        aligned.append(alignment[:, 1])
        evidence.append(scores @ [-0.5, 1, -0.5])
    overview = finish(describe_densities(bank, classifier, "rings", part))
    assert sum(profile.usage["rings"] for profile in overview.profiles) == pytest.approx(1)
    for profile in overview.profiles:
        inside = np.concatenate(aligned) == profile.density
        assert profile.usage["rings"] == pytest.approx(inside.mean())
        expected = np.concatenate(evidence)[inside].sum() / len(rings)
        assert profile.evidence == pytest.approx(expected, abs=1e-3)
        assert len({each.sample for each in profile.typical}) == len(profile.typical)
        for training_patch in profile.typical + profile.telling:
            assert (
                aligned[rings.index(training_patch.sample)][training_patch.row] == profile.density
            )


def test_a_patch_is_nearest_to_itself_and_aligned_to_its_best_density(learned):
    fitted, bank = learned
    classifier, sample = fitted.predictor, bank.samples[3]
    explanation, projection = classifier.explain(sample.source), classifier.pipeline.projections[0]
    seen = explanation.observation
    vector = stages_of(seen.picture, projection.feature, seen.described[0], 7, projection).vector
    assert bank.nearest(vector, 3)[0][:3] == (sample, 0, 7)
    assert sample not in [each.sample for each in bank.nearest(vector, 50, but=sample.source)]
    assert density_scores(classifier, 0, vector, "rings").argmax() == explanation.alignment[7, 1]


def test_lattices_divide_by_size(learned):
    classifier = learned[0].predictor
    seen = classifier.observe(learned[1].samples[0].source)
    layers = split_layers(classifier.settings.features, seen.features, seen.places)
    assert [(layer.feature, layer.size) for layer in layers[:2]] == [(0, 12), (0, 20)]
    assert sorted(np.concatenate([layer.rows for layer in layers])) == list(range(len(seen.places)))
    first, second = seen.places[layers[0].rows[:2], 0]
    assert layers[0].pitch[0] == pytest.approx(second - first, abs=1e-3)


def test_outcomes_agree_with_the_measures(learned):
    test = learned[0].evaluations["test"]
    sure, right = test.sureness()
    assert test.at_threshold(0) == (1, pytest.approx(test.measures.error_rate))
    assert test.at_threshold(1.1) == (0, None)
    assert test.at_threshold(np.sort(sure)[4])[0] == 11 / 15 and (right == ~test.wrong).all()
    curves = test.rocs()
    for entry in test.measures.per_class:
        assert np.trapezoid(*curves[entry.name][1::-1]) == pytest.approx(entry.auc)


def test_picking_takes_the_nearest_patch_that_holds_the_point():
    places = np.array([[10, 10, 20, 0], [14, 10, 2, 0], [40, 40, 4, 0]], np.float32)
    found = [patch_at(places, np.arange(3), x, 10, 0) for x in (14.5, 16, 30)]
    assert found == [1, 0, None] and patches_within(places, 12, 10, 3).tolist() == [0, 1]


def test_a_cut_patch_is_upright_and_is_what_the_descriptor_sees():
    picture = Picture(np.random.default_rng(0).integers(0, 256, (20, 20), np.uint8))
    place, square = np.array([[8, 11, 5, 0]], np.float32), picture.pixels[9:14, 6:11]
    assert np.array_equal(cut(picture, place[0]).values, square)
    assert np.array_equal(cut(picture, place[0] + (0, 0, 0, 90)).values, np.rot90(square))
    feature = FeatureType(sizes=(5,))
    values = feature.describe(picture, place)[0] * Patches.unit
    assert np.array_equal(descriptor_glyph(feature, values).values, square)


def test_the_map_shows_what_parts_the_groups_and_not_what_varies_most():
    groups = np.arange(400) % 2
    vectors = np.random.default_rng(0).normal(size=(400, 4)) * (3, 3, 3, 0.1)
    vectors[:, 3] += 2 * groups
    assert (
        abs(np.corrcoef(vectors @ deciding_axes(vectors, groups[:, None])[:, 0], groups)[0, 1])
        > 0.8
    )


def test_a_long_run_is_watched_now_and_then_and_ends_the_same(shapes):
    smaller = {"image.size": 64, "count": 20, "dimensions": 6, "steps": 330}
    settings, every, some = changed(preset("thesis-baseline"), smaller), [], []
    plain = finish(fit(open_data(shapes), settings, steering=Steering(1)), every.append)
    watched = finish(fit(open_data(shapes), settings, steering=Steering(2)), some.append)
    every, some = (
        {p.number: p.errors for p in seen if isinstance(p, Step)} for seen in (every, some)
    )
    looks = [number for number, errors in some.items() if "test" in errors]
    assert some.keys() == every.keys() and 165 < len(looks) < 200 and looks[-1] == max(every)
    assert all(some[number] == every[number] for number in looks)
    assert np.array_equal(watched.evaluations["test"].scores, plain.evaluations["test"].scores)


def test_the_dot_on_a_roc_lies_where_both_errors_are_equal(learned):
    test = learned[0].evaluations["test"]
    blurred = test.scores + np.random.default_rng(0).normal(
        0, 3 * test.scores.std(), test.scores.shape
    )
    roc = next(chart for chart in replace(test, scores=blurred).charts(0) if chart.title == "ROC")
    for line in roc.lines:
        false_alarms, hits = line.dot
        assert false_alarms == pytest.approx(1 - hits)
        assert line.y[line.x < false_alarms].max(initial=0) <= hits + 1e-9
        assert hits <= line.y[line.x >= false_alarms].max()
    assert any(line.dot[0] > 0 for line in roc.lines)
    assert as_svg(roc).count("<circle") == len(roc.lines)
