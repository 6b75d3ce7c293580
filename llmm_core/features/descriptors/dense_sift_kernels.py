"""The compiled loops of dense SIFT."""

import numba
import numpy as np

_TENT = np.array([1, 3, 5, 7, 7, 5, 3, 1], np.float32) / 2
_ZERO = np.float32(0)
_ROOT_TWO = np.float32(np.sqrt(2))
#: Added to a histogram's sum, so that the noise of a flat patch is not blown up.
FLAT = np.float32(2000)
#: Values above 1/2 need a patch whose gradients nearly all share one cell and direction.
FULL_SCALE = np.float32(2 * 255)


@numba.njit(nogil=True, cache=True, fastmath=True)
def orientation_planes(padded: np.ndarray) -> np.ndarray:
    """(2·rows + 8, 2·columns + 8) grey to (rows, columns, 8) roots of pooled gradient strength.

    A gradient is split into its parts along the two nearest of eight directions, which needs no
    arc tangent. Each plane is then smoothed with a tent and sampled at every other pixel.
    """
    height, width = padded.shape[0] - 2, padded.shape[1] - 2
    rows, columns = (height - 6) // 2, (width - 6) // 2
    recent = np.empty((8, 8, width), np.float32)
    tall = np.empty((width, 8), np.float32)
    line = np.empty(8 * width, np.float32)
    pooled = np.empty((rows, columns, 8), np.float32)
    gx, gy = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(height):
        above, here, below = padded[y], padded[y + 1], padded[y + 2]
        for x in range(width):
            gx[x] = here[x + 2] - here[x]
            gy[x] = below[x + 1] - above[x + 1]
        for quarter in range(4):
            straight, diagonal = recent[y % 8, 2 * quarter], recent[y % 8, 2 * quarter + 1]
            along, across = (gx, gy) if quarter % 2 == 0 else (gy, gx)
            forward = np.float32(1 if quarter < 2 else -1)
            sideways = np.float32(1 if quarter in (0, 3) else -1)
            for x in range(width):
                a, b = forward * along[x], sideways * across[x]
                straight[x] = max(_ZERO, a - abs(b))
                diagonal[x] = _ROOT_TWO * max(_ZERO, min(a, b))
        if y < 7 or y % 2 == 0:
            continue
        window = recent.reshape(8, -1)
        line[:] = 0
        for tap in range(8):
            source, weight = window[(y + 1 + tap) % 8], _TENT[tap]
            for at in range(8 * width):
                line[at] += weight * source[at]
        for plane in range(8):
            for x in range(width):
                tall[x, plane] = line[plane * width + x]
        flat = tall.ravel()
        for at in range(8 * (width - 7)):
            total = _ZERO
            for tap in range(8):
                total += _TENT[tap] * flat[at + 8 * tap]
            line[at] = np.sqrt(total)
        out = pooled[(y - 7) // 2]
        for x in range(columns):
            for plane in range(8):
                out[x, plane] = line[16 * x + plane]
    return pooled


@numba.njit(nogil=True, cache=True, fastmath=True)
def root_histograms(roots: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(patches, 128) bytes of √(h / (Σh + FLAT)), from the planes' roots."""
    values = np.empty((len(rows), 128), np.uint8)
    patch = np.empty(128, np.float32)
    for point in range(len(rows)):
        for cell in range(16):
            y, x = np.uint32(rows[point, cell // 4]), np.uint32(columns[point, cell % 4])
            for plane in range(8):
                patch[8 * cell + plane] = roots[y, x, plane]
        total = FLAT
        for at in range(128):
            total += patch[at] * patch[at]
        scale = FULL_SCALE / np.sqrt(total)
        for at in range(128):
            values[point, at] = np.int32(min(patch[at] * scale + np.float32(0.5), np.float32(255)))
    return values
