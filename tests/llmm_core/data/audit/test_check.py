import json

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from llmm_core.cache import Cache
from llmm_core.data.audit.check import check, data_warnings
from llmm_core.data.audit.duplicates import copies_in
from llmm_core.data.audit.shortcuts import shortcut_warnings
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.opening import open_data
from llmm_core.progress import finish


def test_report(touch, photo, cache):
    names = {"train/a/1.png": 1, "train/a/2.png": 2, "train/b/3.jpg": 2, "train/b/4.png": 4}
    for name, seed in (names | {"test/b/5.png": 4, "test/c/6.png": 6}).items():
        photo(seed).save(touch(name) / name)
    report = finish(check(open_data(touch("train/a/empty.png")), cache))
    assert [(d.across_splits, d.different_labels, d.exact) for d in report.duplicates] == [
        *[(True, False, True), (False, True, False)]
    ]
    assert all(sample.facts for sample in report.splits.test.samples)
    figures = json.loads(json.dumps(report.as_json()))
    assert (figures["images"], figures["classes"]) == (6, {"a": 2, "b": 3, "c": 1})
    assert [[file[-5:] for file in group] for group in figures["duplicates"]] == [
        *[["4.png", "5.png"], ["2.png", "3.jpg"]]
    ]
    assert [entry["reason"] for entry in figures["rejected"]] == ["the file is empty"]
    for words in ("lacks: 'c'", "more than one split", "different labels", "Fewer than 5"):
        assert any(words in warning for warning in figures["warnings"])


def test_copies_frames_and_bursts_are_called_what_they_are(touch, photo, cache):
    wide, exif = photo(1, (200, 128)), Image.Exif()
    exif[ExifTags.Base.Model] = "trap"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2020:05:01 10:00:00"
    pairs = {
        "copies": (photo(0), ImageOps.mirror(photo(0))),
        "overlapping views": (wide.crop((0, 0, 170, 128)), wide.crop((30, 0, 200, 128))),
        "shots of a burst": (photo(2), photo(3)),
    }
    for kind, images in pairs.items():
        for split, image in zip(("train", "test"), images, strict=True):
            name = f"{split}/a/{kind}.png"
            image.save(touch(name) / name, exif=exif if "burst" in kind else None)
    splits = finish(check(open_data(touch()), cache)).splits
    report = finish(check(splits, cache))
    assert {group.kind: group.files[0].stem for group in report.duplicates} == {k: k for k in pairs}
    warnings = data_warnings(splits, copies_in(*splits.parts.values()))
    assert [each.split()[0] for each in warnings] == ["Pictures", "Scenes", "Bursts"]
    assert list(report.warnings[-3:]) == warnings


def test_nothing_readable_is_still_a_report(touch, cache):
    report = finish(check(open_data(touch("a/1.png", "b/2.png")), cache))
    assert (report.images, len(report.rejected)) == (0, 2)


@pytest.mark.parametrize("known", [(), ("a", "b")])
def test_test_images_alone_get_no_advice_on_their_training_classes(touch, photo, cache, known):
    for seed, name in enumerate(("a/1.png", "b/2.png")):
        photo(seed).save(touch(name) / name)
    splits = Splits(Dataset((), known), test=open_data(touch()).train)
    (warning,) = finish(check(splits, cache)).warnings
    assert warning.startswith("There are no training images.")


def test_greyness_gives_the_class_away(touch, photo, cache):
    for seed in range(20):
        name = f"{'ab'[seed % 2]}/{seed}.png"
        photo(seed).convert("L" if seed % 2 else "RGB").save(touch(name) / name)
    (warning,) = finish(check(open_data(touch()), cache)).warnings
    assert "greyness alone predicts the class 100 %" in warning


def test_size_and_shape_are_told_apart(scanned):
    def shortcuts(small, large):
        data = scanned("a" * 95 + "b" * 10, sizes=[small] * 95 + [large] * 10)
        return [warning.split()[1] for warning in shortcut_warnings(data)]

    assert shortcuts((40, 30), (80, 60)) == ["size"]
    assert shortcuts((40, 30), (30, 40)) == ["size", "shape"]
    assert shortcuts((40, 30), (40, 30)) == []


@pytest.mark.parametrize("labels", ["aabb", "ab" * 10, "a" * 95 + "b" * 5, "abcde" * 20])
def test_random_sizes_are_no_shortcut(scanned, labels):
    for seed in range(10):
        sizes = np.random.default_rng(seed).integers(100, 500, (len(labels), 2)).tolist()
        assert shortcut_warnings(scanned(labels, sizes=sizes)) == []


def test_real_duplicates_and_a_real_shortcut(public_data):
    def report(name):
        return finish(check(open_data(public_data / name), Cache(gigabytes=0)))

    scenes = report("scenes15")
    assert 40 <= len(scenes.duplicates) <= 75 and scenes.duplicates[0].across_splits
    assert any("size alone" in warning for warning in report("caltech/faces-train.csv").warnings)
    # Some of its tiles were cut from one photograph, and overlap.
    steel = report("steel-defects")
    assert max(len(group.files) for group in steel.duplicates) < 6
    assert any("overlapping views in more than one split" in each for each in steel.warnings)
