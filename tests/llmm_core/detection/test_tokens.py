"""Windows that sample a network's tokens."""

import numpy as np
import pytest

from llmm_core import (
    Cache,
    InputError,
    changed,
    evaluate_boxes,
    find,
    finish,
    load,
    open_data,
    preset,
    train,
)
from llmm_core.classifier.explaining.observation import Observation
from llmm_core.detection.crops import window_crops
from llmm_core.detection.sliding.lattice import Lattice, Windows
from llmm_core.detection.sliding.pyramid import Pyramid
from llmm_core.detection.sliding.search import Search
from llmm_core.detection.sliding.tokens import sample_tokens
from llmm_core.features.backbones import DINOV2_SMALL, Backbone
from llmm_core.features.backbones.backbone import Tokens
from llmm_core.features.descriptors import Dinov2
from llmm_core.features.picture import Picture


@pytest.fixture
def passes(monkeypatch):
    """The sizes that a network is given, whose tokens begin with their tiles' mean colour."""
    sizes = []

    def tokens(backbone, colour, sha256="", layers=()):
        sizes.append((colour.shape[0] // 14, colour.shape[1] // 14))
        tiles = np.ones((*sizes[-1], backbone.width), np.int8)
        tiles[..., :3] = colour.reshape(sizes[-1][0], 14, -1, 14, 3).mean((1, 3)).round()
        return Tokens(tiles[0, 0], tiles)

    monkeypatch.setattr(Backbone, "tokens", tokens)
    return sizes


def ramps(width, height, cache=None):
    """Red rises from 0 to 120 across, and green down."""
    rows, columns = np.indices((height, width)) + 0.5
    colours = np.dstack([120 * columns / width, 120 * rows / height, 0 * rows])
    return Pyramid(colours.round().astype("u1"), cache=cache)


@pytest.mark.parametrize("size", [(90, 70), (333, 801), (1500, 400)])
def test_a_token_is_sampled_where_it_was_asked_for_at_every_level(passes, size):
    random = np.random.default_rng(0)
    shares, boxes = random.uniform(0.2, 0.8, (500, 2)), random.uniform(10, min(size), 500)
    values = sample_tokens(ramps(*size), Dinov2(), 9, shares * size, boxes)
    np.testing.assert_allclose(values[:, :2], 120 * shares, atol=1.2)
    np.testing.assert_allclose(values[:, 3:], 1, atol=1e-5)
    assert np.max(passes) <= 30


def test_outside_the_image_there_is_no_token(passes):
    points = np.array([[-1, 30], [91, 30], [40, -1], [40, 71], [0.1, 0.1], [89.9, 69.9]])
    values = sample_tokens(ramps(90, 70), Dinov2(), 9, points, np.full(6, 20))
    assert values.any(1).tolist() == [False] * 4 + [True] * 2


def test_only_the_blocks_in_use_pass_through_the_network_and_only_once(passes, tmp_path):
    for _ in range(2):
        pyramid = ramps(2000, 1000, Cache(tmp_path))
        for point in ([10, 10], [30, 20], [1990, 990]):
            sample_tokens(pyramid, Dinov2(), 10, np.array([point]), np.array([20]))
    assert len(passes) == 2


def test_all_windows_of_a_photo_share_two_passes(passes):
    filled = {"smallest": [70], "shapes": [0.7, 1, 1.4], "margin": 0.2}
    lattice, pyramid = Lattice(changed(preset("deep-detector"), filled)), ramps(500, 375)
    for tile in lattice.tiles(pyramid.size):
        for shape in lattice.shapes:
            lattice.describe(lattice.view(pyramid, [tile]), shape, np.zeros((1, 2), int))
    assert passes == [(14, 18), (6, 7)]


def test_the_detector_has_the_network_of_the_classifier():
    deep, finder = (preset(name).features[0].descriptor for name in ("deep", "deep-detector"))
    assert deep == finder


def test_the_class_token_is_refused(scenes):
    with pytest.raises(InputError, match=r"descriptor\.token: a detector needs 'patch'"):
        train(scenes / "train.csv", "deep-detector", {"token": "class"})


@pytest.fixture(scope="module")
def deep(published_weights, scenes):
    brief = {"network": DINOV2_SMALL.name, "rounds": 1, "folds": 1, "mirror": True}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLASSIFIRE_WEIGHTS", str(published_weights.parent))
        yield train(scenes / "train.csv", "deep-detector", brief)


def test_it_finds_objects_and_labels_photos(deep, scenes, draw_scene):
    assert evaluate_boxes(deep, scenes / "test.csv").mean_average_precision > 0.9
    picture, boxes = draw_scene(np.random.default_rng(4))
    assert deep.predict(picture).labels == ("cross", "ring")
    for (label, *_), half in zip(boxes, np.hsplit(picture, 2), strict=True):
        assert deep.explain(half).verdict.label == label


def test_each_score_is_divided_among_the_patches_after_saving_too(deep, scenes, tmp_path):
    deep.save(tmp_path / "d.llmm")
    findings = find(load(tmp_path / "d.llmm"), scenes / "test-0.png")
    assert findings.boxes == find(deep, scenes / "test-0.png").boxes
    for box in findings.boxes[:4]:
        shares, bias = findings.explain(box).evidence
        assert shares.sum() + bias == pytest.approx(box.score, abs=5e-3)


def test_training_cuts_the_windows_that_the_search_scores(deep, draw_scene):
    search = Search(deep.windows)
    lattice, pyramid = search.lattice, Pyramid(draw_scene(np.random.default_rng(1))[0])
    for tile in lattice.tiles(pyramid.size)[::3]:
        window = Windows(np.array([[tile.x, tile.y]]), np.array([tile.scale]), np.array([0]))
        [(_, described)] = lattice.cut(pyramid, window)
        seen = Observation(deep.windows.pipeline, Picture(np.zeros((8, 8), "u1")), described)
        alone = list(deep.windows.predict(seen).scores.values())
        shared = search.scores(pyramid, tile)[0, :, 0, 0]
        np.testing.assert_allclose(shared - shared.mean(), alone - np.mean(alone), atol=0.05)


@pytest.mark.parametrize("shape", [(8, 8), (8, 300), (60, 60, 3)])
def test_blank_and_odd_images_hold_nothing(deep, shape):
    assert find(deep, np.full(shape, 100, "u1")).above() == []


def test_cut_out_windows_are_not_passed_off_as_what_the_network_sees(deep, scenes):
    with pytest.raises(InputError, match="within its whole photo"):
        finish(window_crops(deep, open_data(scenes / "test.csv").train, Cache()))
