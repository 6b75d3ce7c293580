import numpy as np
import pytest
from scipy.ndimage import correlate1d, zoom

from llmm_core.features.descriptors import ColourMoments, DenseSift
from llmm_core.features.descriptors.dense_sift_kernels import FLAT
from llmm_core.features.detectors import DensePoints
from llmm_core.features.detectors.base import places
from llmm_core.features.picture import Picture


def scaled(plane, width, height):
    factors = height / plane.shape[0], width / plane.shape[1]
    return zoom(plane.astype(float), factors, order=1, mode="nearest", grid_mode=True)


def zoomed(plane, width, height):
    while plane.shape[1] > 1.5 * width and plane.shape[0] > 1.5 * height:
        plane = np.floor(scaled(plane, *np.rint(plane.shape[::-1] / np.sqrt(2))) + 0.5)
    return np.floor(scaled(plane, width, height) + 0.5)


def filtered(planes, taps, mode="nearest"):
    return correlate1d(correlate1d(planes, taps, 0, mode=mode), taps, 1, mode=mode)


def orientation_planes(pixels, columns, rows):
    grey = np.pad(zoomed(Picture(pixels).grey, 2 * columns, 2 * rows), 4, "edge")
    grey = filtered(grey, [0.23, 0.54, 0.23])
    gx, gy = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    # By the law of sines, a gradient's part along a direction that lies within 45 degrees.
    gaps = np.abs(np.angle((gx + 1j * gy)[..., None] * np.exp(-1j * np.pi / 4 * np.arange(8))))
    planes = np.hypot(gx, gy)[..., None] * np.sqrt(2) * np.sin(np.maximum(np.pi / 4 - gaps, 0))
    return filtered(planes, [1, 3, 5, 7, 7, 5, 3, 1])[4:-3:2, 4:-3:2]


def colour_planes(pixels, columns, rows):
    red, green, blue = (zoomed(pixels[..., c], 2 * columns, 2 * rows) for c in range(3))
    luma = np.rint(0.299 * red + 0.587 * green + 0.114 * blue)
    fine = np.dstack([luma - 128, np.rint(0.713 * (red - luma)), np.rint(0.564 * (blue - luma))])
    mean, square = (
        filtered(moment.reshape(rows, 2, columns, 2, 3).mean((1, 3)), [0.25, 0.5, 0.25], "mirror")
        for moment in (fine, fine**2)
    )
    return np.dstack([(mean * [1, 3, 3] + 128).clip(0, 255), 12 * (square - mean**2) ** 0.25])


def cells(planes_of, pixels, place):
    extent = np.array(pixels.shape[1::-1])
    samples = np.rint(extent * 8 / max(place[2], 8)).astype(int)
    centre = ((place[:2] + 0.5) * samples / extent).astype(int)
    x, y = (centre[:, None] + [-3, -1, 1, 3]).clip(0, samples[:, None] - 1)
    return planes_of(pixels, *samples)[np.ix_(y, x)].ravel()


@pytest.mark.parametrize("shape", [(37, 53), (70, 21)])
def test_both_descriptors_equal_plain_numpy(shape):
    random = np.random.default_rng(0)
    pixels = random.integers(0, 256, (*shape, 3), np.uint8)
    where = places(*random.uniform(-2, shape[::-1], (12, 2)).T, np.tile([35, 5, 13, 19], 3))
    histograms = np.array([cells(orientation_planes, pixels, place) for place in where])
    expected = 510 * np.sqrt(histograms / (histograms.sum(1, keepdims=True) + FLAT))
    # Pixels that lie half way between two whole values may be rounded either way.
    for descriptor, reference in (
        (DenseSift(), expected),
        (ColourMoments(), np.array([cells(colour_planes, pixels, place) for place in where])),
    ):
        gaps = np.abs(descriptor.describe(Picture(pixels), where, 16) - reference)
        assert gaps.mean() < 0.3 and gaps.max() < 2


def test_many_sizes_are_rounded_to_thirds_of_an_octave():
    picture = Picture(np.random.default_rng(0).integers(0, 256, (60, 60), np.uint8))
    sizes = np.arange(10, 30)
    rounded = 2 ** (np.round(3 * np.log2(sizes)) / 3)
    own, expected = (DenseSift().describe(picture, places(30, 30, s), 16) for s in (sizes, rounded))
    assert (own == expected).all()


@pytest.mark.parametrize("descriptor", [DenseSift(), ColourMoments()])
def test_the_mirror_image_gives_permuted_values(draw_shape, descriptor):
    pixels = draw_shape("crosses", np.random.default_rng(0), side=96)
    x, y = np.array([20.5, 40.5, 70.5]), np.array([30.5, 60.5, 12.5])
    own = descriptor.describe(Picture(pixels), places(x, y, 16), 16)
    mirrored = descriptor.describe(Picture(pixels[:, ::-1]), places(95 - x, y, 16), 16)
    np.testing.assert_allclose(mirrored, own[:, descriptor.mirror_order(16)], atol=1)


def test_colour_moments_see_colour_and_treat_grey_files_as_grey_pixels():
    where, grey = places(16, 16, 16), np.random.default_rng(0).integers(0, 255, (32, 32), np.uint8)
    plain, stacked = (
        ColourMoments().describe(Picture(p), where, 16) for p in (grey, np.dstack([grey] * 3))
    )
    assert (plain == stacked).all()
    red = ColourMoments().describe(
        Picture(np.full((32, 32, 3), (120, 100, 100), np.uint8)), where, 16
    )
    assert red[0, :6].tolist() == [106, 128 + 3 * 10, 128 - 3 * 3, 0, 0, 0]


@pytest.mark.parametrize("descriptor", [DenseSift(), ColourMoments()])
@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (500, 3, 3), (64, 64)])
def test_any_shape_of_picture_and_any_patch_size_can_be_described(descriptor, shape):
    picture = Picture(np.full(shape, 7, np.uint8))
    found = np.concatenate([DensePoints().find(picture, side) for side in range(3, 200, 11)])
    values = descriptor.describe(picture, found, 16)
    assert values.shape == (len(found), descriptor.length(16))
    assert (values == values[0]).all()
    assert descriptor.describe(picture, found[:0], 16).shape == (0, descriptor.length(16))
