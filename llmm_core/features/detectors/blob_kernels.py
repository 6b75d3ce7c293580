"""Finding, refining and orienting the extrema of one octave.

`levels` is (6, height, width), and D[l] = levels[l + 1] − levels[l] is never stored whole.
A blob is a row of column, row, level and contrast.
"""

import numpy as np

from llmm_core.compiled import exact_kernel, inlined, kernel
from llmm_core.features.gradient_kernels import turns

#: Nearer to an octave's edge, the blur sees mostly its own reflection.
BORDER = 5
DIRECTIONS = 36
_MOVES = 5
_WINDOW_IN_SIGMAS = 1.5
_PEAK_SHARE = 0.8


@inlined
def _difference(levels: np.ndarray, level: int, y: int, x: int) -> float:
    return levels[level + 1, y, x] - levels[level, y, x]


@exact_kernel
def _is_extremum(levels: np.ndarray, level: int, y: int, x: int) -> bool:
    """Whether D passes its 26 neighbours, away from 0. Of equal neighbours the last one wins."""
    value = _difference(levels, level, y, x)
    for dl in range(-1, 2):
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                lead = value - _difference(levels, level + dl, y + dy, x + dx)
                if lead * value < 0 or (lead == 0 and 9 * dl + 3 * dy + dx > 0):
                    return False
    return True


@kernel
def _flag_row(
    a: np.ndarray, b: np.ndarray, c: np.ndarray, least: np.float32, flags: np.ndarray
) -> None:
    """flags[x]: whether b[x + 1] is strong, and extreme among its 8 neighbours in rows a, b, c."""
    for x in range(len(b) - 2):
        ring = a[x], a[x + 1], a[x + 2], b[x], b[x + 2], c[x], c[x + 1], c[x + 2]
        flags[x] = (b[x + 1] >= max(least, *ring)) | (b[x + 1] <= min(-least, *ring))


@exact_kernel
def extrema(levels: np.ndarray, least: float) -> np.ndarray:
    """The blobs at the maxima and minima of D whose contrast |D| is at least `least`."""
    count, height, width = levels.shape
    inner = width - 2 * BORDER
    found = []
    recent = np.empty((3, max(0, inner + 2)), np.float32)
    flags = np.zeros(max(0, inner + 7) // 8 * 8, np.uint8)
    words = flags.view(np.uint64)
    for level in range(1, count - 2):
        for y in range(BORDER - 1, height - BORDER + 1):
            wide, narrow = levels[level + 1, y, BORDER - 1 :], levels[level, y, BORDER - 1 :]
            above, row, below = recent[(y - 2) % 3], recent[(y - 1) % 3], recent[y % 3]
            for x in range(len(below)):
                below[x] = wide[x] - narrow[x]
            if y <= BORDER:
                continue
            _flag_row(above, row, below, np.float32(least), flags)
            for word in range(len(words)):
                if words[word]:
                    for x in range(8 * word, 8 * word + 8):
                        if flags[x] and _is_extremum(levels, level, y - 1, x + BORDER):
                            found.append((x + BORDER, y - 1, level, abs(row[x + 1])))  # noqa: PERF401
    blobs = np.empty((len(found), 4), np.float32)
    for index, blob in enumerate(found):
        blobs[index, 0], blobs[index, 1], blobs[index, 2], blobs[index, 3] = blob
    return blobs


@exact_kernel
def _taylor_peak(d: np.ndarray) -> tuple[float, float, float, float, float]:
    """For the 3×3×3 values of D around a sample, with gradient g and Hessian H:

    the offset −H⁻¹g in column, row and level, D there, and det / trace² of H's spatial part.
    """
    centre = d[1, 1, 1]
    gx = (d[1, 1, 2] - d[1, 1, 0]) / 2
    gy = (d[1, 2, 1] - d[1, 0, 1]) / 2
    gl = (d[2, 1, 1] - d[0, 1, 1]) / 2
    xx = d[1, 1, 2] + d[1, 1, 0] - 2 * centre
    yy = d[1, 2, 1] + d[1, 0, 1] - 2 * centre
    ll = d[2, 1, 1] + d[0, 1, 1] - 2 * centre
    xy = (d[1, 2, 2] - d[1, 2, 0] - d[1, 0, 2] + d[1, 0, 0]) / 4
    xl = (d[2, 1, 2] - d[2, 1, 0] - d[0, 1, 2] + d[0, 1, 0]) / 4
    yl = (d[2, 2, 1] - d[2, 0, 1] - d[0, 2, 1] + d[0, 0, 1]) / 4
    # H⁻¹ is the symmetric matrix of cofactors over the determinant.
    cxx, cyy, cll = yy * ll - yl * yl, xx * ll - xl * xl, xx * yy - xy * xy
    cxy, cxl, cyl = xl * yl - xy * ll, xy * yl - yy * xl, xy * xl - xx * yl
    determinant = xx * cxx + xy * cxy + xl * cxl
    dx = -(cxx * gx + cxy * gy + cxl * gl) / determinant
    dy = -(cxy * gx + cyy * gy + cyl * gl) / determinant
    dl = -(cxl * gx + cyl * gy + cll * gl) / determinant
    return dx, dy, dl, centre + (gx * dx + gy * dy + gl * dl) / 2, cll / (xx + yy) ** 2


@exact_kernel
def refined(levels: np.ndarray, blobs: np.ndarray, least: float, edge_limit: float) -> np.ndarray:
    """`blobs` moved to the peaks of D's Taylor series, less the weak ones and those on edges."""
    count, height, width = levels.shape
    kept = np.empty_like(blobs)
    around = np.empty((3, 3, 3))
    settled: set[int] = set()
    for blob in blobs:
        x, y, level = int(blob[0]), int(blob[1]), int(blob[2])
        for _ in range(_MOVES):
            for at in np.ndindex(3, 3, 3):
                around[at] = _difference(levels, level + at[0] - 1, y + at[1] - 1, x + at[2] - 1)
            dx, dy, dl, value, roundness = _taylor_peak(around)
            if not abs(dx) + abs(dy) + abs(dl) < width + height:
                break
            # A little over a half, or a peak between two samples is passed to and fro.
            if max(abs(dx), abs(dy), abs(dl)) < 0.6:
                sample = (level * height + y) * width + x
                is_round = roundness > edge_limit / (edge_limit + 1) ** 2
                if abs(value) >= least and is_round and sample not in settled:
                    row = kept[len(settled)]
                    row[0], row[1], row[2], row[3] = x + dx, y + dy, level + dl, abs(value)
                    settled.add(sample)
                break
            x, y, level = x + round(dx), y + round(dy), level + round(dl)
            inside = BORDER <= x < width - BORDER and BORDER <= y < height - BORDER
            if not (inside and 1 <= level < count - 2):
                break
    return kept[: len(settled)]


@kernel
def _direction_histogram(image: np.ndarray, x: int, y: int, sigma: float) -> np.ndarray:
    """The strength of the gradients in each direction, under a Gaussian window at (x, y)."""
    radius = round(3 * sigma)
    window = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2).astype(np.float32)
    left, right = max(1, x - radius), min(image.shape[1] - 1, x + radius + 1)
    weights = window[left - x + radius :]
    strengths, bins = np.empty(right - left, np.float32), np.empty(right - left, np.uint32)
    histogram = np.zeros(DIRECTIONS + 1, np.float32)
    for row in range(max(1, y - radius), min(image.shape[0] - 1, y + radius + 1)):
        above, here, below = image[row - 1, left:], image[row, left - 1 :], image[row + 1, left:]
        row_weight = window[row - y + radius]
        for at in range(len(bins)):
            across, down = here[at + 2] - here[at], below[at] - above[at]
            strengths[at] = row_weight * weights[at] * np.sqrt(across * across + down * down)
            bins[at] = np.int32(turns(across, down) * np.float32(DIRECTIONS) + np.float32(0.5))
        for at in range(len(bins)):
            histogram[bins[at]] += strengths[at]
    histogram[0] += histogram[DIRECTIONS]
    return histogram[:DIRECTIONS]


@exact_kernel
def main_directions(levels: np.ndarray, blobs: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    """(blobs, 36): degrees clockwise at each strong peak of the gradients' directions, else NaN."""
    directions = np.full((len(blobs), DIRECTIONS), np.nan, np.float32)
    smooth = np.empty(DIRECTIONS)
    for index, blob in enumerate(blobs):
        sigma = _WINDOW_IN_SIGMAS * sigmas[index]
        raw = _direction_histogram(levels[round(blob[2])], round(blob[0]), round(blob[1]), sigma)
        for at in range(DIRECTIONS):
            near = raw[at - 1] + raw[(at + 1) % DIRECTIONS]
            smooth[at] = 6 * raw[at] + 4 * near + raw[at - 2] + raw[(at + 2) % DIRECTIONS]
        least = _PEAK_SHARE * smooth.max()
        for at in range(DIRECTIONS):
            before, peak, after = smooth[at - 1], smooth[at], smooth[(at + 1) % DIRECTIONS]
            if peak >= least and before < peak >= after:
                vertex = at + (before - after) / (2 * (before - 2 * peak + after))
                directions[index, at] = vertex * 360 / DIRECTIONS
    return directions
