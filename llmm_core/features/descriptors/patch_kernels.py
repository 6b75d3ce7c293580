"""Cutting squares out of a picture, and counting their colours."""

import numpy as np

from llmm_core.compiled import exact_kernel, inlined


@exact_kernel
def cut_patches(rows: np.ndarray, channels: int, places: np.ndarray, side: int) -> np.ndarray:
    """(points, side, side·channels) from (height, width·channels) bytes.

    A square is moved to the nearest whole pixels, so a patch of `side` is an exact copy.
    """
    patches = np.zeros((len(places), side, side * channels), np.uint8)
    for point in range(len(places)):
        size = max(1, int(places[point, 2] + 0.5))
        left = int(np.floor(places[point, 0] + 1 - size / 2)) * channels
        top = int(np.floor(places[point, 1] + 1 - size / 2))
        start, stop = max(0, left), min(rows.shape[1], left + size * channels)
        if start >= stop:
            continue
        if size != side:
            _average_areas(rows, channels, top, left, size, patches[point])
            continue
        for y in range(max(0, top), min(len(rows), top + side)):
            source, target = rows[y, start:stop], patches[point, y - top, start - left :]
            for x in range(len(source)):
                target[x] = source[x]
    return patches


@inlined
def _overlap(pixel: int, cell: int, size: int, side: int) -> int:
    """What one of `size` pixels shares with one of `side` cells, on a line size·side long."""
    return min((pixel + 1) * side, (cell + 1) * size) - max(pixel * side, cell * size)


@exact_kernel
def _average_areas(
    rows: np.ndarray, channels: int, top: int, left: int, size: int, patch: np.ndarray
) -> None:
    """Fill each cell of `patch` with the mean of its part of the square of `size` pixels."""
    side = len(patch)
    start, stop = max(0, left), min(rows.shape[1], left + size * channels)
    firsts = np.arange(side + 1) * size // side
    strips = np.zeros((side, size * channels), np.float32)
    for cell in range(side):
        strip = strips[cell, start - left :]
        for y in range(max(firsts[cell], -top), min(firsts[cell + 1] + 1, size, len(rows) - top)):
            weight, source = np.float32(_overlap(y, cell, size, side)), rows[top + y, start:stop]
            for x in range(len(source)):
                strip[x] += weight * np.float32(source[x])
    sums = np.empty(side, np.float32)
    scale = np.float32(1 / size**2)
    for cell in range(side):
        for channel in range(channels):
            sums[:] = 0
            for x in range(firsts[cell], min(firsts[cell + 1] + 1, size)):
                weight, column = np.float32(_overlap(x, cell, size, side)), x * channels + channel
                for y in range(side):
                    sums[y] += weight * strips[y, np.uintp(column)]
            for y in range(side):
                patch[y, np.uintp(cell * channels + channel)] = sums[y] * scale + np.float32(0.5)


@exact_kernel
def histograms(patches: np.ndarray, channels: int, bins: int) -> np.ndarray:
    """(points, bins^channels) proportions of (points, pixels·channels) bytes; red runs fastest."""
    pixels = patches.shape[1] // channels
    shares = np.zeros((len(patches), bins**channels), np.float32)
    for point in range(len(patches)):
        patch, counts = patches[point], shares[point]
        for pixel in range(pixels):
            if channels == 1:
                index = patch[pixel] * bins >> 8
            else:
                red, green, blue = patch[3 * pixel], patch[3 * pixel + 1], patch[3 * pixel + 2]
                index = (red * bins >> 8) + bins * ((green * bins >> 8) + bins * (blue * bins >> 8))
            counts[np.uintp(index)] += 1
    shares *= np.float32(1 / pixels)
    return shares
