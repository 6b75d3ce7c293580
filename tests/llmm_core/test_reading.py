"""The reading settings, from the training data through the cache to a saved model."""

import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image

from llmm_core import Cache, changed, detect, load, train
from llmm_core.data.audit.scan import scan
from llmm_core.data.opening import open_data
from llmm_core.features.extraction import Extractor, describe
from llmm_core.progress import finish


def stripes(random, turn):
    y, x = np.mgrid[:48, :48]
    waves = np.sin((x * np.cos(turn) + y * np.sin(turn)) * 0.8 + random.uniform(0, 6))
    return 0.35 * (1 + waves) + 0.3 * random.random((48, 48))


def in_channel(at, count):
    def draw(random, turn):
        channels = 60000 * random.random((count, 48, 48))
        channels[at] = 900 * stripes(random, turn)
        return channels.astype("u2"), "CYX"

    return draw


def in_one_slice(random, turn):
    slices = 300 * random.random((9, 48, 48))
    slices[random.integers(1, 9)] = 3000 * stripes(random, turn)
    return slices.astype("u2"), "ZYX"


def below_zero(random, turn):
    return (700 * stripes(random, turn) - 900).astype("i2"), "YX"


def beside_a_stuck_pixel(random, turn):
    values = (100 + 25 * stripes(random, turn)).astype("u2")
    values[7, 7] = 65535
    return values, "YX"


@pytest.mark.parametrize(
    ("draw", "changes"),
    [
        (in_channel(2, 3), {}),
        (in_channel(4, 5), {}),
        (in_channel(4, 5), {"image.channels": 5}),
        (in_one_slice, {}),
        (below_zero, {}),
        (beside_a_stuck_pixel, {}),
    ],
)
def test_a_model_sees_what_tells_the_classes_apart(tmp_path, quick, draw, changes):
    random = np.random.default_rng(0)
    for split in ("train", "test"):
        for number in range(24):
            values, axes = draw(random, number % 3 * np.pi / 3)
            (folder := tmp_path / split / f"turn{number % 3}").mkdir(parents=True, exist_ok=True)
            tifffile.imwrite(folder / f"{number}.tif", values, imagej=True, metadata={"axes": axes})
    train(tmp_path / "train", changed(quick, changes)).save(tmp_path / "model.llmm")
    model = load(tmp_path / "model.llmm")
    files = list((tmp_path / "test").rglob("*.tif"))
    assert sum(model.predict(file).label != file.parent.name for file in files) <= 1


def test_the_cache_never_serves_another_reading(tmp_path, quick):
    random, cache = np.random.default_rng(0), Cache(tmp_path / "cache")
    (folder := tmp_path / "images").mkdir()
    for dtype in ("u1", "u2"):
        values = random.integers(0, 256, (3, 2, 520, 520), dtype)
        tifffile.imwrite(folder / f"{dtype}.tif", values, imagej=True)
    data = finish(scan(open_data(folder).train, cache))
    for changes in (
        {},
        {"image.channels": 2},
        {"image.depth": "min"},
        {"image.legacy": True},
        {"image.black.integer": 99},
        {"image.white.stack": [99, 200]},
    ):
        settings = changed(quick, {"image.size": 240, **changes})
        for sample in data.samples:
            cached = Extractor(settings.image, settings.features[:1], cache)(sample)[0]
            fresh = describe(settings.image.open(sample.source), settings.features[0])
            assert np.array_equal(cached.values, fresh.values)


def test_a_detector_reads_its_channels_once(tmp_path, scenes, quick_detector, detector):
    """The same pictures, behind two other bands, give the same detector."""
    shutil.copytree(scenes, folder := tmp_path / "scenes")
    for file in folder.rglob("*.png"):
        pixels = np.asarray(Image.open(file).convert("RGB"))
        bands = np.dstack([0 * pixels[..., :2], pixels])
        tifffile.imwrite(file, bands, photometric="minisblack", planarconfig="contig")
    stacked = train(folder / "train.csv", changed(quick_detector, {"image.channels": [3, 4, 5]}))
    name = next(folder.rglob("*.png")).relative_to(folder)
    assert detect(stacked, folder / name) == detect(detector, scenes / name) != []
    assert stacked.predict(folder / name).scores == detector.predict(scenes / name).scores
