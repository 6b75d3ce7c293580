import io
import logging
import struct
import tracemalloc

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.data.images.stacks import Layout

STORAGE = [
    {},
    {"compression": "lerc"},
    {"byteorder": ">"},
    {"compression": "lzw", "predictor": True},
    {"compression": "zlib", "tile": (32, 32), "bigtiff": True},
    {"compression": "zstd", "rowsperstrip": 5},
]
DEPTHS = [("u1", 255), ("u2", 4095), ("u2", 65535), ("u4", 2**32 - 1), ("f4", 1), ("f8", 1)]


def stored(pixels, dtype, top):
    values = np.asarray(pixels) / 255 * top
    return (np.rint(values) if dtype[0] == "u" else values).astype(dtype)


def read(contents, **settings):
    return read_image(contents, DecodingSettings(**settings)).pixels


@pytest.mark.parametrize("options", STORAGE)
@pytest.mark.parametrize(("dtype", "top"), DEPTHS)
@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("extras", [0, 1, 2])
def test_colour_however_it_is_stored(tiff, photo, planes, extras, planar, dtype, top, options):
    bands = planes(2)[:extras]
    values = stored(np.dstack([photo(), *bands]), dtype, top)
    contents = tiff(
        np.moveaxis(values, 2, 0) if planar else values,
        photometric="rgb",
        planarconfig="separate" if planar else "contig",
        extrasamples=["unspecified"] * extras,
        **options,
    )
    assert np.array_equal(read(contents), photo())
    if extras:
        assert read_image(contents).layout == Layout.EXTRA_BANDS
        assert np.array_equal(read(contents, channels=[4, 1, 2])[..., 0], bands[0])


@pytest.mark.parametrize(("dtype", "top"), DEPTHS)
def test_white_is_zero(tiff, planes, dtype, top):
    greys = planes(12)
    contents = tiff(stored(255 - greys[0], dtype, top), photometric="miniswhite")
    assert np.array_equal(read(contents), greys[0])
    contents = tiff(stored(255 - greys, dtype, top), photometric="miniswhite")
    assert np.array_equal(read(contents), greys.max(0))


@pytest.mark.parametrize(("dtype", "top"), DEPTHS)
@pytest.mark.parametrize("kind", ["assocalpha", "unassalpha"])
@pytest.mark.parametrize("planar", ["separate", "contig"])
def test_true_alpha_lies_on_white(tiff, photo, planar, kind, dtype, top):
    alpha = np.tile([0, 0.4, 1], (64, 32))[..., None]
    colour = np.asarray(photo()) * (alpha if kind == "assocalpha" else 1)
    values = stored(np.dstack([colour, 255 * alpha]), dtype, top)
    values = np.moveaxis(values, 2, 0) if planar == "separate" else values
    contents = tiff(values, photometric="rgb", planarconfig=planar, extrasamples=[kind])
    assert np.abs(read(contents) - (photo() * alpha + 255 * (1 - alpha))).max() <= 2


@pytest.mark.parametrize(("dtype", "top"), DEPTHS)
def test_a_fourth_band_that_is_nowhere_opaque_is_no_alpha(tiff, planes, dtype, top):
    bands = stored(planes(4), dtype, 0.9 * top)
    options = {"photometric": "rgb", "extrasamples": ["unassalpha"]}
    assert read_image(tiff(np.dstack(bands), **options)).layout == Layout.EXTRA_BANDS
    assert read_image(tiff(bands, planarconfig="separate", **options)).layout == Layout.CHANNELS


@pytest.mark.parametrize("orientation", range(1, 9))
def test_turns(tiff, planes, orientation):
    image = Image.fromarray(planes(1)[0])
    contents = tiff(stored(image, "u2", 65535), extratags=[(274, "H", 1, orientation)])
    image.getexif()[274] = orientation
    assert np.array_equal(read(contents), ImageOps.exif_transpose(image))


def test_pages_that_are_left_out_are_noted(planes):
    assert read_image(by_pillow(planes(2) > 99)).layout == Layout.FIRST_ONLY
    assert read_image(by_pillow([planes(1)[0], planes(1)[0][:50]])).layout == Layout.FIRST_ONLY


def page_by_page(channels):
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        for channel in channels:
            writer.write(channel)
    return file.getvalue()


def by_pillow(channels):
    first, *others = map(Image.fromarray, channels)
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=others)
    return file.getvalue()


@pytest.mark.parametrize(("dtype", "top"), DEPTHS[:2])
@pytest.mark.parametrize("count", [2, 3, 4, 7])
def test_every_channel_counts_however_a_stack_is_written(tiff, planes, count, dtype, top):
    greys = planes(count)
    channels, grey = stored(greys, dtype, top), {"photometric": "minisblack"}
    files = [
        tiff(channels, imagej=True, metadata={"axes": "CYX"}),
        tiff(channels, imagej=True, metadata={"axes": "CYX"}, truncate=True),
        tiff(channels, ome=True, metadata={"axes": "CYX"}, compression="zlib", **grey),
        tiff(channels, **grey),
        tiff(channels, planarconfig="separate", **grey),
        tiff(np.dstack(channels), planarconfig="contig", compression="lzw", **grey),
        page_by_page(channels),
        by_pillow(channels),
    ]
    if count == 7:
        files.append(tiff(np.dstack(channels)))
    blend = read(files[0])
    for contents in files:
        assert np.array_equal(read(contents), blend)
        assert np.array_equal(read(contents, channels=[count]), greys[-1])
    brightness = np.asarray(Image.fromarray(blend).convert("L"))
    shares = np.linalg.lstsq(greys.reshape(count, -1).T, brightness.ravel())[0]
    assert shares == pytest.approx([1 / count] * count, rel=0.2)


@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}])
@pytest.mark.parametrize("axes", ["ZCYX", "CZYX", "TCYX"])
@pytest.mark.parametrize("depth", ["auto", "max", "mean", "min", "middle", "first"])
def test_projections(tiff, planes, depth, axes, options):
    slices = planes(15).reshape(5, 3, 64, 96)
    values = slices.swapaxes(0, 1) if axes[0] == "C" else slices
    contents = tiff(values, ome=True, photometric="minisblack", metadata={"axes": axes}, **options)
    expected = {
        "mean": np.rint(slices.mean(0)),
        "min": slices.min(0),
        "middle": slices[2],
        "first": slices[0],
    }.get(depth, slices.max(0))
    assert np.array_equal(read(contents, depth=depth, channels=[1, 2, 3]), np.dstack(expected))


def test_the_settings_say_what_unnamed_pages_are(planes):
    few, many = planes(3), planes(9)
    assert read_image(by_pillow(few)).layout == Layout.UNNAMED_PAGES | Layout.CHANNELS
    assert np.array_equal(read(by_pillow(few), depth="min"), few.min(0))
    assert np.array_equal(read(by_pillow(many)), many.max(0))
    assert np.array_equal(read(by_pillow(many), channels=[9]), many[8])


def test_channels_of_ordinary_pictures(photo):
    photo().save(file := io.BytesIO(), "PNG")
    for source in (file.getvalue(), photo(), np.asarray(photo())):
        assert np.array_equal(read(source, channels=[2]), photo().getchannel("G"))
        with pytest.raises(UnreadableImageError, match="no channel 4"):
            read(source, channels=[4])


@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}])
def test_a_deep_stack_needs_the_memory_of_a_few_slices(tiff, options):
    values = np.zeros((200, 400, 400), "u2")
    contents = tiff(values, metadata={"axes": "ZYX"}, **options)
    read(contents)
    tracemalloc.start()
    read(contents)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 10


def with_tags(contents, **values):
    with tifffile.TiffFile(file := io.BytesIO(contents)) as opened:
        for name, value in values.items():
            opened.pages.first.tags[name].overwrite(value)
    return file.getvalue()


def test_limits_hold_before_anything_is_decoded(tiff):
    bands = tiff(np.zeros((9, 9, 9), "u2"), planarconfig="contig", metadata=None)
    for contents, reason in (
        (with_tags(bands, ImageWidth=20_000, ImageLength=20_000), "250 megapixels"),
        (with_tags(bands, ImageWidth=15_000, ImageLength=15_000), "values in a slice"),
        (tiff(np.zeros((513, 9, 9), "u1"), metadata={"axes": "CYX"}), "513 channels"),
        (tiff(np.zeros((10_001, 9, 9), "u1")), "limit of 10,000"),
        (with_tags(bands, Compression=34661), "compressed by a method .*JBIG"),
        (tiff(np.zeros((9, 9), "c8")), "complex"),
    ):
        with pytest.raises(UnreadableImageError, match=reason):
            read(contents)


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_a_stack_that_is_cut_short_is_refused_in_silence(tiff, planes, caplog, share):
    channels = planes(4).astype("u2")
    for contents in (
        tiff(channels, imagej=True),
        tiff(channels, ome=True, photometric="minisblack", compression="zlib"),
        by_pillow(channels),
    ):
        with pytest.raises(UnreadableImageError, match="cut short"):
            read(contents[: int(share * len(contents))])
    assert not caplog.records and not logging.getLogger("tifffile").filters


@pytest.mark.filterwarnings("ignore")
@given(st.integers(0, 2**32))
def test_damage_gives_a_picture_or_one_line(tiff, planes, seed):
    contents = np.frombuffer(tiff(planes(2).astype("u2"), imagej=True), np.uint8).copy()
    random = np.random.default_rng(seed)
    contents[random.integers(4, 300, 3)] = random.integers(0, 256, 3)
    try:
        assert read(contents.tobytes()).dtype == np.uint8
    except UnreadableImageError as error:
        assert len(str(error).splitlines()) == 1


def test_the_preview_of_a_raw_file_or_a_slide_is_not_taken_for_the_picture(tiff, photo):
    preview = np.asarray(photo())
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(preview, subfiletype=1, subifds=1, metadata=None)
        writer.write(np.zeros((99, 99), "u2"), photometric="cfa", metadata=None)
    for contents, name in (
        (file.getvalue(), "camera raw"),
        (tiff(preview, extratags=[(50706, "B", 4, struct.pack("4B", 1, 4, 0, 0))]), "camera raw"),
        (tiff(preview, description="Aperio Image", tile=(32, 32), metadata=None), "whole-slide"),
    ):
        with pytest.raises(UnreadableImageError, match=f"^{name}"):
            read(contents)
