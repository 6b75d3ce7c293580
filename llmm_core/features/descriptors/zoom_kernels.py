"""Resizing and smoothing inside a kernel, so that all sizes of a picture take one call.

A plane is (height, `padded(width)`) float32, and its width is passed beside it. Each step combines
whole rows, which vectorises, and then transposes. Doing it twice has treated both directions.
"""

import numpy as np

from llmm_core.compiled import step
from llmm_core.compiled.products import padded, transpose


@step
def plane_of(pixels: np.ndarray, channel: int) -> np.ndarray:
    """One channel of (height, width, 1 or 3) bytes."""
    height, width, channels = pixels.shape
    plane = np.zeros((height, padded(width)), np.float32)
    for y in range(height):
        source, target = pixels[y].ravel()[channel:], plane[y]
        # A constant stride lets each loop vectorise.
        if channels == 1:
            for x in range(width):
                target[x] = source[x]
        else:
            for x in range(width):
                target[x] = source[np.uintp(3 * x)]
    return plane


@step
def _turned(plane: np.ndarray, width: int) -> np.ndarray:
    out = np.empty((width, padded(len(plane))), np.float32)
    transpose(plane, out)
    return out


@step
def _stretched(plane: np.ndarray, height: int, whole: bool) -> np.ndarray:
    out, last = np.empty((height, plane.shape[1]), np.float32), len(plane) - 1
    for y in range(height):
        at = min(max((y + 0.5) * len(plane) / height - 0.5, 0), last)
        above, below, target = plane[int(at)], plane[min(int(at) + 1, last)], out[y]
        share = np.float32(at - int(at))
        for x in range(len(target)):
            value = above[x] + share * (below[x] - above[x])
            target[x] = np.floor(value + np.float32(0.5)) if whole else value
    return out


@step
def resized(plane: np.ndarray, width: int, columns: int, rows: int, whole: bool) -> np.ndarray:
    """Interpolated linearly to `columns` by `rows`, and rounded to `whole` values if asked."""
    turned = _turned(_stretched(plane, rows, False), width)
    return _turned(_stretched(turned, columns, whole), rows)


@step
def reduced(plane: np.ndarray, width: int, columns: int, rows: int) -> tuple[np.ndarray, int]:
    """Shrunk in steps of √2, until `resized` can reach `columns` by `rows` without aliasing."""
    while width > 1.5 * columns and len(plane) > 1.5 * rows:
        narrower, lower = max(1, round(width / np.sqrt(2))), max(1, round(len(plane) / np.sqrt(2)))
        plane, width = resized(plane, width, narrower, lower, True), narrower
    return plane, width


@step
def _smoothed_down(plane: np.ndarray, side: np.float32, border: int) -> np.ndarray:
    out, last = np.empty((len(plane) + 2 * border, plane.shape[1]), np.float32), len(plane) - 1
    for y in range(-border, len(plane) + border):
        up, down = (y - 1, y + 1) if border else (abs(y - 1), last - abs(last - y - 1))
        above, below = plane[min(max(up, 0), last)], plane[min(max(down, 0), last)]
        here, target = plane[min(max(y, 0), last)], out[y + border]
        for x in range(len(target)):
            target[x] = here[x] + side * ((above[x] - here[x]) + (below[x] - here[x]))
    return out


@step
def smoothed(plane: np.ndarray, width: int, side: np.float32, border: int) -> np.ndarray:
    """Filtered with (side, 1 − 2·side, side). A `border` repeats the edge, and 0 mirrors it."""
    turned = _turned(_smoothed_down(plane, side, border), width)
    return _turned(_smoothed_down(turned, side, border), len(plane) + 2 * border)
