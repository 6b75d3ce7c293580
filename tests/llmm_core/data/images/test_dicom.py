import io

import imagecodecs
import numpy as np
import pytest
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.finding import find_images
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.data.images.source import UnreadableImageError

pytestmark = pytest.mark.filterwarnings("error")


def dataset(values, model="MONOCHROME2", bits=None, **elements):
    data = Dataset()
    data.SOPClassUID = uid.SecondaryCaptureImageStorage
    data.set_pixel_data(values, model, bits or 8 * values.itemsize)
    data.update(elements)
    return data


def encoded(data):
    data.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


def compressed(data, syntax, frame):
    data.file_meta.TransferSyntaxUID = syntax
    data.PixelData = encapsulate([bytes(frame)])
    data["PixelData"].VR = "OB"
    return encoded(data)


def read(data, **settings):
    contents = data if isinstance(data, bytes) else encoded(data)
    return read_image(contents, DecodingSettings(**settings)).pixels


@pytest.mark.parametrize("bits", [8, 12, 16])
@pytest.mark.parametrize("model", ["MONOCHROME1", "MONOCHROME2"])
def test_greys(planes, model, bits):
    grey = planes(1)[0]
    values = np.rint((255 - grey if model == "MONOCHROME1" else grey) / 255 * (2**bits - 1))
    assert np.array_equal(
        read(dataset(values.astype("u1" if bits == 8 else "u2"), model, bits)), grey
    )


@pytest.mark.parametrize(("slope", "kind"), [(1, "integer"), (2, "integer"), (0.5, "real")])
@pytest.mark.parametrize("dtype", ["u2", "i2"])
def test_levels_are_in_the_units_of_the_modality(planes, dtype, slope, kind):
    grey = planes(1)[0]
    units = 4 * grey.astype(int) - 1000
    values = ((units + 1024) / slope).astype(dtype)
    data = dataset(values, RescaleSlope=slope, RescaleIntercept=-1024)
    assert np.array_equal(read(data), grey)
    window = read(data, black={kind: -600}, white={kind: -345})
    assert np.array_equal(window, np.clip(units + 600, 0, 255))


def test_each_frame_has_its_own_rescaling(planes):
    greys, groups = planes(3), []
    for intercept in (0, -100, -200):
        scale, group = Dataset(), Dataset()
        scale.update({"RescaleSlope": 1, "RescaleIntercept": intercept})
        group.PixelValueTransformationSequence = [scale]
        groups.append(group)
    values = (greys + np.array([0, 100, 200])[:, None, None]).astype("u2")
    data = dataset(values, PerFrameFunctionalGroupsSequence=groups)
    assert np.array_equal(read(data), greys.max(0))
    assert np.array_equal(read(data, depth="middle"), greys[1])


def test_colours(photo):
    rgb, indexed = np.asarray(photo()), photo().quantize()
    assert np.array_equal(read(dataset(np.stack([rgb, 255 - rgb]), "RGB")), rgb)
    planar = dataset(rgb, "RGB", PlanarConfiguration=1, PixelData=np.moveaxis(rgb, 2, 0).tobytes())
    assert np.array_equal(read(planar), rgb)
    ybr = dataset(np.asarray(photo().convert("YCbCr")), "YBR_FULL")
    assert np.abs(read(ybr) - rgb.astype(int)).max() <= 3
    palette = dataset(np.asarray(indexed), "PALETTE COLOR")
    table = np.reshape(indexed.getpalette(), (256, 3)).astype("<u2") * 257
    for name, column in zip(("Red", "Green", "Blue"), table.T, strict=True):
        palette.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        palette.add_new(f"{name}PaletteColorLookupTableData", "OW", column.tobytes())
    assert np.array_equal(read(palette), indexed.convert("RGB"))


@pytest.mark.parametrize("dtype", ["u2", "i2"])
def test_lossless_compression(planes, dtype):
    values = (planes(1)[0].astype(int) * 16 - (2000 if dtype == "i2" else 0)).astype(dtype)
    bits = values.view("u2")
    for syntax, frame in (
        (uid.JPEGLosslessSV1, imagecodecs.jpeg8_encode(bits, lossless=True, bitspersample=16)),
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode(bits)),
        (uid.JPEG2000Lossless, imagecodecs.jpeg2k_encode(values, codecformat="j2k")),
    ):
        assert np.array_equal(
            read(compressed(dataset(values), syntax, frame)), read(dataset(values))
        )
    (data := dataset(values)).compress(uid.RLELossless)
    assert np.array_equal(read(data), read(dataset(values)))


def test_files_without_a_suffix_or_a_header(tmp_path, planes):
    data = dataset(grey := planes(1)[0])
    for name in ("IM0001", "1.2.840.7", "DICOMDIR"):
        (tmp_path / name).write_bytes(encoded(data))
    bare = Dataset(data)
    bare.SpecificCharacterSet = "ISO_IR 100"
    bare.save_as(tmp_path / "old.dcm", implicit_vr=True)
    files = list(find_images([tmp_path]))
    assert [file.name for file in files] == ["1.2.840.7", "IM0001", "old.dcm"]
    assert all(np.array_equal(read_image(file).pixels, grey) for file in files)


def test_reasons(planes):
    grey = planes(1)[0]
    report, larger = dataset(grey), imagecodecs.jpegls_encode(np.zeros((999, 999), "u1"))
    del report[0x00280000:]
    for contents, reason in (
        (compressed(dataset(grey), uid.MPEG4HP41, b"video."), "^a DICOM file compressed .*MPEG-4"),
        (compressed(dataset(grey), uid.JPEGLSLossless, larger), "damaged"),
        (encoded(report), "without a picture"),
        (encoded(dataset(grey))[:-99], "cut short"),
        (encoded(dataset(grey, Rows=30_000, Columns=30_000)), "250 megapixels"),
        (encoded(dataset(grey, NumberOfFrames=10**9)), "slices or frames"),
    ):
        with pytest.raises(UnreadableImageError, match=reason):
            read(contents)
