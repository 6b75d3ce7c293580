import numpy as np
import pytest
from pydantic import ValidationError

from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.levels import to_8_bits, with_shared_levels
from llmm_core.data.images.ranges import Range, content_range
from llmm_core.data.images.reading import DecodingSettings


def shared(sources, **settings):
    return with_shared_levels(DecodingSettings(**settings), [read_image(s) for s in sources])


def likeness(source, reading, expected):
    """The correlation with `expected`, and the number of grey levels."""
    pixels = read_image(source, reading).pixels
    return np.corrcoef(pixels.ravel(), expected.ravel())[0, 1], len(np.unique(pixels))


@pytest.mark.parametrize(
    ("dtype", "low", "step"),
    [
        *[("i1", -128, 1), ("i2", -1000, 8), ("i2", -3000, 4), ("i4", -(10**6), 5000)],
        *[("f4", -1, 1 / 128), ("f8", -30, 0.1), ("u2", 30_000, 1), ("f4", 290, 0.05)],
    ],
)
def test_signed_and_narrow_values_keep_their_range(tiff, planes, dtype, low, step):
    greys = planes(3)
    files = [tiff((low + step * grey.astype(float)).astype(dtype)) for grey in greys]
    correlation, levels = likeness(files[0], shared(files), greys[0])
    assert correlation > 0.999 and levels > 0.7 * len(np.unique(greys[0]))


@pytest.mark.parametrize(
    ("dtype", "fault", "place"),
    [
        ("u2", 65535, np.s_[5, 5]),
        ("u2", 4000, np.s_[0, 0]),
        ("u2", 9000, np.s_[::7, ::9]),
        ("u2", 30000, np.s_[:, 40]),
        ("u2", 65535, np.s_[5:9, 5:9]),
        ("i2", -1500, np.s_[5, 5]),
        ("i2", -32768, np.s_[:30]),
        ("f4", 1e6, np.s_[5, 5]),
        ("f4", -9999, np.s_[:30]),
        ("f4", -3.4e38, np.s_[:30]),
        ("f4", np.nan, np.s_[:30]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_stuck_pixels_and_fill_values_set_no_level(planes, dtype, fault, place):
    sound = (100 + planes(3) // 2).astype(dtype)
    faulty = sound.copy()
    faulty[0][place] = fault
    assert shared(faulty) == shared(sound)


def test_one_image_is_stretched_only_if_it_would_be_blank(planes):
    grey = planes(1)[0].astype("u2")
    assert likeness(30_000 + grey, DecodingSettings(), grey)[0] > 0.999
    assert np.array_equal(read_image((100 + grey // 16) * 257).pixels, 100 + grey // 16)


def test_small_bright_objects_do_set_the_level():
    values = np.random.default_rng(0).integers(90, 110, (700, 700), "u2")
    values[373:375, 20:22] = [[2900, 3000], [2800, 2700]]
    assert content_range(values) == (90, 3000)


@pytest.mark.parametrize("dtype", ["u2", "i2", "i4", "f4"])
@pytest.mark.parametrize("side", [20, 600])
def test_scaling_is_linear_between_the_levels(dtype, side):
    values = np.random.default_rng(0).integers(-500, 3000, (side, side)).astype(dtype)
    expected = np.interp(values, (-100, 2000), (0, 255))
    assert np.abs(to_8_bits(values, Range(-100, 2000)) - expected).max() <= 0.5 + 1e-9


def test_each_channel_of_a_stack_has_levels_of_its_own(tiff, planes):
    greys = planes(2)
    bright, dark = (
        tiff((greys * np.array(gains)[:, None, None]).astype("u2"), imagej=True)
        for gains in ([200, 2], [200, 1])
    )
    reading = shared([bright, dark], channels=[2])
    assert reading.white.stack == (51000, 510)
    assert np.array_equal(read_image(bright, reading).pixels, greys[1])
    assert np.abs(read_image(dark, reading).pixels - greys[1] / 2).max() <= 0.51
    assert shared([bright, dark], white={"integer": 999}).white.stack == ()


def test_levels_that_were_set_stay(planes):
    values = planes(2).astype("i2") - 100
    reading = shared(values, white={"integer": 0})
    assert (reading.black.integer, reading.white.integer) == (-100, 0)
    assert with_shared_levels(reading, [read_image(values[0] * 9)]) == reading
    with pytest.raises(ValidationError, match="must be above"):
        DecodingSettings(black={"real": 2}, white={"real": 1})
