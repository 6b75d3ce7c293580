import numpy as np
import pytest
from PIL import ExifTags, Image

from llmm_core.data.audit.duplicates import find_copies
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Facts
from llmm_core.data.images.exif import Shot, shot_of
from llmm_core.data.opening import open_to_measure
from llmm_core.progress import finish

Tag = ExifTags.Base


def bursts(seconds, cameras=None):
    shots = map(Shot, cameras or ["trap"] * len(seconds), map(int, seconds))
    return find_copies([Facts(str(at), 9, 9, False, shot=s) for at, s in enumerate(shots)]).groups


@pytest.mark.parametrize(
    ("size", "gap", "pause"), [(3, 1, 600), (3, 1, 6), (3, 0, 5), (5, 8, 120), (40, 1, 60)]
)
def test_each_burst_is_one_group(size, gap, pause):
    seconds = np.cumsum(([pause] + [gap] * (size - 1)) * 20)
    assert bursts(seconds) == np.arange(20 * size).reshape(20, size).tolist()


def test_cameras_that_fire_together_have_their_own_bursts():
    assert bursts([0, 0, 1, 1, 500], "ababa") == [[0, 2], [1, 3]]


@pytest.mark.parametrize(
    "gaps",
    [
        pytest.param([0] * 300, id="a clock that stands"),
        pytest.param([1] * 300, id="a fast time-lapse"),
        pytest.param([1] * 60, id="a short time-lapse"),
        pytest.param([5] * 300, id="a time-lapse"),
        pytest.param(np.random.default_rng(0).integers(3, 12, 300), id="one part after another"),
        pytest.param(([90] + [4] * 14) * 20, id="with a pause between classes"),
    ],
)
def test_steady_shooting_is_no_burst(gaps):
    assert bursts(np.cumsum(gaps)) == []


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_the_time_and_camera_come_from_the_file_and_the_cache(tmp_path, photo, cache, suffix):
    camera, time = {Tag.Make: "Reconyx", Tag.Model: "HC500"}, "2021:03:01 00:00:01"
    files = [
        (camera, {Tag.DateTimeOriginal: "2021:02:28 23:59:59"}),
        (camera | {Tag.DateTime: time}, {}),
        (camera, {Tag.DateTimeOriginal: time, Tag.BodySerialNumber: "7"}),
        (camera | {Tag.DateTime: time, Tag.Software: "an editor"}, {}),
        (camera, {Tag.DateTimeOriginal: "0000:00:00 00:00:00"}),
        (camera, {Tag.DateTimeOriginal: "    :  :     :  :  "}),
        ({}, {}),
    ]
    for at, (general, own) in enumerate(files):
        exif = Image.Exif()
        exif.update(general)
        exif.get_ifd(ExifTags.IFD.Exif).update(own)
        photo(at).save(tmp_path / f"{at}.{suffix}", exif=exif.tobytes())
    for _ in ("cold", "warm"):
        data = finish(scan(open_to_measure(tmp_path), cache))
        first, second, other, *undated = (sample.facts.shot for sample in data.samples)
        assert second.second - first.second == 2 and first.camera == second.camera != other.camera
        assert undated == [None] * 4


def test_a_time_counts_without_a_camera_unless_a_program_wrote_it(photo):
    for program, counts in (({}, True), ({Tag.Software: "an editor"}, False)):
        image = photo()
        image.getexif().update({Tag.DateTime: "2021:05:06 07:08:09"} | program)
        assert bool(shot_of(image)) == counts
