"""The compiled loops of the cell descriptors."""

import numba
import numpy as np

kernel = numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")

_ZERO, _HALF, _ROOT_TWO = np.float32(0), np.float32(0.5), np.float32(np.sqrt(2))
_THREE, _FIVE, _SEVEN = np.float32(3), np.float32(5), np.float32(7)
#: Added to a histogram's sum, so that the noise of a flat patch is not blown up.
FLAT = np.float32(8000)
#: Values above 1/2 need a patch whose gradients nearly all share one cell and direction.
FULL_SCALE = np.float32(2 * 255)


@kernel
def _split_gradients(
    above: np.ndarray, here: np.ndarray, below: np.ndarray, scratch: np.ndarray, planes: np.ndarray
) -> None:
    """Each gradient's parts along the two nearest of 8 directions, which needs no arc tangent."""
    width = planes.shape[1]
    gx, gy = scratch[0], scratch[1]
    for x in range(width):
        gx[x], gy[x] = here[x + 2] - here[x], below[x + 1] - above[x + 1]
    for quarter in range(4):
        straight, diagonal = planes[2 * quarter], planes[2 * quarter + 1]
        along, across = scratch[quarter % 2], scratch[1 - quarter % 2]
        forward = np.float32(1 if quarter < 2 else -1)
        sideways = np.float32(1 if quarter in (0, 3) else -1)
        for x in range(width):
            a, b = forward * along[x], sideways * across[x]
            straight[x] = np.maximum(_ZERO, a - abs(b))
            diagonal[x] = _ROOT_TWO * np.maximum(_ZERO, np.minimum(a, b))


@kernel
def orientation_planes(padded: np.ndarray) -> np.ndarray:
    """(2·rows + 8, 2·columns + 8) grey to (rows, columns, 8) roots of pooled gradient strength.

    Each plane is smoothed with the tent 1 3 5 7 7 5 3 1 and sampled at every other pixel. Only
    the last eight rows of the planes exist at any time.
    """
    height, width = padded.shape[0] - 2, padded.shape[1] - 2
    rows, columns = (height - 6) // 2, (width - 6) // 2
    recent, scratch = np.empty((8, 8, width), np.float32), np.empty((2, width), np.float32)
    window = recent.reshape(8, -1)
    line, halved = np.empty(8 * width, np.float32), np.empty(4 * width, np.float32)
    pooled = np.empty((rows, columns, 8), np.float32)
    for y in range(height):
        _split_gradients(padded[y], padded[y + 1], padded[y + 2], scratch, recent[y % 8])
        if y < 7 or y % 2 == 0:
            continue
        a, b, c, d = window[y % 8], window[(y - 1) % 8], window[(y - 2) % 8], window[(y - 3) % 8]
        e, f, g, h = (
            window[(y - 4) % 8],
            window[(y - 5) % 8],
            window[(y - 6) % 8],
            window[(y - 7) % 8],
        )
        for x in range(8 * width):
            inner = _FIVE * (c[x] + f[x]) + _SEVEN * (d[x] + e[x])
            line[x] = a[x] + h[x] + _THREE * (b[x] + g[x]) + inner
        for x in range(4 * width - 3):
            at = 2 * x
            inner = _FIVE * (line[at + 2] + line[at + 5]) + _SEVEN * (line[at + 3] + line[at + 4])
            outer = line[at] + line[at + 7] + _THREE * (line[at + 1] + line[at + 6])
            halved[x] = np.sqrt(inner + outer)
        out, stride = pooled[(y - 7) // 2], np.uintp(width // 2)
        for x in range(columns):
            for plane in range(8):
                out[x, plane] = halved[np.uintp(plane) * stride + np.uintp(x)]
    return pooled


@numba.njit(inline="always")
def _sample(centre: int, cell: int, samples: int) -> np.uintp:
    """Where a cell lies along one axis. Cells beyond the picture repeat its edge."""
    return np.uintp(min(max(centre + 2 * cell - 3, 0), samples - 1))


@kernel
def root_histograms(
    roots: np.ndarray, centres: np.ndarray, chosen: np.ndarray, values: np.ndarray
) -> None:
    """Bytes of √(h / (Σh + FLAT)), from the planes' roots."""
    patch = np.empty(128, np.float32)
    for point in chosen:
        for cell in range(16):
            x = _sample(centres[point, 0], cell % 4, roots.shape[1])
            y = _sample(centres[point, 1], cell // 4, roots.shape[0])
            for plane in range(8):
                patch[8 * cell + plane] = roots[y, x, plane]
        total = FLAT
        for at in range(128):
            total += patch[at] * patch[at]
        scale, row = FULL_SCALE / np.sqrt(total), values[point]
        for at in range(128):
            row[at] = np.int32(np.minimum(patch[at] * scale + _HALF, np.float32(255)))


@kernel
def plain_cells(
    pooled: np.ndarray, centres: np.ndarray, chosen: np.ndarray, values: np.ndarray
) -> None:
    rows, columns, planes = pooled.shape
    for point in chosen:
        for cell in range(16):
            x = _sample(centres[point, 0], cell % 4, columns)
            y = _sample(centres[point, 1], cell // 4, rows)
            for plane in range(planes):
                values[point, planes * cell + plane] = pooled[y, x, plane]
