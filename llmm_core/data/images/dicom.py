"""DICOM, through pydicom. Values are in the modality's units, such as Hounsfield's."""

import io
from functools import cache
from typing import Any

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import apply_color_lut, apply_modality_lut, as_pixel_options, get_decoder
from pydicom.pixels.decoders.base import Decoder

from llmm_core.data.images import dicom_codecs
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.data.images.stacks import Raster, SizeCheck, projected, refuse_large_stack

_PIXEL_ELEMENTS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")


def read(contents: bytes, reading: DecodingSettings, check: SizeCheck) -> Raster:
    data = pydicom.dcmread(io.BytesIO(contents), force=True)
    if not any(name in data for name in _PIXEL_ELEMENTS):
        if "BitsAllocated" in data:
            raise ValueError("the DICOM file ends before its pixels")
        raise UnreadableImageError("a DICOM file without a picture, such as a report or an index")
    frames = int(data.get("NumberOfFrames") or 1)
    check((data.Columns, data.Rows), 1)
    refuse_large_stack(data.Columns * data.Rows, data.SamplesPerPixel, frames)
    decoder, options = _decoder(_transfer_syntax(data)), as_pixel_options(data)
    model = data.PhotometricInterpretation
    colour, inverted = not model.startswith("MONOCHROME"), model == "MONOCHROME1"
    scales = [] if colour else _scales(data, frames)
    dtype = _rescaled_type(scales)

    def frame(at: int) -> np.ndarray:
        # pydicom turns YBR into RGB.
        values, _ = decoder.as_array(data, index=at, **options)
        if model == "PALETTE COLOR":
            return apply_color_lut(values, data)[..., :3]
        if dtype:
            values = apply_modality_lut(values, scales[at]).astype(dtype)
        elif data.BitsAllocated == 1:
            values = values.astype(np.bool_)
        return np.atleast_3d(values)

    values, layout = projected(frame, frames, reading, colour=colour, inverted=inverted)
    return Raster(values, layout, inverted=inverted, profile=data.get("ICCProfile"))


def _transfer_syntax(data: pydicom.Dataset) -> uid.UID:
    """An old file has no header that names it."""
    if not data.file_meta.get("TransferSyntaxUID"):
        implicit, little_endian = data.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little_endian else uid.ExplicitVRBigEndian
        data.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return data.file_meta.TransferSyntaxUID


@cache
def _decoder(syntax: uid.UID) -> Decoder:
    if syntax in dicom_codecs.DECODER_DEPENDENCIES:
        # One of our own, so that pydicom stays as it is for the rest of the process.
        decoder = Decoder(syntax)
        decoder.add_plugin("imagecodecs", (dicom_codecs.__name__, "decode_frame"))
        return decoder
    try:
        return get_decoder(syntax)
    except NotImplementedError:
        raise UnreadableImageError(
            f"a DICOM file compressed by a method that cannot be read ({syntax.name})"
        ) from None


def _scales(data: pydicom.Dataset, frames: int) -> list[Any]:
    """For each frame, what holds its rescaling. An enhanced file keeps that in groups."""

    def within(groups: Any, otherwise: Any) -> Any:
        return (groups.get("PixelValueTransformationSequence") or [otherwise])[0]

    shared = within((data.get("SharedFunctionalGroupsSequence") or [{}])[0], data)
    each = data.get("PerFrameFunctionalGroupsSequence") or [{}] * frames
    return [within(groups, shared) for groups in each]


def _rescaled_type(scales: list[Any]) -> type | None:
    """None where the values stay as they are. Whole numbers stay whole."""
    if any(scale.get("ModalityLUTSequence") for scale in scales):
        return np.int32
    lines = {(scale.get("RescaleSlope"), scale.get("RescaleIntercept")) for scale in scales}
    lines = {line for line in lines if None not in line} - {(1, 0)}
    if not lines:
        return None
    return np.int64 if all(float(n).is_integer() for line in lines for n in line) else np.float32
