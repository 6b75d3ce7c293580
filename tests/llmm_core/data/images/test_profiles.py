import io

import numpy as np
import pytest
from PIL import Image, ImageCms

from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.profiles import conversion
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.data.images.unfiled import InMemory

# XYZ under D50 of red, green and blue.
SRGB = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])
WIDE = np.array([[0.6097, 0.2053, 0.1492], [0.3111, 0.6257, 0.0632], [0.0195, 0.0609, 0.7446]])
IGNORING = DecodingSettings(profiles=False)


def in_srgb(pixels, gamma, primaries=None):
    light = (np.asarray(pixels) / 255) ** gamma
    if primaries is not None:
        light = np.clip(light @ np.linalg.solve(SRGB, primaries).T, 0, 1)
    return 255 * np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def encode(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "wide", "Pillow"])
@pytest.mark.parametrize(("gamma", "primaries"), [(2.25, WIDE), (1, SRGB)])
def test_colours_are_converted(photo, profile, tiff, kind, gamma, primaries):
    icc = profile(gamma, primaries)
    if kind == "wide":
        source = tiff(np.asarray(photo(), "u2") * 257, iccprofile=icc)
    elif kind == "Pillow":
        source = InMemory("", Image.open(io.BytesIO(encode(photo(), "PNG", icc_profile=icc))))
    else:
        source = encode(photo(), kind, icc_profile=icc)
    stored = read_image(source, IGNORING).pixels
    assert np.abs(stored - np.asarray(photo(), int)).mean() < 6
    assert np.abs(read_image(source).pixels - in_srgb(stored, gamma, primaries)).mean() < 0.5


def test_greys_are_converted(photo, profile):
    grey = photo().convert("L")
    pixels = read_image(encode(grey, "PNG", icc_profile=profile(1.75))).pixels
    assert np.abs(pixels - in_srgb(grey, 1.75)).max() <= 1


def test_srgb_needs_no_conversion_and_others_are_prepared_once(profile):
    assert (
        conversion(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), "RGB")
        is None
    )
    assert conversion(profile(2, WIDE), "RGB") is conversion(profile(2, WIDE), "RGBA") is not None


def test_an_unusable_profile_is_passed_over(photo, profile):
    for icc in (b"nonsense", profile(2, WIDE)[:150], profile(1)):
        assert np.array_equal(read_image(encode(photo(), "PNG", icc_profile=icc)).pixels, photo())
