"""Rings and crosses with a stamp that gives the class away."""

from dataclasses import replace

import numpy as np
import pytest

from llmm_core import InputError, changed, labelled_images, load, preset, train
from llmm_core.classifier.explaining.explanation import evidence_map
from llmm_core.data.dataset import Splits
from llmm_core.data.marks.marks import Brush, painted
from llmm_core.encoding.store import FeatureStore
from llmm_core.experiments.bench import Bench
from llmm_core.experiments.fitting import fit
from llmm_core.features.backbones import DINOV2_REGISTERS, network, weights
from llmm_core.features.describing import Described
from llmm_core.features.marking.spotter import Basis, Spotter, design
from llmm_core.progress import finish

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SIDE, STAMP = 112, 28
CLASSES = "crosses", "rings"


def square(x=0, y=0):
    mask = np.zeros((SIDE, SIDE), bool)
    mask[y : y + STAMP, x : x + STAMP] = True
    return mask


def stamped(pixels, label, mask):
    """Bars that lie or stand, in red or in blue."""
    at = CLASSES.index(label)
    bars = (np.indices((SIDE, SIDE))[at] % 7 < 4)[..., None] * np.uint8(
        [255 - 255 * at, 0, 255 * at]
    )
    return np.where(mask[..., None], bars, pixels)


@pytest.fixture(scope="module")
def drawn(draw_shape):
    random, labels = np.random.default_rng(0), CLASSES * 14
    return [draw_shape(label, random, SIDE) for label in labels], labels


@pytest.fixture(scope="module")
def settings(quick):
    return changed(quick, {"image.size": SIDE})


def training_set(drawn, masks, brush=None, marks=None):
    """Of the first 24 images. Four get marks, by default on their stamps."""
    images, labels = drawn[0][:24], drawn[1][:24]
    data = Splits.of(labelled_images([*map(stamped, images, labels, masks)], labels)).train
    own = [painted(None, brush, mask) for mask in (marks or masks)[:4]] if brush else []
    samples = [replace(sample, marks=each) for sample, each in zip(data.samples, own, strict=False)]
    return replace(data, samples=(*samples, *data.samples[len(own) :]))


def sway(model, pixels, mask):
    """How far the stamp moves the log odds, and the share of the evidence that lies on it."""
    one, other = (model.explain(stamped(pixels, label, mask)) for label in CLASSES)
    odds = [np.subtract(*each.scores) for each in (one, other)]
    spread = evidence_map(one.places, np.abs(one.evidence()[0]), SIDE, SIDE)
    return abs(odds[0] - odds[1]), spread[mask].sum() / spread.sum()


def in_all(data, brush, mask):
    return replace(data, shared_marks=painted(None, brush, mask))


@pytest.fixture(scope="module")
def fooled(drawn, settings):
    return train(training_set(drawn, [square()] * 24), settings)


@pytest.fixture
def small_deep(tmp_path, monkeypatch, random_weights):
    if not weights.is_installed():
        pytest.skip("needs onnxruntime")
    random_weights(tmp_path / DINOV2_REGISTERS.name, registers=4)
    monkeypatch.setenv("CLASSIFIRE_WEIGHTS", str(tmp_path))
    monkeypatch.setattr(network, "cache_folder", lambda name: tmp_path / name)
    return changed(preset("deep"), {"image.size": SIDE, "dimensions": 16, "steps": 4, "folds": 1})


@pytest.fixture
def small_thesis():
    return changed(preset("thesis-baseline"), {"image.size": SIDE, "count": 80, "steps": 10})


@pytest.mark.parametrize("kind", ["settings", "small_deep", "small_thesis"])
@pytest.mark.parametrize("scope", ["one image", "all images"])
def test_what_is_ignored_has_no_say_in_new_images(drawn, request, tmp_path, kind, scope):
    settings, data = request.getfixturevalue(kind), training_set(drawn, [square()] * 24)
    assert sway(train(data, settings), drawn[0][-1], square())[0] > 0.1
    if scope == "one image":
        data = training_set(drawn, [square()] * 24, Brush.IGNORE)
    else:
        data = in_all(data, Brush.IGNORE, square())
    (model := train(data, settings)).save(tmp_path / "m.llmm")
    again = load(tmp_path / "m.llmm")
    assert sway(again, drawn[0][-1], square()) == pytest.approx((0, 0), abs=1e-9)
    assert again.predict(drawn[0][-2]).scores == model.predict(drawn[0][-2]).scores


def test_a_stamp_that_moves_is_found_by_its_looks(drawn, settings):
    places = np.random.default_rng(1).integers(0, SIDE - STAMP, (28, 2))
    masks = [square(*place) for place in places]
    before, after = (
        np.mean([sway(model, drawn[0][at], masks[at]) for at in range(24, 28)], 0)
        for model in (train(training_set(drawn, masks, b), settings) for b in (None, Brush.IGNORE))
    )
    assert (after < 0.1 * before).all()


def test_the_hole_does_not_give_the_class_away(drawn, settings):
    """Only one class has the stamp, so a hole only in its images would tell as much."""
    data = training_set(drawn, [square(), np.zeros_like(square())] * 12, Brush.IGNORE)
    model, plain = train(data, settings), drawn[0][-1]
    with_stamp = model.predict(stamped(plain, "crosses", square()))
    assert with_stamp.scores == model.predict(plain).scores


def test_look_here_keeps_to_things_like_the_marked_ones(drawn, settings, fooled):
    model = train(training_set(drawn, [square()] * 24, Brush.LOOK), settings)
    assert sway(model, drawn[0][-1], square())[1] > max(
        0.6, 2 * sway(fooled, drawn[0][-1], square())[1]
    )


@pytest.mark.parametrize("scope", ["one image", "all images"])
def test_look_everywhere_else_is_ignore_this(drawn, settings, scope):
    data = training_set(drawn, [square()] * 24, Brush.LOOK, [~square()] * 4)
    if scope == "all images":
        data = in_all(training_set(drawn, [square()] * 24), Brush.LOOK, ~square())
    assert sway(train(data, settings), drawn[0][-1], square())[0] == 0


def test_validation_is_not_told_where_to_look(settings):
    """In noise, marks lie on the left in one class and on the right in the other."""
    random, labels = np.random.default_rng(0), CLASSES * 20
    data = Splits.of(labelled_images(random.integers(0, 256, (40, 64, 64), np.uint8), labels)).train
    sides = [painted(None, Brush.LOOK, np.arange(4)[None] == at) for at in (0, 3)] * 20
    samples = tuple(replace(s, marks=m) for s, m in zip(data.samples, sides, strict=True))
    model = train(replace(data, samples=samples), settings, {"folds": 5, "image.size": 64})
    assert model.validation["error_rate"] > 0.25


def test_other_marks_are_not_served_from_memory(drawn, settings):
    store, plain = FeatureStore(), training_set(drawn, [square()] * 24)
    fits = [
        finish(fit(data, settings, store=store))
        for data in (plain, in_all(plain, Brush.IGNORE, square()), plain)
    ]
    assert [bool(each.predictor.pipeline.sieve) for each in fits] == [False, True, False]
    assert len({Bench(each.data, store).row({}, settings).key for each in fits}) == 2


def test_marks_that_cannot_be_meant_are_refused(drawn, settings, fooled):
    data = training_set(drawn, [square()] * 24)
    with pytest.raises(InputError, match="covers the whole"):
        train(in_all(data, Brush.IGNORE, np.ones((2, 2), bool)), settings)
    with pytest.raises(InputError, match="leave no patch"):
        train(in_all(data, Brush.IGNORE, np.arange(SIDE)[None] % 8 == 0), settings)
    with pytest.raises(InputError, match="cannot learn new ones"):
        train(in_all(data, Brush.IGNORE, square()), start=fooled)
    wide = Splits.of(labelled_images([each[:56] for each in drawn[0]], drawn[1])).train
    turned = replace(wide.samples[0], marks=painted(None, Brush.LOOK, square()[:, :56]))
    with pytest.raises(InputError, match="rotated by 90"):
        train(replace(wide, samples=(turned, *wide.samples[1:])), settings)


def test_a_spotter_scores_cells_by_its_equation():
    random = np.random.default_rng(0)
    values, places = random.normal(size=(30, 5)), random.uniform(0, 27, (30, 4))
    described, basis = [Described(values, places, 42, 28)], Basis.of(values, values[:3])
    spotter = Spotter({0: basis}, random.normal(size=5 + 3 + 1))
    x = (values - basis.mean) * basis.scale
    nearness = np.exp(-np.square(x[:, None] - x[:3]).sum(2) / basis.reach)
    each, cells = np.hstack([x, nearness]) @ spotter.weights[:-1], (places[:, :2] + 0.5) // 14
    expected = np.full((2, 3), spotter.weights[-1])
    for row, column in np.ndindex(2, 2):
        expected[row, column] += each[(cells == (column, row)).all(1)].mean()
    assert spotter.scores(described) == pytest.approx(expected, abs=1e-5)
    rows = design(spotter.bases, described, np.arange(6))
    assert rows @ spotter.weights == pytest.approx(expected.ravel(), abs=1e-5)


@pytest.mark.parametrize(
    "changes",
    [
        {"image.detail": 12, "image.size": 56},
        {"image.region": [0, 0, 0.6, 1]},
        {"features.1.points": ["whole"], "fisher_densities": 0, "positions": "none"},
        {"features.0.points": ["sift"], "features.1.points": ["dog"]},
        {"model.kind": "sum-rule", "fisher_densities": 0},
    ],
    ids=str,
)
@pytest.mark.parametrize("tags", [False, True])
def test_any_marks_go_with_any_settings(drawn, settings, changes, tags):
    """A dot, a whole image, and a stamp under each brush. A blank picture is judged at the end."""
    data, dot = training_set(drawn, [square()] * 24), np.arange(SIDE**2).reshape(SIDE, -1) == 5000
    masks = dot, np.ones((1, 1), bool), square()
    own = [painted(None, brush, mask) for brush in (Brush.LOOK, Brush.IGNORE) for mask in masks]
    del own[4]  # Ignoring all of an image may leave nothing of the others, which is refused.
    marked = [replace(each, marks=m) for each, m in zip(data.samples, own, strict=False)]
    data = replace(data, samples=(*marked, *data.samples[len(own) :]))
    model = train(data.labelled_as("tags") if tags else data, settings, changes)
    for image in (drawn[0][-1], np.zeros((SIDE, SIDE), np.uint8)):
        explanation = model.explain(image)
        total = explanation.patch_scores.sum(0) + explanation.bias
        assert total == pytest.approx(explanation.scores, abs=1e-3)
