"""A plug-in for pydicom that decodes with imagecodecs. Its own for lossless JPEG is GPL code."""

from typing import Any

import numpy as np
from pydicom import uid

_JPEG = (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
_JPEG_LS = (uid.JPEGLSLossless, uid.JPEGLSNearLossless)
_HIGH_THROUGHPUT = (uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K)
_JPEG_2000 = (uid.JPEG2000Lossless, uid.JPEG2000, *_HIGH_THROUGHPUT)

#: pydicom asks a plug-in for this name, and for `is_available`.
DECODER_DEPENDENCIES = dict.fromkeys((*_JPEG, *_JPEG_LS, *_JPEG_2000), ("imagecodecs",))


def is_available(syntax: str) -> bool:
    return syntax in DECODER_DEPENDENCIES


def decode_frame(encoded: bytes, runner: Any) -> bytes:
    import imagecodecs

    # A frame that claims to be larger than the header says does not fit, and is refused.
    room: Any = bytearray(runner.rows * runner.columns * runner.samples_per_pixel * 4)
    if runner.transfer_syntax in _JPEG:
        # Colours stay as they are stored, since the DICOM header says what they are.
        space = "RGB" if runner.samples_per_pixel == 3 else None
        values = imagecodecs.jpeg8_decode(encoded, colorspace=space, outcolorspace=space, out=room)
    elif runner.transfer_syntax in _JPEG_LS:
        values = imagecodecs.jpegls_decode(encoded, out=room)
    else:
        values = imagecodecs.jpeg2k_decode(encoded, out=room)
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):
            runner.set_option("photometric_interpretation", "RGB")
    runner.set_option("planar_configuration", 0)
    runner.set_option("bits_allocated", 8 * values.itemsize)
    return np.ascontiguousarray(values).tobytes()
