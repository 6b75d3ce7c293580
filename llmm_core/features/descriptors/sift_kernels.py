"""The SIFT descriptor from a fixed lattice of samples, so that every patch costs the same.

The patch holds 16×16 gradients, 4×4 a cell. Each is shared between the nearest cells, which
brings in two more on every side.
"""

import numpy as np

from llmm_core.compiled import kernel
from llmm_core.features.gradient_kernels import turns

_GRADIENTS = 20
_SAMPLES = _GRADIENTS + 2
_CLIP = np.float32(0.2)
#: Below this length, a histogram holds only the rounding errors of a flat patch.
_FLAT = np.float32(0.05)
_ZERO, _EIGHT, _BYTE = np.array([0, 8, 255], np.float32)

#: The samples' offsets from the centre, in sides of the patch.
_OFFSETS = ((np.arange(_SAMPLES) - (_SAMPLES - 1) / 2) / 16).astype(np.float32)
_ACROSS, _DOWN = (offsets.ravel() for offsets in np.meshgrid(_OFFSETS, _OFFSETS))
#: (cell, 8): cell c takes gradients 4c to 4c+7, under a tent and a Gaussian of half a side.
_WEIGHTS = np.array(
    [
        (1 - abs(np.arange(8) - 3.5) / 4) * np.exp(-2 * _OFFSETS[1 + 4 * cell :][:8] ** 2)
        for cell in range(4)
    ],
    np.float32,
)


@kernel
def _sample(image: np.ndarray, place: np.ndarray, zoom: np.ndarray, samples: np.ndarray) -> None:
    """Read the turned lattice by bilinear interpolation. Edge pixels go on beyond the image."""
    height, width = image.shape
    pixels = image.ravel()
    angle = np.radians(place[3])
    cos, sin = np.float32(place[2] * np.cos(angle)), np.float32(place[2] * np.sin(angle))
    zoom_x, zoom_y = np.float32(zoom[0]), np.float32(zoom[1])
    centre_x = np.float32((place[0] + 0.5) * zoom_x - 0.5)
    centre_y = np.float32((place[1] + 0.5) * zoom_y - 0.5)
    corners = np.empty(len(samples), np.uint32)
    rightward, downward = np.empty_like(samples), np.empty_like(samples)
    for at in range(len(samples)):
        x = centre_x + zoom_x * (cos * _ACROSS[at] - sin * _DOWN[at])
        y = centre_y + zoom_y * (sin * _ACROSS[at] + cos * _DOWN[at])
        x, y = min(max(x, _ZERO), np.float32(width - 1)), min(max(y, _ZERO), np.float32(height - 1))
        left, top = (
            min(np.floor(x), np.float32(width - 2)),
            min(np.floor(y), np.float32(height - 2)),
        )
        corners[at] = np.int32(top) * width + np.int32(left)
        rightward[at], downward[at] = x - left, y - top
    next_column, next_row = np.uintp(1), np.uintp(width)
    for at in range(len(samples)):
        a, c = pixels[corners[at]], pixels[corners[at] + next_row]
        upper = a + rightward[at] * (pixels[corners[at] + next_column] - a)
        lower = c + rightward[at] * (pixels[corners[at] + next_row + next_column] - c)
        samples[at] = upper + downward[at] * (lower - upper)


@kernel
def _spread(samples: np.ndarray, planes: np.ndarray) -> None:
    """planes[8i + d]: the part of gradient i that goes to direction d, the two nearest sharing."""
    count = len(samples) - 2 * _SAMPLES - 2
    strengths, directions = np.empty(count, np.float32), np.empty(count, np.float32)
    for at in range(count):
        across = samples[at + _SAMPLES + 2] - samples[at + _SAMPLES]
        down = samples[at + 2 * _SAMPLES + 1] - samples[at + 1]
        strengths[at] = np.sqrt(across * across + down * down)
        directions[at] = _EIGHT * turns(across, down)
    planes[:] = 0
    for at in range(count):
        below = np.int32(directions[at])
        part = strengths[at] * (directions[at] - np.float32(below))
        planes[np.uintp(8 * at + (below & 7))] = strengths[at] - part
        planes[np.uintp(8 * at + (below + 1 & 7))] = part


@kernel
def _pool(planes: np.ndarray, histogram: np.ndarray) -> None:
    """Sum the gradients of each cell, first down and then across."""
    strip = np.empty(8 * _GRADIENTS, np.float32)
    for row in range(4):
        block = planes[4 * row * 8 * _SAMPLES :]
        for at in range(len(strip)):
            total = _ZERO
            for tap in range(8):
                total += _WEIGHTS[row, tap] * block[tap * 8 * _SAMPLES + at]
            strip[at] = total
        for column in range(4):
            for direction in range(8):
                total = _ZERO
                for tap in range(8):
                    total += _WEIGHTS[column, tap] * strip[8 * (4 * column + tap) + direction]
                histogram[32 * row + 8 * column + direction] = total


@kernel
def _length(vector: np.ndarray) -> float:
    total = _ZERO
    for at in range(len(vector)):
        total += vector[at] * vector[at]
    return np.sqrt(total)


@kernel
def gradient_histograms(
    images: np.ndarray, levels: np.ndarray, places: np.ndarray, zoom: np.ndarray, length: float
) -> np.ndarray:
    """(places, 128) bytes: normalised, clipped at 0.2 and brought to `length`; zero where flat.

    Place i is read from `images[levels[i]]`, which is `zoom` times as large as the picture.
    """
    values = np.zeros((len(places), 128), np.uint8)
    samples = np.empty(_SAMPLES**2, np.float32)
    planes = np.empty(8 * _SAMPLES * _GRADIENTS, np.float32)
    histogram = np.empty(128, np.float32)
    for point in range(len(places)):
        _sample(images[levels[point]], places[point], zoom, samples)
        _spread(samples, planes)
        _pool(planes, histogram)
        norm = _length(histogram)
        if norm < _FLAT:
            continue
        for at in range(128):
            histogram[at] = min(histogram[at], _CLIP * norm)
        scale = np.float32(length / _length(histogram))
        for at in range(128):
            values[point, at] = np.int32(min(histogram[at] * scale + np.float32(0.5), _BYTE))
    return values
