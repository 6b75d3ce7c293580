import csv
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.special import log_softmax

from llmm_core import Cache, InputError, load, open_data, train
from llmm_core.classifier import feasibility
from llmm_core.classifier.learning import learn
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.preparation import prepare
from llmm_core.classifier.task import Classification
from llmm_core.data.dataset import Splits
from llmm_core.experiments.fitting import fit
from llmm_core.features import picture
from llmm_core.features.backbones import weights
from llmm_core.progress import finish
from llmm_core.registry import preset
from llmm_core.training.objective import Objective
from llmm_core.training.objective_settings import ObjectiveSettings
from llmm_core.training.step import Steering
from llmm_core.training.trainer import Step

VARIANTS = [
    {},
    {"model.kind": "gmd", "pooling": "none"},
    {"model.kind": "sum-rule", "pooling": "cluster"},
    {"model.kind": "tied", "densities": 16},
    {"model.kind": "words", "densities": 16, "mirror": True},
    {"model.order": "diagonal", "criterion": "sum", "positions": "place"},
    {"model.order": "full", "pooling": "none", "regularisation": 0.01},
    {"criterion": "max-numerator", "optimiser": "lbfgs"},
    {"optimiser": "ascent", "norm": 3},
    {"start": "splitting", "densities": 3, "falsify_every": 1},
    {"start": "random", "mirror": True, "patch_share": 0.7},
    {"start": "zero", "densities": 1, "model.order": "diagonal", "patience": 20},
    {"optimiser": "adam", "fisher_densities": 3, "gain": 10},
    {"points": ["wavelet", "grid", "dog"], "columns": 4, "rows": 4, "count": 40, "sizes": [7, 9]},
    {"features.1.descriptor": "sift", "features.1.points": "sift", "features.2.dimensions": "none",
     "features.2.descriptor": "histogram"},
]  # fmt: skip


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
def test_every_variant_learns_explains_and_survives_saving(
    many_shapes, small_baseline, changes, tmp_path
):
    fitted = finish(fit(many_shapes, changed(small_baseline, changes)))
    tested = fitted.evaluations["test"]
    assert tested.measures.error_rate <= 0.2
    fitted.predictor.save(tmp_path / "model.llmm")
    reopened = load(tmp_path / "model.llmm")
    assert reopened.settings == fitted.predictor.settings
    assert (reopened.evaluate(tested.data).scores == tested.scores).all()
    explanation = reopened.explain(tested.data.sources[0])
    assert (explanation.scores == tested.scores[0]).all()
    np.testing.assert_allclose(
        explanation.bias + explanation.patch_scores.sum(0), explanation.scores, atol=1e-4
    )


@pytest.mark.parametrize("name", Classification.presets())
def test_every_preset_learns_and_takes_a_flat_image(many_shapes, name):
    backbone = preset(name).features[0].descriptor.backbone
    if backbone and not (weights.is_installed() and weights.is_downloaded(backbone)):
        pytest.skip(f"needs the weights of {backbone.name}: train with this preset once")
    brief = {"steps": min(30, preset(name).training.steps), "densities": 2, "folds": 1}
    classifier = train(many_shapes.train, name, brief)
    # Guessing errs two times in three. On 45 images, it does this well once in 10,000 times.
    assert classifier.evaluate(many_shapes.test.subset(range(45))).measures.error_rate < 0.4
    explanation = classifier.explain(np.zeros((50, 70), np.uint8))
    assert sum(explanation.verdict.probabilities.values()) == pytest.approx(1)


def test_the_maximum_in_the_numerator_alone_mostly_rewards_sharp_alignments(shapes, small_baseline):
    """3.22 is 3.20 plus Σ log q(best density), a term for every patch that no label enters."""
    prepared = finish(prepare(open_data(shapes), small_baseline))
    model = finish(learn(prepared, changed(small_baseline, {"steps": 0}))).predictor.model
    corpus, values = prepared.examples.corpora["train"], {}
    for criterion in ("sum", "max-numerator"):
        own = model.with_mixtures(lambda m, soft=criterion == "sum": replace(m, soft=soft))
        objective = Objective(own, corpus, ObjectiveSettings(criterion=criterion))
        values[criterion] = objective.value(objective.at(model.parameters()))
    scores = [
        model.parts[0].density_scores(corpus.bags[0][image])[:, label]
        for image, label in enumerate(corpus.truth[:, 0])
    ]
    sharpness = log_softmax(np.concatenate(scores).astype(float), 1).max(1).sum()
    assert values["max-numerator"] == pytest.approx(values["sum"] + sharpness, rel=1e-3)
    assert sharpness < 5 * values["sum"] < 0


def test_test_data_changes_nothing_in_the_model(shapes, quick, tmp_path):
    data = open_data(shapes)
    labels = np.random.default_rng(0).permutation([s.label for s in data.test.samples]).tolist()
    samples = tuple(
        replace(s, labels=(label,)) for s, label in zip(data.test.samples, labels, strict=True)
    )
    for name, test in (("none", None), ("shuffled", replace(data.test, samples=samples))):
        settings = changed(quick, {"patience": 2, "choose_densities": [1, 2]})
        finish(fit(Splits(data.train, test=test), settings)).predictor.save(tmp_path / name)
    assert (tmp_path / "none").read_bytes() == (tmp_path / "shuffled").read_bytes()


@pytest.mark.parametrize("weights", [[0.999999, 0.001], [0.001, 0.999999]])
def test_the_better_candidate_is_chosen_and_recorded(shapes, small_baseline, weights):
    """The strong penalty swings every parameter about 0, so that its model guesses."""
    choices = {"choose_regularisation": weights, "start": "random", "folds": 3}
    settings = train(shapes, small_baseline, choices).settings
    assert settings.training.regularisation == 0.001
    assert settings.validation.choose_regularisation == ()


@pytest.mark.parametrize("densities", [[1, 8], [8, 1]])
def test_a_mixture_is_chosen_where_one_density_cannot_tell(small_baseline, densities):
    """Both classes have the same mean patch, which is all that one density sees."""
    random, spreads = np.random.default_rng(0), [15, 50] * 20
    images = [random.normal(128, spread, (64, 64)).clip(0, 255).astype("u1") for spread in spreads]
    choices = {"points": "grid", "choose_densities": densities, "folds": 3}
    settings = train(images, small_baseline, choices, labels=spreads).settings
    assert (settings.model.densities, settings.validation.choose_densities) == (8, ())


def test_given_validation_images_are_scored_but_not_learned(shapes, quick):
    data = open_data(shapes)
    fitted = finish(fit(Splits(data.train, validation=data.test), quick))
    assert (fitted.predictor.model.parameters() == train(data, quick).model.parameters()).all()
    assert (
        fitted.evaluations["validation"].scores == fitted.predictor.evaluate(data.test).scores
    ).all()


def test_any_step_can_be_replayed_kept_and_trained_further(shapes, small_baseline):
    prepared, steps = finish(prepare(open_data(shapes), small_baseline)), []
    finish(learn(prepared), steps.append)
    step = [each for each in steps if isinstance(each, Step)][10]
    steering = Steering()
    work = learn(prepared, steering=steering)
    kept = finish(work, lambda each: getattr(each, "number", 0) == 10 and steering.stop.set())
    image = prepared.data.test.files[0]
    replayed = step.predictor().predict(image)
    assert replayed.probabilities == pytest.approx(kept.predictor.predict(image).probabilities)
    later = []
    finish(learn(prepared, start=kept.step), later.append)
    numbers = [each.number for each in later if isinstance(each, Step)]
    assert numbers == list(range(12, 12 + 61))
    assert later[-1].criterion > step.criterion


def test_going_on_from_a_saved_model_starts_where_it_ended(shapes, classifier):
    again = train(shapes, changes={"steps": 0}, start=classifier)
    assert (again.model.parameters() == classifier.model.parameters()).all()
    with pytest.raises(InputError, match=r"model\.densities: cannot change"):
        train(shapes, changes={"densities": 5}, start=classifier)


def test_tags_get_a_model_and_a_threshold_each(tmp_path, draw_shape, quick):
    random, kinds = np.random.default_rng(0), ["crosses", "rings", "stripes"]
    rows = [["file", *kinds]]
    for number in range(60):
        pair = random.choice(kinds, 2).tolist()
        cv2.imwrite(
            str(tmp_path / f"{number}.png"), np.hstack([draw_shape(k, random) for k in pair])
        )
        rows.append([f"{number}.png", *(int(kind in pair) for kind in kinds)])
    with (tmp_path / "tags.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    tagger = train(tmp_path / "tags.csv", quick, {"image.size": 90, "folds": 3})
    explanation = tagger.explain(np.hstack([draw_shape(kind, random) for kind in kinds[1:]]))
    assert explanation.verdict.label == "rings;stripes"
    evidence, bias = explanation.evidence("rings")
    assert evidence.sum() + bias == pytest.approx(explanation.verdict.scores["rings"], abs=1e-4)
    left = explanation.places[:, 0] < explanation.observation.picture.width / 2
    assert evidence[left].sum() > evidence[~left].sum()


def test_only_what_changed_is_computed_again(shapes, quick, tmp_path, monkeypatch):
    cache, decoded = Cache(tmp_path), []
    first = train(shapes, quick, cache=cache)
    read = picture.read_image
    monkeypatch.setattr(picture, "read_image", lambda *a, **k: decoded.append(1) or read(*a, **k))
    monkeypatch.setattr("llmm_core.data.audit.scan.read_image", None)
    assert (train(shapes, quick, cache=cache).model.parameters() == first.model.parameters()).all()
    train(shapes, quick, {"positions": "none", "dimensions": 5, "seed": 3}, cache=cache)
    assert not decoded
    entries = len(list(tmp_path.glob("*/*")))
    train(shapes, quick, {"features.1.sizes": 16}, cache=cache)
    assert len(decoded) == len(list(tmp_path.glob("*/*"))) - entries == 45


@pytest.mark.parametrize("harm", ["flipped", "cut", "swapped", "off", "not a folder"])
def test_a_harmed_cache_changes_no_result(shapes, quick, classifier, tmp_path, harm):
    folder = tmp_path / "cache"
    train(shapes, quick, cache=Cache(folder))
    entries = sorted(folder.glob("*/*"))
    contents = [entry.read_bytes() for entry in entries]
    for index, (entry, own) in enumerate(zip(entries, contents, strict=True)):
        damaged = {"flipped": own[:-1] + bytes([own[-1] ^ 1]), "cut": own[: index * 7]}
        entry.write_bytes(damaged.get(harm, contents[index - 1]))
    cache = Cache(entries[0] if harm == "not a folder" else folder, 0 if harm == "off" else None)
    assert (
        train(shapes, quick, cache=cache).model.parameters() == classifier.model.parameters()
    ).all()


def test_unusable_images_are_named_and_the_rest_go_on(shapes, small_baseline, tmp_path):
    folder = shutil.copytree(shapes / "train", tmp_path / "data")
    (folder / "rings" / "broken.jpg").write_bytes(b"no picture")
    cv2.imwrite(str(folder / "rings" / "strip.png"), np.zeros((20, 10_000), np.uint8))
    train_data = finish(prepare(open_data(folder), small_baseline)).data.train
    reasons = {entry.source.name: entry.reason for entry in train_data.rejected}
    assert len(train_data) == 45
    assert reasons.keys() == {"broken.jpg", "strip.png"}
    assert "32000×64" in reasons["strip.png"]


@pytest.mark.parametrize("each", [1, 2])
def test_a_handful_of_images_trains_and_promises_little(shapes, quick, each):
    data = open_data(shapes)
    few = data.train.subset([15 * c + n for c in range(3) for n in range(each)])
    verdicts = list(train(few, quick, {"folds": "none"}).predict_files(data.test.files))
    right = [verdict.label == verdict.file.parent.name for verdict in verdicts]
    confidences = np.array([verdict.confidence for verdict in verdicts])
    assert confidences.max() < 0.97
    # Calibration's promise is of the mean: n right answers prove no more than (n + 1) / (n + 2).
    assert confidences.mean() < min(np.mean(right), (len(few) + 1) / (len(few) + 2))
    assert confidences.max(where=np.logical_not(right), initial=0) < 0.8


def test_one_class_and_unknown_test_classes_get_one_clear_line(shapes, quick):
    data = open_data(shapes)
    with pytest.raises(InputError, match="only the class 'crosses'"):
        train(data.train.subset(range(15)), quick)
    with pytest.raises(InputError, match="no class 'stripes'"):
        finish(fit(Splits(data.train.subset(range(30)), test=data.test), quick))


def test_impossible_jobs_are_refused_before_any_extraction(shapes, small_baseline, monkeypatch):
    monkeypatch.setattr(picture, "read_image", None)
    with pytest.raises(InputError, match=r"model\.densities: 4000 is more than the 900 patches"):
        train(shapes, small_baseline, {"densities": 4000})
    monkeypatch.setattr(feasibility, "memory_limit", lambda: 2 * 10**9)
    with pytest.raises(InputError, match=r"GB of memory.*model\.order"):
        train(
            shapes,
            small_baseline,
            {"sizes": 31, "dimensions": 900, "order": "full", "densities": 64},
        )
    with pytest.raises(InputError, match=r"GB of memory.*image\.size"):
        train(shapes, "accurate", {"image.size": 2000, "spacing": 3})


@pytest.mark.parametrize("counts", [(15, 15, 1), (15, 0, 1)])
def test_a_class_that_cannot_be_held_out_is_not_calibrated_away(shapes, quick, counts):
    rows = [15 * at + row for at, count in enumerate(counts) for row in range(count)]
    data = open_data(shapes)
    classifier = train(data.train.subset(rows), quick)
    assert not classifier.calibration.shifts.any()
    if not all(counts):
        assert all(v.status != "ok" for v in classifier.predict_files(data.test.files[10:]))


def test_evaluating_on_training_images_is_noticed(shapes, classifier):
    data = open_data(shapes)
    assert "learned from all 45" in classifier.evaluate(data.train).warnings[0]
    assert not classifier.evaluate(data.test).warnings


@pytest.mark.parametrize("key", ["norm", "least_variance", "gain", "start_scale", "rate"])
def test_values_that_would_overflow_are_refused(quick, key):
    with pytest.raises(InputError, match=f"{key}: should be less"):
        changed(quick, {key: 1e300})


def test_a_dark_16_bit_image_stays_darker_than_a_bright_one(tmp_path, quick):
    random = np.random.default_rng(0)
    for label, peak in (("dark", 1000), ("bright", 4000)):
        (tmp_path / label).mkdir()
        for number in range(8):
            cv2.imwrite(
                str(tmp_path / label / f"{number}.png"), random.integers(0, peak, (40, 40), "u2")
            )
    classifier = train(tmp_path, quick)
    assert classifier.settings.image.white.integer == 4095
    assert classifier.predict(random.integers(0, 1000, (40, 40), "u2")).label == "dark"


@pytest.mark.parametrize(
    ("task", "thesis"), [("airplanes", 2.75), ("faces", 4.61), ("motorbikes", 2.75)]
)
def test_the_baseline_comes_near_the_thesis_on_caltech(public_data, task, thesis):
    data = open_data(public_data / "caltech" / f"{task}-train.csv", find_test=True)
    fitted = finish(fit(data, changed(preset("thesis-baseline"), {"folds": 0}), compare=True))
    assert fitted.step.errors["test"] < fitted.baseline_test.measures.error_rate
    assert 100 * fitted.evaluations["test"].measures.eer <= thesis + 2.5


@pytest.mark.parametrize("channels", [1, 3])
def test_grey_images_get_colour_patches_only_where_grey_is_usual(
    shapes, quick, classifier, tmp_path, channels
):
    for file in open_data(shapes).train.files:
        (tmp_path / file.parent.name).mkdir(exist_ok=True)
        grey = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
        cv2.imwrite(
            str(last := tmp_path / file.parent.name / file.name), np.dstack([grey] * channels)
        )
    among_colour, among_grey = (each.explain(last) for each in (classifier, train(tmp_path, quick)))
    assert set(among_colour.observation.features) == {0}
    assert set(among_grey.observation.features) == {0, 1}
    assert among_colour.verdict.label == among_grey.verdict.label == "stripes"
    assert among_colour.verdict.status != "unfamiliar"
