import io
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.levels import full_scale
from llmm_core.data.images.reading import DecodingSettings, WhiteLevels
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.data.images.unfiled import as_source
from llmm_core.features.picture import ImageSettings

UNDO = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}


def encode(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def turned(image, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encode(image.transpose(UNDO[orientation]), kind, exif=exif.tobytes(), quality=95)


def distance(pixels, image):
    assert pixels.shape == np.shape(image) and pixels.dtype == np.uint8
    return np.abs(pixels.astype(int) - np.asarray(image)).mean()


def png_chunk(body):
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


@pytest.mark.parametrize("orientation", UNDO)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_every_turn_comes_out_upright(photo, mode, kind, orientation):
    image = photo().convert(mode)
    exif = Image.Exif()
    exif[0x0112] = orientation
    contents = encode(image.transpose(UNDO[orientation]), kind, exif=exif.tobytes())
    expected = image.convert("RGB") if kind == "WEBP" else image
    asked = []
    decoded = read_image(contents, at_least=lambda *size: asked.append(size) or size)
    assert asked == [(96, 64)] == [(decoded.width, decoded.height)]
    assert distance(decoded.pixels, expected) < 6
    assert distance(read_image(Image.open(io.BytesIO(contents))).pixels, expected) < 6


def test_a_turn_stored_behind_the_pixels_of_a_png(photo):
    exif = Image.Exif()
    exif[0x0112] = 6
    plain = encode(photo().transpose(UNDO[6]), "PNG")
    contents = plain[:-12] + png_chunk(b"eXIf" + exif.tobytes()[6:]) + plain[-12:]
    assert distance(read_image(contents).pixels, photo()) == 0


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *[(kind, "RGB") for kind in ("BMP", "PPM", "AVIF", "JPEG2000", "TGA")],
        *[("JPEG", "CMYK"), ("PNG", "P"), ("GIF", "P"), ("PNG", "RGBA"), ("TIFF", "CMYK")],
    ],
)
def test_formats_and_modes(photo, kind, mode):
    image = photo().quantize() if mode == "P" else photo().convert(mode)
    assert distance(read_image(encode(image, kind)).pixels, image.convert("RGB")) < 6


def test_heic(photo):
    file = io.BytesIO()
    pillow_heif.from_pillow(photo()).save(file, quality=90)
    assert distance(read_image(file.getvalue()).pixels, photo()) < 6


def test_of_colour_pages_the_first_counts(photo):
    contents = encode(photo(), "TIFF", save_all=True, append_images=[ImageOps.invert(photo())])
    assert distance(read_image(contents).pixels, photo()) == 0


@pytest.mark.parametrize("channels", [2, 4])
def test_transparency_lies_on_white(channels):
    values = np.zeros((9, 9, channels), np.uint8)
    values[..., -1] = [0, 51, 255] * 3
    wide = values.astype(np.uint16) * 257
    for source in (values, encode(Image.fromarray(values), "PNG"), wide):
        assert read_image(source).pixels.reshape(9, 9, -1)[0, :3, 0].tolist() == [255, 204, 0]


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize(
    ("suffix", "top", "dtype"),
    [
        *[(suffix, top, "u2") for suffix in (".png", ".tif") for top in (1023, 4095, 65535)],
        *[(".tif", 1.0, "f4"), (".tif", 255.0, "f4"), (".tif", 1.0, "f8")],
    ],
)
def test_one_picture_at_any_depth(photo, mode, suffix, top, dtype):
    image = photo().convert(mode)
    values = np.asarray(image) / 255 * top
    values = (np.rint(values) if dtype == "u2" else values).astype(dtype)
    stored = values[..., ::-1] if mode == "RGB" else values
    uncompressed = [cv2.IMWRITE_TIFF_COMPRESSION, 1] if suffix == ".tif" else []
    contents = cv2.imencode(suffix, stored, uncompressed)[1].tobytes()
    for source in (contents, values):
        decoded = read_image(source)
        assert distance(decoded.pixels, image) == 0
        assert set(decoded.ranges) == {(values.min(), values.max())}


def test_a_shared_white_keeps_a_dark_image_dark():
    white = DecodingSettings(white=WhiteLevels(integer=65535, real=10.0))
    assert read_image(np.full((8, 8), 2570, np.uint16), white).pixels.max() == 10
    assert read_image(np.full((8, 8), 2.0), white).pixels.max() == 51
    assert read_image(np.full((8, 8), 99.0), white).pixels.max() == 255
    assert read_image(np.full((8, 8), 7, np.uint8), white).pixels.max() == 7


@pytest.mark.parametrize(
    ("peak", "level"),
    [(0, 255), (256, 1023), (4095, 4095), (30000, 65535), (0.0, 1), (0.6, 1), (1.02, 1.02)],
)
def test_full_scale(peak, level):
    assert full_scale(peak) == level


@pytest.mark.filterwarnings("error")
def test_values_that_are_not_finite():
    values = np.tile([np.nan, -np.inf, np.inf, 0, 0.2, 1, 1, 0], (8, 1))
    assert read_image(values).pixels[0].tolist() == [0, 0, 255, 0, 51, 255, 255, 0]


@pytest.mark.parametrize("kind", ["JPEG", "WEBP"])
def test_large_images_are_reduced_but_never_below_the_need(photo, kind):
    contents = turned(photo(size=(803, 401)), kind, 6)
    decoded = read_image(contents, at_least=lambda width, height: (180, 40))
    assert (decoded.width, decoded.height) == (803, 401)
    assert 180 <= decoded.pixels.shape[1] <= 402
    assert distance(decoded.pixels, photo(size=decoded.pixels.shape[1::-1])) < 5


def test_the_caller_can_refuse_before_decoding(photo):
    def refuse(width, height):
        raise UnreadableImageError("refused")

    with pytest.raises(UnreadableImageError, match=r"^refused$"):
        read_image(encode(photo(), "PNG")[:200], at_least=refuse)


def declaring(side):
    header = png_chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT" + zlib.compress(bytes(99))[:-6])


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (b"", "empty"),
        (b"<html>404</html>", "known format"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 50 50\n", "known format"),
        (declaring(7), "too small: 7×7"),
        (declaring(16_000), "250 megapixels"),
        (declaring(50_000), "250 megapixels"),
        (np.zeros((3, 32, 32)), "not an image"),
        (np.zeros(64), "not an image"),
        ("nowhere.jpg", "no such file"),
        (".", "not a file"),
        (None, "not a file, array or image"),
    ],
    ids=range(11),
)
@pytest.mark.filterwarnings("error")
def test_reasons(source, reason):
    with pytest.raises(UnreadableImageError, match=reason):
        read_image(source)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM"])
def test_half_a_file_is_refused(photo, kind):
    contents = encode(photo(), kind)
    with pytest.raises(UnreadableImageError):
        read_image(contents[: len(contents) // 2])


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["JPEG", "PNG", "TIFF", "WEBP", "BMP"]), st.integers(0, 2**32))
def test_damage_gives_a_picture_or_one_line(photo, kind, seed):
    contents = np.frombuffer(encode(photo(), kind), np.uint8).copy()
    random = np.random.default_rng(seed)
    contents[random.integers(0, 200, 3)] = random.integers(0, 256, 3)
    try:
        assert read_image(contents.tobytes()).pixels.dtype == np.uint8
    except UnreadableImageError as error:
        assert len(str(error).splitlines()) == 1


def test_reading_is_silent_and_loads_little(tmp_path, photo):
    photo().save(tmp_path / "a.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0\x09\0broken")
    (tmp_path / "b.png").write_bytes(declaring(16_000))
    script = """
import contextlib, sys
import llmm_core.data.audit.check, llmm_core.data.opening, llmm_core.data.splits
import llmm_core.measures.summary
from llmm_core.data.images.decoding import read_image
assert read_image("a.jpg").width == 96
with contextlib.suppress(ValueError):
    read_image("b.png")
late = {"pi_heif", "tifffile", "pydicom", "imagecodecs", "PIL.ImageCms", "sklearn", "scipy", "cv2"}
assert not late & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_every_kind_of_png_agrees_with_opencv(public_data):
    small = 0
    for file in (public_data / "image-files/pngsuite").rglob("*.png"):
        values = cv2.imread(str(file), cv2.IMREAD_UNCHANGED)
        if min(values.shape[:2]) < 8:
            small += 1
            with pytest.raises(UnreadableImageError, match="too small"):
                read_image(file)
            continue
        values = np.atleast_3d(values / np.iinfo(values.dtype).max)
        if values.shape[2] == 4:
            values = values[..., :3] * values[..., 3:] + 1 - values[..., 3:]
        error = np.atleast_3d(read_image(file).pixels) - values[..., ::-1] * 255
        assert np.abs(error).max() <= 1.5, file.name
    assert small == 14


@pytest.mark.parametrize("dtype", ["i2", "i4", "f4"])
def test_a_wholly_negative_image_is_refused_where_black_is_0(dtype):
    values = np.arange(100, dtype=dtype).reshape(10, 10)
    from_0 = DecodingSettings(black={"integer": 0, "real": 0})
    with pytest.raises(UnreadableImageError, match=r"no value above|must be above"):
        read_image(values - 99, from_0)
    assert read_image(values - 50, from_0).pixels.any()
    assert not read_image(0 * values, from_0).pixels.any()


@pytest.mark.parametrize("shape", [(90, 120, 3), (403, 521, 3), (700, 450), (450, 700, 4)])
@pytest.mark.parametrize("changes", [{"scaling": "square"}, {"channels": (2,)}, {"detail": 60}])
def test_an_array_or_pillow_image_shrinks_to_the_same_pixels_as_its_file(shape, changes):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    settings, image = ImageSettings(size=42, **changes), Image.fromarray(pixels)
    expected = settings.open(encode(image, "PNG")).pixels
    for source in (pixels, pixels[::-1].copy()[::-1], as_source(image)):
        assert np.array_equal(settings.open(source).pixels, expected)
