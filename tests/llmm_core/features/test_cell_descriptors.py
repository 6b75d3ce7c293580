import numpy as np
import pytest
from scipy.ndimage import correlate1d

from llmm_core.features.descriptors import ColourMoments, DenseSift, cell_kernels
from llmm_core.features.detectors import DensePoints
from llmm_core.features.detectors.base import places
from llmm_core.features.picture import Picture


def test_orientation_planes_equal_plain_numpy():
    padded = np.random.default_rng(0).uniform(0, 255, (30, 46)).astype(np.float32)
    gx, gy = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    # By the law of sines, a gradient's part along a direction that lies within 45 degrees.
    gaps = np.angle((gx + 1j * gy)[..., None] * np.exp(-1j * np.pi / 4 * np.arange(8)))
    planes = (
        np.hypot(gx, gy)[..., None] * np.sqrt(2) * np.sin(np.maximum(np.pi / 4 - np.abs(gaps), 0))
    )
    for axis in (0, 1):
        planes = correlate1d(planes, [1, 3, 5, 7, 7, 5, 3, 1], axis)
    expected = np.sqrt(planes[4:-3:2, 4:-3:2])
    np.testing.assert_allclose(cell_kernels.orientation_planes(padded), expected, atol=0.05)


def test_cells_are_read_as_plain_numpy_reads_them():
    random = np.random.default_rng(0)
    roots, centres = (
        random.uniform(0, 99, (9, 12, 8)).astype("f4"),
        random.integers(-3, 15, (20, 2), "i4"),
    )
    x, y = (
        (centres[:, axis, None] + [-3, -1, 1, 3]).clip(0, last) for axis, last in enumerate((11, 8))
    )
    cells, found = (
        roots[y[:, :, None], x[:, None, :]].reshape(20, 128),
        np.zeros((20, 128), np.uint8),
    )
    cell_kernels.plain_cells(roots.astype(np.uint8), centres, np.arange(20), found)
    assert (found == cells.astype(np.uint8)).all()
    cell_kernels.root_histograms(roots, centres, np.arange(20), found)
    expected = 510 * np.sqrt(cells**2 / ((cells**2).sum(1, keepdims=True) + cell_kernels.FLAT))
    np.testing.assert_allclose(found, expected, atol=0.51)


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
