import itertools

import cv2
import numpy as np
import pytest
import pywt
from sklearn.datasets import load_sample_image

from llmm_core.features.detectors import WaveletPoints
from llmm_core.features.detectors.wavelet_kernels import wavelet_level
from llmm_core.features.picture import Picture

LOW = np.array(pywt.Wavelet("db2").rec_lo)
HIGH = LOW[::-1] * (1, -1, 1, -1)
CORNERS = [(0, 0), (1, 1), (0, 1), (1, 0)]
SCAN = [(2 * r + i, 2 * c + j) for r, c in CORNERS for i, j in CORNERS]


def photo(width, height):
    return cv2.resize(load_sample_image("china.jpg"), (width, height), interpolation=cv2.INTER_AREA)


def halve(rows):
    n = rows.shape[1]
    taps = [[2 * k + i for i in range(4)] for k in range(n // 2 - 1)] + [[n - 2, n - 1, 0, 1]]
    return (rows[:, taps] @ LOW).T, (rows[:, taps] @ HIGH).T


def follow(bands, level, r, c, laplacian):
    """One seed's path, step by step: its pixel and its saliency, or None."""
    total = bands[level][r, c]
    for finer in bands[:level][::-1]:
        if 2 * r + 3 >= finer.shape[0] or 2 * c + 3 >= finer.shape[1]:
            return None
        r, c = max(((2 * r + i, 2 * c + j) for i, j in SCAN), key=lambda at: finer[at])
        total += finer[r, c]
    if 2 * r + 3 >= laplacian.shape[0] or 2 * c + 3 >= laplacian.shape[1]:
        return None
    largest, best = 0, (2 * c, 2 * r)
    for y, x in ((2 * r + i, 2 * c + j) for i, j in SCAN):
        if laplacian[y, x] == largest > 0:
            return None
        if laplacian[y, x] > largest:
            largest, best = laplacian[y, x], (x, y)
    return best, total


def plain_saliency(grey):
    height, width = grey.shape
    laplacian = np.pad(-cv2.Laplacian(grey, cv2.CV_16S)[1:-1, 1:-1], 1)
    smooth, pyramid, saliency = grey / max(grey.shape), [], {}
    while min(smooth.shape) > 1:
        smooth, *details = itertools.chain.from_iterable(map(halve, halve(smooth)))
        pyramid.append(np.abs(details))
    for bands in zip(*pyramid, strict=True):
        for level, band in enumerate(bands):
            for r, c in np.argwhere(band > 0.1).tolist():
                if path := follow(bands, level, r, c, laplacian):
                    saliency[path[0]] = max(saliency.get(path[0], 0), path[1])
    return {
        (x, y): value
        for (x, y), value in saliency.items()
        if 15 <= x < width - 15 and 15 <= y < height - 15
    }


def test_the_transform_is_db2():
    image = np.random.default_rng(0).random((12, 18), np.float32)
    smooth, (rows, columns, both) = pywt.dwt2(np.roll(image, -1, (0, 1)), "db2", "periodization")
    np.testing.assert_allclose(wavelet_level(image), [smooth, columns, rows, both], atol=1e-5)


@pytest.mark.parametrize("size", [(128, 96), (131, 77), (45, 150)])
def test_points_are_those_of_following_every_path_in_order_of_saliency(size):
    pixels = photo(*size)
    expected = plain_saliency(pixels.max(2))
    found = WaveletPoints(count=10_000).find(Picture(pixels), 11)
    points = [(x, y) for x, y in found[:, :2].astype(int).tolist()]
    assert len(points) > 50
    assert sorted(points) == sorted(expected)
    assert np.diff([expected[point] for point in points]).max() < 1e-5
    np.testing.assert_array_equal(WaveletPoints(count=20).find(Picture(pixels), 11), found[:20])


def test_a_side_of_thirty_pixels_gives_no_points():
    assert WaveletPoints().find(Picture(photo(200, 30)), 11).shape == (0, 4)
