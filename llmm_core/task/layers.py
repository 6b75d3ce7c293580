"""What a prediction shows on its picture. Places are shares of the picture's width and height."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

#: Orange and blue, which all kinds of colour vision tell apart.
FOR, AGAINST = (230, 97, 1), (5, 113, 176)
_TRUTH = (255, 255, 255)
STRONGEST_OPACITY = 0.75


class Heat(NamedTuple):
    """Evidence for something where it is above 0, and against it below."""

    #: (rows, columns), stretched over the whole picture.
    values: np.ndarray
    #: The value that gets the strongest colour. With none, nearly the largest.
    scale: float | None = None


class Outline(NamedTuple):
    """A box from the top left."""

    x: float
    y: float
    width: float
    height: float
    #: Whether it is a label that was given, and not something that was found.
    given: bool = False

    @classmethod
    def of(cls, box: ArrayLike, size: ArrayLike, given: bool = False) -> "Outline":
        """From x, y, width and height in pixels of a picture of this (width, height)."""
        x, y, width, height = np.divide(box, np.tile(size, 2)).tolist()
        return cls(x, y, width, height, given)


class Ink(NamedTuple):
    name: str
    rgb: tuple[int, int, int]


class Tint(NamedTuple):
    """Regions in colours that stand for something."""

    #: (rows, columns, RGBA) bytes, stretched over the whole picture.
    colours: np.ndarray
    #: What each colour that occurs stands for.
    key: tuple[tuple[str, Ink], ...] = ()


Layer: TypeAlias = Heat | Outline | Tint


def heat_colours(heat: np.ndarray, scale: float | None = None) -> np.ndarray:
    """(height, width, RGBA) bytes. Evidence of ±`scale` and more gets the strongest colour."""
    scale = scale or heat_scale(heat)
    colours = np.empty((*heat.shape, 4), np.uint8)
    colours[..., :3] = np.array([AGAINST, FOR], np.uint8)[(heat > 0).astype(np.intp)]
    colours[..., 3] = 255 * STRONGEST_OPACITY * np.minimum(np.abs(heat) / scale, 1)
    return colours


def heat_scale(heat: np.ndarray) -> float:
    """Nearly the largest magnitude, so that a single hot spot does not fade the rest."""
    magnitudes = np.abs(heat[::2, ::2])
    covered = magnitudes[magnitudes > 1e-9 * magnitudes.max()]
    if not len(covered):
        return 1.0
    # A small sign in a large picture must still stand out from faint evidence around it.
    return float(max(np.quantile(covered, 0.98), covered.max() / 4))


def painted(pixels: np.ndarray, layers: Sequence[Layer]) -> np.ndarray:
    """(height, width, RGB) bytes: grey or RGB `pixels`, in grey, under the `layers`."""
    import cv2

    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    picture, size = np.dstack([grey] * 3), grey.shape[::-1]
    for layer in layers:
        if isinstance(layer, Outline):
            box = np.rint(np.multiply(layer[:4], (*size, *size))).astype(int).tolist()
            cv2.rectangle(picture, box, _TRUTH if layer.given else FOR, 1 if layer.given else 2)
            continue
        if isinstance(layer, Heat):
            colours = heat_colours(cv2.resize(layer.values, size), layer.scale)
        else:
            colours = cv2.resize(layer.colours, size)
        opacity = colours[..., 3] / np.float32(255)
        picture = cv2.blendLinear(picture, colours[..., :3], 1 - opacity, opacity)
    return picture
