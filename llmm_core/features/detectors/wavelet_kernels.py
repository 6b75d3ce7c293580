"""The wavelet pyramid and the paths from its coefficients down to pixels.

Paths that meet stay together, so each coefficient is visited once, from coarse to fine, and
hands on the largest sum that has reached it.
"""

import numpy as np

from llmm_core.compiled import exact_kernel, inlined

#: No point lies this near to an edge of the picture.
BORDER = 15
#: A path starts at each coefficient above this, for grey values divided by the longer side.
SEED_THRESHOLD = 0.1

_H0, _H1, _H2, _H3 = np.array([0.48296291, 0.83651630, 0.22414387, -0.12940952], np.float32)
#: FIRE reads a 4×4 block in 2×2 groups, which decides what happens on a tie.
_CORNERS = ((0, 0), (1, 1), (0, 1), (1, 0))
_SCAN = np.array([(2 * r + i, 2 * c + j) for r, c in _CORNERS for i, j in _CORNERS])


def salient_points(grey: np.ndarray, count: int) -> np.ndarray:
    """(at most `count`, 2) columns and rows, by falling saliency, for uint8 `grey`."""
    if min(grey.shape) <= 2 * BORDER:
        return np.empty((0, 2), np.int32)
    saliency = _block_saliency(grey).ravel()
    blocks = np.flatnonzero(saliency > 0)
    # Positive floats sort as their bits do. One key with the index settles ties, and sorts fast.
    keys = np.sort(-saliency[blocks].view(np.int32).astype(np.int64) << 32 | blocks)
    return _pixels(grey, keys & 0xFFFFFFFF, count)


@inlined
def _filters(a: float, b: float, c: float, d: float) -> tuple[float, float]:
    """The low and the high pass of four samples."""
    return _H0 * a + _H1 * b + _H2 * c + _H3 * d, _H3 * a - _H2 * b + _H1 * c - _H0 * d


@exact_kernel
def _halve_row(row: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """Output k takes samples 2k to 2k+3; the last takes the last two and the first two."""
    for k in range(len(low) - 1):
        low[k], high[k] = _filters(row[2 * k], row[2 * k + 1], row[2 * k + 2], row[2 * k + 3])
    low[-1], high[-1] = _filters(row[-2], row[-1], row[0], row[1])


@exact_kernel
def wavelet_level(image: np.ndarray) -> np.ndarray:
    """(4, height // 2, width // 2): the smoothed image, then the three bands of detail."""
    height, width = image.shape
    bands = np.empty((4, height // 2, width // 2), np.float32)
    low, high = np.empty(width, np.float32), np.empty(width, np.float32)
    for k in range(height // 2):
        last = k == height // 2 - 1
        upper, lower = (height - 2, 0) if last else (2 * k, 2 * k + 2)
        a, b, c, d = image[upper], image[upper + 1], image[lower], image[lower + 1]
        for x in range(width):
            low[x], high[x] = _filters(a[x], b[x], c[x], d[x])
        _halve_row(low, bands[0, k], bands[1, k])
        _halve_row(high, bands[2, k], bands[3, k])
    return bands


@exact_kernel
def _extend_paths(band: np.ndarray, sums: np.ndarray, threshold: np.float32) -> None:
    """Add each coefficient to the path that has reached it, or start one if it is a seed."""
    for r in range(band.shape[0]):
        values, paths = band[r], sums[r]
        for c in range(len(values)):
            size = abs(values[c])
            paths[c] = paths[c] + size if (paths[c] > 0) | (size > threshold) else 0


@exact_kernel
def _descend(sums: np.ndarray, finer: np.ndarray) -> np.ndarray:
    """Move each path to its largest child in the band `finer`. Paths that leave the band end."""
    reached = np.zeros_like(finer)
    for r in range(finer.shape[0] // 2 - 1):
        for c in range(finer.shape[1] // 2 - 1):
            if sums[r, c] > 0:
                largest, best = np.float32(-1), 0
                for child in range(16):
                    size = abs(finer[2 * r + _SCAN[child, 0], 2 * c + _SCAN[child, 1]])
                    best = child if size > largest else best
                    largest = max(largest, size)
                y, x = 2 * r + _SCAN[best, 0], 2 * c + _SCAN[best, 1]
                reached[y, x] = max(reached[y, x], sums[r, c])
    return reached


@exact_kernel
def _block_saliency(grey: np.ndarray) -> np.ndarray:
    """(height // 2, width // 2): the largest sum that ends in each 4×4 block of pixels."""
    threshold = np.float32(SEED_THRESHOLD * max(grey.shape))
    levels = [wavelet_level(grey.astype(np.float32))]
    # A band with a side under 4 holds no block of children, so coarser seeds lead nowhere.
    while min(levels[-1].shape[1:]) >= 4:
        levels.append(wavelet_level(levels[-1][0]))
    saliency = np.zeros_like(levels[0][0])
    for band in range(1, 4):
        sums = np.zeros_like(levels[-1][band])
        for level in range(len(levels) - 1, -1, -1):
            _extend_paths(levels[level][band], sums, threshold)
            if level:
                sums = _descend(sums, levels[level - 1][band])
        saliency = np.maximum(saliency, sums)
    return saliency


@exact_kernel
def _sharpest(grey: np.ndarray, top: int, left: int) -> tuple[int, int]:
    """The block's pixel with the largest positive Laplacian, else its first; (-1, -1) on a tie."""
    largest, best = 0, (left, top)
    for pixel in range(16):
        y, x = top + _SCAN[pixel, 0], left + _SCAN[pixel, 1]
        around = np.int64(grey[y - 1, x]) + grey[y + 1, x] + grey[y, x - 1] + grey[y, x + 1]
        laplacian = 4 * np.int64(grey[y, x]) - around
        if laplacian > largest:
            largest, best = laplacian, (x, y)
        elif laplacian == largest and largest > 0:
            return -1, -1
    return best


@exact_kernel
def _pixels(grey: np.ndarray, blocks: np.ndarray, count: int) -> np.ndarray:
    """The first `count` different pixels that `blocks` lead to, clear of the border."""
    height, width = grey.shape
    points = np.empty((count, 2), np.int32)
    taken = np.zeros(grey.shape, np.bool_)
    found = 0
    for block in blocks:
        top, left = 2 * (block // (width // 2)), 2 * (block % (width // 2))
        if not (0 < top < height - BORDER and 0 < left < width - BORDER):
            continue
        x, y = _sharpest(grey, top, left)
        if BORDER <= x < width - BORDER and BORDER <= y < height - BORDER and not taken[y, x]:
            taken[y, x] = True
            points[found, 0], points[found, 1] = x, y
            found += 1
            if found == count:
                break
    return points[:found]
