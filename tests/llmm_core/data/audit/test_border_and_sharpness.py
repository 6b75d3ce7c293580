from dataclasses import replace

import cv2
import numpy as np
import pytest
from sklearn.linear_model import Ridge

from llmm_core import labelled_images, open_data
from llmm_core.data.audit import border
from llmm_core.data.audit.check import check
from llmm_core.data.dataset import Splits
from llmm_core.data.marks.marks import Brush, painted
from llmm_core.progress import finish

LABELS = ["a", "b"] * 16


@pytest.fixture(scope="module")
def pictures(photo):
    random = np.random.default_rng(0)
    plain = [np.array(photo(seed, (240, 240))) for seed in range(len(LABELS))]
    return [(each + random.normal(0, 12, each.shape)).clip(0, 255).astype("u1") for each in plain]


def changed_in_b(pictures, change):
    images = [change(each.copy()) if at % 2 else each for at, each in enumerate(pictures)]
    return Splits.of(labelled_images(images, LABELS))


def filled(place):
    def change(pixels):
        pixels[place] = 250, 250, 0
        return pixels

    return change


def shortcuts(data, cache):
    warnings = finish(check(data, cache)).warnings
    return [
        text.partition(" alone")[0]
        for text in warnings
        if text.startswith(("The", "Sharp")) and " alone" in text
    ]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda pixels: pixels, []),
        (filled(np.s_[80:160, 80:160]), []),
        (filled(np.s_[-20:]), ["The bottom edge of the images"]),
        (lambda pixels: cv2.resize(pixels[::2, ::2], (240, 240)), ["Sharpness"]),
    ],
)
def test_only_what_is_not_the_subject_is_warned_of(pictures, cache, change, expected):
    assert shortcuts(changed_in_b(pictures, change), cache) == expected


def test_a_border_that_is_ignored_is_no_longer_warned_of(pictures, cache):
    data = changed_in_b(pictures, filled(np.s_[-20:]))
    marks = painted(None, Brush.IGNORE, np.arange(10)[:, None] == 9)
    assert shortcuts(Splits(replace(data.train, shared_marks=marks)), cache) == []


def test_textures_have_no_background(cache):
    random = np.random.default_rng(0)
    grains = [random.integers(0, 120, (n, n), np.uint8) + n // 2 for n in [30, 240] * 16]
    data = labelled_images([cv2.resize(each, (240, 240)) for each in grains], LABELS)
    assert shortcuts(Splits.of(data), cache) == []


def test_leaving_one_out_agrees_with_refitting():
    random, answers = np.random.default_rng(0), np.arange(30) % 3 // 2
    cells = random.normal(size=(30, 8)) + answers[:, None] / 2
    x = np.column_stack([(cells - cells.mean(0)) / (cells.std(0) + 0.02), np.full(30, 10)])
    weights, right = np.array([0.75, 1.5])[answers], []
    for kept in ~np.eye(30, dtype=bool):
        ridge = Ridge(0.3 * 9, fit_intercept=False)
        ridge.fit(x[kept], np.eye(2)[answers[kept]], weights[kept])
        right.append(ridge.predict(x[~kept]).argmax() == answers[~kept][0])
    assert border._guess(cells, answers).accuracy == pytest.approx(np.average(right, 0, weights))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cookies", ["The top edge of the images"]),
        ("caltech/faces-train.csv", ["Sharpness"]),
        ("steel-defects", []),
    ],
)
def test_public_sets(public_data, cache, name, expected):
    assert shortcuts(open_data(public_data / name), cache) == expected
