import numpy as np
import pytest
from scipy import ndimage

from llmm_core.features.descriptors import Sift
from llmm_core.features.descriptors.sift_kernels import gradient_histograms
from llmm_core.features.detectors.base import places
from llmm_core.features.picture import Picture


def plain_sift(image, x, y, size, angle):
    offsets = np.arange(-10.5, 11)
    lattice = (offsets + 1j * offsets[:, None]) * size / 16 * np.exp(1j * np.radians(angle))
    at = [y + lattice.imag, x + lattice.real]
    down, across = np.gradient(ndimage.map_coordinates(image, at, order=1, mode="nearest"))
    gradients, offsets = (across + 1j * down)[1:-1, 1:-1], offsets[1:-1]
    away = (np.angle(gradients)[..., None] * 4 / np.pi - np.arange(8) + 4) % 8 - 4
    planes = abs(gradients)[..., None] * np.maximum(0, 1 - abs(away))
    tents = np.maximum(0, 1 - abs(offsets - np.array([[-6], [-2], [2], [6]])) / 4)
    cells = tents * np.exp(-(offsets**2) / (2 * 8**2))
    histogram = np.einsum("ry,cx,yxd->rcd", cells, cells, planes).ravel()
    clipped = np.minimum(histogram / np.linalg.norm(histogram), 0.2)
    return clipped / np.linalg.norm(clipped)


@pytest.mark.parametrize("place", [(30, 20, 16, 0), (25.3, 31.7, 23, 130), (1, 47, 30, 290)])
def test_the_kernel_matches_plain_numpy(place):
    image = ndimage.gaussian_filter(np.random.default_rng(0).random((50, 60), np.float32) * 255, 2)
    (found,) = gradient_histograms(image[None], np.array([0]), places(*place), np.ones(2), 512.0)
    np.testing.assert_allclose(found, 512 * plain_sift(image, *place), atol=0.8)


def test_a_flat_patch_is_zero():
    flat = Picture(np.full((60, 60), 251, np.uint8))
    assert not Sift().describe(flat, places(30.3, 30, [5, 16, 40, 300], 17), 16).any()
