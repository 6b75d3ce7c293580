import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from llmm_core.features.descriptors import Histogram, Patches
from llmm_core.features.detectors.base import places
from llmm_core.features.picture import Picture

PICTURE = Picture(np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8))


@given(
    left=st.integers(-30, 45),
    top=st.integers(-30, 35),
    size=st.integers(1, 45),
    side=st.integers(1, 12),
    colour=st.booleans(),
    rescaled=st.booleans(),
)
def test_a_patch_is_the_area_average_of_the_padded_picture(left, top, size, side, colour, rescaled):
    size = size if rescaled else side
    pixels = PICTURE.colour if colour else PICTURE.grey[..., None]
    square = np.pad(pixels, ((99, 99), (99, 99), (0, 0)))[99 + top :, 99 + left :][:size, :size]
    fine = square.repeat(side, 0).repeat(side, 1)
    expected = fine.reshape(side, size, side, size, -1).mean((1, 3)).ravel()
    place = places(left + (size - 1) / 2, top + (size - 1) / 2, size)
    (found,) = Patches(colour=colour).describe(PICTURE, place, side)
    np.testing.assert_allclose(found, expected, atol=0.501)


@pytest.mark.parametrize(("colour", "bins"), [(False, 8), (False, 256), (True, 3)])
def test_histograms_are_numpys(colour, bins):
    pixels = PICTURE.colour[..., ::-1] if colour else PICTURE.grey
    square = pixels[5:16, 15:26].reshape(121, -1)
    counts, _ = np.histogramdd(square, bins, [(0, 256)] * square.shape[1])
    (found,) = Histogram(colour=colour, bins=bins).describe(PICTURE, places(20, 10, 11), 11)
    np.testing.assert_allclose(found, counts.ravel() / 121, atol=1e-6)


def test_white_is_in_the_last_bin():
    white = Picture(np.full((9, 9), 255, np.uint8))
    assert Histogram(bins=3).describe(white, places(4, 4, 4), 4).tolist() == [[0, 0, 1]]


def test_too_many_colour_bins_are_refused():
    with pytest.raises(ValidationError, match="bins"):
        Histogram(colour=True, bins=17)
