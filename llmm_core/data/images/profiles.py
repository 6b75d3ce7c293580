"""Embedded colour profiles, by which pictures are converted to sRGB."""

import io
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from PIL import Image

Conversion: TypeAlias = Callable[[Image.Image], Image.Image]

GREY_MODES = ("1", "L", "LA", "La")
#: The many editions of sRGB differ by this much, in levels of 255.
_ROUNDING = 1
#: The length, maker and model of the edition that cameras embed. It needs no trial.
_USUAL_SRGB = (3144, b"IEC sRGB")


def conversion(profile: object, mode: str) -> Conversion | None:
    """None if the profile changes nothing or is unusable.

    It takes a CMYK image as it is, and one of any other `mode` as L or RGB.
    """
    if not isinstance(profile, bytes) or (len(profile), profile[48:56]) == _USUAL_SRGB:
        return None
    return _conversion(profile, "L" if mode in GREY_MODES else mode if mode == "CMYK" else "RGB")


@lru_cache(maxsize=16)
def _conversion(profile: bytes, mode: str) -> Conversion | None:
    from PIL import ImageCms

    try:
        transform = ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            # Threads share the transform.
            flags=ImageCms.Flags.NOCACHE,
        )
    except ImageCms.PyCMSError:  # A picture with damaged metadata is still a picture.
        return None
    if mode == "CMYK":
        return transform.apply
    trial = _trial_colours(mode)
    converted = np.asarray(transform.apply(Image.fromarray(trial)).convert(mode))
    if np.abs(converted.astype(int) - trial).max() <= _ROUNDING:
        return None
    if mode == "RGB":
        return transform.apply
    greys = converted.ravel().tolist()
    return lambda image: image.point(greys)


def _trial_colours(mode: str) -> np.ndarray:
    """One row of every grey, or of a grid of colours.

    The grid leaves out the darkest values, which magnify the rounding of a profile's numbers.
    """
    if mode == "L":
        return np.arange(256, dtype=np.uint8)[None]
    steps = np.linspace(40, 255, 6).astype(np.uint8)
    return np.stack(np.meshgrid(steps, steps, steps), -1).reshape(1, -1, 3)
