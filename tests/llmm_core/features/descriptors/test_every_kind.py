import subprocess
import sys
from typing import get_args

import cv2
import numpy as np
import pytest
from pydantic import TypeAdapter

from llmm_core.features.descriptors import Descriptor, Histogram, Patches, Sift
from llmm_core.features.detectors import Detector, DogPoints, SiftPoints, WaveletPoints
from llmm_core.features.detectors.base import places
from llmm_core.features.picture import Picture

DETECTORS = [kind() for kind in get_args(get_args(Detector)[0])]
DESCRIPTORS = [Patches(), Patches(colour=True), Histogram(), Histogram(colour=True), Sift()]


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3, 3), (1, 300), (300, 6), (31, 33, 3), (64, 90)])
@pytest.mark.parametrize("detector", DETECTORS, ids=lambda detector: detector.kind)
def test_any_points_of_any_picture_can_be_described(detector, shape):
    picture = Picture(noise(*shape))
    found = detector.find(picture, 11)
    assert found.dtype == np.float32
    assert (found[:, :3] >= 0).all()
    assert (found[:, :2] <= (picture.width - 1, picture.height - 1)).all()
    for descriptor in DESCRIPTORS:
        assert descriptor.describe(picture, found, 11).shape == (len(found), descriptor.length(11))


@pytest.mark.parametrize("detector", [WaveletPoints(), DogPoints(), SiftPoints()])
@pytest.mark.parametrize("brightness", [0, 255])
def test_a_flat_picture_has_no_salient_points(detector, brightness):
    assert detector.find(Picture(np.full((225, 301), brightness, np.uint8)), 11).shape == (0, 4)


@pytest.mark.parametrize("descriptor", DESCRIPTORS)
def test_the_mirror_order_describes_the_mirrored_picture(descriptor):
    pixels = cv2.resize(noise(20, 25, 3), (101, 80))
    x, y, size, angle = np.array(
        [[50, 3, 70, 40], [40, 5, 30, 60], [11, 11, 25, 61], [0, 0, 30, 0]]
    )
    plain = descriptor.describe(Picture(pixels), places(x, y, size, angle), 11)
    mirrored = descriptor.describe(Picture(pixels[:, ::-1]), places(100 - x, y, size, -angle), 11)
    order = descriptor.mirror_order(11)
    unit = descriptor.unit
    np.testing.assert_allclose(plain[:, order] * unit, mirrored * unit, atol=0.005)


@pytest.mark.parametrize("union", [Detector, Descriptor])
def test_settings_come_back_as_their_own_kind(union):
    for kind in get_args(get_args(union)[0]):
        assert TypeAdapter(union).validate_json(kind().model_dump_json()) == kind()


def test_settings_import_nothing_slow():
    script = "import sys, llmm_core.features.feature_type; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "onnx", "onnxruntime", "huggingface_hub", "scipy"} & set(loaded)
