from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from llmm_core import InputError, detect, find, load, train
from llmm_core.classifier.explaining.observation import Observation
from llmm_core.classifier.overrides import changed
from llmm_core.detection.boxes import as_array, overlaps
from llmm_core.detection.planning import with_sizes
from llmm_core.detection.sliding.kernels import add_window_scores, suppress
from llmm_core.detection.sliding.lattice import Lattice, Windows
from llmm_core.detection.sliding.pyramid import Pyramid
from llmm_core.detection.sliding.search import Search
from llmm_core.features.picture import Picture


@given(st.integers(0, 999), st.integers(1, 9), st.sampled_from([1, 7, 512, 700]))
def test_window_scores_match_numpy(seed, densities, windows):
    random = np.random.default_rng(seed)
    appearance = random.normal(size=(2, densities, windows + 30)).astype("f4")
    starts, placed = random.integers(31, size=5), random.normal(size=(5, 2, densities)).astype("f4")
    contending = random.random(placed.shape) < 0.6
    contending[..., -1] = True
    totals = np.ones((2, windows), "f4")
    add_window_scores(appearance, starts, placed, contending, totals)
    terms = np.where(contending, placed, -np.inf)[..., None]
    each = [
        (appearance[..., s : s + windows] + t).max(1) for s, t in zip(starts, terms, strict=True)
    ]
    np.testing.assert_allclose(totals, 1 + np.sum(each, 0), atol=1e-5)


@given(st.integers(0, 999))
def test_suppression_matches_numpy(seed):
    random = np.random.default_rng(seed)
    boxes, labels = random.uniform(3, 30, (40, 4)), random.integers(2, size=40)
    union, areas = overlaps(boxes[:, None], boxes), boxes[:, 2:].prod(1)
    inside = union * (areas[:, None] + areas) / (1 + union) / np.minimum(areas[:, None], areas)
    clash = np.where(labels[:, None] == labels, (union > 0.3) | (inside > 0.7), union > 0.5)
    winners = []
    for index in range(40):
        winners.append(next((k for k in sorted(set(winners)) if clash[index, k]), index))
    assert suppress(boxes, labels, 0.3, 0.7, 0.5).tolist() == winners


@pytest.mark.parametrize("scale", [0.4, 1, 3.3])
def test_a_view_shows_the_place_that_was_asked_for(scale):
    rows, columns = np.indices((201, 251))
    view = Pyramid(np.dstack([columns, rows, rows]).astype("u1")).view(40.5, 20, scale, 30, 20)
    down, across = (np.indices((20, 30)) + 0.5) * scale - 0.5
    assert np.abs(view[..., :2] - np.dstack([40.5 + across, 20 + down])).max() <= 1.1


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"order": "diagonal", "features.0.sizes": [12, 24], "shapes": [0.7, 1.5], "gain": None},
        {"regions": False, "positions": "place-and-size", "features.whiten": False},
        {"positions": "none", "features.1.descriptor": "patches"},
    ],
)
def test_shared_scores_are_those_of_each_window_alone(scenes, quick_detector, draw_scene, changes):
    brief = changed(quick_detector, changes | {"rounds": 0, "steps": 1})
    search = Search(train(scenes / "test.csv", brief).windows)
    classifier, lattice = search.classifier, search.lattice
    random = np.random.default_rng(1)
    pyramid = Pyramid(draw_scene(random)[0])
    for tile in lattice.tiles(pyramid.size)[::4]:
        shared = search.scores(pyramid, tile)
        for shape in range(len(lattice.shapes)):
            for node in ((0, 0), (tile.columns - 1, tile.rows - 1), (tile.columns // 2, 0)):
                centre = (tile.x, tile.y) + np.array([node]) * lattice.stride * tile.scale
                window = Windows(centre, np.array([tile.scale]), np.array([shape]))
                [(_, described)] = lattice.cut(pyramid, window)
                seen = Observation(classifier.pipeline, Picture(np.zeros((8, 8), "u1")), described)
                alone = list(classifier.predict(seen).scores.values())
                own = shared[shape, :, node[1], node[0]]
                np.testing.assert_allclose(own - own.mean(), alone - np.mean(alone), atol=0.1)


def test_the_patches_and_the_bias_sum_to_each_box_score(detector, scenes):
    findings = find(detector, scenes / "test-0.png")
    assert len(findings.boxes) >= len(findings.above()) == 2
    assert findings.counts() == {"cross": 1, "ring": 1}
    for box in findings.boxes[:6]:
        why = findings.explain(box)
        shares, bias = why.evidence
        assert shares.sum() + bias == pytest.approx(box.score, abs=5e-3)
        middle = box.x + box.width / 2, box.y + box.height / 2
        np.testing.assert_allclose(why.places[:, :2].mean(0), middle, atol=box.width / 4)
        assert why.explanation.alignment.shape == (len(shares), 3)


def best_overlaps(found, boxes):
    return [
        overlaps(as_array(b for b in found if b.label == label), np.array(place)).max(initial=0)
        for label, *place in boxes
    ]


def test_finds_objects_far_larger_than_it_has_seen(detector, draw_scene):
    picture, boxes = draw_scene(np.random.default_rng(2), 640, 400, (120, 160))
    assert min(best_overlaps(detect(detector, picture), boxes)) > 0.6
    assert all(b.width < 70 for b in find(with_sizes(detector, largest=60), picture).boxes)
    assert all(b.width > 95 for b in find(with_sizes(detector, smallest=100), picture).boxes)


def test_finds_an_object_that_overhangs_the_edge(detector, draw_scene):
    picture, [(label, x, y, side, _), _] = draw_scene(np.random.default_rng(3))
    cut = side // 6
    box = next(b for b in find(detector, picture[:, x + cut :]).boxes if b.label == label)
    assert box.x < 0
    assert best_overlaps([box], [(label, -cut, y, side, side)])[0] > 0.6


@pytest.mark.parametrize("orientation", range(2, 9))
def test_boxes_lie_where_a_viewer_shows_a_turned_photo(detector, scenes, tmp_path, orientation):
    with Image.open(scenes / "test-1.png") as upright:
        marked = upright.copy()
    marked.getexif()[274] = {6: 8, 8: 6}.get(orientation, orientation)
    stored, exif = ImageOps.exif_transpose(marked), Image.Exif()
    exif[274] = orientation
    stored.save(tmp_path / "turned.png", exif=exif)
    assert detect(detector, tmp_path / "turned.png") == detect(detector, scenes / "test-1.png")


def test_a_threshold_only_selects(detector, scenes):
    findings = find(detector, scenes / "test-2.png")
    for threshold in (-4, 0, 1000):
        assert detect(detector, scenes / "test-2.png", threshold) == findings.above(threshold)


def test_a_saved_detector_finds_the_same(detector, scenes, tmp_path):
    detector.save(tmp_path / "d.llmm")
    image = scenes / "test-3.png"
    assert find(load(tmp_path / "d.llmm"), image).boxes == find(detector, image).boxes


def test_tiles_cover_each_node_once_and_stay_small(detector):
    lattice = Lattice(detector.settings)
    tiles = lattice.tiles((6000, 4000))
    assert max(tile.columns * tile.rows for tile in tiles) <= 128**2
    row = [tile for tile in tiles if (tile.scale, tile.y) == (tiles[0].scale, tiles[0].y)]
    step = lattice.stride * tiles[0].scale
    places = np.concatenate([tile.x + step * np.arange(tile.columns) for tile in row])
    np.testing.assert_allclose(np.diff(places), step)
    assert places[0] == pytest.approx(6000 - places[-1])


@pytest.mark.parametrize("shape", [(8, 8), (8, 900), (900, 30, 3), (60, 60, 3)])
def test_blank_and_odd_images_hold_nothing(detector, shape):
    assert detect(detector, np.full(shape, 100, "u1")) == []


def test_bad_input_is_named(detector, tmp_path):
    with pytest.raises(InputError, match=r"gone\.png: no such file"):
        detect(detector, tmp_path / "gone.png")
    plain = replace(detector, settings=changed(detector.settings, {"task": "classifier"}))
    with pytest.raises(InputError, match="preset 'detector'"):
        detect(plain, np.zeros((50, 50), "u1"))
    with pytest.raises(InputError, match="smallest"):
        with_sizes(detector, smallest=4)


def test_no_threshold_lets_the_weak_boxes_swamp_suppression(detector, monkeypatch):
    sizes = []

    def counting(boxes, *rest):
        sizes.append(len(boxes))
        return suppress(boxes, *rest)

    monkeypatch.setattr("llmm_core.detection.sliding.search.suppress", counting)
    detect(detector, np.random.default_rng(0).integers(256, size=(400, 400), dtype="u1"), -1000)
    assert sizes == [1500]
