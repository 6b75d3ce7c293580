"""The compiled loops of the colour moments."""

import numpy as np

from llmm_core.compiled import exact_kernel, step
from llmm_core.features.descriptors.cell_kernels import cell_sample, lay_out
from llmm_core.features.descriptors.zoom_kernels import plane_of, reduced, resized, smoothed

#: Colours and spreads vary less than brightness; these give them a like share of the PCA.
_COLOUR_GAIN, _SPREAD_GAIN = np.float32(3), np.float32(12)
_RED, _GREEN, _BLUE, _TO_CR, _TO_CB = np.array([0.299, 0.587, 0.114, 0.713, 0.564], np.float32)
_ZERO, _QUARTER, _HALF, _MIDDLE, _FULL = np.array([0, 0.25, 0.5, 128, 255], np.float32)


@step
def _to_centred_ycrcb(red: np.ndarray, green: np.ndarray, blue: np.ndarray) -> None:
    """In place, in whole values about 0."""
    for y in range(len(red)):
        r, g, b = red[y], green[y], blue[y]
        for x in range(len(r)):
            luma = np.rint(_RED * r[x] + _GREEN * g[x] + _BLUE * b[x])
            g[x], b[x] = np.rint(_TO_CR * (r[x] - luma)), np.rint(_TO_CB * (b[x] - luma))
            r[x] = luma - _MIDDLE


@step
def _pooled(fine: np.ndarray, columns: int, rows: int) -> np.ndarray:
    return smoothed(resized(fine, 2 * columns, columns, rows, False), columns, _QUARTER, 0)


@step
def _add_moments(fine: np.ndarray, channel: int, planes: np.ndarray) -> None:
    """Fill in a channel's mean, and the root of its standard deviation."""
    _, rows, columns = planes.shape
    means, squares = _pooled(fine, columns, rows), _pooled(fine * fine, columns, rows)
    gain = _COLOUR_GAIN if channel else np.float32(1)
    for y in range(rows):
        mean, square, first, second = (
            means[y],
            squares[y],
            planes[channel, y],
            planes[3 + channel, y],
        )
        for x in range(columns):
            first[x] = np.int32(min(max(gain * mean[x] + _MIDDLE + _HALF, _ZERO), _FULL))
            variance = max(square[x] - mean[x] * mean[x], _ZERO)
            second[x] = np.int32(_SPREAD_GAIN * np.sqrt(np.sqrt(variance)) + _HALF)


@exact_kernel
def colour_moments(pixels: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    """Fill (patches, 96) `values` from (height, width, 1 or 3) `pixels`."""
    height, width, channels = pixels.shape
    grids, centres = lay_out(places, width, height)
    red = green = blue = plane_of(pixels, 0)
    if channels == 3:
        green, blue = plane_of(pixels, 1), plane_of(pixels, 2)
    for level in range(len(grids)):
        columns, rows = grids[level]
        green, _ = reduced(green, width, 2 * columns, 2 * rows)
        blue, _ = reduced(blue, width, 2 * columns, 2 * rows)
        red, width = reduced(red, width, 2 * columns, 2 * rows)
        fine = (
            resized(red, width, 2 * columns, 2 * rows, True),
            resized(green, width, 2 * columns, 2 * rows, True),
            resized(blue, width, 2 * columns, 2 * rows, True),
        )
        _to_centred_ycrcb(*fine)
        planes = np.empty((6, rows, columns), np.uint8)
        for channel in range(3):
            _add_moments(fine[channel], channel, planes)
        for patch in range(len(places)):
            for cell in range(16 if centres[patch, 0] == level else 0):
                x = cell_sample(centres[patch, 1], cell % 4, columns)
                y = cell_sample(centres[patch, 2], cell // 4, rows)
                for plane in range(6):
                    values[patch, 6 * cell + plane] = planes[plane, y, x]
