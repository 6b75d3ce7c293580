import numpy as np
import pytest
from pydantic import ValidationError

from llmm_core.features.descriptors import Patches
from llmm_core.features.detectors import GridPoints, RandomPoints, TilePoints, WholeImage
from llmm_core.features.picture import Picture

PICTURE = Picture(np.random.default_rng(0).integers(0, 256, (30, 40), np.uint8))


def test_a_grid_cuts_the_picture_into_equal_parts():
    found = GridPoints(columns=3, rows=2).find(PICTURE, 5)
    assert found.tolist() == [[x, y, 5, 0] for y in (10, 20) for x in (10, 20, 30)]


def test_a_grid_finer_than_the_pixels_repeats_no_point():
    found = GridPoints(columns=100, rows=29).find(PICTURE, 5)
    assert len(found) == len(np.unique(found, axis=0)) == 40 * 29


@pytest.mark.parametrize("side", [5, 10])
def test_tiles_hold_every_pixel_once(side):
    tiles = Patches().describe(PICTURE, TilePoints().find(PICTURE, side), side)
    joined = tiles.reshape(30 // side, 40 // side, side, side).swapaxes(1, 2).reshape(30, 40)
    np.testing.assert_array_equal(joined, PICTURE.pixels)


def test_the_whole_image_is_one_centred_square():
    assert WholeImage().find(PICTURE, 5).tolist() == [[19.5, 14.5, 40, 0]]


def test_random_points_reach_every_row_column_and_size():
    found = RandomPoints(count=2000, random_sizes=True, smallest=3, largest=6).find(PICTURE, 11)
    assert [set(column) for column in found.T[:3]] == [{*range(40)}, {*range(30)}, {3, 4, 5, 6}]


def test_random_points_follow_their_seed():
    first, again, other = (RandomPoints(seed=seed).find(PICTURE, 5) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_random_sizes_must_be_in_order():
    with pytest.raises(ValidationError, match="smallest"):
        RandomPoints(random_sizes=True, smallest=9, largest=8)
